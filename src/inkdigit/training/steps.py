"""Scoring and backpropagating over more examples than fit in memory at once."""

import numpy as np
from numpy.random import Generator

from inkdigit.data import Examples
from inkdigit.models.engines import CHUNK, logits_in_chunks, slices
from inkdigit.models.record import Score
from inkdigit.nn import Array
from inkdigit.nn.engine import Engine


def score(engine: Engine, examples: Examples) -> Score:
    loss, losses, right = engine.network.loss, [], []
    for chunk, logits in logits_in_chunks(engine, examples.inputs):
        losses.append(loss.measure(logits, examples.answers[chunk])[0])
        right.append(loss.is_right(logits, examples.answers[chunk]))
    return summarise(np.concatenate(losses), np.concatenate(right), examples.weights)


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
    logits, losses = zip(*results, strict=True)
    return np.concatenate(logits), np.concatenate(losses)
