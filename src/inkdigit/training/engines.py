"""Choosing an engine, and running one over more examples than fit in a batch."""

import os
from collections.abc import Callable, Iterator
from math import prod

import numpy as np
from numpy.random import Generator

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.nn.engine import Engine
from inkdigit.training.history import Score

MAX_THREADS = 256
DEFAULT_THREADS = 8  # at most; the share of a batch that more would get is too small to pay
CHUNK = 512  # examples in memory at once; a larger batch is summed in pieces
PREDICTION_FLOATS = 4_000_000


def engine_for(
    network: nn.Network, threads: int | None = None, on_compile: Callable[[], None] = lambda: None
) -> Engine:
    """The tuned kernels for a float32 network, and plain NumPy for any other."""
    if threads is None:
        threads = min(usable_cores(), DEFAULT_THREADS)
    require(1 <= threads <= MAX_THREADS, f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    if network.parameters.dtype != np.float32:
        return Engine(network)
    from inkdigit.kernels import TunedEngine  # Numba is slow to import

    return TunedEngine(network, threads, on_compile)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def all_scores(engine: Engine, inputs: Array) -> Array:
    size = np.clip(PREDICTION_FLOATS // sum(map(prod, engine.network.shapes)), 1, CHUNK)
    scores = np.empty((len(inputs), *engine.network.output_shape), engine.network.parameters.dtype)
    for chunk in slices(len(inputs), size):
        scores[chunk] = engine.scores(np.asarray(inputs[chunk]))
    return scores


def score(engine: Engine, examples: Examples) -> Score:
    scores, loss = all_scores(engine, examples.inputs), engine.network.loss
    losses, _ = loss.measure(scores, examples.answers)
    return summarise(losses, loss.is_right(scores, examples.answers), examples.weights)


def summarise(losses: Array, right: Array, weights: Array | None) -> Score:
    weights = weights if weights is not None and weights.any() else None
    return Score(*(float(np.average(a.astype(float), weights=weights)) for a in (losses, right)))


def backpropagate(
    engine: Engine, x: Array, labels: Array, shares: Array, rng: Generator
) -> tuple[Array, Array]:
    """`engine.backpropagate` for a batch of any size, in bounded memory."""
    if len(x) <= max(CHUNK, engine.streamed * isinstance(x, np.ndarray)):
        return engine.backpropagate(np.asarray(x), labels, shares, rng)
    gradient, results = np.zeros_like(engine.network.gradient), []
    for chunk in slices(len(x), CHUNK):
        piece = np.asarray(x[chunk])  # sparse rows become dense only here
        results.append(engine.backpropagate(piece, labels[chunk], shares[chunk], rng))
        gradient += engine.network.gradient
    engine.network.gradient[:] = gradient
    scores, losses = zip(*results, strict=True)
    return np.concatenate(scores), np.concatenate(losses)
