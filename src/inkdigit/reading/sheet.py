"""A page made ready for finding: dark on light, level, and its writing apart from its rules."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.ink import (
    FAINTEST,
    blobs_of,
    box,
    ink_of,
    is_light_on_dark,
    pen_strength,
    resized,
    strokes_in,
    writing_height,
)

WORKING_PIXELS = 2_000_000  # finding needs no more; recognising sees the full picture
STEEPEST = 40  # degrees of tilt
SMALLEST_PAGE = 100  # pixels a side; a smaller picture has no room to tilt in


@dataclass(frozen=True)
class Sheet:
    """All but `grey` are in the sheet's own pixels, which `to_picture` maps to the picture's."""

    grey: Array
    to_picture: Array  # 3x3
    ink: Array  # how dark the writing is
    writing: Array  # a mask of it
    across: Array  # how dark the horizontal rules are
    down: Array  # and the vertical ones
    height: float  # of a typical character

    @staticmethod
    def of(grey: Array) -> "Sheet":
        small = resized(grey, (WORKING_PIXELS / grey.size) ** 0.5)
        if is_light_on_dark(small):
            grey, small = 255 - grey, 255 - small
        ink = ink_of(small)
        ink, to_small = turned(ink, tilt_of(ink))
        to_picture = np.diag([*np.divide(grey.shape, small.shape)[::-1], 1]) @ to_small
        across, down = rules_in(ink)
        ink = without(ink, across, down)
        writing = strokes_in(ink)
        return Sheet(grey, to_picture, ink, writing, across, down, writing_height(writing))

    @property
    def scale(self) -> float:
        """The picture's pixels to one of the sheet's."""
        return float(np.hypot(*self.to_picture[0, :2]))

    def in_picture(self, points: Array) -> Array:
        return points @ self.to_picture[:2, :2].T + self.to_picture[:2, 2]

    def bounds_of(self, points: Array) -> Array:
        """The (left, top, right, bottom) on the sheet of points in the picture."""
        level = (points - self.to_picture[:2, 2]) @ np.linalg.inv(self.to_picture[:2, :2]).T
        return np.concatenate([level.min(axis=0), level.max(axis=0)])


def tilt_of(ink: Array) -> float:
    """The angle in degrees along which the ink falls into the sharpest lines."""
    if min(ink.shape) < SMALLEST_PAGE:
        return 0.0
    ink = resized(ink, 800 / max(ink.shape))
    mask = (ink > max(0.3 * pen_strength(ink), FAINTEST / 2)).view(np.uint8)
    _, boxes, _ = blobs_of(mask)
    heights = boxes[:, 3] - boxes[:, 1]
    heights = heights[heights >= max(heights.max(initial=0) / 30, 4)]
    if len(heights) < 3:  # the slope of a digit or two is the writer's
        return 0.0
    height = float(np.quantile(heights, 0.5, weights=heights**0.5, method="inverted_cdf"))
    y, x = np.nonzero(mask)
    some = np.random.default_rng(0).integers(len(x), size=min(len(x), 8000))
    y, x = y[some], x[some]

    def sharpness(angle: float) -> float:
        levels = y * np.cos(np.radians(angle)) - x * np.sin(np.radians(angle))
        profile = np.bincount((levels - levels.min() + 3 * height).astype(int)).astype(np.float32)
        profile = np.pad(profile, (0, int(3 * height)))[None]
        fine, coarse = (cv2.GaussianBlur(profile, (0, 1), s) for s in (height / 5, height))
        return float(np.square(fine - coarse).sum())

    rough = max(range(-STEEPEST, STEEPEST + 1, 2), key=sharpness)
    best = max(np.arange(rough - 1.5, rough + 2, 0.5), key=sharpness)
    return float(best) if sharpness(best) > (1.1 + abs(best) / 100) * sharpness(0) else 0.0


def turned(ink: Array, angle: float) -> tuple[Array, Array]:
    """Turned on a canvas that holds all of it, and the matrix that leads back."""
    if not angle:
        return ink, np.eye(3)
    height, width = ink.shape
    matrix = cv2.getRotationMatrix2D((0, 0), angle, 1)
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) @ matrix[:, :2].T
    matrix[:, 2] = -corners.min(axis=0)
    size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
    return cv2.warpAffine(ink, matrix, size), np.linalg.inv(np.vstack([matrix, [0, 0, 1]]))


def rules_in(ink: Array) -> tuple[Array, Array]:
    """Rules are the lines that are much longer than the writing is tall."""
    run = max(max(ink.shape) / 60, 13)
    across, down = Runs(ink, run), Runs(cv2.transpose(ink), run)

    def longer_than(wide: float, tall: float) -> tuple[Array, Array]:
        return across.longer_than(wide), cv2.transpose(down.longer_than(tall))

    # The writing can be measured only without the rules, so begin with a guess at them.
    guess = max(min(ink.shape) / 5, 2 * run)
    rest = without(ink, *longer_than(guess, guess))
    rest = strokes_in(rest) if rest.max() > 0.15 * pen_strength(ink) else np.zeros_like(rest)
    height = writing_height(rest) or min(ink.shape) / 2.7
    return longer_than(max(4 * height, 2 * run), max(2.6 * height, 2 * run))


class Runs:
    """Ink that keeps roughly level for `run` pixels, joined into lines that may bend or slope."""

    def __init__(self, ink: Array, run: float) -> None:
        self.run = run
        self.level = cv2.morphologyEx(cv2.dilate(ink, box(3, 1)), cv2.MORPH_OPEN, box(1, run))
        is_line = self.level > np.maximum(cv2.dilate(self.level, box(7, 1)) // 3, FAINTEST // 3)
        self.labels, boxes, areas = blobs_of(is_line.view(np.uint8))
        self.lengths = boxes[:, 2] - boxes[:, 0]
        self.is_thin = areas < self.lengths**2 / 12

    def longer_than(self, length: float) -> Array:
        is_rule = np.append(False, self.is_thin & (self.lengths > length))
        return self.level * is_rule[self.labels] if is_rule.any() else np.zeros_like(self.level)


def without(ink: Array, across: Array, down: Array) -> Array:
    """The ink less the rules, with the strokes that crossed them made whole again."""
    rules = cv2.dilate(np.maximum(across, down), box(3, 3))
    if not rules.any():
        return ink
    rest = cv2.subtract(ink, cv2.multiply(rules, 1.3))
    bridged = np.maximum(
        cv2.morphologyEx(rest, cv2.MORPH_CLOSE, box(11, 1)),
        cv2.morphologyEx(rest, cv2.MORPH_CLOSE, box(1, 11)),
    )
    return np.minimum(ink, bridged)
