"""Rules: the straight lines that part the cells of a flattened page."""

from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.components import LIKELY, components
from inkdigit.reading.detection.maps import STRIDE, Map

RULED = 100  # on a map of rules; a little under a half, as a faint rule comes and goes
SHORTEST = 1.1  # heights of the writing; a shorter line may be a digit's stroke
SQUARED_PAGE = 75  # on its map; if most of a page's lines reach this, a rule must show plainly
STRETCH = 14  # heights
BRIDGED = 0.7  # heights; a gap in a rule that is no longer than this is closed


class Rule(NamedTuple):
    level: float  # y for a horizontal rule, and x for a vertical one
    start: float
    end: float


def drop_squared_paper(maps: Array, height: float) -> None:
    """Wipe its lines from the maps of rules. Each is judged along a stretch, not pixel by pixel."""
    on_lines = maps[Map.SQUARED][np.maximum(maps[Map.HORIZONTAL], maps[Map.VERTICAL]) > LIKELY]
    is_squared = on_lines.size and np.median(on_lines) > SQUARED_PAGE
    least = SQUARED_PAGE / 2 if is_squared else LIKELY
    length = int(STRETCH * height / STRIDE) | 1
    for name, size in (Map.HORIZONTAL, (length, 3)), (Map.VERTICAL, (3, length)):
        votes = maps[name] * (maps[Map.SQUARED].astype(np.float32) - least)
        maps[name][cv2.blur(votes, size) > 0] = 0


def rules_in(ruled: Array, height: float) -> list[Rule]:
    """The horizontal lines of a map. Transpose it for the vertical ones."""
    bridge = np.ones((1, int(BRIDGED * height / STRIDE) | 1), np.uint8)
    mask = cv2.morphologyEx(
        np.ascontiguousarray(ruled > RULED).view(np.uint8), cv2.MORPH_CLOSE, bridge
    )
    return [
        Rule(
            (float(y.mean()) + 0.5) * STRIDE, float(x.min() * STRIDE), float((x.max() + 1) * STRIDE)
        )
        for x, y in components(mask > 0)
        if (np.ptp(x) + 1) * STRIDE >= SHORTEST * height
    ]
