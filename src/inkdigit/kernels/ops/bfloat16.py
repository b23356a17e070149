"""Rounding to bfloat16, with two numbers in the place of each float.

The two are neighbours along the axis that a product sums over. So the product is the usual one at
half the depth, and only the instruction that multiplies differs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkdigit.kernels.ops.views import Operand, View
from inkdigit.kernels.runtime.compiler import Kernel, helper
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.runtime.recording import shares
from inkdigit.kernels.vectors import WIDE, address_of, at, pointer_to
from inkdigit.nn import Array


class Pairing(NamedTuple):
    """Both matrices are described as they lie in memory."""

    y: Sequence[Operand]
    x: Sequence[Operand]
    height: int  # of y
    width: int
    pairs_rows: int


def paired_each(plan: Plan, matrices: Sequence[View]) -> list[View]:
    """Each thread takes one matrix, and makes each two of its columns one."""
    results = [halved(x) for x in matrices]
    pair_into(plan, results, matrices)
    return results


def paired_columns(plan: Plan, x: Array) -> Array:
    """Any array, halved along its last axis."""
    return paired_whole(plan, View.of(x.reshape(-1, x.shape[-1]))).reshape(*x.shape[:-1], -1)


def paired_rows(plan: Plan, x: Array) -> Array:
    """Any array, halved along its first axis."""
    return paired_whole(plan, View.of(x.reshape(len(x), -1)).T).reshape(-1, *x.shape[1:])


def paired_whole(plan: Plan, x: View) -> Array:
    y, parts = halved(x), shares(len(x.rows), plan.threads.size)
    pair_into(plan, [y[own, :] for own in parts], [x[own, :] for own in parts])
    return y.data


def halved(x: View) -> View:
    height, width = x.shape
    if x.is_transposed:
        return View.of(buffer(width // 2, height)).T
    return View.of(buffer(height, width // 2))


def pair_into(plan: Plan, targets: Sequence[View], sources: Sequence[View]) -> None:
    def pairing(y: View, x: View) -> Pairing:
        pairs_rows = x.is_transposed
        y, x = (y.T, x.T) if pairs_rows else (y, x)
        return Pairing(y.operand(), x.operand(), *y.shape, pairs_rows)

    plan.call(pair_up, parts=len(sources), pairings=list(map(pairing, targets, sources)))


@Kernel
def pair_up(part: int, parts: int, pairings: Sequence[Pairing]) -> None:
    targets, sources, height, width, pairs_rows = pairings[part]
    y, x, run = targets[0], sources[0], WIDE // 2  # a run stays within a panel
    y_bits = pointer_to(address_of(y.data), np.int32)
    x_bits = pointer_to(address_of(x.data), np.int32)
    for i in range(height):
        for j in range(0, width, run):
            target, count = at(y_bits, y.rows[i] + y.columns[j]), min(run, width - j)
            if pairs_rows:
                first = at(x_bits, x.rows[2 * i] + x.columns[j])
                for k in range(count):
                    target[k] = rounded(first[k]) | rounded(first[k + x.stride]) << 16
            else:
                first = at(x_bits, x.rows[i] + x.columns[2 * j])
                for k in range(count):
                    target[k] = rounded(first[2 * k]) | rounded(first[2 * k + 1]) << 16


@helper
def rounded(bits: int) -> int:
    """The upper half of a float's bits, to the nearest. A tie goes to the even one."""
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 & 0xFFFF
