"""Points, boxes and quadrilaterals. Corners go clockwise from the top left."""

from math import dist, floor

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.results import Box

SLACK = 0.1  # heights by which the finder may misplace an edge


def corners_of(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def mapped(points: Array, matrix: Array) -> Array:
    """By an affine map, given as a 2x3 or 3x3 matrix."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def resized(grey: Array, scale: float) -> Array:
    while (
        scale <= 0.5 and min(grey.shape[:2]) > 1
    ):  # halving is many times faster than other ratios
        grey, scale = cv2.resize(grey, None, None, 0.5, 0.5, cv2.INTER_AREA), 2 * scale
    height, width = (max(round(side * scale), 1) for side in grey.shape[:2])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(grey, (width, height), interpolation=method)


def cut(grey: Array, corners: Array) -> Array:
    """The pixels within the corners, straightened."""
    points = corners.tolist()
    top, right, bottom, left = map(dist, points, points[1:] + points[:1])
    size = max(round((top + bottom) / 2), 1), max(round((left + right) / 2), 1)
    # Only the part that is needed is warped, as OpenCV takes no picture over 32,767 pixels wide.
    x, y, width, height = box_around(np.vstack([corners - 2, corners + 2]), grey.shape)
    straight = corners_of(0, 0, *size).astype(np.float32) - 0.5
    matrix = cv2.getPerspectiveTransform(straight, (corners - (x, y) - 0.5).astype(np.float32))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    part = grey[y : y + height, x : x + width]
    return cv2.warpPerspective(part, matrix, size, None, flags, cv2.BORDER_REPLICATE)


def ink_box(corners: Array, grey: Array) -> Box:
    """The box around the ink that lies within the corners, or just past them."""
    slack = SLACK * dist(corners[0], corners[-1])
    x, y, width, height = box = box_around(
        np.vstack([corners - slack, corners + slack]), grey.shape
    )
    patch = grey[y : y + height, x : x + width]
    ink = cv2.absdiff(patch, np.full_like(patch, np.median(patch[::2, ::2])))
    left, top, width, height = cv2.boundingRect((ink > ink.max() / 3).view(np.uint8))
    return Box(x + left, y + top, width, height) if width else box


def box_around(points: Array, shape: tuple[int, ...]) -> Box:
    """Kept within a picture of this shape."""
    (left, top), (right, bottom) = map(floor, points.min(axis=0)), map(floor, points.max(axis=0))
    height, width = shape[:2]
    x, y = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
    return Box(x, y, min(max(right, x) + 1, width) - x, min(max(bottom, y) + 1, height) - y)
