"""What a tuned layer records itself into.

A tuned layer looks like a layer of `nn`: it takes x and returns y and a backward function. But its
arrays are empty buffers, and it only notes the calls that will fill them.
"""

import ctypes
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.random import Generator

from inkdigit import nn
from inkdigit.kernels.processors import Processor
from inkdigit.kernels.runtime.compiler import share
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.kernels.vectors import LANES
from inkdigit.nn import Array, Backward

FEWEST_COLUMNS = 32  # for each thread; with fewer, waiting for one another costs more than it saves


@dataclass
class Randomness:
    """The generator for the run at hand, and how a kernel can draw from it."""

    rng: Generator | None = None
    addresses: Array = field(default_factory=lambda: np.zeros(2, np.int64))  # function and state

    def use(self, rng: Generator) -> None:
        if rng is not self.rng:
            self.rng, source = rng, rng.bit_generator.ctypes
            function = ctypes.cast(source.next_uint32, ctypes.c_void_p)
            self.addresses[:] = function.value, source.state_address


class Recording(Plan):
    def __init__(
        self,
        threads: ThreadPool,
        processor: Processor,
        steps: int = 1,
        *,
        training: bool = False,
        bfloat16: bool = False,
    ) -> None:
        super().__init__(threads, steps)
        self.processor, self.training, self.bfloat16 = processor, training, bfloat16
        self.needs_dx = False  # true from the first layer with parameters onwards
        self.randomness = Randomness()

    @cached_property
    def prologue(self) -> "Recording":
        """It is run once before the steps, so it suits work on weights that stand still."""
        return Recording(self.threads, self.processor)

    def parts_for(self, columns: int) -> int:
        return min(max(columns // FEWEST_COLUMNS, 1), self.threads.size)

    def shares(self, columns: int) -> list[slice]:
        """The columns that each part has, as `share` gives them to a kernel."""
        parts = self.parts_for(columns)
        return [slice(*share.py_func(columns, part, parts, LANES)) for part in range(parts)]

    def shared_out(self, x: Array) -> dict[str, int]:
        """The sizes for a kernel that treats each number alike, and shares out the `width`.

        Moving numbers between cores is slow, so each stays with the thread that made it. While
        training, a thread has some columns of a flat batch. Otherwise it has some examples.
        """
        if self.training and x.ndim == 2 and (parts := self.parts_for(x.shape[1])) > 1:
            return {"parts": parts, "height": len(x), "width": x.shape[1]}
        parts = 1 if self.training and x.ndim == 2 else self.threads.size
        return {"parts": parts, "height": 1, "width": x.size}


def untuned(plan: Recording, x: Array, layer: nn.Layer, shape: nn.Shape) -> tuple[Array, Backward]:
    """Any layer at all, run as its own NumPy code between the kernels."""
    y, randomness = buffer(len(x), *shape), plan.randomness
    backwards: list[Backward] = []

    def run_forward(_: int) -> None:
        y[:], layer_backward = layer.forward(x, randomness.rng)
        backwards[:] = [layer_backward]

    def backward(dy: Array) -> Array:
        dx = buffer(*x.shape)
        plan.then(lambda _: dx.__setitem__(..., backwards.pop()(dy)))
        return dx

    plan.then(run_forward)
    return y, backward
