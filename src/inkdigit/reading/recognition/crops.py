"""What the recogniser is shown."""

import cv2
import numpy as np

from inkdigit.nn import Array

HEIGHT = 32
WIDEST = 30_000  # columns; a longer line is squeezed
MARGIN = 8  # columns of "no picture here" on each side
PAPER = 48  # blank paper's value; ink goes up to 255, and 0 is off the picture
FAINTEST = 10.0  # grey levels; less contrast than this is not stretched
STROKE = np.ones((13, 13), np.uint8)  # wider than any stroke at this height
# Runs that are longer than any stroke, level and upright, each with the give that a tilt needs.
RULES = (np.ones((1, 21)), np.ones((2, 1))), (np.ones((27, 1)), np.ones((1, 3)))
MARGIN_ABOVE, MARGIN_BESIDE = 0.2, 0.35  # heights of the writing, around a crop from a page
FILL = 0.72  # of a trimmed picture's height, by its writing
LEAST_KEPT = 0.38  # of a picture's height, when it is trimmed
FAINT = 0.3  # of the darkest ink; anything fainter plays no part in trimming
STRAY_INK = 0.025  # the share of the ink that may be cut off above, and below
# The edges count for less, as they hold slivers of other lines.
ROW_WEIGHTS = np.interp(range(HEIGHT), [0, 4, HEIGHT - 5, HEIGHT - 1], [0.3, 1, 1, 0.3])
WIDER = 1.65  # times, for a second view; it read the held-out registers best


def normalised(picture: Array, widest: int = WIDEST) -> Array:
    """A dark-on-light grey picture of one line, at the standard height, its ink made bright."""
    height, width = picture.shape
    size = min(max(round(width * HEIGHT / height), 1), widest), HEIGHT
    method = cv2.INTER_AREA if height > HEIGHT else cv2.INTER_CUBIC
    grey = cv2.resize(picture.astype(np.float32), size, interpolation=method)
    ink = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, STROKE)  # shading and shadows drop out
    contrast = max(float(cv2.blur(ink, (2, 2)).max()), FAINTEST)
    return np.minimum(PAPER + ink * ((255 - PAPER) / contrast), 255).astype(np.uint8)


def darkness_of(crop: Array) -> float:
    """The share of its paper's light that its darkest ink takes away."""
    return 1 - float(cv2.blur(crop, (2, 2)).min()) / max(float(np.median(crop[::2, ::2])), 1)


def second_view(crop: Array) -> Array:
    """Wider, for crowded digits, and with more margin. A misreading seldom survives the change."""
    margin = max(len(crop) // 10, 1)
    roomy = cv2.copyMakeBorder(crop, margin, margin, 0, 0, cv2.BORDER_REPLICATE)
    return cv2.resize(roomy, None, fx=WIDER, fy=1, interpolation=cv2.INTER_CUBIC)


def trimmed(picture: Array) -> Array:
    """The rows that a field's writing takes up, with a margin: small writing is then enlarged."""
    ink = normalised(picture) - PAPER
    rules = (cv2.morphologyEx(cv2.dilate(ink, give), cv2.MORPH_OPEN, run) for run, give in RULES)
    ink = cv2.subtract(ink, np.maximum(*rules))
    edge = min(ink.shape[1] // 8, 3)  # where a box's sides are
    ink = ink[:, edge : ink.shape[1] - edge]
    above = np.cumsum(np.maximum(ink - FAINT * ink.max(), 0).sum(axis=1) * ROW_WEIGHTS)
    if not above[-1]:
        return picture
    top, bottom = np.searchsorted(above, above[-1] * np.array([STRAY_INK, 1 - STRAY_INK]))
    height = np.clip((bottom - top + 2) / FILL, LEAST_KEPT * HEIGHT, HEIGHT)
    start = np.clip((top + bottom + 1 - height) / 2, 0, HEIGHT - height)
    zoom = len(picture) / HEIGHT
    return picture[int(start * zoom) : int(np.ceil((start + height) * zoom))]
