"""Bit masks of where a matrix is not zero, so that kernels can go straight to those entries."""

import numpy as np

from inkdigit.kernels.runtime.arguments import Floats, Words
from inkdigit.kernels.runtime.compiler import helper
from inkdigit.kernels.vectors import (
    LANES,
    WIDE,
    address_of,
    bits,
    filled,
    interleave,
    load,
    load_wide,
    pointer_to,
    shift_in,
    store,
)

HALF = WIDE // 2  # the bits in a lane


@helper
def mask_rows(masks: Words, x: Floats, stride: int, height: int, width: int) -> None:
    """Bit k of masks[i] is for x[i, k]. The width is at most WIDE."""
    in_range = -1 if width == WIDE else (1 << width) - 1
    for i in range(height):
        masks[i] = bits(load_wide(x, i * stride) != 0) & in_range


@helper
def mask_columns(masks: Words, x: Floats, stride: int, height: int, width: int) -> None:
    """Bit k of masks[j] is for x[k, j]. The height is at most WIDE.

    It fills whole vectors, so `masks` needs room for LANES more.
    """
    halves = pointer_to(address_of(masks), np.int32)
    for j in range(0, width, LANES):
        low = high = filled(load(x, j), 0)
        for k in range(height - 1, HALF - 1, -1):
            high = shift_in(high, load(x, k * stride + j) != 0)
        for k in range(min(height, HALF) - 1, -1, -1):
            low = shift_in(low, load(x, k * stride + j) != 0)
        first, second = interleave(low, high)
        store(halves, 2 * j, first)
        store(halves, 2 * j + LANES, second)
