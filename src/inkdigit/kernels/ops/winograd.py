"""3x3 convolution with a quarter of the multiplications: Winograd's F(4x4, 3x3).

A 4x4 tile of the output is  A.T [(G w G.T) * (B.T x B)] A,  where x is a 6x6 tile of the input and
* multiplies entry by entry. Summed over channels, each of the 36 entries is one matrix product.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkdigit import nn
from inkdigit.kernels.ops.convolution import add_up, bias_gradient, bias_of, flipped
from inkdigit.kernels.ops.dense import matmul
from inkdigit.kernels.ops.gemm import TILE, Gathered, Matrix, gemm
from inkdigit.kernels.ops.im2col import pixels_of
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan, buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, NARROW, at, mixer
from inkdigit.nn import Array, Backward
from inkdigit.nn.convolution import Pair

# fmt: off
B_T = np.array([[4,  0, -5,  0, 1, 0],
                [0, -4, -4,  1, 1, 0],
                [0,  4, -4, -1, 1, 0],
                [0, -2, -1,  2, 1, 0],
                [0,  2, -1, -2, 1, 0],
                [0,  4,  0, -5, 0, 1]])
A_T = np.array([[1,  1,  1,  1,  1, 0],
                [0,  1, -1,  2, -2, 0],
                [0,  1,  1,  4,  4, 0],
                [0,  1, -1,  8, -8, 1]])
G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
# fmt: on
ENTRIES = 36
EVERYWHERE = 7  # the entry that A carries, unchanged, to all 16 outputs: the bias goes in there
BLOCK = 24  # tiles that are transformed at a time


class Tiling(NamedTuple):
    y: Floats
    x: Floats
    y_tiles: Ints  # where each pixel of each tile lies
    x_tiles: Ints
    tiles: int
    inputs: int  # channels
    outputs: int
    scratch: Floats
    planes: Ints  # where each of the 36 entries starts in the scratch
    rows: Ints
    columns: Ints


def suits(layer: nn.Convolution) -> bool:
    """With few channels, the transforms cost more than they save."""
    window, channels = layer.window, layer.weights.shape[2:]
    is_plain = (window.size, window.stride) == ((3, 3), (1, 1)) and max(window.padding) <= 2
    return is_plain and all(count >= LANES and count % NARROW == 0 for count in channels)


def winograd(plan: Recording, x: Array, layer: nn.Convolution) -> tuple[Array, Backward]:
    W, padding, needs_dx = layer.weights, layer.window.padding, plan.needs_dx
    y = buffer(len(x), *layer.window.places(x.shape[1:]), layer.channels)
    convolved(plan, y, x, padding, W.value, bias_of(layer))

    def backward(dy: Array) -> Array:
        partials = buffer(plan.threads.size, ENTRIES, W.value[0, 0].size)
        plan.call(correlate_tiles, partials=partials, tiling=tiling_of(plan, dy, x, padding))
        dtransformed = add_up(plan, buffer(*partials.shape[1:]), partials)
        matmul(plan, W.gradient, constant(np.kron(G, G).T), dtransformed)
        bias_gradient(plan, layer, dy)
        if not needs_dx:
            return x
        dx, dy_padding = buffer(*x.shape), (2 - padding[0], 2 - padding[1])
        convolved(plan, dx, dy, dy_padding, flipped(plan, W.value), buffer(x.shape[3]))
        return dx

    return y, backward


def convolved(plan: Plan, y: Array, x: Array, padding: Pair, weights: Array, bias: Array) -> None:
    transformed = buffer(ENTRIES, weights[0, 0].size)
    matmul(plan, transformed, constant(np.kron(G, G)), weights.reshape(9, -1))
    plan.call(convolve_tiles, weights=transformed, bias=bias, tiling=tiling_of(plan, y, x, padding))


def constant(values: Array) -> Array:
    room = buffer(*values.shape)
    room[:] = values
    return room


def tiling_of(plan: Plan, y: Array, x: Array, padding: Pair) -> list[Tiling]:
    down, across = -(-y.shape[1] // 4), -(-y.shape[2] // 4)

    def tiles(images: Array, margin: Pair) -> Ints:
        """Where each pixel of each tile lies, or -1 off the image. y uses only the first 4x4."""
        sides = (0, 0), (margin[0], 8), (margin[1], 8)
        grid = np.pad(pixels_of(images), sides, constant_values=-1)
        windows = sliding_window_view(grid, (6, 6), axis=(1, 2))
        return table(windows[:, : 4 * down : 4, : 4 * across : 4])

    inputs, outputs = x.shape[3], y.shape[3]
    plane = (BLOCK * (inputs + outputs) // LANES | 1) * LANES  # odd in cache lines, to spread them
    tiling = Tiling(
        y=y,
        x=x,
        y_tiles=tiles(y, (0, 0)),
        x_tiles=tiles(x, padding),
        tiles=len(x) * down * across,
        inputs=inputs,
        outputs=outputs,
        scratch=buffer(plan.threads.size, ENTRIES + 2, plane),
        planes=table(np.arange(ENTRIES) * plane),
        rows=table(np.arange(BLOCK) * inputs),
        columns=table(np.arange(inputs)),
    )
    return [tiling]


class Tile(NamedTuple):
    """Pixel i of a 6x6 tile has its channels from data[places[i]], or if negative from `spare`."""

    data: Floats
    places: Ints
    spare: Floats


@helper
def pixel(tile: Tile, i: int) -> Floats:
    return at(tile.data, tile.places[i]) if tile.places[i] >= 0 else tile.spare


@helper
def line(tile: Tile, i: int, step: int) -> tuple[Floats, ...]:
    first = pixel(tile, i), pixel(tile, i + step), pixel(tile, i + 2 * step)
    return (*first, pixel(tile, i + 3 * step), pixel(tile, i + 4 * step), pixel(tile, i + 5 * step))


def transform_by(matrix: Array) -> Callable[..., None]:
    """A function that sets target = matrix @ source @ matrix.T for each channel, via `middle`."""
    (after, before), mix = matrix.shape, mixer(matrix)

    @helper
    def transform(target: Tile, middle: Tile, source: Tile, channels: int) -> None:
        for column in range(before):
            targets, sources = line(middle, column, 6), line(source, column, 6)
            for channel in range(0, channels, NARROW):
                mix(targets, sources, channel)
        for row in range(after):
            targets, sources = line(target, 6 * row, 1), line(middle, 6 * row, 1)
            for channel in range(0, channels, NARROW):
                mix(targets, sources, channel)

    return transform


transform_x, transform_dy, recover_y = transform_by(B_T), transform_by(A_T.T), transform_by(A_T)


@helper
def workspace(scratch: Floats, planes: Ints, part: int, inputs: int) -> tuple[Floats, ...]:
    """A part's room for transformed inputs and outputs; then zeros to read, and a bin to write."""
    xs = at(scratch, part * (ENTRIES + 2) * planes[1])
    zeros = at(xs, ENTRIES * planes[1])
    return xs, at(xs, BLOCK * inputs), zeros, at(zeros, planes[1])


