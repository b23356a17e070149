"""How wrong a network's logits are, and which way each logit should move.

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
    def measure(self, logits: Array, labels: Array) -> tuple[Array, Array]:
        """Each example's loss, and its derivative with respect to that example's logits."""

    def is_right(self, logits: Array, labels: Array) -> Array:
        return logits.argmax(axis=1) == labels

    def probabilities(self, logits: Array) -> Array:
        """Sigmoid outputs, scaled to sum to 1."""
        return np.exp(log_softmax(-np.logaddexp(0, -logits)))


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)  # changes nothing, and keeps exp finite
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def one_hot(labels: Array, logits: Array) -> Array:
    return (labels[:, None] == np.arange(logits.shape[1])).astype(logits.dtype)


@dataclass(frozen=True)
class SoftmaxCrossEntropy(Loss):
    """-log of the probability given to the right class.

    `smoothing` spreads that share of the target over all classes. That helps a network to
    generalise but leaves it too modest. `sharpening` makes up for that: it multiplies the logits
    when they are turned into probabilities, and plays no part in training.
    """

    smoothing: float = 0.0
    sharpening: float = 1.0

    def measure(self, logits: Array, labels: Array) -> tuple[Array, Array]:
        target = (1 - self.smoothing) * one_hot(labels, logits) + self.smoothing / logits.shape[1]
        log_p = log_softmax(logits)
        return -(target * log_p).sum(axis=1), np.exp(log_p) - target

    def probabilities(self, logits: Array) -> Array:
        return np.exp(log_softmax(self.sharpening * logits))


@dataclass(frozen=True)
class SigmoidCrossEntropy(Loss):
    """One yes-or-no question an output: the sum of -t log p - (1 - t) log(1 - p)."""

    def measure(self, logits: Array, labels: Array) -> tuple[Array, Array]:
        target = one_hot(labels, logits)
        losses = np.logaddexp(0, logits) - target * logits
        return losses.sum(axis=1), sigmoid(logits) - target


@dataclass(frozen=True)
class BinaryCrossEntropy(Loss):
    """The same for questions that stand alone: the labels hold a 0 or 1 for each output."""

    def measure(self, logits: Array, labels: Array) -> tuple[Array, Array]:
        target = labels.astype(logits.dtype)
        return (np.logaddexp(0, logits) - target * logits).sum(axis=1), sigmoid(logits) - target

    def is_right(self, logits: Array, labels: Array) -> Array:
        return ((logits > 0) == labels).all(axis=1)

    def probabilities(self, logits: Array) -> Array:
        return sigmoid(logits)


@dataclass(frozen=True)
class SquaredError(Loss):
    """Half the squared distance from the sigmoid outputs to the target."""

    def measure(self, logits: Array, labels: Array) -> tuple[Array, Array]:
        p = sigmoid(logits)
        error = p - one_hot(labels, logits)
        return (error**2).sum(axis=1) / 2, error * p * (1 - p)
