"""Ink against its paper, and the morphology that tells rules from words."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.detection.pyramid import scaled
from inkdigit.reading.results import Box

# A form and its sheets are compared in a frame of one size. Lengths are in its pixels.
SIDE = 2400  # on the longer side
MOST_ZOOM = 2  # enlarging a small picture further would only cost time
STROKE = 25  # no pen is wider
THICKEST = 15  # of a rule
TOLERANCE = 5  # by which a registered rule may be off
INK_THRESHOLD = 30  # the darkness, out of 255, from which a pixel is ink
EDGE_DARKNESS = 0.35  # of the pen's darkness, at the edge of a stroke
DIMMEST = 48  # grey levels; on anything darker, such as a desk, contrast is noise


def frame_scale(shape: tuple[int, ...]) -> float:
    return min(SIDE / max(shape), MOST_ZOOM)


def paper_of(picture: Array, stroke: int = STROKE) -> Array:
    """What is wider than `stroke` pixels is a shadow, and stays."""
    square = np.ones((stroke, stroke), np.uint8)
    return cv2.morphologyEx(cv2.blur(picture, (3, 3)), cv2.MORPH_CLOSE, square)


def darkness(grey: Array, stroke: int = STROKE) -> Array:
    """From 0 to 255, against the paper nearby."""
    paper = paper_of(grey, stroke)
    return cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, DIMMEST), scale=255)


def opened(picture: Array, height: int, width: int) -> Array:
    """Only what a bar of this size fits in. Odd sizes keep it in its place."""
    return cv2.morphologyEx(picture, cv2.MORPH_OPEN, np.ones((height | 1, width | 1), np.uint8))


def grown(picture: Array, rows: int, columns: int) -> Array:
    return cv2.dilate(picture, np.ones((2 * rows + 1, 2 * columns + 1), np.uint8))


def level_rules(ink: Array, length: int) -> Array:
    """A mask of the thin level lines of this length, though they be a little tilted or broken."""
    ridges = ink - opened(ink, THICKEST, 1)
    joined = cv2.morphologyEx(grown(ridges, 1, 0), cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    # Where another rule crosses it, it is no ridge, but it is still ink.
    bridged = cv2.morphologyEx(joined, cv2.MORPH_CLOSE, np.ones((1, THICKEST), np.uint8))
    joined = np.maximum(joined, np.minimum(bridged, grown(ink, 1, 0)))
    lines = opened(joined, 1, length)
    # Strokes that happen to line up are much darker in some places than in others.
    is_ridge = lines > np.maximum(grown(lines, 3, 0) // 2, cv2.blur(joined, (length, 1)) // 3)
    return (is_ridge & (np.minimum(lines, ridges) > INK_THRESHOLD // 2)).astype(np.uint8)


def upright_rules(ink: Array, length: int) -> Array:
    return cv2.transpose(level_rules(cv2.transpose(ink), length))


def slices(box: Box, margin: int = 0) -> tuple[slice, slice]:
    x, y, width, height = box
    rows = slice(max(y - margin, 0), max(y + height + margin, 0))
    return rows, slice(max(x - margin, 0), max(x + width + margin, 0))


def text_box(box: Box, sheet: Sheet) -> TextBox:
    """From the frame to the finder's sheet."""
    return scaled(TextBox(box.x, box.y, *box.corners[2]), 1 / sheet.to_picture[0, 0])


def blobs_in(mask: Array) -> list[Box]:
    stats = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2]
    return [Box(*box) for box in stats[1:, :4].tolist()]


def best_match(area: Array, patch: Array) -> tuple[float, int, int]:
    """The highest correlation of the patch in the area, and its x and y there."""
    _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(area, patch, cv2.TM_CCOEFF_NORMED))
    return best, x, y
