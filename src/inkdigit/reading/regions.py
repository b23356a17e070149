"""A part of a picture that holds one line of writing, and the way back from it to the picture."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import dist, floor

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.results import Box

UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
REACH = 0.8  # of a region's height: how far a symbol's ink may lie from where it was recognised
SPACE = 0.2  # and the least that parts two words


@dataclass(frozen=True)
class Region:
    corners: Array  # (4, 2) in the picture, clockwise from the top left
    ink: Array  # (n, 2): where in the picture its writing lies
    is_suspect: bool = False  # it may well hold no writing

    @cached_property
    def size(self) -> tuple[int, int]:
        corners = self.corners.tolist()
        top, right, bottom, left = map(dist, corners, corners[1:] + corners[:1])
        return max(round((top + bottom) / 2), 1), max(round((left + right) / 2), 1)

    @cached_property
    def to_picture(self) -> Array:
        straight = (UNIT_SQUARE * self.size).astype(np.float32)
        return cv2.getPerspectiveTransform(straight, self.corners.astype(np.float32))

    @cached_property
    def from_picture(self) -> Array:
        return cv2.invert(self.to_picture)[1]

    def cut_from(self, grey: Array) -> Array:
        """Its pixels, straightened."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            grey, self.to_picture, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def ink_of(self, spans: list[list[float]]) -> list[Array]:
        """Share the ink among tokens, given the columns of each one's first and last symbol."""
        width, height = self.size
        columns = mapped(self.ink, self.from_picture)[:, 0]
        cuts = [0, *(widest_gap(columns, a[1], b[0]) for a, b in pairwise(spans)), width]
        shares, reach = [], REACH * height
        for index, (first, last) in enumerate(spans):
            left, right = max(cuts[index], first - reach), min(cuts[index + 1], last + reach)
            ink = self.ink.compress((left <= columns) & (columns <= right), axis=0)
            shares.append(
                ink if len(ink) else mapped(corners_of(left, 0, right, height), self.to_picture)
            )
        return shares

    def words_in(self, ink: Array) -> list["Region"]:
        """Some of its ink, cut at each gap that is as wide as a printed space."""
        height = self.size[1]
        columns = mapped(ink, self.from_picture)[:, 0]
        order = np.argsort(columns)
        words = np.split(order, np.flatnonzero(np.diff(columns[order]) > SPACE * height) + 1)
        spans = (columns[word[[0, -1]]] + np.array([-SPACE, SPACE]) * height for word in words)
        frames = (mapped(corners_of(a, 0, b, height), self.to_picture) for a, b in spans)
        return [Region(frame, ink[word]) for frame, word in zip(frames, words, strict=True)]


def widest_gap(columns: Array, start: float, end: float) -> float:
    inked = np.unique(np.append(columns[(start < columns) & (columns < end)], [start, end]))
    if len(inked) < 2:
        return start
    widest = np.diff(inked).argmax()
    return float(inked[widest : widest + 2].mean())


def corners_of(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def mapped(points: Array, matrix: Array) -> Array:
    return (
        cv2.perspectiveTransform(points[None].astype(float), matrix)[0] if len(points) else points
    )


def extent_of(points: Array) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    x, y = points.T
    return x.min(), y.min(), x.max(), y.max()


def box_around(points: Array, shape: tuple[int, ...]) -> Box:
    """Kept within a picture of this shape."""
    (left, top, right, bottom), (height, width) = map(floor, extent_of(points)), shape[:2]
    x, y = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
    return Box(x, y, min(max(right, x) + 1, width) - x, min(max(bottom, y) + 1, height) - y)
