"""What the recogniser is shown."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.recognition.thresholds import (
    FEWEST_DOTS,
    LARGEST_DOT,
    TRIMMED_SHARE,
    WIDENING,
)

HEIGHT = 32
WIDEST = 30_000  # columns; a longer line is squeezed
MARGIN = 8  # columns of "no picture here" on each side
PAPER = 48  # blank paper's value; ink goes up to 255, and 0 is off the picture
LEAST_CONTRAST = 10.0  # grey levels; less contrast than this is not stretched
STROKE = np.ones((13, 13), np.uint8)  # wider than any stroke at this height
MARGIN_ABOVE, MARGIN_BESIDE = 0.2, 0.35  # heights of the writing, around a crop from a page


def normalised(picture: Array, widest: int = WIDEST) -> Array:
    """A dark-on-light grey picture of one line, at the standard height, its ink made bright."""
    height, width = picture.shape
    size = min(max(round(width * HEIGHT / height), 1), widest), HEIGHT
    method = cv2.INTER_AREA if height > HEIGHT else cv2.INTER_CUBIC
    grey = cv2.resize(picture.astype(np.float32), size, interpolation=method)
    ink = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, STROKE)  # shading and shadows drop out
    contrast = max(float(cv2.blur(ink, (2, 2)).max()), LEAST_CONTRAST)
    return np.minimum(PAPER + ink * ((255 - PAPER) / contrast), 255).astype(np.uint8)


def widened(crop: Array) -> Array:
    """For test-time augmentation. A misreading seldom survives the change."""
    margin = max(len(crop) // 14, 1)
    roomy = cv2.copyMakeBorder(crop, margin, margin, 0, 0, cv2.BORDER_REPLICATE)
    return cv2.resize(roomy, None, fx=WIDENING, fy=1, interpolation=cv2.INTER_CUBIC)


def trimmed(crop: Array) -> Array:
    """Likewise. It shows less of the rules and the lines around, and the writing larger."""
    margin = round(TRIMMED_SHARE * len(crop))
    return crop[margin : len(crop) - margin]


def has_dotted_line(crop: Array) -> bool:
    is_ink = normalised(crop) > (PAPER + 255) / 2
    _, _, boxes, centres = cv2.connectedComponentsWithStats(is_ink.view(np.uint8))
    levels = centres[boxes[:, 2:4].max(axis=1) <= LARGEST_DOT * HEIGHT, 1]
    return bool((abs(levels[:, None] - levels) < 1).sum(axis=1).max(initial=0) >= FEWEST_DOTS)
