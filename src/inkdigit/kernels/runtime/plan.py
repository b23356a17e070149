"""A recording of kernel calls on fixed buffers, to be run once for each batch."""

from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any, NamedTuple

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


def constant(values: Array) -> Array:
    room = buffer(*values.shape)
    room[:] = values
    return room


def table(offsets: ArrayLike) -> Ints:
    return np.ascontiguousarray(offsets, np.int32).ravel()


class EachStep(NamedTuple):
    """An argument that is rows[0] in the first step, rows[1] in the second, and so on."""

    rows: Array


class Plan:
    """One step's calls. Up to `steps` steps are run at a time."""

    def __init__(self, threads: ThreadPool, steps: int = 1) -> None:
        self.threads, self.steps = threads, steps
        self.stages: list[Array | Callable[[int], Any]] = []  # tapes, and work in Python
        self.rows: list[tuple[list[int], list[int]]] = []  # words, and what each step adds to them
        self.arrays: list[Array] = []  # a tape holds bare addresses, so their owners are kept here

    def call(self, kernel: Kernel, *, parts: int | None = None, **arguments: Any) -> None:
        """Record a call, to be shared among `parts` threads, or by default among all."""
        moving = {name: a.rows for name, a in arguments.items() if isinstance(a, EachStep)}
        if any(len(rows) < self.steps for rows in moving.values()):
            raise TypeError(f"{' or '.join(moving)} lacks a row for each step")
        words = packed(kernel.packers, arguments | moving, self.arrays)
        strides = [moving[name].strides[0] if name in moving else 0 for name in kernel.packers]
        head = self.threads.address(kernel), min(parts or self.threads.size, self.threads.size)
        spare = [0] * (ROW - 2 - len(words))
        self.rows.append(([*head, *words, *spare], [0, 0, *strides, *spare]))

    def then(self, work: Callable[[int], Any]) -> None:
        """Record work in Python, between kernel calls. It is told which step this is."""
        self._end_tape()
        self.stages.append(work)

    def run(self, steps: int = 1) -> None:
        self._end_tape()
        match self.stages:
            case [np.ndarray() as tape]:  # there is no Python in a step
                self.threads.run(tape[:steps])
            case _:
                for step, stage in product(range(steps), self.stages):
                    stage(step) if callable(stage) else self.threads.run(stage[step])

    def _end_tape(self) -> None:
        if self.rows:
            (words, strides), self.rows = np.array(self.rows, np.int64).swapaxes(0, 1), []
            self.stages.append(words + np.arange(self.steps)[:, None, None] * strides)
