"""Undoing perspective and curl, so that rules and lines of writing run straight."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.components import LIKELY, components
from inkdigit.reading.detection.entries import Entry
from inkdigit.reading.detection.maps import STRIDE, Map

ALONG, ACROSS = 4, 3  # the degrees of the polynomial, along the lines and across them
STIFFNESS = 0.25 * 2.0 ** np.add.outer(np.arange(ALONG), np.arange(ACROSS + 1)).ravel()
SHORTEST = 2.5  # heights; a shorter rule says little of its direction
ASKEW = 0.35  # a slope; a steeper line is no rule of this page, but the grain of a desk, say
FURTHEST = 14  # heights between two entries that are taken to be neighbours
ALIKE = 0.6  # heights by which their sizes may differ
LEVEL, STEEPEST = 0.4, 0.05  # heights, and a slope, by which they may be out of line
LINK_WEIGHT = 0.35  # of two neighbours, against two points of a rule: writers wander
TOLERANCE = 0.12  # heights; a point further than this off its line counts less and less
GRID = 8  # pixels of a map between the points at which the warp is worked out


@dataclass(frozen=True)
class Straightening:
    """A smooth shift in y that makes some curves level."""

    low: Array  # the corners of the region where the curves are
    high: Array
    coefficients: Array

    @staticmethod
    def of(curves: Sequence[tuple[Array, float]], height: float) -> "Straightening":
        """Each curve is its points, and how much they count."""
        points = np.concatenate([np.zeros((0, 2)), *(curve for curve, _ in curves)])
        if not curves:
            return Straightening(np.zeros(2), np.ones(2), np.zeros(len(STIFFNESS)))
        low, high = points.min(axis=0) - height, points.max(axis=0) + height
        sizes = np.array([len(curve) for curve, _ in curves])
        table = np.column_stack([terms(points, low, high), -points[:, 1]])
        means = np.add.reduceat(table, np.cumsum(sizes) - sizes) / sizes[:, None]
        table -= means.repeat(sizes, axis=0)  # a curve may lie at any level
        a, b = table[:, :-1], table[:, -1]
        weights = prior = np.repeat([weight for _, weight in curves], sizes) ** 2
        for tolerance in np.geomspace(8, 1, 7) * TOLERANCE * height:
            normal = a.T @ (a * weights[:, None]) + np.diag((STIFFNESS / height) ** 2)
            coefficients = np.linalg.solve(normal, a.T @ (b * weights))
            weights = prior / (1 + ((a @ coefficients - b) / tolerance) ** 2)
        return Straightening(low, high, coefficients)

    def shift(self, points: Array) -> Array:
        return terms(points, self.low, self.high) @ self.coefficients


def terms(points: Array, low: Array, high: Array) -> Array:
    """Beyond the region the shift stays as it is at its edge, since a polynomial would run wild."""
    x, y = ((points.clip(low, high) - (low + high) / 2) / (high - low).max() * 2).T
    along, across = np.vander(x, ALONG + 1, True)[:, 1:], np.vander(y, ACROSS + 1, True)
    return (along[:, :, None] * across[:, None]).reshape(-1, len(STIFFNESS))


@dataclass(frozen=True)
class Warp:
    rows: Straightening
    columns: Straightening

    @staticmethod
    def of(maps: Array, entries: list[Entry], height: float) -> "Warp":
        boxes = np.array([(e.x, e.y, e.width, e.height) for e in entries]).reshape(-1, 4)
        rows = curves_in(maps[Map.HORIZONTAL], height) + links(boxes, height)
        columns = curves_in(maps[Map.VERTICAL].T, height) + links(boxes[:, [1, 0, 3, 2]], height)
        return Warp(Straightening.of(rows, height), Straightening.of(columns, height))

    def shift(self, points: Array) -> Array:
        return np.stack([self.columns.shift(points[:, ::-1]), self.rows.shift(points)], axis=1)

    def bent(self, flat: Array) -> Array:
        """Where points of the flat page lie in the picture that the maps are of."""
        points = flat
        for _ in range(4):
            points = flat - self.shift(points)
        return points

    def flattened(self, maps: Array) -> tuple[Array, Array]:
        """The maps of the flat page, and where their top left corner lies on it."""
        size = np.array(maps.shape[:0:-1]) * STRIDE
        probes = np.indices((5, 5)).reshape(2, -1).T / 4 * size
        reached = probes + self.shift(probes).clip(-size / 4, size / 4)
        origin = reached.min(axis=0)
        across, down = (np.ptp(reached, axis=0) / (GRID * STRIDE)).astype(int) + 1
        knots = origin + (np.indices((down, across))[::-1].reshape(2, -1).T + 0.5) * GRID * STRIDE
        shifts = ((self.bent(knots) - knots + origin) / STRIDE).reshape(down, across, 2)
        places = cv2.resize(shifts.astype(np.float32), None, fx=GRID, fy=GRID)
        places[..., 0] += np.arange(across * GRID)
        places[..., 1] += np.arange(down * GRID)[:, None]
        return np.stack([cv2.remap(each, places, None, cv2.INTER_LINEAR) for each in maps]), origin


def curves_in(ruled: Array, height: float) -> list[tuple[Array, float]]:
    """Points along each horizontal rule of a map, about one for each height of the writing."""
    curves = []
    for x, y in components(ruled > LIKELY, int(SHORTEST * height / STRIDE)):
        if np.ptp(x) * STRIDE > SHORTEST * height and np.ptp(y) < ASKEW * np.ptp(x):
            steps = ((x - x.min()) * STRIDE / height).astype(int)
            means = np.stack([np.bincount(steps, x), np.bincount(steps, y)], axis=1)
            curves.append(((means / np.bincount(steps)[:, None] + 0.5) * STRIDE, 1.0))
    return curves


def links(boxes: Array, height: float) -> list[tuple[Array, float]]:
    """Each box with the next one along x that is about level with it, and of like thickness."""
    boxes = boxes[np.argsort(boxes[:, 1])]
    x, y, _, thickness = boxes.T
    firsts, ends = (np.searchsorted(y, y + side * height) for side in (-1, 1))
    pairs = []
    for index, near in enumerate(map(slice, firsts, ends)):
        dx, dy = x[near] - x[index], np.abs(y[near] - y[index])
        is_alike = np.abs(thickness[near] - thickness[index]) < ALIKE * height
        fits = (
            is_alike
            & (dx > height)
            & (dx < FURTHEST * height)
            & (dy < LEVEL * height + STEEPEST * dx)
        )
        if fits.any():
            other = boxes[near][fits][(dx + 6 * dy)[fits].argmin()]
            pairs.append((np.array([boxes[index, :2], other[:2]]), LINK_WEIGHT))
    return pairs
