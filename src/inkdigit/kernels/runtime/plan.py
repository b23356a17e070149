"""A recording of kernel calls on fixed buffers, to be run once a batch."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from inkdigit.errors import require
from inkdigit.kernels.runtime.arguments import Ints, packed
from inkdigit.kernels.runtime.compiler import Kernel
from inkdigit.kernels.runtime.threads import ROW, ThreadPool
from inkdigit.nn import Array
from inkdigit.nn.memory import aligned_zeros


def buffer(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    """Room for a kernel to work in. Offsets into it must fit in an int32."""
    require(prod(shape) < 2**31, "a batch is too large for the kernels: lower the batch size")
    return aligned_zeros(*shape, dtype=dtype)


def table(offsets: ArrayLike) -> Ints:
    return np.ascontiguousarray(offsets, np.int32).ravel()


class Plan:
    def __init__(self, threads: ThreadPool) -> None:
        self.threads = threads
        self.steps: list[Callable[[], Any]] = []
        self.rows: list[list[int]] = []
        self.arrays: list[Array] = []  # a tape holds bare addresses, so their owners are kept here

    def call(self, kernel: Kernel, **arguments: object) -> None:
        """Record a call. The thread pool supplies its first two arguments, `part` and `parts`."""
        words = packed(dict(list(kernel.kinds.items())[2:]), arguments, self.arrays)
        self.rows.append([self.threads.address(kernel), *words] + [0] * (ROW - 1 - len(words)))

    def then(self, step: Callable[[], Any]) -> None:
        """Record a step in Python, between kernel calls."""
        self._end_tape()
        self.steps.append(step)

    def run(self) -> None:
        self._end_tape()
        for step in self.steps:
            step()

    def _end_tape(self) -> None:
        if self.rows:
            tape, self.rows = np.array(self.rows, np.int64), []
            self.arrays.append(tape)
            self.steps.append(partial(self.threads.run, tape.ctypes.data, len(tape)))
