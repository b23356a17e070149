"""A page as the finder sees it: upright, flat, and at the size that suits its writing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.dewarping import Warp
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.links import Link, links_in
from inkdigit.reading.detection.maps import PAPER_LEVEL, STRIDE, WORKING_HEIGHT, Map, contrast_of
from inkdigit.reading.detection.pyramid import Level, Survey, crop_of, usual_height, zoom_for
from inkdigit.reading.detection.ruling import RulingLine, drop_squared_paper, lines_in
from inkdigit.reading.detection.text import TextBox, boxes_in, suppressed
from inkdigit.reading.detection.thresholds import (
    FAINT_THRESHOLD,
    FEWEST_IN_TEXTURE,
    HIGH_STRENGTH,
    LONGEST_SIDE,
    LONGEST_STROKE,
    MAP_THRESHOLD,
    MOST_PIXELS,
    MOST_TEXTURE_STRENGTH,
    MOST_ZOOM,
    MOST_ZOOM_ERROR,
    OVER_LINE_RATIO,
    PALEST_INK,
    PALEST_TEXT,
    PAPER_WEIGHT,
    SMALLEST_INK,
    WIDEST_STROKE,
)
from inkdigit.reading.geometry import corners_of, mapped, resized

STROKE = np.ones((WIDEST_STROKE // STRIDE,) * 2, np.uint8)


@dataclass(frozen=True)
class Sheet:
    """Boxes and lines are in the sheet's own pixels, which `in_picture` maps to the picture's."""

    grey: Array
    ink: Array  # at the size of a map: how dark each pixel is against its paper, but for lines
    boxes: list[TextBox] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    horizontal: list[RulingLine] = field(default_factory=list)
    vertical: list[RulingLine] = field(default_factory=list)
    height: float = WORKING_HEIGHT  # of a usual handwritten number
    turns: int = 0
    warp: Warp = field(default_factory=Warp)
    to_picture: Array = field(default_factory=lambda: np.eye(3))

    def in_picture(self, points: Array) -> Array:
        return mapped(self.warp.bent(points.reshape(-1, 2)), self.to_picture).reshape(points.shape)

    def on_sheet(self, points: Array) -> Array:
        """The inverse of `in_picture`."""
        bent = mapped(points.reshape(-1, 2), np.linalg.inv(self.to_picture))
        return self.warp.flat(bent).reshape(points.shape)

    def crops(self, boxes: Sequence[TextBox], frames: Sequence[Array] = ()) -> list[Array]:
        """Dark on light. Unless their corners are given, they have the usual margins."""
        corners = self.in_picture(np.reshape(frames or [box.frame() for box in boxes], (-1, 4, 2)))
        return [
            crop_of(self.grey, own, box.is_light) for box, own in zip(boxes, corners, strict=True)
        ]

    @cached_property
    def darkness(self) -> float:
        """Of its usual writing, on the map of ink."""
        firm = [self.darkness_in(box) for box in self.boxes if not box.is_faint]
        return max(float(np.median(firm or [PAPER_LEVEL / 2])), 1)

    @cached_property
    def strokes(self) -> Array:
        """Its ink without what is broad, such as the edge of a desk or of a dark band."""
        return cv2.morphologyEx(self.ink, cv2.MORPH_TOPHAT, STROKE)

    def darkness_in(self, box: TextBox) -> float:
        return float(self.ink[box.pixels(STRIDE)].max(initial=0))

    def with_texts(self, texts: Sequence[str]) -> "Sheet":
        """One for each box."""
        read = {box: replace(box, text=text) for box, text in zip(self.boxes, texts, strict=True)}
        links = [Link(read[before], read[after], p) for before, after, p in self.links]
        return replace(self, boxes=list(read.values()), links=links)

    def ink_in(
        self, place: TextBox, taken: Array | None = None, usual: float | None = None
    ) -> TextBox | None:
        """A look at the pixels themselves, but for those that a mask says are taken.

        `usual` is the height of the writing there, if that is not the sheet's.
        """
        if min(place.width, place.height) <= 0:
            return None
        usual = usual or self.height
        rows, columns = place.pixels(STRIDE)
        is_ink = self.strokes[rows, columns] > PALEST_INK * self.darkness
        if taken is not None:
            is_ink &= ~taken[rows, columns]
        x, y, width, height = np.multiply(cv2.boundingRect(is_ink.view(np.uint8)), STRIDE).tolist()
        if max(height, width) <= SMALLEST_INK * usual:
            return None
        left, middle = columns.start * STRIDE + x, rows.start * STRIDE + y + height / 2
        half = max(height, usual) / 2
        return TextBox(
            left, middle - half, left + width, middle + half, strength=FAINT_THRESHOLD / 255
        )


def sheet_of(finder: Finder, grey: Array, seen: Survey, *, is_flat: bool = False) -> Sheet:
    """At the survey's zoom, or at a better one if the writing proves much smaller or larger."""
    angle = 0 if is_flat else seen.tilt
    maps, to_picture = look(finder, grey, seen.level or seen.zoom, angle)
    if (firm := boxes_in(maps, with_faint=False)) and not seen.level:
        better = min(seen.zoom * zoom_for(firm), MOST_ZOOM)
        if not 1 / MOST_ZOOM_ERROR < better / seen.zoom < MOST_ZOOM_ERROR:
            maps, to_picture = look(finder, grey, better, angle)
            firm = boxes_in(maps, with_faint=False)
    height = usual_height(firm) if firm else WORKING_HEIGHT
    warp = Warp() if is_flat else Warp.of(maps, firm, height)
    maps = warp.flattened(maps)
    ink = without_lines(maps, height)
    sheet = Sheet(grey, ink, height=height, warp=warp, to_picture=to_picture)
    drop_squared_paper(maps, height)
    # What the finder missed at this scale, it may have seen at another.
    others = placed([box for box in seen.boxes if box.strength > HIGH_STRENGTH or not firm], sheet)
    own = sorted(boxes_in(maps), key=lambda box: -box.strength)
    # The survey has tried a lone box on the recogniser, and a new look has not.
    if seen.level or (len(firm) == 1 and seen.boxes):
        own = [replace(box, is_light=seen.boxes[0].is_light) for box in own]
    ranked = [
        *(box for box in own if not box.is_faint),
        *others,
        *(box for box in own if box.is_faint),
    ]
    is_ink = ink > PALEST_INK * replace(sheet, boxes=ranked).darkness
    boxes = with_ink(suppressed(ranked, is_ink + np.float32(PAPER_WEIGHT), STRIDE), sheet)
    if is_texture(boxes) and not is_flat:
        return sheet
    return replace(
        sheet,
        boxes=boxes,
        links=links_in(maps[Map.LINK], boxes),
        horizontal=lines_in(maps[Map.HORIZONTAL], height),
        vertical=lines_in(maps[Map.VERTICAL].T, height, maps[Map.LINK].T),
    )


