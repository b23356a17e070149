"""The inner loops of matrix products, where nearly all of the time goes.

Each is compiled for one shape of tile, and other kernels are given its address.
They may read a tile's width past the end of a row, but never write past it.
"""

from functools import cache
from typing import NamedTuple

from numba.cpython.unsafe.numbers import trailing_zeros

from inkdigit.kernels.processors import Tile
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, helper, invoke
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.tiles import add_outer, listed_rows, load_tile, store_tile, strided_rows
from inkdigit.kernels.vectors import at

WHOLE_TILES = 24  # rows, which the height of every dense tile divides


class Matrix(NamedTuple):
    """Entry (i, j) is data[i * stride + j]. With a stride of 0, every row is the same."""

    data: Floats
    stride: int


class Gathered(NamedTuple):
    """Entry (i, k) is data[rows[i] + columns[k]]: an image's windows, say, without copying them."""

    data: Floats
    rows: Ints
    columns: Ints
    height: int
    depth: int


@helper
def gemm(code: int, c: Matrix, start: Matrix, a: Gathered, b: Matrix, width: int) -> None:
    """c = start + a @ b, by the code that `gemm_for` chose."""
    left = a.data, a.rows, a.columns, a.height, a.depth
    invoke(code, (c.data, c.stride, start.data, start.stride, *left, b.data, b.stride, width))


@helper
def sparse_gemm(
    code: int, c: Matrix, start: Matrix, a: Gathered, masks: Words, panel: Floats, width: int
) -> None:
    """The same for a panel as wide as a tile. Bit k of masks[i] is set unless a[i, k] is 0.

    The columns of a must be evenly spaced, as looking each up would slow the loop by a fifth.
    """
    step = a.columns[min(1, a.depth - 1)] - a.columns[0]
    left = at(a.data, a.columns[0]), a.rows, step, a.height, masks
    invoke(code, (c.data, c.stride, start.data, start.stride, *left, panel, width))


def gemm_for(plan: Recording, width: int) -> int:
    tile = plan.processor.dense_tile(width)
    return plan.threads.address(dense_kernel(tile))


def sparse_gemm_for(plan: Recording, width: int) -> int:
    tile = plan.processor.sparse_tile(width)
    return plan.threads.address(sparse_kernel(tile))


@cache
def dense_kernel(tile: Tile) -> Kernel:
    rows, vectors, lanes = tile

    def dense_tiles(
        c: Floats,
        c_stride: int,
        start: Floats,
        start_stride: int,
        a: Floats,
        a_rows: Ints,
        a_columns: Ints,
        height: int,
        depth: int,
        b: Floats,
        b_stride: int,
        width: int,
    ) -> None:
        for top in range(0, height, rows):
            left = listed_rows(a, a_rows, top, height, rows)
            starts = strided_rows(start, start_stride, top, height, rows)
            targets = strided_rows(c, c_stride, top, height, rows)
            for j in range(0, width, vectors * lanes):
                sums = load_tile(starts, j, vectors, lanes)
                for k in range(depth):
                    right = load_tile((b,), k * b_stride + j, vectors, lanes)
                    sums = add_outer(sums, left, a_columns[k], right)
                store_tile(targets, j, sums, width - j)

    return Kernel(dense_tiles, *tile)


@cache
def sparse_kernel(tile: Tile) -> Kernel:
    _, vectors, lanes = tile

    def sparse_tiles(
        c: Floats,
        c_stride: int,
        start: Floats,
        start_stride: int,
        a: Floats,
        a_rows: Ints,
        a_step: int,
        height: int,
        masks: Words,
        panel: Floats,
        width: int,
    ) -> None:
        for i in range(height):
            left, pending = (at(a, a_rows[i]),), masks[i]
            sums = load_tile((start,), i * start_stride, vectors, lanes)
            while pending:
                k = trailing_zeros(pending)
                right = load_tile((panel,), k * vectors * lanes, vectors, lanes)
                sums = add_outer(sums, left, k * a_step, right)
                pending &= pending - 1
            store_tile((c,), i * c_stride, sums, width)

    return Kernel(sparse_tiles, *tile)
