"""A convolution and the max-pooling after it, as one step.

Forward, the unpooled image never leaves the cache. Backward, only the pools' maxima have a
gradient, and after ReLU only some of those, so only their windows are visited.
"""

from collections.abc import Sequence

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.convolution import (
    Windows,
    add_up,
    bias_gradient,
    bias_of,
    numbered,
    rearranged,
    windows_of,
)
from inkdigit.kernels.ops.gemm import TILE, Gathered, Matrix, gemm
from inkdigit.kernels.ops.im2col import corners_of, cropped, padded, taps_of
from inkdigit.kernels.ops.pooling import clear, max_of, pools_of
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import NARROW, at, load_narrow, stack, store
from inkdigit.nn import Array, Backward

BLOCK = 144  # pools whose maxima are listed at a time
GROUP = 6 * NARROW  # numbers of a window that are held in registers at a time


def can_fuse(plan: Recording, layer: nn.Convolution) -> bool:
    """Adding to dx by whole vectors is safe only if a window's row is at least one vector long."""
    _, width, channels, _ = layer.weights.shape
    return width * channels >= NARROW or not plan.needs_dx


def pooled_convolution(
    plan: Recording, x: Array, layer: nn.Convolution, pooling: nn.MaxPool
) -> tuple[Array, Backward]:
    window, W, channels, needs_dx = layer.window, layer.weights, layer.channels, plan.needs_dx
    image = padded(plan, x, window.padding)
    corners = pools_of(corners_of(image, window.size, window.stride), pooling)
    examples, down, across, area = corners.shape
    y = buffer(examples, down, across, channels)
    argmax = buffer(*y.shape, dtype=np.int32)
    plan.call(
        convolve_and_pool,
        y=y,
        argmax=argmax,
        weights=W.value,
        bias=bias_of(layer),
        scratch=buffer(plan.threads.size, TILE * area + 1, channels),
        places=table(np.arange(TILE * area) * channels),
        area=area,
        windows=windows_of(image, corners, W.value),
    )

    def backward(dy: Array) -> Array:
        starts, lanes = vectors_covering(taps_of(image, window.size))
        weight_numbers = numbered(W.value).reshape(-1, channels).T
        sources = np.where(lanes >= 0, weight_numbers[:, lanes], -1)
        partials = buffer(plan.threads.size, *sources.shape)
        dimage = buffer(*image.shape) if needs_dx else image
        plan.call(
            backward_from_argmax,
            partials=partials,
            dx=dimage,
            x=image,
            dy=dy,
            argmax=argmax,
            weights=rearranged(plan, W.value, sources) if needs_dx else partials,
            starts=table(starts),
            covered=lanes.size,
            examples=examples,
            dx_size=image[0].size if needs_dx else 0,
            pools=down * across,
            channels=channels,
        )
        lane_of_weight = np.argsort(sources, axis=None)[-W.value.size :]
        rearranged(plan, add_up(plan, buffer(*sources.shape), partials), lane_of_weight, W.gradient)
        bias_gradient(plan, layer, dy)
        return cropped(plan, dimage, window.padding) if needs_dx else x

    return y, backward