@Kernel
def convolve_tiles(
    part: int, parts: int, weights: Floats, bias: Floats, tiling: Sequence[Tiling]
) -> None:
    y, x, y_tiles, x_tiles, tiles, inputs, outputs, scratch, planes, rows, columns = tiling[0]
    xs, ys, zeros, unwanted = workspace(scratch, planes, part, inputs)
    first, end = share(tiles, part, parts, TILE)
    for block in range(first, end, BLOCK):
        count = min(BLOCK, end - block)
        for t in range(count):
            tile = Tile(at(xs, t * inputs), planes, zeros)
            transform_x(tile, tile, Tile(x, at(x_tiles, (block + t) * ENTRIES), zeros), inputs)
        for entry in range(ENTRIES):
            out = Matrix(at(ys, planes[entry]), outputs)
            left = Gathered(at(xs, planes[entry]), rows, columns, count, inputs)
            right = Matrix(at(weights, entry * inputs * outputs), outputs)
            gemm(out, Matrix(bias if entry == EVERYWHERE else zeros, 0), left, right, outputs)
        for t in range(count):
            tile = Tile(at(ys, t * outputs), planes, zeros)
            recover_y(Tile(y, at(y_tiles, (block + t) * ENTRIES), unwanted), tile, tile, outputs)


@Kernel
def correlate_tiles(part: int, parts: int, partials: Floats, tiling: Sequence[Tiling]) -> None:
    """This part's term of the transformed weights' gradient. Here `y` holds dy."""
    y, x, y_tiles, x_tiles, tiles, inputs, outputs, scratch, planes, rows, columns = tiling[0]
    xs, ys, zeros, _ = workspace(scratch, planes, part, inputs)
    first, end = share(tiles, part, parts)
    for block in range(first, end, BLOCK):
        count = min(BLOCK, end - block)
        for t in range(count):
            tile = Tile(at(xs, t * inputs), planes, zeros)
            transform_x(tile, tile, Tile(x, at(x_tiles, (block + t) * ENTRIES), zeros), inputs)
            tile = Tile(at(ys, t * outputs), planes, zeros)
            transform_dy(tile, tile, Tile(y, at(y_tiles, (block + t) * ENTRIES), zeros), outputs)
        for entry in range(ENTRIES):
            out = Matrix(at(partials, (part * ENTRIES + entry) * inputs * outputs), outputs)
            left = Gathered(at(xs, planes[entry]), columns, rows, inputs, count)
            right = Matrix(at(ys, planes[entry]), outputs)
            gemm(out, out if block > first else Matrix(zeros, 0), left, right, outputs)
