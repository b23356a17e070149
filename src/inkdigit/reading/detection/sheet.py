"""A page as the finder sees it: upright, flat, and at the size that suits its writing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.dewarping import Warp
from inkdigit.reading.detection.entries import Entry, entries_in, with_margins
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.maps import STRIDE, Map
from inkdigit.reading.detection.pose import MOST_ZOOM, Pose, usual_height, zoom_for
from inkdigit.reading.detection.rules import Rule, drop_squared_paper, rules_in
from inkdigit.reading.geometry import corners_of, cut, mapped, resized
from inkdigit.reading.recognition.crops import MARGIN_ABOVE, darkness_of

MOST_PIXELS = 12_000_000  # that the finder is shown; the recogniser sees the full picture
LONGEST_SIDE = 30_000  # pixels; OpenCV warps nothing much larger
SAMPLE = 40  # entries, from which the darkness of all is judged
EDGE = 0.012  # of the picture's size
LEAST_CONTRAST = 0.1  # of ink against its paper
PALE = 0.25  # of the darkness of the page's usual writing; anything paler may be a watermark
LOWEST_DIGIT = 0.35  # heights of the writing; anything lower is a speck
TALLEST_DIGIT = 1.6  # heights; what is taller, and crosses a whole cell, is a line
SHORTEST_DASH, TALLEST_DASH = 0.4, 0.5  # of the height of the box that it is sought in
FLATTEST_BLOT = 2  # in width over height; a flatter mark is a stroke
# Writing that turns out this many times from its working height gets a new look. Small writing is
# the worse case, since the finder then misses the smallest, and so judges the rest too large.
TOO_SMALL, TOO_LARGE = 1.2, 1.45
MOST_LOOKS = 3


@dataclass(frozen=True)
class Sheet:
    """Entries and rules are in the sheet's own pixels, which `in_picture` maps to the picture's."""

    grey: Array
    turns: int
    entries: list[Entry]
    horizontal: list[Rule]
    vertical: list[Rule]
    height: float  # of a usual handwritten number
    origin: Array
    warp: Warp
    to_picture: Array

    def in_picture(self, points: Array) -> Array:
        flat = points.reshape(-1, 2) + self.origin
        return mapped(self.warp.bent(flat), self.to_picture).reshape(points.shape)

    def on_sheet(self, points: Array) -> Array:
        """The inverse of `in_picture`."""
        bent = mapped(points.reshape(-1, 2), np.linalg.inv(self.to_picture))
        return (bent + self.warp.shift(bent) - self.origin).reshape(points.shape)

    def crops(self, entries: list[Entry]) -> list[Array]:
        """Dark on light, with the margins that the recogniser expects."""
        frames = self.in_picture(np.reshape([frame_of(entry) for entry in entries], (-1, 4, 2)))
        crops = (cut(self.grey, corners) for corners in frames)
        return [255 - c if entry.is_light else c for entry, c in zip(entries, crops, strict=True)]

    @cached_property
    def darkness(self) -> float:
        """Of its usual writing."""
        some = self.entries[:: 1 + len(self.entries) // SAMPLE]
        return float(np.median([darkness_of(crop) for crop in self.crops(some)] or [0]))

    def is_at_edge(self, upright: Rule) -> bool:
        """A line along the picture's edge is the paper's own, and would join all of its tables."""
        ends = self.in_picture(
            np.array([(upright.level, upright.start), (upright.level, upright.end)])
        )
        size = np.array(self.grey.shape[::-1])
        return bool((np.minimum(ends, size - ends) < EDGE * size).all(axis=0).any())

    def ink_in(self, boxes: Array) -> list[Entry]:
        """A look at the pixels themselves, in boxes where the finder saw nothing."""
        found = []
        for box, ink in zip(boxes, self._inks(boxes), strict=True):
            x, y, width, height = cv2.boundingRect(ink)
            is_line = height >= len(ink) - 1 > TALLEST_DIGIT * self.height
            if height > LOWEST_DIGIT * self.height and not is_line:
                left, middle = box[0] + x, box[1] + y + height / 2
                half = max(height, self.height / 2) / 2
                found.append(Entry(left, middle - half, left + width, middle + half, strength=0.0))
        return found

    def have_dashes(self, boxes: Array) -> list[bool]:
        """For boxes that each end where an entry starts."""
        return list(map(ends_in_dash, self._inks(boxes)))

    def _inks(self, boxes: Array) -> Iterator[Array]:
        """For each box, 1 where it has ink, at the sheet's own scale."""
        frames = self.in_picture(np.reshape([corners_of(*box) for box in boxes], (-1, 4, 2)))
        for box, corners in zip(boxes, frames, strict=True):
            patch = cut(self.grey, corners)
            patch = cv2.blur(resized(patch, (box[3] - box[1]) / len(patch)), (2, 2))
            paper, contrast = float(np.median(patch)), max(LEAST_CONTRAST, PALE * self.darkness)
            yield (patch < min((1 - contrast) * paper, (paper + patch.min()) / 2)).view(np.uint8)


