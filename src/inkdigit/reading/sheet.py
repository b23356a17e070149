"""A page made ready for finding: dark on light, level, and its writing apart from its rules."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.ink import (
    FAINTEST,
    blobs_of,
    box,
    ink_of,
    pen_strength,
    resized,
    strokes_in,
    writing_height,
)
from inkdigit.reading.regions import extent_of, mapped
from inkdigit.reading.rules import parted, without_borders

WORKING_PIXELS = 2_000_000  # finding needs no more; recognising sees the full picture
FIELD_HEIGHT = 64  # and a cropped field no more than this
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
        """`grey` is dark on light."""
        small = resized(grey, (WORKING_PIXELS / grey.size) ** 0.5)
        ink = ink_of(small)
        ink, to_small = turned(ink, tilt_of(ink))
        to_picture = np.diag([*np.divide(grey.shape, small.shape)[::-1], 1]) @ to_small
        ink, across, down = parted(ink)
        writing = strokes_in(ink)
        return Sheet(grey, to_picture, ink, writing, across, down, writing_height(writing))

    @staticmethod
    def of_field(grey: Array) -> "Sheet":
        """A much quicker look, which is enough for a picture that is cropped around one line."""
        small = resized(grey, FIELD_HEIGHT / len(grey))
        ink = cv2.morphologyEx(cv2.blur(small, (3, 3)), cv2.MORPH_BLACKHAT, box(15, 15))
        ink = without_borders(ink)
        _, writing = cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)
        to_picture = np.diag([*np.divide(grey.shape, small.shape)[::-1], 1])
        nothing = np.zeros_like(ink)
        return Sheet(grey, to_picture, ink, writing, nothing, nothing, len(ink) / 2)

    @property
    def scale(self) -> float:
        """The picture's pixels to one of the sheet's."""
        return float(np.hypot(*self.to_picture[0, :2]))

    @cached_property
    def from_picture(self) -> Array:
        return np.linalg.inv(self.to_picture)

    def in_picture(self, points: Array) -> Array:
        return points @ self.to_picture[:2, :2].T + self.to_picture[:2, 2]

    def bounds_of(self, points: Array) -> Array:
        """The (left, top, right, bottom) on the sheet of points in the picture."""
        return np.array(extent_of(mapped(points, self.from_picture)))


def tilt_of(ink: Array) -> float:
    """The angle in degrees along which the ink falls into the sharpest lines."""
    if min(ink.shape) < SMALLEST_PAGE:
        return 0.0
    ink = resized(ink, 800 / max(ink.shape))
    mask = (ink > max(0.3 * pen_strength(ink), FAINTEST / 2)).view(np.uint8)
    height = line_height(mask)
    if not height:
        return 0.0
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


def line_height(mask: Array) -> float:
    """Roughly. It is 0 if there is room for only a few digits, whose slope is the writer's own."""
    _, boxes, _ = blobs_of(mask)
    sizes = boxes[:, 2:] - boxes[:, :2]
    sizes = sizes[sizes[:, 1] >= max(sizes[:, 1].max(initial=0) / 30, 4)]
    outline = np.count_nonzero(mask > cv2.erode(mask, box(3, 3)))
    if outline > 16 * sizes.max(axis=1).sum() > 0:  # all is caught in one mesh of rules
        return 8.0
    if len(sizes) < 3:
        return 0.0
    height = np.quantile(sizes[:, 1], 0.5, weights=sizes[:, 1] ** 0.5, method="inverted_cdf")
    return float(height) if height < max(mask.shape) / 6 else 0.0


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
