"""Fresh variants of each image, so that a network never sees the same one twice."""

from dataclasses import astuple, dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.nn.engine import slices

KNOTS = 5  # points along each side that move on their own; the pixels between follow smoothly
MAX_THINNING = 0.6  # pixels; losing more would wipe a thin stroke out
MAX_HEIGHT = 2**14  # pixels; OpenCV resamples nothing of twice that


@dataclass(frozen=True)
class Augmentation:
    """Each amount is a standard deviation. Shifts are shares of the image's side."""

    shift: float = 0.035
    rotation: float = 6.0  # degrees
    scale: float = 0.06  # of each axis on its own
    elastic: float = 0.015
    thickness: float = 0.0  # pixels gained or lost on each side of a stroke
    final: float = 1.0  # the share of each amount that is left at the end of a run

    def at(self, done: float) -> "Augmentation":
        """As it is after this share of a run. The amounts change in a straight line."""
        left = 1 + min(done, 1) * (self.final - 1)
        return Augmentation(*(left * amount for amount in astuple(self)[:-1]))

    def apply(self, images: Array, rng: Generator) -> Array:
        require(images.ndim == 4, "augmentation needs images")
        examples, height, width, _ = images.shape
        # Work out where each knot reads from, measured from the centre, and interpolate the rest.
        side = np.linspace(-0.5, 0.5, KNOTS)
        x, y = np.meshgrid(side * (width - 1), side * (height - 1))
        angle = np.radians(rng.normal(0, self.rotation, (examples, 1, 1)))
        knots = np.stack(
            [x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)]
        )
        knots *= np.exp(rng.normal(0, self.scale, (2, examples, 1, 1)))
        moves = rng.normal(0, self.shift, (2, examples, 1, 1)) + rng.normal(
            0, self.elastic, knots.shape
        )
        knots += (0.5 + moves) * np.reshape([width - 1, height - 1], (2, 1, 1, 1))
        xs, ys = through_knots(height) @ knots.astype(np.float32) @ through_knots(width).T

        sources = images if images.dtype == np.uint8 else images.astype(np.float32)
        groups = slices(examples, max(MAX_HEIGHT // height, 1))
        warped = np.concatenate([resampled(sources[own], xs[own], ys[own]) for own in groups])
        if not self.thickness:
            return warped
        return thickened(warped, rng.normal(0, self.thickness, (examples,)).clip(-MAX_THINNING, 1))


def thickened(images: Array, amounts: Array) -> Array:
    """Each image, blended with its dilation or, for a negative amount, with its erosion."""
    changed = np.empty_like(images)
    for chosen, extreme in (amounts > 0, np.maximum), (amounts <= 0, np.minimum):
        padded = np.pad(images[chosen], ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
        rows = extreme(extreme(padded[:, :-2], padded[:, 1:-1]), padded[:, 2:])
        changed[chosen] = extreme(extreme(rows[:, :, :-2], rows[:, :, 1:-1]), rows[:, :, 2:])
    blended = np.subtract(changed, images, dtype=np.float32)
    blended *= np.abs(amounts, dtype=np.float32)[:, None, None, None]
    blended += images
    return blended.astype(images.dtype)


def resampled(images: Array, xs: Array, ys: Array) -> Array:
    """Each image, read at these places. They are stacked into one, which takes a single call.

    The places are changed where they lie, since fresh memory would cost more than all the rest.
    """
    import cv2  # slow to import, and most training does without it

    examples, height, width, channels = images.shape
    xs.clip(0, width - 1, out=xs)
    ys.clip(0, height - 1, out=ys)
    ys += np.arange(examples, dtype=np.float32)[:, None, None] * height
    stack, xs, ys = (
        images.reshape(-1, width, channels),
        xs.reshape(-1, width),
        ys.reshape(-1, width),
    )
    return cv2.remap(stack, xs, ys, cv2.INTER_LINEAR).reshape(images.shape)


@cache
def through_knots(pixels: int) -> Array:
    """The matrix that takes values at the knots to their polynomial's value at each pixel."""
    powers_at_pixels = np.vander(np.linspace(-1, 1, pixels), KNOTS)
    powers_at_knots = np.vander(np.linspace(-1, 1, KNOTS))
    return (powers_at_pixels @ np.linalg.inv(powers_at_knots)).astype(np.float32)
