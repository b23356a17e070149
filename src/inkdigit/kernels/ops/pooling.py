"""Max-pooling. Each output notes its argmax, so the backward pass goes straight there."""

from collections.abc import Sequence
from functools import cache
from math import inf, prod
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkdigit import nn
from inkdigit.kernels.ops.im2col import pixels_of
from inkdigit.kernels.ops.layout import clear, load_ahead
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import buffer, constant, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, at, filled, load, store_first, where
from inkdigit.nn import Array, Backward


def max_pool(plan: Recording, x: Array, layer: nn.MaxPool) -> tuple[Array, Backward]:
    y, argmax, *_ = pooled(plan, x, layer, pixels_of(x), has_relu=False)

    def backward(dy: Array) -> Array:
        dx, channels = buffer(*x.shape), x.shape[-1]
        sizes = {"examples": len(x), "pools": y[0].size // channels, "channels": channels}
        plan.call(unpool, dx=dx, dy=dy, argmax=argmax, image_size=x[0].size, **sizes)
        return dx

    return y, backward


class Maxima(NamedTuple):
    """Where each pool's largest value goes and, while training, the label of its pixel."""

    y: Floats
    argmax: Ints
    labels: Ints  # for each pixel of each pool
    floor: float  # ReLU's, or minus infinity
    pools: int
    channels: int


def maxima_of(plan: Recording, labels: Array, channels: int, has_relu: bool) -> Maxima:
    """`labels` is as `pools_of` gives it."""
    shape, floor = (*labels.shape[:3], channels), 0 if has_relu else -inf
    argmax = buffer(*shape if plan.training else (), dtype=np.int32)
    pools = prod(shape[:3])
    return Maxima(buffer(*shape), argmax, table(labels), floor, pools, channels)


def pooled(
    plan: Recording,
    x: Array,
    layer: nn.MaxPool,
    labels: Array,
    has_relu: bool,
    signs: Array | None = None,
) -> Maxima:
    """A channel whose sign is negative gives its minima."""
    places, channels = pools_of(pixels_of(x), layer), x.shape[-1]
    maxima = maxima_of(plan, pools_of(labels, layer), channels, has_relu)
    plan.call(
        pool_kernel(plan.training),
        maxima=[maxima],
        x=x,
        signs=constant(np.ones(channels)) if signs is None else signs,
        places=table(places),
        area=places.shape[3],
    )
    return maxima


def pools_of(grid: Array, layer: nn.MaxPool) -> Array:
    """The entries of `grid` that compete in each pool: (examples, down, across, area)."""
    step_y, step_x = layer.window.stride
    pools = sliding_window_view(grid, layer.window.size, axis=(1, 2))[:, ::step_y, ::step_x]
    return pools.reshape(*pools.shape[:3], -1)


@helper
def keep(maxima: Maxima, p: int, j: int, best: Floats, label: Ints, training: bool) -> None:
    """Store some channels of pool p, from j on."""
    here, left = p * maxima.channels + j, maxima.channels - j
    store_first(maxima.y, here, where(best <= maxima.floor, 0, best), left)
    if training:
        store_first(maxima.argmax, here, label, left)


@cache
def pool_kernel(training: bool) -> Kernel:
    def pool(
        part: int,
        parts: int,
        maxima: Sequence[Maxima],
        x: Floats,
        signs: Floats,
        places: Ints,
        area: int,
    ) -> None:
        out = maxima[0]
        first, end = share(out.pools, part, parts)
        for p in range(first, end):
            own, labels = at(places, p * area), at(out.labels, p * area)
            for j in range(0, out.channels, LANES):
                best = load_ahead(x, own[0] + j)
                label = filled(best, labels[0])
                for i in range(1, area):
                    value = load_ahead(x, own[i] + j)
                    wins = (value - best) * load(signs, j) > 0  # the first of equals, as in NumPy
                    best, label = where(wins, value, best), where(wins, labels[i], label)
                keep(out, p, j, best, label, training)

    return Kernel(pool, training)


@Kernel
def unpool(
    part: int,
    parts: int,
    dx: Floats,
    dy: Floats,
    argmax: Ints,
    examples: int,
    image_size: int,
    pools: int,
    channels: int,
) -> None:
    first, end = share(examples, part, parts)
    for example in range(first, end):
        clear(at(dx, example * image_size), image_size)
        for p in range(example * pools, (example + 1) * pools):
            for channel in range(channels):
                dx[argmax[p * channels + channel] + channel] += dy[p * channels + channel]
