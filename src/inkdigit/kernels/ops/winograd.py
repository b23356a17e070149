"""3x3 convolution with a quarter of the multiplications: Winograd's F(4x4, 3x3).

A 4x4 tile of the output is  A.T [(G w G.T) * (B.T x B)] A,  where x is a 6x6 tile of the input and
* multiplies entry by entry. Summed over channels, each of the 36 entries is one matrix product.
The transforms magnify rounding errors too much for bfloat16, so this is always float32.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkdigit import nn
from inkdigit.kernels.ops.convolution import add_up, bias_gradient, bias_of, numbered, rearranged
from inkdigit.kernels.ops.gemm import WHOLE_TILES, Gathered, Matrix, gemm, gemm_for
from inkdigit.kernels.ops.im2col import pixels_of
from inkdigit.kernels.ops.layout import clear
from inkdigit.kernels.ops.matmul import Product, matmul
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, helper, invoke, share
from inkdigit.kernels.runtime.plan import buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.tiles import transform_tile
from inkdigit.kernels.vectors import LANES, NARROW, address_of, at, stack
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
TRANSFORMS = {"x": B_T, "y": A_T, "dy": A_T.T, "dx": B_T.T}
ENTRIES = 36
EVERYWHERE = 7  # the entry that A carries, unchanged, to all 16 outputs: the bias goes in there
BLOCK = WHOLE_TILES  # tiles that are transformed at a time


class Tiles(NamedTuple):
    """Images cut into tiles, and each part's room for a block of them in their transformed form."""

    images: Floats
    size: int  # of an image
    channels: int
    places: Ints  # where each pixel of each tile lies in its image, or -1 off the edge
    pixels: int  # in a tile
    in_an_image: int
    transform: int  # the code
    scratch: Floats  # a plane for each entry, then one that stands in for pixels off the edge
    planes: Words
    rows: Ints  # of a plane: a row for each tile
    columns: Ints


def suits(layer: nn.Convolution) -> bool:
    """With few channels, the transforms cost more than they save."""
    window, channels = layer.window, layer.weights.shape[2:]
    is_plain = (window.size, window.stride) == ((3, 3), (1, 1)) and max(window.padding) <= 2
    return is_plain and all(count >= LANES and count % NARROW == 0 for count in channels)


def winograd(plan: Recording, x: Array, layer: nn.Convolution) -> tuple[Array, Backward]:
    W, (_, _, inputs, outputs), needs_dx = layer.weights, layer.weights.shape, plan.needs_dx
    y = buffer(len(x), *layer.window.places(x.shape[1:]), outputs)

    def tiled(images: Array, name: str) -> list[Tiles]:
        return [tiles_of(plan, images, name, y.shape[1:3], layer.window.padding)]

    xs = tiled(x, "x")
    plan.call(
        convolve_tiles,
        weights=mixed(plan, buffer(ENTRIES, inputs * outputs), np.kron(G, G), W.value),
        bias=bias_of(layer),
        zeros=buffer(outputs),
        x=xs,
        y=tiled(y, "y"),
        tiles=len(x) * xs[0].in_an_image,
        code=gemm_for(plan, outputs),
    )

    def backward(dy: Array) -> Array:
        partials = buffer(plan.threads.size, ENTRIES, inputs * outputs)
        dx, turned = x, W.value
        if needs_dx:
            dx, swapped = buffer(*x.shape), numbered(W.value).swapaxes(2, 3)
            turned = buffer(ENTRIES, inputs * outputs)
            mixed(plan, turned, np.kron(G, G), rearranged(plan, W.value, swapped))
        plan.call(
            carry_tiles_back,
            partials=partials,
            turned=turned,
            zeros=buffer(max(inputs, outputs)),
            x=xs,
            dy=tiled(dy, "dy"),
            dx=tiled(dx, "dx"),
            needs_dx=needs_dx,
            examples=len(x),
            dweights_code=gemm_for(plan, outputs),
            dx_code=gemm_for(plan, inputs),
        )
        total = add_up(plan, buffer(*partials.shape[1:]), partials)
        mixed(plan, W.gradient, np.kron(G, G).T, total)
        bias_gradient(plan, layer, dy)
        return dx

    return y, backward


def mixed(plan: Recording, y: Array, matrix: Array, x: Array) -> Array:
    """Set y to matrix @ x, for each pair of channels."""
    left, right, out = buffer(*matrix.shape), x.reshape(matrix.shape[1], -1), y.reshape(len(matrix), -1)
    left[:] = matrix
    matmul(plan, [Product(out[:, own], left, right[:, own]) for own in plan.shares(out.shape[1])])
    return y


