"""Kernels that move numbers about."""

from inkdigit.kernels.runtime.arguments import Bytes, Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.vectors import (
    LANES,
    NARROW,
    at,
    interleave,
    load,
    load_narrow,
    store,
    store_first,
)


@Kernel
def to_floats(part: int, parts: int, y: Floats, x: Bytes, line: Floats, size: int) -> None:
    """Bytes to floats, along the line y = scale * x + shift."""
    scale, shift = line[0], line[1]
    first, end = share(size, part, parts, LANES)
    y, x = at(y, first), at(x, first)
    for i in range(end - first):
        y[i] = scale * x[i] + shift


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
def sum_rows(part: int, parts: int, y: Floats, x: Floats, height: int, width: int) -> None:
    first, end = share(width, part, parts, LANES)
    for j in range(first, end, LANES):
        total = load(x, j)
        for i in range(1, height):
            total += load(x, i * width + j)
        store_first(y, j, total, width - j)


@Kernel
def transpose(part: int, parts: int, y: Floats, x: Floats, height: int, width: int) -> None:
    first, end = share(width, part, parts, LANES)
    for left in range(first, end, LANES):
        for i in range(0, height, NARROW):
            for j in range(left, min(left + LANES, end), NARROW):
                target, source = at(y, j * height + i), at(x, i * width + j)
                if i + NARROW <= height and j + NARROW <= end:
                    transpose_block(target, height, source, width)
                    continue
                for row in range(min(NARROW, height - i)):
                    for column in range(min(NARROW, end - j)):
                        target[column * height + row] = source[row * width + column]


@helper
def transpose_block(y: Floats, y_stride: int, x: Floats, x_stride: int) -> None:
    """Three perfect shuffles of eight rows of eight turn rows into columns."""
    r0, r1 = load_narrow(x, 0), load_narrow(x, x_stride)
    r2, r3 = load_narrow(x, 2 * x_stride), load_narrow(x, 3 * x_stride)
    r4, r5 = load_narrow(x, 4 * x_stride), load_narrow(x, 5 * x_stride)
    r6, r7 = load_narrow(x, 6 * x_stride), load_narrow(x, 7 * x_stride)
    for _ in range(3):
        first, second = interleave(r0, r4), interleave(r1, r5)
        third, fourth = interleave(r2, r6), interleave(r3, r7)
        (r0, r1), (r2, r3), (r4, r5), (r6, r7) = first, second, third, fourth
    rows = r0, r1, r2, r3, r4, r5, r6, r7
    for row in range(NARROW):
        store(y, row * y_stride, rows[row])