def vectors_covering(taps: Array) -> tuple[Array, Array]:
    """Whole groups of vectors that cover a window: where each starts, and each lane's tap.

    A row's last vector backs up to stay inside the row. Lanes that are not needed get tap -1.
    """
    rows = taps.reshape(len(taps), -1)
    length = rows.shape[1]
    wanted = np.arange(0, length, NARROW)
    begins = np.minimum(wanted, max(length - NARROW, 0))
    columns = begins[:, None] + np.arange(NARROW)
    is_needed = (columns >= wanted[:, None]) & (columns < length)
    lanes = np.where(is_needed, np.arange(len(rows))[:, None, None] * length + columns, -1).ravel()
    spare = -len(lanes) % GROUP
    starts = np.pad(rows[:, begins].ravel(), (0, spare // NARROW))
    return starts, np.pad(lanes, (0, spare), constant_values=-1)


@Kernel
def convolve_and_pool(
    part: int,
    parts: int,
    y: Floats,
    argmax: Ints,
    weights: Floats,
    bias: Floats,
    scratch: Floats,
    places: Ints,
    area: int,
    windows: Sequence[Windows],
) -> None:
    """The corners come pool by pool, and an argmax is given as its window's corner."""
    x, corners, height, taps, depth, channels = windows[0]
    unpooled = at(scratch, part * (TILE * area + 1) * channels)
    first, end = share(height // area, part, parts, TILE)
    for block in range(first, end, TILE):
        pools = min(TILE, end - block)
        rows = Gathered(x, at(corners, block * area), taps, pools * area, depth)
        out = Matrix(unpooled, channels)
        gemm(out, Matrix(bias, 0), rows, Matrix(weights, channels), channels)
        for p in range(pools):
            here = (block + p) * channels
            own, labels = at(places, p * area), at(rows.rows, p * area)
            max_of(at(y, here), at(argmax, here), unpooled, own, labels, area, channels)


@Kernel
def backward_from_argmax(
    part: int,
    parts: int,
    partials: Floats,
    dx: Floats,
    x: Floats,
    dy: Floats,
    argmax: Ints,
    weights: Floats,
    starts: Ints,
    covered: int,
    examples: int,
    dx_size: int,
    pools: int,
    channels: int,
) -> None:
    """Weights and their gradients lie as (channels, covered). With `dx_size` 0, dx is left out."""
    dweights = at(partials, part * channels * covered)
    clear(dweights, channels * covered)
    corners, gradients = stack(argmax, BLOCK), stack(dy, BLOCK)
    first, end = share(examples, part, parts)
    for example in range(first, end):
        clear(at(dx, example * dx_size), dx_size)
        for block in range(example * pools, (example + 1) * pools, BLOCK):
            for channel in range(channels):
                count = 0
                for p in range(block, min(block + BLOCK, (example + 1) * pools)):
                    gradient = dy[p * channels + channel]
                    corners[count], gradients[count] = argmax[p * channels + channel], gradient
                    count += gradient != 0
                for lane in range(0, covered, GROUP):
                    group, here = at(starts, lane // NARROW), channel * covered + lane
                    add_to_dweights(at(dweights, here), x, group, corners, gradients, count)
                    if dx_size:
                        add_to_dx(at(weights, here), dx, group, corners, gradients, count)


@helper
def add_to_dweights(
    sums: Floats, x: Floats, starts: Ints, corners: Ints, gradients: Floats, count: int
) -> None:
    """Add each maximum's window, times its gradient, to one group of a weight gradient."""
    x0, x1, x2 = at(x, starts[0]), at(x, starts[1]), at(x, starts[2])
    x3, x4, x5 = at(x, starts[3]), at(x, starts[4]), at(x, starts[5])
    s0, s1, s2 = load_narrow(sums, 0), load_narrow(sums, 8), load_narrow(sums, 16)
    s3, s4, s5 = load_narrow(sums, 24), load_narrow(sums, 32), load_narrow(sums, 40)
    for i in range(count):
        corner, gradient = corners[i], gradients[i]
        s0 += gradient * load_narrow(x0, corner)
        s1 += gradient * load_narrow(x1, corner)
        s2 += gradient * load_narrow(x2, corner)
        s3 += gradient * load_narrow(x3, corner)
        s4 += gradient * load_narrow(x4, corner)
        s5 += gradient * load_narrow(x5, corner)
    vectors = s0, s1, s2, s3, s4, s5
    for vector in range(6):
        store(sums, vector * NARROW, vectors[vector])


@helper
def add_to_dx(
    weights: Floats, dx: Floats, starts: Ints, corners: Ints, gradients: Floats, count: int
) -> None:
    """Add one group of weights, times each maximum's gradient, to its window of dx."""
    d0, d1, d2 = at(dx, starts[0]), at(dx, starts[1]), at(dx, starts[2])
    d3, d4, d5 = at(dx, starts[3]), at(dx, starts[4]), at(dx, starts[5])
    w0, w1, w2 = load_narrow(weights, 0), load_narrow(weights, 8), load_narrow(weights, 16)
    w3, w4, w5 = load_narrow(weights, 24), load_narrow(weights, 32), load_narrow(weights, 40)
    for i in range(count):
        corner, gradient = corners[i], gradients[i]
        store(d0, corner, load_narrow(d0, corner) + gradient * w0)
        store(d1, corner, load_narrow(d1, corner) + gradient * w1)
        store(d2, corner, load_narrow(d2, corner) + gradient * w2)
        store(d3, corner, load_narrow(d3, corner) + gradient * w3)
        store(d4, corner, load_narrow(d4, corner) + gradient * w4)
        store(d5, corner, load_narrow(d5, corner) + gradient * w5)
