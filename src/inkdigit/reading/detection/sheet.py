"""A page as the finder sees it: upright, flat, and at the size that suits its writing."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.dewarping import Warp
from inkdigit.reading.detection.entries import Entry, entries_in
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.maps import Map
from inkdigit.reading.detection.pose import MOST_ZOOM, Pose, pose_of, usual_height, zoom_for
from inkdigit.reading.detection.rules import Rule, rules_in
from inkdigit.reading.geometry import corners_of, cut, mapped, resized
from inkdigit.reading.recognition.crops import MARGIN_ABOVE, MARGIN_BESIDE

MOST_PIXELS = 12_000_000  # that the finder is shown; the recogniser sees the full picture
LONGEST_SIDE = 30_000  # pixels; OpenCV warps nothing much larger
MISJUDGED = 1.45  # times; writing that turns out this far from its working height gets a new look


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

    def crops(self, entries: list[Entry]) -> list[Array]:
        """Dark on light, with the margins that the recogniser expects."""
        frames = self.in_picture(np.reshape([frame_of(entry) for entry in entries], (-1, 4, 2)))
        crops = (cut(self.grey, corners) for corners in frames)
        return [255 - c if entry.is_light else c for entry, c in zip(entries, crops, strict=True)]


def frame_of(entry: Entry, beside: float = MARGIN_BESIDE, above: float = MARGIN_ABOVE) -> Array:
    """An entry's corners, along its own slope and with margins in heights."""
    dx, dy = beside * entry.height, above * entry.height
    corners = corners_of(entry.left - dx, entry.top - dy, entry.right + dx, entry.bottom + dy)
    corners[:, 1] += entry.slope * (corners[:, 0] - entry.x)
    return corners


def detect(finder: Finder, grey: Array) -> list[Sheet]:
    """The page in each turn that may be the upright one; in none if it has no writing."""
    pose = pose_of(finder, grey)
    sheets = (sheet_of(finder, grey, pose, turns) for turns in pose.turns) if pose else ()
    return list(filter(None, sheets))


def sheet_of(finder: Finder, grey: Array, pose: Pose, turns: int) -> Sheet | None:
    zoom = pose.zoom
    for _ in range(2):
        level, to_picture = levelled(grey, zoom, pose.tilt - 90 * turns)
        maps = finder.maps(level)
        entries = [entry for entry in entries_in(maps) if not entry.is_faint]
        if not entries:
            return None
        zoom, tried = min(zoom * zoom_for(entries), MOST_ZOOM), zoom
        if 1 / MISJUDGED < zoom / tried < MISJUDGED:
            break
    height = usual_height(entries)
    warp = Warp.of(maps, entries, height)
    maps, origin = warp.flattened(maps[: Map.SIDEWAYS])
    rules = rules_in(maps[Map.HORIZONTAL], height), rules_in(maps[Map.VERTICAL].T, height)
    return Sheet(grey, turns, entries_in(maps), *rules, height, origin, warp, to_picture)


def levelled(grey: Array, zoom: float, angle: float) -> tuple[Array, Array]:
    """Zoomed and turned anticlockwise on a canvas that holds it all, and the matrix that leads back."""
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, 1), [0, 0, 1]])
    extent = np.ptp(mapped(corners_of(0, 0, *grey.shape[::-1]), turn), axis=0)
    small = resized(grey, min(zoom, (MOST_PIXELS / extent.prod()) ** 0.5, LONGEST_SIDE / extent.max()))
    corners = mapped(corners_of(0, 0, *small.shape[::-1]), turn)
    turn[:2, 2] = -corners.min(axis=0)
    to_picture = np.diag([*np.divide(grey.shape, small.shape)[::-1], 1]) @ np.linalg.inv(turn)
    if not angle:
        return small, to_picture
    turn[:2, 2] += turn[:2, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from a pixel's middle
    size = np.ptp(corners, axis=0).round().astype(int).tolist()
    return cv2.warpAffine(small, turn[:2], size, borderMode=cv2.BORDER_REPLICATE), to_picture
