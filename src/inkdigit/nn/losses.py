"""How wrong a network's scores are, and which way each score should move.

Each loss applies the output activation itself. Kept together, the two cancel into a derivative
that is simple and cannot overflow.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from inkdigit.nn.activations import sigmoid
from inkdigit.nn.layer import Array


class Loss(ABC):
    @abstractmethod
    def measure(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        """Each example's loss, and its derivative with respect to that example's scores."""

    def is_right(self, scores: Array, labels: Array) -> Array:
        return scores.argmax(axis=1) == labels

    def probabilities(self, scores: Array) -> Array:
        """Sigmoid outputs, scaled to sum to 1."""
        return np.exp(log_softmax(-np.logaddexp(0, -scores)))


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=-1, keepdims=True)  # changes nothing, and keeps exp finite
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def one_hot(labels: Array, scores: Array) -> Array:
    return (labels[:, None] == np.arange(scores.shape[1])).astype(scores.dtype)


@dataclass(frozen=True)
class SoftmaxCrossEntropy(Loss):
    """-log of the probability given to the right class.

    `smoothing` spreads that share of the target over all classes. That helps a network to
    generalise but leaves it too modest. `sharpening` makes up for that: it multiplies the scores
    when they are turned into probabilities, and plays no part in training.
    """

    smoothing: float = 0.0
    sharpening: float = 1.0

    def measure(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        target = (1 - self.smoothing) * one_hot(labels, scores) + self.smoothing / scores.shape[1]
        log_p = log_softmax(scores)
        return -(target * log_p).sum(axis=1), np.exp(log_p) - target

    def probabilities(self, scores: Array) -> Array:
        return np.exp(log_softmax(self.sharpening * scores))


@dataclass(frozen=True)
class SigmoidCrossEntropy(Loss):
    """One yes-or-no question an output: the sum of -t log p - (1 - t) log(1 - p)."""

    def measure(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        target = one_hot(labels, scores)
        losses = np.logaddexp(0, scores) - target * scores
        return losses.sum(axis=1), sigmoid(scores) - target


@dataclass(frozen=True)
class BinaryCrossEntropy(Loss):
    """The same for questions that stand alone: the labels hold a 0 or 1 for each output."""

    def measure(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        target = labels.astype(scores.dtype)
        return (np.logaddexp(0, scores) - target * scores).sum(axis=1), sigmoid(scores) - target

    def is_right(self, scores: Array, labels: Array) -> Array:
        return ((scores > 0) == labels).all(axis=1)

    def probabilities(self, scores: Array) -> Array:
        return sigmoid(scores)


@dataclass(frozen=True)
class SquaredError(Loss):
    """Half the squared distance from the sigmoid outputs to the target."""

    def measure(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        p = sigmoid(scores)
        error = p - one_hot(labels, scores)
        return (error**2).sum(axis=1) / 2, error * p * (1 - p)
