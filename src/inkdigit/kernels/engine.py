"""Runs a network on the kernels."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.random import Generator

from inkdigit import nn
from inkdigit.kernels.ops.online import (
    FEW_UNITS,
    MANY_EXAMPLES,
    MOST_SUMMED,
    DenseStack,
    is_dense_stack,
)
from inkdigit.kernels.ops.optimisers import fused_update
from inkdigit.kernels.passes import Pass
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.nn import Array
from inkdigit.nn.engine import Descent, Engine, Update


class TunedEngine(Engine):
    """Gives what `Engine` gives, sooner. One engine serves one calling thread at a time."""

    def __init__(
        self, network: nn.Network, threads: int, on_compile: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(network)
        self.threads = ThreadPool(threads, on_compile)
        self.pass_for = lru_cache(maxsize=6)(partial(Pass, network, self.threads))
        is_narrow = is_dense_stack(network, FEW_UNITS)
        self.narrow = DenseStack(network, self.threads, threads) if is_narrow else None
        self.streamed = MOST_SUMMED if is_narrow else 0

    def logits(self, x: Array) -> Array:
        return self.pass_for(len(x), x.dtype == np.uint8).predict(x)

    def backpropagate(
        self, x: Array, labels: Array, shares: Array, rng: Generator
    ) -> tuple[Array, Array]:
        if self.narrow and len(x) >= MANY_EXAMPLES:
            return self.narrow.backpropagate(x, labels, shares)
        recorded = self.pass_for(len(x), x.dtype == np.uint8, labels.shape)
        return recorded.backpropagate(x, labels, shares, rng)

    def updater(self, optimiser: nn.Optimiser, state: Array, l2: float) -> Update:
        if type(optimiser) is nn.SGD or type(optimiser) is nn.Adam:
            return fused_update(self.threads, self.network, optimiser, state, l2)
        return super().updater(optimiser, state, l2)

    def online_descent(self) -> Descent | None:
        return (
            DenseStack(self.network, self.threads).descend if is_dense_stack(self.network) else None
        )

    @property
    def setup_seconds(self) -> float:
        return self.threads.setup_seconds

    @property
    def compile_seconds(self) -> float:
        return self.threads.setup_seconds if self.threads.has_compiled else 0.0
