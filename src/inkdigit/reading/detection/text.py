"""Text boxes: the numbers, words and phrases on a page, each a stretch of one line."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.components import components
from inkdigit.reading.detection.maps import INSET, STRIDE, Map, to_height
from inkdigit.reading.detection.thresholds import (
    FAINT_THRESHOLD,
    FEWEST_FAINT,
    FEWEST_PIXELS,
    LEAST_LINE_COVER,
    LEAST_PART,
    LEAST_SLOPED_WIDTH,
    MAP_THRESHOLD,
    MOST_OVERLAP,
)
from inkdigit.reading.geometry import corners_of
from inkdigit.reading.recognition.crops import MARGIN_ABOVE, MARGIN_BESIDE

WORDS, DASH = "words", "-"


@dataclass(frozen=True, eq=False)
class TextBox:
    left: float
    top: float
    right: float
    bottom: float
    slope: float = 0.0
    strength: float = 1.0  # the finder's probability that this is text
    printed: float = 0.0  # and that it is print,
    numeric: float = 0.5  # and a number,
    whole: float = 1.0  # and that it is neither a part of one nor several
    is_light: bool = False  # on a dark ground
    text: str = ""  # as first read: a number, WORDS, DASH, or "" for another mark
    doubts: tuple[str, ...] = ()  # about its place

    @property
    def sides(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.right, self.bottom

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def is_faint(self) -> bool:
        return self.strength <= MAP_THRESHOLD / 255

    @property
    def is_printed(self) -> bool:
        return self.printed > 0.5

    @property
    def is_number(self) -> bool:
        return self.text not in ("", WORDS, DASH)

    @property
    def is_written_number(self) -> bool:
        return self.is_number and not self.is_printed

    @property
    def is_words(self) -> bool:
        return self.text == WORDS

    def corners(self, before: float = 0, after: float = 0, above: float = 0) -> Array:
        """Along its own slope, with these margins."""
        corners = corners_of(
            self.left - before, self.top - above, self.right + after, self.bottom + above
        )
        corners[:, 1] += self.slope * (corners[:, 0] - self.x)
        return corners

    def frame(self) -> Array:
        """Its corners, with the margins that the recogniser is most used to."""
        return self.corners(*self.height * np.array([MARGIN_BESIDE, MARGIN_BESIDE, MARGIN_ABOVE]))

    def between(self, left: float, right: float) -> "TextBox":
        left, right = (min(max(x, self.left), self.right) for x in (left, right))
        drop = self.slope * ((left + right) / 2 - self.x)
        return replace(self, left=left, top=self.top + drop, right=right, bottom=self.bottom + drop)

    def doubted(self, why: str) -> "TextBox":
        return replace(self, doubts=(*self.doubts, why))

    def pixels(self, scale: float) -> tuple[slice, slice]:
        """Its rows and columns in a picture that is this many times smaller."""
        left, top, right, bottom = [round(n / scale) if n > 0 else 0 for n in self.sides]
        return slice(top, bottom + 1), slice(left, right + 1)


def around(boxes: Sequence[TextBox]) -> TextBox:
    """One box that covers these. What is faint may widen it, but has no say in its height."""
    if len(boxes) == 1:
        return boxes[0]
    boxes = sorted(boxes, key=lambda box: box.left)
    firm = [box for box in boxes if not box.is_faint] or boxes
    return replace(
        max(firm, key=lambda box: box.width),
        left=min(box.left for box in boxes),
        top=min(box.top for box in firm),
        right=max(box.right for box in boxes),
        bottom=max(box.bottom for box in firm),
        slope=0.0,
        strength=max(box.strength for box in boxes),
        numeric=max(box.numeric for box in boxes),
        text="".join(box.text for box in boxes if box.is_number) or max(box.text for box in boxes),
        whole=min(box.whole for box in boxes),
        doubts=tuple(why for box in boxes for why in box.doubts),
    )


def boxes_in(maps: Array, *, with_faint: bool = True) -> list[TextBox]:
    """In pixels of the picture that the maps are of."""
    is_text = maps[Map.TEXT] > MAP_THRESHOLD
    cores = [
        part for x, y in components(is_text, FEWEST_PIXELS) for part in between_lines(maps, x, y)
    ]
    if with_faint:
        near = cv2.dilate(is_text.view(np.uint8), np.ones((3, 3), np.uint8))
        cores += components((maps[Map.TEXT] > FAINT_THRESHOLD) & (near == 0), FEWEST_FAINT)
    return boxes_of(maps, cores) if cores else []


def suppressed(boxes: Iterable[TextBox], weights: Array, scale: float) -> list[TextBox]:
    """Non-maximum suppression. The best come first, and a map says how much each pixel counts."""
    owners, areas, kept = np.zeros(weights.shape, np.int32), [np.inf], []
    for box in boxes:
        if not (place := owners[box.pixels(scale)]).size:
            continue
        shared = np.bincount(place.ravel(), weights[box.pixels(scale)].ravel())
        covers = any(shared[i] > MOST_OVERLAP * areas[i] for i in np.flatnonzero(shared))
        if shared[1:].sum() < MOST_OVERLAP * shared.sum() and not covers:
            place[:] = len(areas)
            areas.append(shared.sum())
            kept.append(box)
    return kept


def height_at(maps: Array, x: Array, y: Array) -> float:
    """In pixels of the map."""
    return float(to_height(maps[Map.HEIGHT, y, x].mean() / 255)) / STRIDE


def between_lines(maps: Array, x: Array, y: Array) -> Iterator[tuple[Array, Array]]:
    """A core is cut at each upright line that has a character's width of it on both sides."""
    is_ruled = maps[Map.VERTICAL, y, x] > MAP_THRESHOLD
    if is_ruled.any():
        least, left = LEAST_PART * height_at(maps, x, y), x.min()
        shares = np.bincount(x - left, is_ruled) / np.bincount(x - left).clip(1)
        for place in np.flatnonzero(shares > LEAST_LINE_COVER) + left:
            if place - x.min() > least + 1 and x.max() - place > least + 1:
                yield x[x < place], y[x < place]
                x, y = x[x > place + 1], y[x > place + 1]
    yield x, y


def boxes_of(maps: Array, cores: list[tuple[Array, Array]]) -> list[TextBox]:
    """All at once, as a page has thousands. Each pixel counts by how surely it is text."""
    x, y = map(np.concatenate, zip(*cores, strict=True))
    starts, values = np.cumsum([0, *(len(own) for own, _ in cores[:-1])]), maps[:, y, x] / 255
    text = values[Map.TEXT]
    sums = np.add.reduceat(text * np.vstack([values, x, y, x * x, x * y]), starts, axis=1)
    *means, mean_x, mean_y, mean_xx, mean_xy = sums / np.add.reduceat(text, starts)
    height, middle = to_height(means[Map.HEIGHT]), (mean_y + 0.5) * STRIDE
    left = np.minimum.reduceat(x, starts) * STRIDE
    right = (np.maximum.reduceat(x, starts) + 1) * STRIDE
    variance = np.where(right - left > LEAST_SLOPED_WIDTH * height, mean_xx - mean_x**2, np.inf)
    columns = {
        "left": left - INSET * height,
        "top": middle - height / 2,
        "right": right + INSET * height,
        "bottom": middle + height / 2,
        "slope": (mean_xy - mean_x * mean_y) / variance,
        "strength": np.maximum.reduceat(text, starts),
        "printed": means[Map.PRINTED],
        "numeric": means[Map.NUMBER],
        "is_light": means[Map.LIGHT] > 0.5,
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [TextBox(**dict(zip(columns, row, strict=True))) for row in rows]
