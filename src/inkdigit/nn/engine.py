"""What training and prediction ask of a network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from inkdigit.nn.layer import Array
from inkdigit.nn.network import Network, activations
from inkdigit.nn.optimisers import Optimiser

CHUNK = 512  # examples in memory at once; a larger batch is summed in pieces
PREDICTION_FLOATS = 4_000_000  # activations in memory at once
MOST_STEPS = 64  # in a call; by then, the call itself costs nothing to speak of


@dataclass(frozen=True, eq=False)
class UpdateRule:
    """How a gradient changes the parameters."""

    optimiser: Optimiser
    state: Array
    l2: float = 0.0


class Batches(NamedTuple):
    """Batches of one size. All but `inputs` have a row for each batch."""

    inputs: Array
    rows: Array  # of `inputs`
    labels: Array
    shares: Array


class Engine:
    """Runs a network in plain NumPy. `inkdigit.kernels.TunedEngine` is its faster equal."""

    floats_a_call = 20_000_000  # activations and parameters: few enough to answer Ctrl-C at once

    def __init__(self, network: Network) -> None:
        self.network = network
        self.is_frozen = False  # set it if the weights will not change, and work on them is kept

    def logits(self, x: Array) -> Array:
        size = max(PREDICTION_FLOATS // activations(self.network), 1)
        return np.concatenate([self.network.predict(x[chunk]) for chunk in slices(len(x), size)])

    def backpropagate(
        self, x: Array, labels: Array, shares: Array, rng: Generator
    ) -> tuple[Array, Array]:
        """As `Network.backpropagate`, in bounded memory."""
        if len(x) <= CHUNK:
            return self._backpropagate(np.asarray(x), labels, shares, rng)
        gradient, results = np.zeros_like(self.network.gradient), []
        for chunk in slices(len(x), CHUNK):
            piece = np.asarray(x[chunk])  # sparse rows become dense only here
            results.append(self._backpropagate(piece, labels[chunk], shares[chunk], rng))
            gradient += self.network.gradient
        self.network.gradient[:] = gradient
        return joined(results)

    def _backpropagate(
        self, x: Array, labels: Array, shares: Array, rng: Generator
    ) -> tuple[Array, Array]:
        return self.network.backpropagate(x, labels, shares, rng)

    def update(self, rule: UpdateRule, rate: float, step: int) -> None:
        if rule.l2:
            self.network.penalise(rule.l2)
        rule.optimiser.update(self.network, rule.state, rate, step)

    def descend(
        self, rule: UpdateRule, batches: Batches, rates: Array, first: int, rng: Generator
    ) -> tuple[Array, Array]:
        """For each batch, find the gradient and step against it. `first` is that step's number.

        It says whether each example was right before its step, and gives its loss then.
        """
        results = []
        for step, (rows, labels, shares) in enumerate(zip(*batches[1:], strict=True)):
            logits, losses = self.backpropagate(taken(batches.inputs, rows), labels, shares, rng)
            results.append((self.network.loss.is_right(logits, labels), losses))
            self.update(rule, float(rates[step]), first + step)
        return joined(results)

    def most_steps(self, rule: UpdateRule, batch_size: int) -> int:
        """How many batches `descend` takes at a time."""
        floats = batch_size * activations(self.network) + len(self.network.parameters)
        return min(max(self.floats_a_call // floats, 1), MOST_STEPS)

    @property
    def setup_seconds(self) -> float:
        """Time spent so far on compiling code or loading it."""
        return 0.0

    @property
    def compile_seconds(self) -> float:
        """The same, but 0 if all the code came from the cache."""
        return 0.0


def slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def taken(inputs: Array, rows: Array) -> Array:
    """Rows that are in order need no copy, which matters for a full batch."""
    is_in_order = (np.diff(rows) == 1).all()
    return inputs[rows[0] : rows[-1] + 1] if is_in_order else inputs.take(rows, axis=0)


def joined(results: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    firsts, seconds = zip(*results, strict=True)
    return np.concatenate(firsts), np.concatenate(seconds)
