"""Collecting a batch from wherever its examples lie, and scaling it on the way."""

from functools import cache

import numpy as np

from inkdigit.kernels.runtime.arguments import Floats, Words
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.vectors import at, pointer_to, prefetch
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
        panel: int,
    ) -> None:
        """y = scale * x + shift, for the examples that start at these addresses.

        Unless y is a single panel, threads share out its panels and not the examples.
        """
        scale, shift = line[0], line[1]
        first, end = (0, examples) if panel < size else share(examples, part, parts)
        left, right = share(size, part, parts, panel) if panel < size else (0, size)
        for n in range(first, end):
            coming = at(pointer_to(addresses[min(n + AHEAD, end - 1)], element), left)
            for k in range(0, min(right - left, MOST_FETCHED) + in_a_line - 1, in_a_line):
                prefetch(at(coming, k))
            example = pointer_to(addresses[n], element)
            for j in range(left, right, panel):
                target, x = at(y, j * examples + n * panel), at(example, j)
                for k in range(min(panel, right - j)):
                    target[k] = scale * x[k] + shift

    return Kernel(gather, element.__name__)
