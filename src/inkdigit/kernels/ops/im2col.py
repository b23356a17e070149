"""Tables of where an image's windows lie in memory, and padding."""

from typing import Any

import numpy as np

from inkdigit.kernels.ops.layout import copy_runs
from inkdigit.kernels.runtime.plan import Plan, buffer, table
from inkdigit.nn import Array
from inkdigit.nn.convolution import Pair


def pixels_of(images: Array) -> Array:
    """Where each pixel's first channel lies: (examples, height, width)."""
    return np.arange(0, images.size, images.shape[-1], dtype=np.int32).reshape(images.shape[:3])


def corners_of(images: Array, size: Pair, stride: Pair = (1, 1)) -> Array:
    """Where each window starts: (examples, down, across)."""
    _, height, width, _ = images.shape
    fitting = pixels_of(images)[:, : height - size[0] + 1, : width - size[1] + 1]
    return fitting[:, :: stride[0], :: stride[1]]


def taps_of(images: Array, size: Pair) -> Array:
    """How far each number of a window is from its corner: (height, width, channels)."""
    return pixels_of(images[:1])[0, : size[0], : size[1], None] + np.arange(images.shape[-1])


def padded(plan: Plan, x: Array, margin: Pair) -> Array:
    if not any(margin):
        return x
    examples, height, width, channels = x.shape
    y = buffer(examples, height + 2 * margin[0], width + 2 * margin[1], channels)
    inner = inside(pixels_of(y), margin)
    copy(plan, y, inner[:, :, 0], x, pixels_of(x)[:, :, 0], width * channels)
    return y


def cropped(plan: Plan, x: Array, margin: Pair) -> Array:
    if not any(margin):
        return x
    inner = inside(pixels_of(x), margin)
    y = buffer(*inner.shape, x.shape[-1])
    copy(plan, y, pixels_of(y)[:, :, 0], x, inner[:, :, 0], y[0, 0].size)
    return y


def inside(grid: Array, margin: Pair) -> Array:
    top, left = margin
    return grid[:, top : grid.shape[1] - top, left : grid.shape[2] - left]


def copy(plan: Plan, y: Array, targets: Array, x: Array, sources: Array, run: int) -> None:
    places: dict[str, Any] = {"targets": table(targets), "sources": table(sources)}
    plan.call(copy_runs, y=y, x=x, runs=targets.size, run=run, **places)
