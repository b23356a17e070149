"""A convolution and the max-pooling after it, as one step.

Forward, the unpooled image never leaves the cache. Backward, only the pools' maxima have a
gradient, and after ReLU only some of those, so only their windows are visited.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from inkdigit import nn
from inkdigit.kernels.ops.convolution import (
    Windows,
    add_up,
    bias_gradient,
    bias_of,
    numbered,
    operands_of,
    rearranged,
)
from inkdigit.kernels.ops.gemm import WHOLE_TILES, Gathered, Matrix, gemm
from inkdigit.kernels.ops.im2col import corners_of, cropped, padded, taps_of
from inkdigit.kernels.ops.layout import clear
from inkdigit.kernels.ops.masks import mask_columns
from inkdigit.kernels.ops.pooling import max_of, pooled, pools_of
from inkdigit.kernels.ops.winograd import suits, winograd
from inkdigit.kernels.processors import Tile
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.runtime.plan import buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.tiles import add_outer, add_to_rows, listed_rows, load_tile, store_tile, strided_rows
from inkdigit.kernels.vectors import LANES, NARROW, WIDE, at
from inkdigit.nn import Array, Backward

BLOCK = WHOLE_TILES  # pools that are worked out at a time


def can_fuse(plan: Recording, layer: nn.Convolution) -> bool:
    """Adding to dx by whole vectors is safe only if a window's row is at least one vector long."""
    _, width, channels, _ = layer.weights.shape
    return width * channels >= NARROW or not plan.needs_dx


