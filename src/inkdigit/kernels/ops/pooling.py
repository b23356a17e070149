"""Max-pooling. Each output notes its argmax, so the backward pass goes straight there."""

from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkdigit import nn
from inkdigit.kernels.ops.im2col import pixels_of
from inkdigit.kernels.ops.layout import clear
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan, buffer, table
from inkdigit.kernels.vectors import LANES, at, filled, load, store_first, where
from inkdigit.nn import Array, Backward


def max_pool(plan: Plan, x: Array, layer: nn.MaxPool) -> tuple[Array, Backward]:
    y, argmax = pooled(plan, x, layer)

    def backward(dy: Array) -> Array:
        dx, channels = buffer(*x.shape), x.shape[-1]
        sizes = {"examples": len(x), "pools": y[0].size // channels, "channels": channels}
        plan.call(unpool, dx=dx, dy=dy, argmax=argmax, image_size=x[0].size, **sizes)
        return dx

    return y, backward


def pooled(
    plan: Plan, x: Array, layer: nn.MaxPool, labels: Array | None = None
) -> tuple[Array, Array]:
    """The maxima, and the label of the pixel that each came from: by default, its place in x."""
    places = pools_of(pixels_of(x), layer)
    *pools, area = places.shape
    y, argmax = buffer(*pools, x.shape[-1]), buffer(*pools, x.shape[-1], dtype=np.int32)
    places = table(places)
    plan.call(
        pool,
        y=y,
        argmax=argmax,
        x=x,
        places=places,
        labels=places if labels is None else table(pools_of(labels, layer)),
        pools=prod(pools),
        area=area,
        channels=x.shape[-1],
    )
    return y, argmax


def pools_of(grid: Array, layer: nn.MaxPool) -> Array:
    """The entries of `grid` that compete in each pool: (examples, down, across, area)."""
    step_y, step_x = layer.window.stride
    pools = sliding_window_view(grid, layer.window.size, axis=(1, 2))[:, ::step_y, ::step_x]
    return pools.reshape(*pools.shape[:3], -1)


@helper
def max_of(
    y: Floats, argmax: Ints, x: Floats, places: Ints, labels: Ints, area: int, channels: int
) -> None:
    """One pool: for each channel, the largest of x at `places`, and the label of that place."""
    for j in range(0, channels, LANES):
        best = load(x, places[0] + j)
        label = filled(best, labels[0])
        for i in range(1, area):
            value = load(x, places[i] + j)
            label = where(value > best, labels[i], label)
            best = where(value > best, value, best)
        store_first(y, j, best, channels - j)
        store_first(argmax, j, label, channels - j)


@Kernel
def pool(
    part: int,
    parts: int,
    y: Floats,
    argmax: Ints,
    x: Floats,
    places: Ints,
    labels: Ints,
    pools: int,
    area: int,
    channels: int,
) -> None:
    first, end = share(pools, part, parts)
    for p in range(first, end):
        own, names = at(places, p * area), at(labels, p * area)
        max_of(at(y, p * channels), at(argmax, p * channels), x, own, names, area, channels)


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
