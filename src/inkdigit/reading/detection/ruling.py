"""Ruling lines: the straight lines that part the cells of a flattened page."""

from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.components import components
from inkdigit.reading.detection.maps import STRIDE, Map
from inkdigit.reading.detection.thresholds import (
    LINE_THRESHOLD,
    LONGEST_LINE_GAP,
    MAP_THRESHOLD,
    SHORTEST_LINE,
    SQUARED_WINDOW,
)


class RulingLine(NamedTuple):
    level: float  # y for a horizontal line, and x for a vertical one
    start: float
    end: float
    divider: float = 0.0  # the probability that it only parts the digits of one number


def drop_squared_paper(maps: Array, height: float) -> None:
    """Wipe its lines from the maps of lines. Each is judged along a stretch, not pixel by pixel."""
    length = int(SQUARED_WINDOW * height / STRIDE) | 1
    for name, size in (Map.HORIZONTAL, (length, 3)), (Map.VERTICAL, (3, length)):
        votes = maps[name] * (maps[Map.SQUARED].astype(np.float32) - MAP_THRESHOLD)
        maps[name][cv2.blur(votes, size) > 0] = 0


def lines_in(ruled: Array, height: float, linked: Array | None = None) -> list[RulingLine]:
    """The horizontal lines of a map. Transpose the maps for the vertical ones."""
    bridge = np.ones((1, int(LONGEST_LINE_GAP * height / STRIDE) | 1), np.uint8)
    mask = np.ascontiguousarray(ruled > LINE_THRESHOLD).view(np.uint8)
    return [
        RulingLine(
            (float(y.mean()) + 0.5) * STRIDE,
            float(x.min() * STRIDE),
            float((x.max() + 1) * STRIDE),
            0.0 if linked is None else float(linked[y, x].mean()) / 255,
        )
        for x, y in components(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, bridge) > 0)
        if (np.ptp(x) + 1) * STRIDE >= SHORTEST_LINE * height
    ]
