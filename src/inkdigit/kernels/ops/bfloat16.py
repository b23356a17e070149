"""Rounding to bfloat16, with two numbers in the place of each float.

The two are neighbours along the axis that a product sums over. So the product is the usual one at
half the depth, and only the instruction that multiplies differs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkdigit.kernels.ops.layout import is_transposed, stride_of
from inkdigit.kernels.runtime.arguments import Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper
from inkdigit.kernels.runtime.plan import Plan, buffer, origin
from inkdigit.kernels.vectors import at
from inkdigit.nn import Array


class Pairing(NamedTuple):
    """Both matrices are described as they lie in memory."""

    y: Ints
    y_stride: int
    x: Ints
    x_stride: int
    height: int  # of y
    width: int
    pairs_rows: int


def paired(plan: Plan, x: Array) -> Array:
    """The matrix with each two columns made one. It may be a transposed view."""
    y, parts = halved(x), min(plan.threads.size, len(x))
    pair_into(plan, np.array_split(y, parts), np.array_split(x, parts))
    return y


def paired_each(plan: Plan, matrices: Sequence[Array]) -> list[Array]:
    """The same for one matrix a thread."""
    results = [halved(x) for x in matrices]
    pair_into(plan, results, matrices)
    return results


def paired_examples(plan: Plan, x: Array) -> Array:
    return paired(plan, x.reshape(len(x), -1).T).T.reshape(-1, *x.shape[1:])


def halved(x: Array) -> Array:
    height, width = x.shape
    return buffer(width // 2, height).T if is_transposed(x) else buffer(height, width // 2)


def pair_into(plan: Plan, targets: Sequence[Array], sources: Sequence[Array]) -> None:
    def pairing(y: Array, x: Array) -> Pairing:
        pairs_rows = is_transposed(x)
        y, x = (y.T, x.T) if pairs_rows else (y, x)
        y_bits, x_bits = origin(y).view(np.int32), origin(x).view(np.int32)
        (height, width), y_stride = y.shape, y.strides[0] // y.itemsize
        return Pairing(y_bits, y_stride, x_bits, stride_of(x), height, width, pairs_rows)

    plan.call(pair_up, parts=len(sources), pairings=list(map(pairing, targets, sources)))


@Kernel
def pair_up(part: int, parts: int, pairings: Sequence[Pairing]) -> None:
    y, y_stride, x, x_stride, height, width, pairs_rows = pairings[part]
    for i in range(height):
        target = at(y, i * y_stride)
        if pairs_rows:
            first, second = at(x, 2 * i * x_stride), at(x, (2 * i + 1) * x_stride)
            for j in range(width):
                target[j] = rounded(first[j]) | rounded(second[j]) << 16
        else:
            row = at(x, i * x_stride)
            for j in range(width):
                target[j] = rounded(row[2 * j]) | rounded(row[2 * j + 1]) << 16


@helper
def rounded(bits: int) -> int:
    """The upper half of a float's bits, to the nearest. A tie goes to the even one."""
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 & 0xFFFF