def pooled_convolution(
    plan: Recording, x: Array, layer: nn.Convolution, pooling: nn.MaxPool
) -> tuple[Array, Backward]:
    """Each argmax is given as the corner of its window."""
    window, W, channels, needs_dx = layer.window, layer.weights, layer.channels, plan.needs_dx
    if suits(layer) and not plan.bfloat16:
        unpooled, _ = winograd(plan, x, layer)
        image = padded(plan, x, window.padding) if plan.training else x
        corners = corners_of(image, window.size) if plan.training else None
        y, argmax = pooled(plan, unpooled, pooling, corners)
    else:
        image = padded(plan, x, window.padding)
        y, argmax = convolved_and_pooled(plan, image, layer, pooling)

    def backward(dy: Array) -> Array:
        tile = tile_for(plan, window.size[0], window.size[1] * x.shape[3])
        starts, lanes = tiles_covering(taps_of(image, window.size), tile)
        sources = np.where(lanes >= 0, numbered(W.value).reshape(-1, channels).T[:, lanes], -1)
        partials = buffer(plan.threads.size, *sources.shape)
        dimage = buffer(*image.shape) if needs_dx else image
        plan.call(
            backward_kernel(tile),
            partials=partials,
            dx=dimage,
            x=image,
            dy=dy,
            argmax=argmax,
            weights=rearranged(plan, W.value, sources) if needs_dx else partials,
            starts=table(starts),
            masks=buffer(plan.threads.size, channels + LANES, dtype=np.int64),
            sizes=[Sizes(len(x), y[0].size // channels, channels, lanes.size, image[0].size * needs_dx)],
        )
        lane_of_weight = np.argsort(sources, axis=None)[-W.value.size :]
        rearranged(plan, add_up(plan, buffer(*sources.shape), partials), lane_of_weight, W.gradient)
        bias_gradient(plan, layer, dy)
        return cropped(plan, dimage, window.padding) if needs_dx else x

    return y, backward


def convolved_and_pooled(
    plan: Recording, image: Array, layer: nn.Convolution, pooling: nn.MaxPool
) -> tuple[Array, Array]:
    corners = pools_of(corners_of(image, layer.window.size, layer.window.stride), pooling)
    *pools, area = corners.shape
    y, argmax = buffer(*pools, layer.channels), buffer(*pools, layer.channels, dtype=np.int32)
    plan.call(
        convolve_and_pool,
        y=y,
        argmax=argmax,
        bias=bias_of(layer),
        scratch=buffer(plan.threads.size, BLOCK * area + LANES, layer.channels),
        places=table(np.arange(BLOCK * area) * layer.channels),
        labels=table(corners),
        area=area,
        **operands_of(plan, image, corners, layer.weights.value),
    )
    return y, argmax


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
    labels: Ints,
    area: int,
    windows: Sequence[Windows],
) -> None:
    """The corners come pool by pool."""
    x, corners, height, taps, depth, channels, code = windows[0]
    unpooled = at(scratch, part * (BLOCK * area + LANES) * channels)
    first, end = share(height // area, part, parts, BLOCK)
    for block in range(first, end, BLOCK):
        pools = min(BLOCK, end - block)
        rows = Gathered(x, at(corners, block * area), taps, pools * area, depth)
        out = Matrix(unpooled, channels)
        gemm(code, out, Matrix(bias, 0), rows, Matrix(weights, channels), channels)
        for p in range(pools):
            here = (block + p) * channels
            own, names = at(places, p * area), at(labels, (block + p) * area)
            max_of(at(y, here), at(argmax, here), unpooled, own, names, area, channels)


def tile_for(plan: Recording, height: int, length: int) -> Tile:
    """The piece of a window to hold in registers, for a window of rows this long."""
    larger = Tile(3, 3, plan.processor.lanes), Tile(3, 3, NARROW)
    return min(
        (Tile(5, 1, NARROW), *(tile for tile in larger if tile.width <= length)),
        key=lambda tile: -(-height * tile.panels(length) // tile.rows),
    )


def tiles_covering(taps: Array, tile: Tile) -> tuple[Array, Array]:
    """Whole tiles that cover a window: where each of their rows starts, and each lane's tap.

    The last piece of a window's row backs up to stay inside it. Lanes that are not needed get -1.
    """
    rows = taps.reshape(len(taps), -1)
    length = rows.shape[1]
    wanted = np.arange(0, length, tile.width)
    begins = np.minimum(wanted, max(length - tile.width, 0))
    columns = begins[:, None] + np.arange(tile.width)
    is_needed = (columns >= wanted[:, None]) & (columns < length)
    lanes = np.where(is_needed, np.arange(len(rows))[:, None, None] * length + columns, -1).ravel()
    spare = -len(lanes) % (tile.rows * tile.width)
    starts = np.pad(rows[:, begins].ravel(), (0, spare // tile.width))
    return starts, np.pad(lanes, (0, spare), constant_values=-1)


class Sizes(NamedTuple):
    examples: int
    pools: int  # in an image
    channels: int
    covered: int  # lanes in the tiles that cover a window
    dx: int  # of an image, or 0 to leave dx out


@cache
def backward_kernel(tile: Tile) -> Kernel:
    (rows, vectors, lanes), width = tile, tile.width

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
        masks: Words,
        sizes: Sequence[Sizes],
    ) -> None:
        """The weights and their gradients lie as (channels, covered)."""
        examples, pools, channels, covered, dx_size = sizes[0]
        dweights, masks = at(partials, part * channels * covered), at(masks, part * (channels + LANES))
        clear(dweights, channels * covered)
        first, end = share(examples, part, parts)
        for block in range(first * pools, end * pools, WIDE):
            count = min(WIDE, end * pools - block)
            for example in range(-(-block // pools), -(-(block + count) // pools)):  # that start here
                clear(at(dx, example * dx_size), dx_size)
            mask_columns(masks, at(dy, block * channels), channels, count, channels)
            for channel in range(channels):
                gradients = at(dy, block * channels + channel)
                corners = at(argmax, block * channels + channel)
                for piece in range(0, covered // width, rows):
                    here, own = channel * covered + piece * width, at(starts, piece)

                    of_dweights = strided_rows(at(dweights, here), width, 0, rows, rows)
                    of_x = listed_rows(x, own, 0, rows, rows)
                    sums, pending = load_tile(of_dweights, 0, vectors, lanes), masks[channel]
                    while pending:
                        i = trailing_zeros(pending) * channels
                        window = load_tile(of_x, corners[i], vectors, lanes)
                        sums = add_outer(sums, (gradients,), i, window, "float32")
                        pending &= pending - 1
                    store_tile(of_dweights, 0, sums, width)

                    if dx_size:
                        of_weights = strided_rows(at(weights, here), width, 0, rows, rows)
                        of_dx = listed_rows(dx, own, 0, rows, rows)
                        window, pending = load_tile(of_weights, 0, vectors, lanes), masks[channel]
                        while pending:
                            i = trailing_zeros(pending) * channels
                            add_to_rows(of_dx, corners[i], gradients[i], window)
                            pending &= pending - 1

    return Kernel(backward_from_argmax, *tile)
