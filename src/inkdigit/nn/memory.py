"""Arrays laid out so that vector instructions can work on them in place."""

from math import prod

import numpy as np
from numpy.typing import DTypeLike

from inkdigit.nn.layer import Array

CACHE_LINE = 64
SLACK = 512  # bytes in the widest row of vectors that a kernel loads


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    """Zeros that start on a cache line, with slack so that a vector may be read past the end."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(CACHE_LINE + size + SLACK, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
