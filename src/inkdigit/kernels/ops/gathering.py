"""Collecting a batch from wherever its examples lie, and scaling it on the way."""

from functools import cache

import numpy as np

from inkdigit.kernels.runtime.arguments import Floats, Words
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.vectors import LANES, at, pointer_to, prefetch
from inkdigit.nn.memory import CACHE_LINE

AHEAD = 4  # examples that are on their way from memory, as a shuffled order cannot be guessed
MOST_FETCHED = 1024  # numbers of each; by then the processor has seen that the rest follow


@cache
def gather_kernel(element: type) -> Kernel:
    in_a_line = CACHE_LINE // np.dtype(element).itemsize

    def gather(
        part: int,
        parts: int,
        y: Floats,
        addresses: Words,
        line: Floats,
        examples: int,
        size: int,
        by_columns: int,
    ) -> None:
        """y = scale * x + shift, for the examples that start at these addresses."""
        scale, shift = line[0], line[1]
        first, end = (0, examples) if by_columns else share(examples, part, parts)
        left, right = share(size, part, parts, LANES) if by_columns else (0, size)
        for n in range(first, end):
            coming = at(pointer_to(addresses[min(n + AHEAD, end - 1)], element), left)
            for k in range(0, min(right - left, MOST_FETCHED) + in_a_line - 1, in_a_line):
                prefetch(at(coming, k))
            target, x = at(y, n * size + left), at(pointer_to(addresses[n], element), left)
            for k in range(right - left):
                target[k] = scale * x[k] + shift

    return Kernel(gather, element.__name__)