def is_texture(boxes: list[TextBox]) -> bool:
    """Petals and brickwork give many boxes, and the finder is sure of none."""
    strengths = [box.strength for box in boxes if not box.is_faint]
    return len(strengths) >= FEWEST_IN_TEXTURE and bool(
        max(strengths) < MOST_TEXTURE_STRENGTH and np.median(strengths) < HIGH_STRENGTH
    )


def without_lines(maps: Array, height: float) -> Array:
    """The map of ink. It keeps writing that is over a pale line, and short lines, such as a 1."""
    length, ink = int(LONGEST_STROKE * height / STRIDE) | 1, maps[-1].copy()
    for name, shape in (Map.HORIZONTAL, (1, length)), (Map.VERTICAL, (length, 1)):
        lines, darkness = (
            cv2.morphologyEx(cv2.dilate(each, np.ones((3, 3))), cv2.MORPH_OPEN, np.ones(shape))
            for each in (maps[name], maps[-1])
        )
        is_no_darker = ink < cv2.convertScaleAbs(darkness, alpha=OVER_LINE_RATIO)
        ink[(lines > MAP_THRESHOLD) & is_no_darker] = 0
    return ink


def placed(boxes: list[TextBox], sheet: Sheet) -> Iterator[TextBox]:
    """From the picture's pixels to the sheet's."""
    centres = sheet.on_sheet(np.reshape([(box.x, box.y) for box in boxes], (-1, 2))).tolist()
    scale = float(np.hypot(*sheet.to_picture[0, :2]))
    for box, (x, y) in zip(boxes, centres, strict=True):
        dx, dy = box.width / scale / 2, box.height / scale / 2
        yield replace(box, left=x - dx, top=y - dy, right=x + dx, bottom=y + dy, slope=0.0)


