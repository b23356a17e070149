"""A recording of kernel calls on fixed buffers, to be played once a batch."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from inkdigit.errors import require
from inkdigit.kernels.runtime.compiler import Ints, Kernel
from inkdigit.kernels.runtime.threads import ROW, Team
from inkdigit.nn import Array
from inkdigit.nn.memory import aligned_zeros


def buffer(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    """Room for a kernel to work in. Offsets into it must fit in an int32."""
    require(prod(shape) < 2**31, "a batch is too large for the kernels: lower the batch size")
    return aligned_zeros(*shape, dtype=dtype)


def table(offsets: ArrayLike) -> Ints:
    return np.ascontiguousarray(offsets, np.int32).ravel()


class Plan:
    def __init__(self, team: Team) -> None:
        self.team = team
        self.steps: list[Callable[[], Any]] = []
        self.rows: list[list[int]] = []
        self.arrays: list[Array] = []  # a tape holds bare addresses, so their owners are kept here

    def call(self, kernel: Kernel, **arguments: Array | int) -> None:
        row = [self.team.address(kernel)]
        for name, element in list(kernel.elements.items())[2:]:
            value = arguments[name]
            if isinstance(value, np.ndarray):
                assert value.dtype == element and value.flags.c_contiguous, name
                self.arrays.append(value)
                value = value.ctypes.data
            row.append(value)
        self.rows.append(row + [0] * (ROW - len(row)))

    def then(self, step: Callable[[], Any]) -> None:
        """Record a step in Python, between kernel calls."""
        self._end_tape()
        self.steps.append(step)

    def play(self) -> None:
        self._end_tape()
        for step in self.steps:
            step()

    def _end_tape(self) -> None:
        if self.rows:
            tape, self.rows = np.array(self.rows, np.int64), []
            self.arrays.append(tape)
            self.steps.append(partial(self.team.play, tape.ctypes.data, len(tape)))
