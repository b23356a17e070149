"""3x3 convolution with about a quarter of the multiplications, by Winograd's algorithm.

An m x m tile of the output is  A.T [(G w G.T) * (B.T x B)] A,  where x is the input's tile, which is
2 larger, and * multiplies entry by entry. Summed over channels, each entry is a matrix product.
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
from inkdigit.kernels.ops.layout import clear, starting_in
from inkdigit.kernels.ops.matmul import Product, matmul
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, helper, invoke, share
from inkdigit.kernels.runtime.plan import buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.tiles import transform_tile
from inkdigit.kernels.vectors import LANES, NARROW, address_of, at, prefetch, stack
from inkdigit.nn import Array, Backward
from inkdigit.nn.convolution import Pair

POINTS = 0, 1, -1, 2, -2, 1 / 2  # small and near 1, to keep rounding errors down
SIDES = 4, 5  # of a tile of the output; the one that fits the image better is taken
MOST_ENTRIES = (len(POINTS) + 1) ** 2
BLOCK = WHOLE_TILES  # tiles that are transformed at a time


class Tiles(NamedTuple):
    """Images cut into tiles, and each part's room for a block of them in their transformed form."""

    images: Floats
    size: int  # of an image
    channels: int
    places: Ints  # where each pixel of each tile lies in its image, or -1 off the edge
    pixels: int  # in a tile
    in_an_image: int
    entries: int
    transform: int  # the code
    scratch: Floats  # a plane for each entry, then one that stands in for pixels off the edge
    planes: Words
    rows: Ints  # of a plane: a row for each tile
    columns: Ints


@cache
def matrices(side: int) -> dict[str, Array]:
    """What transforms each of the layer's arrays.

    They evaluate polynomials at some points and at infinity, and interpolate their product.
    """
    points = np.array(POINTS[: side + 1], float)
    others = [np.delete(points, i) for i in range(len(points))]
    B_T = np.array([*(np.r_[np.poly(rest)[::-1], 0] for rest in others), np.poly(points)[::-1]])
    A = np.vstack([np.vander(points, side, increasing=True), np.eye(side)[-1]])
    scales = [np.prod(point - rest) for point, rest in zip(points, others, strict=True)]
    G = np.vstack([np.vander(points, 3, increasing=True) / np.c_[scales], [0, 0, 1]])
    return {"x": B_T, "y": A.T, "dy": A, "dx": B_T.T, "weights": np.kron(G, G)}


def suits(layer: nn.Convolution) -> bool:
    """With few channels, the transforms cost more than they save."""
    window, channels = layer.window, layer.weights.shape[2:]
    is_plain = (window.size, window.stride) == ((3, 3), (1, 1)) and max(window.padding) <= 2
    return is_plain and all(count >= LANES and count % NARROW == 0 for count in channels)


