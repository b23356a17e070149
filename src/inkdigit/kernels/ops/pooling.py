"""Max-pooling. Each output notes where its winner lay, so the backward pass goes straight there."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkdigit import nn
from inkdigit.kernels.ops.im2col import pixels_of
from inkdigit.kernels.runtime.compiler import Floats, Ints, Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan, buffer, table
from inkdigit.kernels.vectors import LANES, at, filled, load, store_first, where
from inkdigit.nn import Array, Backward


def max_pool(plan: Plan, x: Array, layer: nn.MaxPool) -> tuple[Array, Backward]:
    rivals = pools_of(pixels_of(x), layer)
    examples, down, across, area = rivals.shape
    y = buffer(examples, down, across, x.shape[-1])
    winners = buffer(*y.shape, dtype=np.int32)
    sizes = {"examples": examples, "pools": down * across, "channels": x.shape[-1]}
    plan.call(pool, y=y, winners=winners, x=x, rivals=table(rivals), area=area, **sizes)

    def backward(dy: Array) -> Array:
        dx = buffer(*x.shape)
        plan.call(unpool, dx=dx, dy=dy, winners=winners, image_size=x[0].size, **sizes)
        return dx

    return y, backward


def pools_of(grid: Array, layer: nn.MaxPool) -> Array:
    """The entries of `grid` that compete in each pool: (examples, down, across, area)."""
    step_y, step_x = layer.window.stride
    pools = sliding_window_view(grid, layer.window.size, axis=(1, 2))[:, ::step_y, ::step_x]
    return pools.reshape(*pools.shape[:3], -1)


@helper
def contest(
    y: Floats, winners: Ints, x: Floats, rivals: Ints, names: Ints, area: int, channels: int
) -> None:
    """One pool: for each channel, the largest of x at `rivals`, and that rival's name."""
    for j in range(0, channels, LANES):
        best = load(x, rivals[0] + j)
        winner = filled(best, names[0])
        for rival in range(1, area):
            value = load(x, rivals[rival] + j)
            winner = where(value > best, names[rival], winner)
            best = where(value > best, value, best)
        store_first(y, j, best, channels - j)
        store_first(winners, j, winner, channels - j)


@Kernel
def pool(
    part: int,
    parts: int,
    y: Floats,
    winners: Ints,
    x: Floats,
    rivals: Ints,
    examples: int,
    pools: int,
    area: int,
    channels: int,
) -> None:
    first, end = share(examples * pools, part, parts)
    for p in range(first, end):
        places = at(rivals, p * area)
        contest(at(y, p * channels), at(winners, p * channels), x, places, places, area, channels)


@Kernel
def unpool(
    part: int,
    parts: int,
    dx: Floats,
    dy: Floats,
    winners: Ints,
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
                dx[winners[p * channels + channel] + channel] += dy[p * channels + channel]


@helper
def clear(x: Floats, size: int) -> None:
    for i in range(size):
        x[i] = 0
