"""Matrix products, where nearly all of the time goes.

Kernels may read a vector past the end of a row, but never write past it.
"""

from typing import NamedTuple

from numba.cpython.unsafe.numbers import trailing_zeros

from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.vectors import (
    LANES,
    WIDE,
    at,
    bits,
    load,
    load_wide,
    stack,
    store,
    store_first,
)

TILE = 6  # rows of LANES sums that fit in AVX2's registers, beside what is being added to them
PANEL = WIDE * WIDE  # a block of the right-hand matrix that fits in the first-level cache
SPARSE_COST = 6  # time for one non-zero across WIDE columns, if any entry across LANES takes 1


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
def gemm(c: Matrix, start: Matrix, a: Gathered, b: Matrix, width: int) -> None:
    """c = start + a @ b, a tile at a time. A short last tile repeats its last row."""
    last = a.height - 1
    for i0 in range(0, a.height, TILE):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
        a0, a1, a2 = at(a.data, a.rows[i0]), at(a.data, a.rows[i1]), at(a.data, a.rows[i2])
        a3, a4, a5 = at(a.data, a.rows[i3]), at(a.data, a.rows[i4]), at(a.data, a.rows[i5])
        for j in range(0, width, LANES):
            s, n = at(start.data, j), start.stride
            c0, c1, c2 = load(s, i0 * n), load(s, i1 * n), load(s, i2 * n)
            c3, c4, c5 = load(s, i3 * n), load(s, i4 * n), load(s, i5 * n)
            for k in range(a.depth):
                column, row_of_b = a.columns[k], load(b.data, k * b.stride + j)
                c0 += a0[column] * row_of_b
                c1 += a1[column] * row_of_b
                c2 += a2[column] * row_of_b
                c3 += a3[column] * row_of_b
                c4 += a4[column] * row_of_b
                c5 += a5[column] * row_of_b
            out, n, left = at(c.data, j), c.stride, width - j
            store_first(out, i0 * n, c0, left)
            store_first(out, i1 * n, c1, left)
            store_first(out, i2 * n, c2, left)
            store_first(out, i3 * n, c3, left)
            store_first(out, i4 * n, c4, left)
            store_first(out, i5 * n, c5, left)


@helper
def sparse_gemm(c: Matrix, start: Matrix, a: Gathered, panel: Floats, width: int) -> None:
    """The same for one panel and consecutive columns, visiting only the non-zero entries of a."""
    in_range = -1 if a.depth == WIDE else (1 << a.depth) - 1
    for i in range(a.height):
        row = at(a.data, a.rows[i])
        pending = bits(load_wide(row, 0) != 0) & in_range
        sums = load_wide(start.data, i * start.stride)
        while pending:
            k = trailing_zeros(pending)
            sums += row[k] * load_wide(panel, k * WIDE)
            pending &= pending - 1
        store_first(c.data, i * c.stride, sums, width)


@helper
def density(a: Floats, size: int) -> float:
    """The share of entries that are not zero, judged from a scattered sample."""
    nonzero = 0
    for sample in range(128):
        nonzero += a[sample * 2654435761 % size] != 0
    return nonzero / 128


@Kernel
def blocked_gemm(
    part: int,
    parts: int,
    c: Floats,
    a: Floats,
    b: Floats,
    bias: Floats,
    rows: Ints,
    columns: Ints,
    height: int,
    depth: int,
    width: int,
) -> None:
    """c = a @ b + bias. Blank pixels and ReLU leave so many zeros that skipping them often pays."""
    top, bottom, left, right = 0, height, 0, width
    if height <= width and width % (WIDE * parts) == 0:
        left, right = share(width, part, parts)
    else:
        top, bottom = share(height, part, parts, TILE)
    panel, sparse_cost = stack(b, PANEL), SPARSE_COST * density(a, height * depth)

    for j in range(left, right, WIDE):
        across, out = min(WIDE, right - j), Matrix(at(c, top * width + j), width)
        for k in range(0, depth, WIDE):
            block = Gathered(at(a, k), at(rows, top), columns, bottom - top, min(WIDE, depth - k))
            for row in range(block.depth):
                store(panel, row * WIDE, load_wide(b, (k + row) * width + j))
            start = out if k else Matrix(at(bias, j), 0)
            if sparse_cost < (across + LANES - 1) // LANES:
                sparse_gemm(out, start, block, panel, across)
            else:
                gemm(out, start, block, Matrix(panel, WIDE), across)