def winograd(plan: Recording, x: Array, layer: nn.Convolution) -> tuple[Array, Backward]:
    W, (_, _, inputs, outputs), needs_dx = layer.weights, layer.weights.shape, plan.needs_dx
    y = buffer(len(x), *layer.window.places(x.shape[1:]), outputs)
    side = min(SIDES, key=lambda m: -(-y.shape[1] // m) * -(-y.shape[2] // m) * (m + 2) ** 2)
    entries, G_G = (side + 2) ** 2, matrices(side)["weights"]

    def tiled(images: Array, name: str) -> list[Tiles]:
        return [tiles_of(plan, images, name, side, y.shape[1:3], layer.window.padding)]

    xs = tiled(x, "x")
    plan.call(
        convolve_tiles,
        weights=mixed(plan, buffer(entries, inputs * outputs), G_G, W.value),
        bias=bias_of(layer),
        everywhere=side + 3,
        zeros=buffer(outputs),
        x=xs,
        y=tiled(y, "y"),
        tiles=len(x) * xs[0].in_an_image,
        code=gemm_for(plan, outputs),
    )

    def backward(dy: Array) -> Array:
        partials = buffer(plan.threads.size, entries, inputs * outputs)
        dx, turned = x, W.value
        if needs_dx:
            dx, swapped = buffer(*x.shape), numbered(W.value).swapaxes(2, 3)
            turned = buffer(entries, inputs * outputs)
            mixed(plan, turned, G_G, rearranged(plan, W.value, swapped))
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
        mixed(plan, W.gradient, G_G.T, total)
        bias_gradient(plan, layer, dy)
        return dx

    return y, backward


def mixed(plan: Recording, y: Array, matrix: Array, x: Array) -> Array:
    """Set y to matrix @ x, for each pair of channels."""
    left, right, out = (
        buffer(*matrix.shape),
        x.reshape(matrix.shape[1], -1),
        y.reshape(len(matrix), -1),
    )
    left[:] = matrix
    matmul(plan, [Product(out[:, own], left, right[:, own]) for own in plan.shares(out.shape[1])])
    return y


def tiles_of(
    plan: Recording, images: Array, name: str, side: int, output: Pair, padding: Pair
) -> Tiles:
    entries, (span, margin) = (
        (side + 2) ** 2,
        (side + 2, padding) if "x" in name else (side, (0, 0)),
    )
    grid = np.pad(pixels_of(images[:1])[0], [(n, span + n) for n in margin], constant_values=-1)
    places = sliding_window_view(grid, (span, span))[: output[0] : side, : output[1] : side]
    channels, lanes = images.shape[3], plan.processor.lanes
    plane = (BLOCK * channels // LANES | 1) * LANES  # odd in cache lines, to spread them
    return Tiles(
        images=images,
        size=images[0].size,
        channels=channels,
        places=table(places),
        pixels=span * span,
        entries=entries,
        in_an_image=places[..., 0, 0].size,
        transform=plan.threads.address(
            transform_kernel(name, side, NARROW if channels % lanes else lanes)
        ),
        scratch=buffer(plan.threads.size, entries + 1, plane),
        planes=np.arange(entries, dtype=np.int64) * plane,
        rows=table(np.arange(BLOCK) * channels),
        columns=table(np.arange(channels)),
    )


@cache
def transform_kernel(name: str, side: int, lanes: int) -> Kernel:
    matrix = ";".join(" ".join(map(str, row)) for row in matrices(side)[name])
    adds = int(name == "dx")  # its tiles overlap

    def transform(y: Floats, y_places: Words, x: Floats, x_places: Words, channels: int) -> None:
        for j in range(0, channels, lanes):
            transform_tile(at(y, j), y_places, at(x, j), x_places, matrix, lanes, adds)

    return Kernel(transform, name, side, lanes)


@helper
def plane_of(tiles: Tiles, part: int, entry: int) -> Floats:
    return at(tiles.scratch, (part * (tiles.entries + 1) + entry) * tiles.planes[1])


@helper
def fetch_ahead(tiles: Tiles, block: int, entry: int) -> None:
    """While one entry is multiplied, start fetching that share of the pixels of a block."""
    each = BLOCK * tiles.size // (tiles.in_an_image * tiles.entries) + 1
    start = block * tiles.size // tiles.in_an_image + entry * each
    for i in range(start, start + each, LANES):
        prefetch(at(tiles.images, i))


@helper
def transform_block(tiles: Tiles, part: int, first: int, count: int, to_images: bool) -> None:
    """Transform some tiles from the images to the part's planes, or the other way."""
    places, off_the_edge = stack(tiles.planes, MOST_ENTRIES), plane_of(tiles, part, tiles.entries)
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
    everywhere: int,
    zeros: Floats,
    x: Sequence[Tiles],
    y: Sequence[Tiles],
    tiles: int,
    code: int,
) -> None:
    """The bias goes into the entry that A carries, unchanged, to all of a tile's outputs."""
    xs, ys = x[0], y[0]
    inputs, outputs = xs.channels, ys.channels
    first, end = share(tiles, part, parts)
    for block in range(first, end, BLOCK):
        count = min(BLOCK, end - block)
        transform_block(xs, part, block, count, to_images=False)
        for entry in range(xs.entries):
            fetch_ahead(xs, block + BLOCK, entry)
            fetch_ahead(ys, block, entry)
            out = Matrix(plane_of(ys, part, entry), outputs)
            left = Gathered(plane_of(xs, part, entry), xs.rows, xs.columns, count, inputs)
            right = Matrix(at(weights, entry * inputs * outputs), outputs)
            gemm(code, out, Matrix(bias if entry == everywhere else zeros, 0), left, right, outputs)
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
        for entry in range(xs.entries):
            fetch_ahead(xs, block + BLOCK, entry)
            fetch_ahead(dys, block + BLOCK, entry)
            of_x, of_dy = plane_of(xs, part, entry), plane_of(dys, part, entry)
            out = Matrix(at(partials, (part * xs.entries + entry) * inputs * outputs), outputs)
            start = out if block > first * each else nothing
            left = Gathered(of_x, xs.columns, xs.rows, inputs, count)
            gemm(dweights_code, out, start, left, Matrix(of_dy, outputs), outputs)
            if needs_dx:
                left = Gathered(of_dy, dys.rows, dys.columns, count, outputs)
                right = Matrix(at(turned, entry * inputs * outputs), inputs)
                gemm(
                    dx_code,
                    Matrix(plane_of(dxs, part, entry), inputs),
                    nothing,
                    left,
                    right,
                    inputs,
                )
        if needs_dx:
            for example in starting_in(block, count, each):
                clear(at(dxs.images, example * dxs.size), dxs.size)
            transform_block(dxs, part, block, count, to_images=True)
