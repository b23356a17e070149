"""Undoing perspective, curl and folds, so that rules and lines of writing run straight."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.components import components
from inkdigit.reading.detection.maps import STRIDE, Map
from inkdigit.reading.detection.text import TextBox
from inkdigit.reading.detection.thresholds import (
    FIT_TOLERANCE,
    FURTHEST_NEIGHBOUR,
    MAP_THRESHOLD,
    MOST_LINE_SLOPE,
    MOST_ROW_OFFSET,
    MOST_ROW_SLOPE,
    MOST_SIZE_DIFFERENCE,
    NEIGHBOUR_WEIGHT,
    SHORTEST_CURVE,
)

DEGREE_ALONG, DEGREE_ACROSS = 4, 3  # the degrees of the polynomial, along the lines and across them
# Where the lines may also kink, as at a fold or a book's spine, from -1 to 1 along them.
FOLDS = np.linspace(-0.8, 0.8, 17)
FOLD_STIFFNESS = 8.0  # several rules must agree on a kink; one wandering line is not enough
STIFFNESS = np.outer(
    np.append(0.25 * 2.0 ** np.arange(DEGREE_ALONG), np.full(len(FOLDS), FOLD_STIFFNESS)),
    2.0 ** np.arange(DEGREE_ACROSS + 1),
)
GRID_STEP = 8  # pixels of a map between the points at which the warp is worked out


@dataclass(frozen=True)
class Straightening:
    """A shift in y that makes some curves level."""

    low: Array  # the corners of the region where the curves are
    high: Array
    coefficients: Array

    @staticmethod
    def of(curves: Sequence[tuple[Array, float]], height: float) -> "Straightening | None":
        """Each curve is its points, and how much they count."""
        if not curves:
            return None
        points = np.concatenate([curve for curve, _ in curves])
        low, high = points.min(axis=0) - height, points.max(axis=0) + height
        sizes = np.array([len(curve) for curve, _ in curves])
        along, across = terms(points, low, high)
        products = (along[:, :, None] * across[:, None]).reshape(-1, STIFFNESS.size)
        table = np.column_stack([products, -points[:, 1]])
        means = np.add.reduceat(table, np.cumsum(sizes) - sizes) / sizes[:, None]
        table -= means.repeat(sizes, axis=0)  # a curve may lie at any level
        a, b = table[:, :-1], table[:, -1]
        weights = prior = np.repeat([weight for _, weight in curves], sizes) ** 2
        for tolerance in np.geomspace(8, 1, 7) * FIT_TOLERANCE * height:
            normal = a.T @ (a * weights[:, None]) + np.diag((STIFFNESS.ravel() / height) ** 2)
            coefficients = np.linalg.solve(normal, a.T @ (b * weights))
            weights = prior / (1 + ((a @ coefficients - b) / tolerance) ** 2)
        return Straightening(low, high, coefficients.reshape(STIFFNESS.shape))

    def shift(self, points: Array) -> Array:
        along, across = terms(points, self.low, self.high)
        return np.einsum("ij,ij->i", along @ self.coefficients, across)


def terms(points: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Beyond the region the shift stays as it is at its edge, since a polynomial would run wild."""
    x, y = ((points.clip(low, high) - (low + high) / 2) / (high - low).max() * 2).T
    along = np.vander(x, DEGREE_ALONG + 1, True)[:, 1:], abs(x[:, None] - FOLDS) - abs(FOLDS)
    return np.hstack(along), np.vander(y, DEGREE_ACROSS + 1, True)