def tiles_of(plan: Recording, images: Array, name: str, output: Pair, padding: Pair) -> Tiles:
    side, margin = (6, padding) if name in ("x", "dx") else (4, (0, 0))
    grid = np.pad(pixels_of(images[:1])[0], [(edge, 8) for edge in margin], constant_values=-1)
    places = sliding_window_view(grid, (side, side))[: output[0] : 4, : output[1] : 4]
    channels, lanes = images.shape[3], plan.processor.lanes
    plane = (BLOCK * channels // LANES | 1) * LANES  # odd in cache lines, to spread them
    return Tiles(
        images=images,
        size=images[0].size,
        channels=channels,
        places=table(places),
        pixels=side * side,
        in_an_image=places[..., 0, 0].size,
        transform=plan.threads.address(transform_kernel(name, NARROW if channels % lanes else lanes)),
        scratch=buffer(plan.threads.size, ENTRIES + 1, plane),
        planes=np.arange(ENTRIES + 1, dtype=np.int64) * plane,
        rows=table(np.arange(BLOCK) * channels),
        columns=table(np.arange(channels)),
    )


@cache
def transform_kernel(name: str, lanes: int) -> Kernel:
    matrix = ";".join(" ".join(map(str, row)) for row in TRANSFORMS[name])
    adds = int(name == "dx")  # its tiles overlap

    def transform(y: Floats, y_places: Words, x: Floats, x_places: Words, channels: int) -> None:
        for j in range(0, channels, lanes):
            transform_tile(at(y, j), y_places, at(x, j), x_places, matrix, lanes, adds)

    return Kernel(transform, name, lanes)


@helper
def plane_of(tiles: Tiles, part: int, entry: int) -> Floats:
    return at(tiles.scratch, (part * (ENTRIES + 1) + entry) * tiles.planes[1])


@helper
def transform_block(tiles: Tiles, part: int, first: int, count: int, to_images: bool) -> None:
    """Transform some tiles from the images to the part's planes, or the other way."""
    places, off_the_edge = stack(tiles.planes, ENTRIES), plane_of(tiles, part, ENTRIES)
    for t in range(count):
        example, tile = divmod(first + t, tiles.in_an_image)
        image, own = at(tiles.images, example * tiles.size), at(tiles.places, tile * tiles.pixels)
        outside = (address_of(off_the_edge) - address_of(image)) >> 2
        for i in range(tiles.pixels):
            places[i] = own[i] if own[i] >= 0 else outside
        row = at(plane_of(tiles, part, 0), tiles.rows[t])
        if to_images:
            invoke(tiles.transform, (image, places, row, tiles.planes, tiles.channels))
        else:
            invoke(tiles.transform, (row, tiles.planes, image, places, tiles.channels))


@Kernel
def convolve_tiles(
    part: int,
    parts: int,
    weights: Floats,
    bias: Floats,
    zeros: Floats,
    x: Sequence[Tiles],
    y: Sequence[Tiles],
    tiles: int,
    code: int,
) -> None:
    xs, ys = x[0], y[0]
    inputs, outputs = xs.channels, ys.channels
    first, end = share(tiles, part, parts)
    for block in range(first, end, BLOCK):
        count = min(BLOCK, end - block)
        transform_block(xs, part, block, count, to_images=False)
        for entry in range(ENTRIES):
            out = Matrix(plane_of(ys, part, entry), outputs)
            left = Gathered(plane_of(xs, part, entry), xs.rows, xs.columns, count, inputs)
            right = Matrix(at(weights, entry * inputs * outputs), outputs)
            gemm(code, out, Matrix(bias if entry == EVERYWHERE else zeros, 0), left, right, outputs)
        transform_block(ys, part, block, count, to_images=True)


@Kernel
def carry_tiles_back(
    part: int,
    parts: int,
    partials: Floats,
    turned: Floats,
    zeros: Floats,
    x: Sequence[Tiles],
    dy: Sequence[Tiles],
    dx: Sequence[Tiles],
    needs_dx: int,
    examples: int,
    dweights_code: int,
    dx_code: int,
) -> None:
    """This part's term of the transformed weights' gradient, and dx for its examples."""
    xs, dys, dxs = x[0], dy[0], dx[0]
    inputs, outputs, each, nothing = xs.channels, dys.channels, xs.in_an_image, Matrix(zeros, 0)
    first, end = share(examples, part, parts)
    for block in range(first * each, end * each, BLOCK):
        count = min(BLOCK, end * each - block)
        transform_block(xs, part, block, count, to_images=False)
        transform_block(dys, part, block, count, to_images=False)
        for entry in range(ENTRIES):
            of_x, of_dy = plane_of(xs, part, entry), plane_of(dys, part, entry)
            out = Matrix(at(partials, (part * ENTRIES + entry) * inputs * outputs), outputs)
            start = out if block > first * each else nothing
            left = Gathered(of_x, xs.columns, xs.rows, inputs, count)
            gemm(dweights_code, out, start, left, Matrix(of_dy, outputs), outputs)
            if needs_dx:
                left = Gathered(of_dy, dys.rows, dys.columns, count, outputs)
                right = Matrix(at(turned, entry * inputs * outputs), inputs)
                gemm(dx_code, Matrix(plane_of(dxs, part, entry), inputs), nothing, left, right, inputs)
        if needs_dx:
            for example in range(-(-block // each), -(-(block + count) // each)):  # that start here
                clear(at(dxs.images, example * dxs.size), dxs.size)
            transform_block(dxs, part, block, count, to_images=True)