def ends_in_dash(ink: Array) -> bool:
    """After the last rule or character there is one level stroke. A dotted line has many."""
    x, _, width, height = cv2.connectedComponentsWithStats(ink)[2][1:, :4].T
    is_clear = x + width < ink.shape[1]  # what reaches the end belongs to the entry there
    start = (x + width)[is_clear & (height > TALLEST_DASH * len(ink))].max(initial=0)
    after = is_clear & (x > start)
    shortest = np.maximum(FLATTEST_BLOT * (height - 1), SHORTEST_DASH * len(ink))  # less the blur
    return bool(after.sum() == 1 and (width >= shortest)[after].all())


def frame_of(entry: Entry, *, tight: bool = False) -> Array:
    """An entry's corners, along its own slope, with its margins unless it is to be tight."""
    before, after, above = entry.height * np.array([*entry.margins, MARGIN_ABOVE]) * (not tight)
    corners = corners_of(
        entry.left - before, entry.top - above, entry.right + after, entry.bottom + above
    )
    corners[:, 1] += entry.slope * (corners[:, 0] - entry.x)
    return corners


def sheet_of(finder: Finder, grey: Array, pose: Pose, turns: int) -> Sheet | None:
    """With so many quarter turns clockwise. None if it has no writing."""
    zoom = pose.zoom
    for _ in range(MOST_LOOKS):
        level, to_picture = levelled(grey, zoom, pose.tilt - 90 * turns)
        maps = finder.maps(level)
        maps *= within(mapped(corners_of(0, 0, *grey.shape[::-1]), np.linalg.inv(to_picture)), maps)
        entries = [entry for entry in entries_in(maps) if not entry.is_faint]
        if not entries:
            return None
        zoom, tried = min(zoom * zoom_for(entries), MOST_ZOOM), zoom
        if 1 / TOO_LARGE < zoom / tried < TOO_SMALL or level.size > MOST_PIXELS / TOO_SMALL**2:
            break
    height = usual_height(entries)
    warp = Warp.of(maps, entries, height)
    maps, origin = warp.flattened(maps)
    drop_squared_paper(maps, height)
    rules = rules_in(maps[Map.HORIZONTAL], height), rules_in(maps[Map.VERTICAL].T, height)
    entries = with_margins(entries_in(maps), maps[Map.VERTICAL])
    sheet = Sheet(grey, turns, entries, *rules, height, origin, warp, to_picture)
    return replace(sheet, vertical=[rule for rule in sheet.vertical if not sheet.is_at_edge(rule)])


def within(corners: Array, maps: Array) -> Array:
    """A mask of the picture. Beyond it, its edge is drawn out into streaks that look like rules."""
    polygon = np.round(corners / STRIDE).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(maps.shape[1:], np.uint8), polygon, (1,))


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
