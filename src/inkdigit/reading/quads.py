"""The four corners of a cell, which follow its tilt, as a shape."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.results import Corners, Number


def centre_of(corners: Corners) -> Array:
    return np.asarray(np.mean(corners, axis=0))


def area_of(corners: Corners) -> float:
    return cv2.contourArea(np.array(corners, np.float32))


def in_own_axes(corners: Corners, point: Array) -> Array:
    """How far across and down the point is: from 0 to 1 within the corners."""
    a, b, c, d = np.array(corners, float)
    axes = np.column_stack([b + c - a - d, d + c - a - b]) / 2
    return np.asarray(0.5 + np.linalg.pinv(axes) @ (point - centre_of(corners)))


def holds(corners: Corners, point: Array) -> bool:
    return cv2.pointPolygonTest(np.array(corners, np.float32), point.tolist(), False) >= 0


def cell_at(cells: Iterable[Number], point: Array) -> Number | None:
    """The one that the point lies in. Where they overlap, the nearest."""
    found = (cell for cell in cells if holds(cell.frame(0), point))
    return min(found, key=lambda cell: math.dist(centre_of(cell.frame(0)), point), default=None)
