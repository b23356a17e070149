"""Noticing that a run has blown up, or has learned nothing."""

import warnings
from dataclasses import dataclass

import numpy as np

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.errors import ChanceWarning, DivergedError
from inkdigit.nn import Array
from inkdigit.training.history import History

DIVERGED_RATIO = 1000  # a loss this many times the first one does not recover
SPIKE_RATIO = 10  # one this many times the first may, so the end of the run decides
LEAST_GAIN = 0.03  # of the way from guessing to a full score, for a run to have learned anything


@dataclass
class DivergenceGuard:
    first_loss: float = 0.0
    has_surged: bool = False

    def check_loss(self, loss: float) -> None:
        self.first_loss = self.first_loss or max(loss, 1.0)
        self.has_surged |= loss > SPIKE_RATIO * self.first_loss
        if not loss < DIVERGED_RATIO * self.first_loss:  # written so that NaN fails too
            raise DivergedError(f"training diverged: the loss reached {loss:.3g}")

    def check_weights(self, network: nn.Network) -> None:
        if not (np.isfinite(network.parameters).all() and np.isfinite(network.statistics).all()):
            raise DivergedError("training diverged: the weights overflowed")

    def check_outcome(self, accuracy: float, labels: Array) -> None:
        """A surge can kill every ReLU. The loss then looks calm, but the network only guesses."""
        if self.has_surged and accuracy < (guess := guessing(labels)) + (1 - guess) / 5:
            symptom = "the loss shot up, and the network ended little better than a guess"
            raise DivergedError(f"training diverged: {symptom}")


def guessing(labels: Array) -> float:
    """The accuracy of always giving the commonest answer."""
    if labels.size == len(labels):
        return float(np.bincount(labels.ravel()).max() / len(labels))
    return float(np.unique(labels, axis=0, return_counts=True)[1].max() / len(labels))


def chance_notice(accuracy: float, labels: Array, which: str) -> str | None:
    """A sentence, if this accuracy is within luck of a guess's."""
    guess = guessing(labels)
    luck = 2 * (guess * (1 - guess) / len(labels)) ** 0.5
    if guess == 1 or accuracy > guess + (1 - guess) * LEAST_GAIN + min(luck, (1 - guess) / 4):
        return None
    return (
        f"The {which} accuracy of {accuracy:.1%} is at chance level: always giving the commonest "
        f"label scores {guess:.1%}."
    )


def warn_if_guessing(history: History, examples: Examples) -> None:
    is_plain = examples.answers.size == len(examples) and examples.weights is None
    if is_plain and history.epochs and not history.interrupted:
        accuracy = history.epochs[-1]["train"].accuracy
        if notice := chance_notice(accuracy, examples.answers, "training"):
            cures = "Check the labels, or try another rate, a random start or more epochs."
            warnings.warn(f"{notice} {cures}", ChanceWarning, stacklevel=3)
