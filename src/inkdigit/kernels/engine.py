"""Runs a network on the kernels."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.random import Generator

from inkdigit import nn
from inkdigit.kernels.ops.online import ONLINE_STEPS, DenseStack, is_dense_stack
from inkdigit.kernels.ops.optimisers import can_fuse, update
from inkdigit.kernels.ops.regression import MOST_SUMMED, Regression, is_regression
from inkdigit.kernels.passes import Pass
from inkdigit.kernels.precompiling import second_compiler
from inkdigit.kernels.processors import Processor, host
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.nn import Array
from inkdigit.nn.engine import CHUNK, MOST_STEPS, Batches, Engine, UpdateRule, slices, taken
from inkdigit.nn.network import activations

MOST_PASSES = 6  # each holds buffers of its own
PREDICTED_FLOATS = 2_000_000  # activations for each thread; more would fall out of the cache
MOST_PREDICTED = 128  # examples for each thread; enough to pay for fetching the weights


class TunedEngine(Engine):
    """Gives what `Engine` gives, sooner. One engine serves one calling thread at a time.

    The tiles suit `processor`, which is by default the one at hand.
    """

    floats_a_call = 5 * Engine.floats_a_call

    def __init__(
        self,
        network: nn.Network,
        threads: int,
        on_compile: Callable[[], None] = lambda: None,
        *,
        processor: Processor | None = None,
    ) -> None:
        super().__init__(network)
        self.threads, self.processor = ThreadPool(threads, on_compile), processor or host()
        recording = partial(Recording, self.threads, self.processor)

        @lru_cache(MOST_PASSES)
        def pass_for(
            steps: int,
            examples: int,
            element: np.dtype,
            label_shape: nn.Shape | None = None,
            rule: UpdateRule | None = None,
        ) -> Pass:
            plan = recording(steps, training=label_shape is not None)
            arguments = network, examples, element.type, label_shape, rule
            with second_compiler(plan, *arguments):
                return Pass(plan, *arguments)

        @lru_cache(1)
        def update_for(rule: UpdateRule) -> tuple[Recording, Callable[[Array, int], None]]:
            return (plan := recording()), update(plan, network, rule)

        self.pass_for, self.update_for = pass_for, update_for
        self.predicted = min(max(PREDICTED_FLOATS // activations(network), 1), MOST_PREDICTED)
        self.is_stack, self.is_regression = is_dense_stack(network), is_regression(network)
        self.stack = lru_cache(partial(DenseStack, network, self.threads))
        self.regression_for = lru_cache(1)(partial(Regression, network, self.threads))

    def logits(self, x: Array) -> Array:
        x, rows = self._readable(x, np.arange(len(x)))
        steps = -(-len(x) // (self.predicted * self.threads.size))
        size = -(-len(x) // steps)
        batches = np.resize(rows, (steps, size))  # the last is filled up, to share the one pass
        recorded = self.pass_for(min(steps, MOST_STEPS), size, x.dtype)
        predict = partial(recorded.predict, x, is_frozen=self.is_frozen)
        logits = [predict(batches[some]) for some in slices(steps, MOST_STEPS)]
        return (np.concatenate(logits) if len(logits) > 1 else logits[0])[: len(x)]

    def backpropagate(
        self, x: Array, labels: Array, shares: Array, rng: Generator
    ) -> tuple[Array, Array]:
        if self.is_regression and isinstance(x, np.ndarray) and CHUNK < len(x) <= MOST_SUMMED:
            x, _ = self._readable(x, np.arange(len(x)))
            return self.regression_for(len(x), x.dtype).backpropagate(x, labels, shares)
        return super().backpropagate(x, labels, shares, rng)

    def _backpropagate(
        self, x: Array, labels: Array, shares: Array, rng: Generator
    ) -> tuple[Array, Array]:
        x, rows = self._readable(x, np.arange(len(x))[None])
        recorded = self.pass_for(1, len(x), x.dtype, labels.shape[1:])
        return recorded.backpropagate(Batches(x, rows, labels, shares), rng)

    def update(self, rule: UpdateRule, rate: float, step: int) -> None:
        if not can_fuse(rule.optimiser):
            return super().update(rule, rate, step)
        plan, schedule = self.update_for(rule)
        schedule(np.array([rate]), step)
        return plan.run()

    def descend(
        self, rule: UpdateRule, batches: Batches, rates: Array, first: int, rng: Generator
    ) -> tuple[Array, Array]:
        inputs, rows, labels, shares = batches
        size = rows.shape[1]
        if self._is_online(rule, size):
            x = np.asarray(inputs.take(rows[:, 0], axis=0))
            logits, losses = self.stack().descend(x, labels, rates * shares[:, 0])
            return self.network.loss.is_right(logits, labels[:, 0]), losses
        if size > CHUNK or not can_fuse(rule.optimiser):
            return super().descend(rule, batches, rates, first, rng)
        inputs, rows = self._readable(inputs, rows)
        steps = self.most_steps(rule, size)
        recorded = self.pass_for(steps, size, inputs.dtype, labels.shape[2:], rule)
        return recorded.descend(Batches(inputs, rows, labels, shares), rates, first, rng)

    def most_steps(self, rule: UpdateRule, batch_size: int) -> int:
        is_online = self._is_online(rule, batch_size)
        return ONLINE_STEPS if is_online else super().most_steps(rule, batch_size)

    def _is_online(self, rule: UpdateRule, batch_size: int) -> bool:
        return self.is_stack and batch_size == 1 and rule.optimiser == nn.SGD() and not rule.l2

    def _readable(self, inputs: Array, rows: Array) -> tuple[Array, Array]:
        """The kernels read bytes and float32 where they lie. Anything else is copied."""
        is_plain = isinstance(inputs, np.ndarray) and inputs.dtype in (np.uint8, np.float32)
        if not (is_plain and inputs[:1].flags.c_contiguous and inputs.flags.aligned):
            element = np.uint8 if inputs.dtype == np.uint8 else np.float32
            inputs = np.ascontiguousarray(taken(inputs, rows.ravel()), element)
            rows = np.arange(rows.size).reshape(rows.shape)
        # A kernel has no bounds checks, so a wrong shape must fail here.
        return inputs.reshape(len(inputs), *self.network.input_shape), rows

    @property
    def setup_seconds(self) -> float:
        return self.threads.setup_seconds

    @property
    def compile_seconds(self) -> float:
        return self.threads.setup_seconds if self.threads.has_compiled else 0.0
