"""The mean loss and the accuracy of a set of examples."""

import numpy as np

from inkdigit.data import Examples
from inkdigit.models.engines import logits_in_chunks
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
