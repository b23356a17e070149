"""What a tuned layer records itself into.

A tuned layer looks like a layer of `nn`: it takes x and returns y and a backward function. But its
arrays are empty buffers, and it only notes the calls that will fill them.
"""

import ctypes
from dataclasses import dataclass, field
from functools import cached_property
from math import prod

import numpy as np
from numpy.random import Generator

from inkdigit import nn
from inkdigit.kernels.processors import Processor
from inkdigit.kernels.runtime.compiler import share
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.kernels.vectors import LANES
from inkdigit.nn import Array, Backward

FEWEST_NUMBERS = 2**15  # of a flat batch that pay for another thread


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
        self, threads: ThreadPool, processor: Processor, steps: int = 1, *, training: bool = False
    ) -> None:
        super().__init__(threads, steps)
        self.processor, self.training = processor, training
        self.needs_dx = False  # true from the first layer with parameters onwards
        self.randomness = Randomness()
        self.rooms: dict[object, Array] = {}

    @cached_property
    def prologue(self) -> "Recording":
        """It is run once before the steps, so it suits work on weights that stand still."""
        return Recording(self.threads, self.processor)

    def scratch(self, purpose: object, *shape: int) -> Array:
        """Room that the layers use in turn, so that it stays in the cache."""
        size = prod(shape)
        if len(self.rooms.get(purpose, ())) < size:
            self.rooms[purpose] = buffer(size)
        return self.rooms[purpose][:size].reshape(shape)

    def columns_owned(self, columns: int) -> list[slice]:
        """The columns of a flat batch that each thread has while training, in whole panels."""
        return shares(columns, self.threads.size, self.processor.panel_width)

    def flat_buffer(self, examples: int, columns: int, in_panels: bool) -> Array:
        each = self.processor.panel_width
        if in_panels and columns > each:
            return buffer(-(-columns // each), examples, each)
        return buffer(examples, columns)

    def shared_out(self, x: Array) -> dict[str, int]:
        """The sizes for a kernel that treats each number alike.

        Moving numbers between cores is slow, so while training each thread keeps the examples or
        the panels that it made.
        """
        if not self.training:
            return {"size": x.size, "grain": LANES}
        parts = 1 + x.size // FEWEST_NUMBERS if x.ndim == 2 else len(x)
        return {"parts": parts, "size": x.size, "grain": x[0].size}


def shares(count: int, most: int, grain: int = 1) -> list[slice]:
    """What each of at most this many parts has, as `share` gives it to a kernel."""
    parts = min(-(-count // grain), most)
    return [slice(*share.py_func(count, part, parts, grain)) for part in range(parts)]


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