def with_ink(boxes: list[TextBox], sheet: Sheet) -> list[TextBox]:
    """What is as pale as a watermark is faint, and what is faint must have ink of its own."""
    usual, rest = replace(sheet, boxes=boxes).darkness, sheet.strokes.copy()
    firm = [
        b
        for b in boxes
        if not b.is_faint and (b.is_light or sheet.darkness_in(b) > PALEST_TEXT * usual)
    ]
    for box in firm:
        rest[box.pixels(STRIDE)] = 0
    inked = (
        box for box in boxes if rest[box.pixels(STRIDE)].max(initial=0) > PALEST_TEXT * usual / 2
    )
    return firm + [replace(box, strength=min(box.strength, MAP_THRESHOLD / 255)) for box in inked]


def look(finder: Finder, grey: Array, scale: float | Level, angle: float) -> tuple[Array, Array]:
    """The finder's maps and then one of ink, and the matrix that leads back to the picture."""
    level, to_picture = levelled(grey, scale.zoom if isinstance(scale, Level) else scale, angle)
    ink = ink_map(level)
    if isinstance(scale, Level) and not angle and scale.maps.shape[1:] == ink.shape:
        return np.concatenate([scale.maps, ink[None]]), to_picture
    maps = np.concatenate([finder.maps(level), ink[None]])
    if angle:  # beyond the picture, its edge is drawn out into streaks that look like lines
        corners = mapped(corners_of(0, 0, *grey.shape[::-1]), np.linalg.inv(to_picture))
        polygon = np.round(corners / STRIDE).astype(np.int32)
        maps *= cv2.fillConvexPoly(np.zeros_like(ink), polygon, (1,))
    return maps, to_picture


def ink_map(grey: Array) -> Array:
    """At the size of a map. Between dark bands, paper is lighter than its surroundings."""
    darkest = cv2.erode(contrast_of(grey), np.ones((STRIDE, STRIDE)), anchor=(0, 0))
    darkest = darkest[::STRIDE, ::STRIDE]
    return np.maximum(cv2.morphologyEx(darkest, cv2.MORPH_CLOSE, STROKE), PAPER_LEVEL) - darkest


def levelled(grey: Array, zoom: float, angle: float) -> tuple[Array, Array]:
    """Zoomed and turned anticlockwise, with nothing cut off; and the matrix that leads back."""
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, 1), [0, 0, 1]])
    extent = np.ptp(mapped(corners_of(0, 0, *grey.shape[::-1]), turn), axis=0)
    small = resized(
        grey, min(zoom, (MOST_PIXELS / extent.prod()) ** 0.5, LONGEST_SIDE / extent.max())
    )
    corners = mapped(corners_of(0, 0, *small.shape[::-1]), turn)
    turn[:2, 2] = -corners.min(axis=0)
    to_picture = np.diag([*np.divide(grey.shape, small.shape)[::-1], 1]) @ np.linalg.inv(turn)
    if not angle:
        return small, to_picture
    turn[:2, 2] += turn[:2, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from a pixel's middle
    size = np.ptp(corners, axis=0).round().astype(int).tolist()
    return cv2.warpAffine(small, turn[:2], size, borderMode=cv2.BORDER_REPLICATE), to_picture
