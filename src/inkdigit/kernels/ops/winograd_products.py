"""The matrix products in Winograd's algorithm: one for each entry of a block of tiles.

They are so small that `gemm` would spend up to half of its time on finding their rows.
"""

from collections.abc import Sequence
from functools import cache

from inkdigit.kernels.ops.winograd_tiles import PLANE, Tiles, fetch_ahead
from inkdigit.kernels.processors import Tile
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel
from inkdigit.kernels.tiles import (
    add_outer,
    listed_rows,
    load_tile,
    repeated_rows,
    store_tile,
    strided_rows,
    zero_tile,
)
from inkdigit.kernels.vectors import LANES, at


@cache
def product_kernel(tile: Tile) -> Kernel:
    rows, vectors, lanes = tile

    def multiply_entries(
        y: Sequence[Tiles], x: Sequence[Tiles], weights: Floats, first: int, count: int
    ) -> None:
        """y = x @ weights, for at least `count` tiles."""
        ys, xs = y[0], x[0]
        inputs, outputs = xs.channels, ys.channels
        for entry in range(xs.entries):
            fetch_ahead(xs, first + count, entry)
            fetch_ahead(ys, first, entry)
            for j in range(0, outputs, vectors * lanes):
                panel = at(weights, entry * inputs * outputs + j)
                targets = listed_rows(ys.block, at(ys.vectors, j // lanes), 0, vectors, vectors)
                for top in range(0, count, rows):
                    here = entry * PLANE + top * LANES
                    left = repeated_rows((at(xs.block, here),), LANES, rows)
                    sums = zero_tile(rows, vectors, lanes)
                    for k in range(inputs):
                        right = load_tile((panel,), k * outputs, vectors, lanes)
                        sums = add_outer(sums, left, xs.columns[k], right)
                    store_tile(repeated_rows(targets, LANES, rows), here, sums, lanes)

    return Kernel(multiply_entries, *tile)


@cache
def gradient_kernel(tile: Tile) -> Kernel:
    rows, vectors, lanes = tile

    def correlate_entries(
        dweights: Floats, x: Sequence[Tiles], dy: Sequence[Tiles], first: int, count: int
    ) -> None:
        """dweights += x.T @ dy, over `count` tiles."""
        xs, dys = x[0], dy[0]
        inputs, outputs = xs.channels, dys.channels
        for entry in range(xs.entries):
            fetch_ahead(xs, first + count, entry)
            of_x, of_dy = at(xs.block, entry * PLANE), at(dys.block, entry * PLANE)
            matrix = at(dweights, entry * inputs * outputs)
            for top in range(0, inputs, rows):
                left = listed_rows(of_x, xs.columns, top, inputs, rows)
                targets = strided_rows(matrix, outputs, top, inputs, rows)
                for j in range(0, outputs, vectors * lanes):
                    right = listed_rows(of_dy, at(dys.vectors, j // lanes), 0, vectors, vectors)
                    sums = load_tile(targets, j, vectors, lanes)
                    for k in range(0, count * LANES, LANES):
                        sums = add_outer(sums, left, k, load_tile(right, k, 1, lanes))
                    store_tile(targets, j, sums, outputs - j)

    return Kernel(correlate_entries, *tile)
