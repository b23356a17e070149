"""Kernels that move numbers about."""

from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.vectors import (
    LANES,
    NARROW,
    at,
    interleave,
    load,
    load_narrow,
    prefetch,
    store,
    store_first,
)

AHEAD = 8192  # floats; far enough to hide the wait for memory, and near enough to stay in the cache


@Kernel
def take(part: int, parts: int, y: Floats, x: Floats, sources: Ints, size: int) -> None:
    """y[i] = x[sources[i]], or 0 where the source is negative."""
    first, end = share(size, part, parts, LANES)
    for i in range(first, end):
        y[i] = x[sources[i]] if sources[i] >= 0 else 0


@Kernel
def copy_runs(
    part: int, parts: int, y: Floats, x: Floats, targets: Ints, sources: Ints, runs: int, run: int
) -> None:
    """Copy runs of equal length, to pad or to crop."""
    first, end = share(runs, part, parts)
    for index in range(first, end):
        for i in range(0, run, LANES):
            store_first(y, targets[index] + i, load(x, sources[index] + i), run - i)


@Kernel
def sum_rows(
    part: int, parts: int, y: Floats, x: Floats, height: int, size: int, grain: int
) -> None:
    first, end = share(size, part, parts, grain)
    for j in range(first, end, LANES):
        total = load(x, j)
        for i in range(1, height):
            total += load(x, i * size + j)
        store_first(y, j, total, end - j)


@helper
def load_ahead(x: Floats, index: int) -> Floats:
    """For a long array that is read in too odd an order for the processor to fetch ahead."""
    prefetch(at(x, index + AHEAD))
    return load(x, index)


@helper
def clear(x: Floats, size: int) -> None:
    for i in range(size):
        x[i] = 0


@helper
def starting_in(first: int, count: int, each: int) -> range:
    """The examples that start among these items, with `each` items to an example."""
    return range(-(-first // each), -(-(first + count) // each))


@helper
def copy_block(y: Floats, y_stride: int, x: Floats, x_stride: int, height: int, width: int) -> None:
    """It copies whole vectors, so the rows of y need room for that."""
    for i in range(height):
        for j in range(0, width, NARROW):
            store(y, i * y_stride + j, load_narrow(x, i * x_stride + j))


@helper
def transpose(y: Floats, y_stride: int, x: Floats, x_stride: int, height: int, width: int) -> None:
    """The same, with the rows of x made columns."""
    for i in range(0, height, NARROW):
        for j in range(0, width, NARROW):
            target, source = at(y, j * y_stride + i), at(x, i * x_stride + j)
            transpose_square(target, y_stride, source, x_stride, min(height - i, NARROW) - 1)


@helper
def transpose_square(y: Floats, y_stride: int, x: Floats, x_stride: int, last: int) -> None:
    """Three perfect shuffles of eight rows of eight turn rows into columns."""
    r0, r1 = load_narrow(x, 0), load_narrow(x, min(1, last) * x_stride)
    r2, r3 = load_narrow(x, min(2, last) * x_stride), load_narrow(x, min(3, last) * x_stride)
    r4, r5 = load_narrow(x, min(4, last) * x_stride), load_narrow(x, min(5, last) * x_stride)
    r6, r7 = load_narrow(x, min(6, last) * x_stride), load_narrow(x, last * x_stride)
    for _ in range(3):
        first, second = interleave(r0, r4), interleave(r1, r5)
        third, fourth = interleave(r2, r6), interleave(r3, r7)
        (r0, r1), (r2, r3), (r4, r5), (r6, r7) = first, second, third, fourth
    rows = r0, r1, r2, r3, r4, r5, r6, r7
    for row in range(NARROW):
        store(y, row * y_stride, rows[row])