@dataclass(frozen=True)
class Warp:
    """Between the picture that the maps are of, and the flat sheet."""

    rows: Straightening | None = None
    columns: Straightening | None = None
    origin: Array = field(default_factory=lambda: np.zeros(2))  # of the sheet, once shifted
    size: Array | None = None  # of the sheet, if it is not the picture's

    @staticmethod
    def of(maps: Array, text: list[TextBox], height: float) -> "Warp":
        if len(text) < 2:  # a lone number is read along its own slope
            return Warp()
        boxes = np.array([(box.x, box.y, box.width, box.height) for box in text])
        rows = curves_in(maps[Map.HORIZONTAL], height) + in_line(boxes, height)
        columns = curves_in(maps[Map.VERTICAL].T, height) + in_line(boxes[:, [1, 0, 3, 2]], height)
        warp = Warp(Straightening.of(rows, height), Straightening.of(columns, height))
        size = np.array(maps.shape[:0:-1]) * STRIDE
        probes = np.indices((5, 5)).reshape(2, -1).T / 4 * size
        reached = probes + warp.shift(probes).clip(-size / 4, size / 4)
        return replace(warp, origin=reached.min(axis=0), size=np.ptp(reached, axis=0))

    def shift(self, points: Array) -> Array:
        shifts = np.zeros(points.shape)
        if self.columns:
            shifts[:, 0] = self.columns.shift(points[:, ::-1])
        if self.rows:
            shifts[:, 1] = self.rows.shift(points)
        return shifts

    def flat(self, bent: Array) -> Array:
        return bent + self.shift(bent) - self.origin

    def bent(self, flat: Array) -> Array:
        points = shifted = flat + self.origin
        for _ in range(4):
            points = shifted - self.shift(points)
        return points

    def flattened(self, maps: Array) -> Array:
        if self.size is None:
            return maps
        across, down = (self.size / (GRID_STEP * STRIDE)).astype(int) + 1
        knots = (np.indices((down, across))[::-1].reshape(2, -1).T + 0.5) * GRID_STEP * STRIDE
        shifts = ((self.bent(knots) - knots) / STRIDE).reshape(down, across, 2)
        places = cv2.resize(shifts.astype(np.float32), None, fx=GRID_STEP, fy=GRID_STEP)
        places[..., 0] += np.arange(across * GRID_STEP)
        places[..., 1] += np.arange(down * GRID_STEP)[:, None]
        whole, part = cv2.convertMaps(places, np.empty(0), cv2.CV_16SC2)  # once, for all maps
        return np.stack([cv2.remap(each, whole, part, cv2.INTER_LINEAR) for each in maps])


def curves_in(ruled: Array, height: float) -> list[tuple[Array, float]]:
    """Points along each horizontal rule of a map, about one for each height of the writing."""
    curves = []
    for x, y in components(ruled > MAP_THRESHOLD, int(SHORTEST_CURVE * height / STRIDE)):
        if np.ptp(x) * STRIDE > SHORTEST_CURVE * height and np.ptp(y) < MOST_LINE_SLOPE * np.ptp(x):
            steps = ((x - x.min()) * STRIDE / height).astype(int)
            means = np.stack([np.bincount(steps, x), np.bincount(steps, y)], axis=1)
            curves.append(((means / np.bincount(steps)[:, None] + 0.5) * STRIDE, 1.0))
    return curves


def in_line(boxes: Array, height: float) -> list[tuple[Array, float]]:
    """Each box with the next one along x that is about level with it, and of like thickness."""
    boxes = boxes[np.argsort(boxes[:, 1])]
    x, y, _, thickness = boxes.T
    firsts, ends = (np.searchsorted(y, y + side * height) for side in (-1, 1))
    pairs = []
    for index, near in enumerate(map(slice, firsts, ends)):
        dx, dy = x[near] - x[index], np.abs(y[near] - y[index])
        is_alike = np.abs(thickness[near] - thickness[index]) < MOST_SIZE_DIFFERENCE * height
        fits = (
            is_alike
            & (dx > height)
            & (dx < FURTHEST_NEIGHBOUR * height)
            & (dy < MOST_ROW_OFFSET * height + MOST_ROW_SLOPE * dx)
        )
        if fits.any():
            other = boxes[near][fits][(dx + 6 * dy)[fits].argmin()]
            pairs.append((np.array([boxes[index, :2], other[:2]]), NEIGHBOUR_WEIGHT))
    return pairs
