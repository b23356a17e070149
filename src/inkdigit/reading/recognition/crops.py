"""What the recogniser is shown."""

import cv2
import numpy as np

from inkdigit.nn import Array

HEIGHT = 32
MARGIN = 8  # columns of "no picture here" on each side
PAPER = 48  # blank paper's value; ink goes up to 255, and 0 is off the picture
FAINTEST = 10.0  # grey levels; less contrast than this is not stretched
STROKE = np.ones((13, 13), np.uint8)  # wider than any stroke at this height
RULE = np.ones((1, 21), np.uint8)  # longer than any
MARGIN_ABOVE, MARGIN_BESIDE = 0.2, 0.35  # heights of the writing, around a crop from a page
FILL = 0.75  # of a trimmed picture's height, by its writing


def normalised(picture: Array) -> Array:
    """A dark-on-light grey picture of one line, at the standard height, its ink made bright."""
    height, width = picture.shape
    size = max(round(width * HEIGHT / height), 1), HEIGHT
    method = cv2.INTER_AREA if height > HEIGHT else cv2.INTER_CUBIC
    grey = cv2.resize(picture.astype(np.float32), size, interpolation=method)
    ink = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, STROKE)  # shading and shadows drop out
    contrast = max(float(cv2.blur(ink, (2, 2)).max()), FAINTEST)
    return np.minimum(PAPER + ink * ((255 - PAPER) / contrast), 255).astype(np.uint8)


def other_views(crop: Array) -> list[Array]:
    """Wider, and narrower with more margin. A misreading seldom survives both."""
    height, width = crop.shape
    margin = max(height // 10, 1)
    roomy = cv2.copyMakeBorder(crop, margin, margin, 0, 0, cv2.BORDER_REPLICATE)
    return [cv2.resize(crop, (round(1.25 * width), height), interpolation=cv2.INTER_CUBIC), roomy]


def trimmed(picture: Array) -> Array:
    """The rows that a field's writing takes up, with a margin: small writing is then enlarged."""
    ink = normalised(picture) - PAPER
    ink -= cv2.morphologyEx(ink, cv2.MORPH_OPEN, RULE)
    edge = min(ink.shape[1] // 8, 5)  # where a box's sides are
    ink = ink[:, edge : ink.shape[1] - edge]
    above = np.cumsum(np.maximum(ink - 0.3 * ink.max(), 0).sum(axis=1))
    if not above[-1]:
        return picture
    top, bottom = np.searchsorted(above, above[-1] * np.array([0.02, 0.98]))
    height = np.clip((bottom - top + 2) / FILL, HEIGHT / 2, HEIGHT)
    start = np.clip((top + bottom + 1 - height) / 2, 0, HEIGHT - height)
    zoom = len(picture) / HEIGHT
    return picture[int(start * zoom) : int(np.ceil((start + height) * zoom))]
