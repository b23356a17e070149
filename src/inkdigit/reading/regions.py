"""A part of a picture that holds one line of writing, and the way back from it to the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.results import Box

UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


@dataclass(frozen=True)
class Region:
    corners: Array  # (4, 2) in the picture, clockwise from the top left
    ink: Array  # (n, 2): where in the picture its writing lies

    @property
    def size(self) -> tuple[int, int]:
        top, right, bottom, left = np.hypot(*(self.corners - np.roll(self.corners, -1, 0)).T)
        return max(round((top + bottom) / 2), 1), max(round((left + right) / 2), 1)

    @property
    def to_picture(self) -> Array:
        straight = (UNIT_SQUARE * self.size).astype(np.float32)
        return cv2.getPerspectiveTransform(straight, self.corners.astype(np.float32))

    def cut_from(self, grey: Array) -> Array:
        """Its pixels, straightened."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            grey, self.to_picture, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def points_between(self, left: float, right: float) -> Array:
        """The ink between two of its columns or, if none was found there, all that stretch."""
        if len(self.ink):
            columns = mapped(self.ink, np.linalg.inv(self.to_picture))[:, 0]
            if (is_inside := (left <= columns) & (columns < right)).any():
                return self.ink[is_inside]
        return mapped(corners_of(left, 0, right, self.size[1]), self.to_picture)


def corners_of(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def mapped(points: Array, matrix: Array) -> Array:
    return cv2.perspectiveTransform(points[None].astype(float), matrix)[0]


def box_around(points: Array, shape: tuple[int, ...]) -> Box:
    """Kept within a picture of this shape."""
    limit = np.array(shape[1::-1])
    low = np.clip(np.floor(points.min(axis=0)), 0, limit - 1)
    high = np.clip(np.floor(points.max(axis=0)) + 1, low + 1, limit)
    return Box(*map(int, (*low, *(high - low))))
