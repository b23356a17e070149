"""What the finder is shown, and what its maps mean."""

from enum import IntEnum

import cv2
import numpy as np

from inkdigit.nn import Array

STRIDE = 2  # pixels of a picture for each pixel of its maps
WORKING_HEIGHT = 17  # pixels; the finder is trained most on digits of this height
LOWEST_HEIGHT, OCTAVES = 4, 5  # the heights that the map can give: from 4 pixels, doubling 5 times
# The share of an entry's height that the map of text marks, so that lines stay apart.
CORE_SHARE = 0.36
INSET = 0.2  # heights that it leaves out at each end, so that neighbours stay apart
NARROWEST_CORE = 0.42  # heights; the core of a lone 1 is still this wide
CONTRAST_WINDOW = 41  # pixels a side, over which the paper's own grey is judged
PAPER_LEVEL = 128  # the contrast of paper with nothing on it
HALF_CONTRAST = 0.3  # the log of the ratio to that grey which takes half the input's range


class Map(IntEnum):
    """From HEIGHT to SIDEWAYS, a map means something only on the cores of text."""

    HORIZONTAL = 0
    VERTICAL = 1
    TEXT = 2
    HEIGHT = 3
    PRINTED = 4
    NUMBER = 5
    LIGHT = 6
    SIDEWAYS = 7
    SQUARED = 8  # on lines: that they are those of squared paper, and no table's
    LINK = 9  # along a line of writing, and on upright rules: that both sides are one number


LOGS = np.log(np.arange(256, dtype=np.float32) + 16)


def contrast_of(grey: Array) -> Array:
    """Each pixel against its surroundings, around 128. Faint pencil gets much of the range."""
    ratio: Array = cv2.LUT(grey, LOGS)
    around: Array = cv2.blur(ratio, (CONTRAST_WINDOW, CONTRAST_WINDOW))
    ratio -= around
    ratio /= np.add(np.abs(ratio, out=around), HALF_CONTRAST, out=around)  # new memory is slow
    return cv2.convertScaleAbs(ratio, alpha=127, beta=128)


def from_height(pixels: float) -> float:
    return float(np.clip(np.log2(pixels / LOWEST_HEIGHT) / OCTAVES, 0, 1))


def to_height(value: Array) -> Array:
    return LOWEST_HEIGHT * 2 ** (OCTAVES * value)


def core_of(box: Array) -> Array:
    """Boxes are left, top, right and bottom."""
    centre, (width, height) = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    size = np.maximum(
        [max(width - 2 * INSET * height, NARROWEST_CORE * height), CORE_SHARE * height], 2.5
    )
    return np.concatenate([centre - size / 2, centre + size / 2])
