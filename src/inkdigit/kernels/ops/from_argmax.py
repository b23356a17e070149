"""The backward pass through a convolution whose output was max-pooled.

Only the pools' maxima have a gradient, and after ReLU only some of those, so only their windows are
visited.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from inkdigit import nn
from inkdigit.kernels.ops.convolution import add_up, numbered, rearranged
from inkdigit.kernels.ops.im2col import taps_of
from inkdigit.kernels.ops.layout import clear, starting_in
from inkdigit.kernels.ops.masks import mask_columns
from inkdigit.kernels.processors import Tile
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.runtime.plan import buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.tiles import (
    add_outer,
    add_to_rows,
    listed_rows,
    load_tile,
    store_tile,
    strided_rows,
)
from inkdigit.kernels.vectors import LANES, NARROW, WIDE, at
from inkdigit.nn import Array


class Winners(NamedTuple):
    corners: Ints  # of each maximum's window
    dy: Floats
    key: Floats  # 0 where a maximum has no gradient
    examples: int
    pools: int  # in an image
    channels: int


def from_argmax(
    plan: Recording, layer: nn.Convolution, x: Array, winners: Winners, needs_dx: bool
) -> Array:
    """Fill in the layer's gradients, and give dx. x must be padded already."""
    W, channels, parts = layer.weights, layer.channels, plan.threads.size
    tile = tile_for(plan, W.shape[0], W.shape[1] * W.shape[2])
    starts, lanes = tiles_covering(taps_of(x, layer.window.size), tile)
    sources = np.where(lanes >= 0, numbered(W.value).reshape(-1, channels).T[:, lanes], -1)
    partials = buffer(parts, sources.size + -(-channels // LANES) * LANES)
    dx = buffer(*x.shape) if needs_dx else x
    plan.call(
        backward_kernel(tile),
        partials=partials,
        dx=dx,
        x=x,
        winners=[winners],
        weights=rearranged(plan, W.value, sources) if needs_dx else partials,
        starts=table(starts),
        masks=buffer(parts, channels + LANES, dtype=np.int64),
        covered=lanes.size,
        size=partials.shape[1],
        dx_size=x[0].size if needs_dx else 0,
    )
    total = add_up(plan, buffer(partials.shape[1]), partials)
    rearranged(plan, total, np.argsort(sources, axis=None)[-W.value.size :], W.gradient)
    if layer.biases:
        rearranged(plan, total, sources.size + np.arange(channels), layer.biases.gradient)
    return dx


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


@cache
def backward_kernel(tile: Tile) -> Kernel:
    (rows, vectors, lanes), width = tile, tile.width

    def backward_from_argmax(
        part: int,
        parts: int,
        partials: Floats,
        dx: Floats,
        x: Floats,
        winners: Sequence[Winners],
        weights: Floats,
        starts: Ints,
        masks: Words,
        covered: int,
        size: int,
        dx_size: int,
    ) -> None:
        """The weights and their gradients lie as (channels, covered), and the biases' follow.

        With `dx_size` 0, dx is left out.
        """
        argmax, dy, key, examples, pools, channels = winners[0]
        dweights, masks = at(partials, part * size), at(masks, part * (channels + LANES))
        clear(dweights, size)
        first, end = share(examples, part, parts)
        for block in range(first * pools, end * pools, WIDE):
            count = min(WIDE, end * pools - block)
            for example in starting_in(block, count, pools):
                clear(at(dx, example * dx_size), dx_size)
            mask_columns(masks, at(key, block * channels), channels, count, channels)
            for channel in range(channels):
                gradients = at(dy, block * channels + channel)
                corners = at(argmax, block * channels + channel)
                for piece in range(0, covered // width, rows):
                    here, own = channel * covered + piece * width, at(starts, piece)

                    of_dweights = strided_rows(at(dweights, here), width, 0, rows, rows)
                    of_x = listed_rows(x, own, 0, rows, rows)
                    sums, pending = load_tile(of_dweights, 0, vectors, lanes), masks[channel]
                    dbias = np.float32(0)
                    while pending:
                        i = trailing_zeros(pending) * channels
                        dbias += gradients[i]
                        window = load_tile(of_x, corners[i], vectors, lanes)
                        sums = add_outer(sums, (gradients,), i, window)
                        pending &= pending - 1
                    store_tile(of_dweights, 0, sums, width)
                    dweights[channels * covered + channel] += 0 if piece else dbias

                    if dx_size:
                        of_weights = strided_rows(at(weights, here), width, 0, rows, rows)
                        of_dx = listed_rows(dx, own, 0, rows, rows)
                        window, pending = load_tile(of_weights, 0, vectors, lanes), masks[channel]
                        while pending:
                            i = trailing_zeros(pending) * channels
                            add_to_rows(of_dx, corners[i], gradients[i], window)
                            pending &= pending - 1

    return Kernel(backward_from_argmax, *tile)
