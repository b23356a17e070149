"""Noticing that a run has blown up."""

from dataclasses import dataclass

import numpy as np

from inkdigit import nn
from inkdigit.errors import DivergedError
from inkdigit.nn import Array

RUNAWAY = 1000  # a loss this many times the first one does not recover
SURGE = 10  # one this many times the first may, so the end of the run decides


@dataclass
class DivergenceGuard:
    rate: float
    first_loss: float = 0.0
    has_surged: bool = False

    def check_loss(self, loss: float) -> None:
        self.first_loss = self.first_loss or max(loss, 1.0)
        self.has_surged |= loss > SURGE * self.first_loss
        if not loss < RUNAWAY * self.first_loss:  # written so that NaN fails too
            raise self._error(f"the loss reached {loss:.3g}")

    def check_weights(self, network: nn.Network) -> None:
        if not (np.isfinite(network.parameters).all() and np.isfinite(network.statistics).all()):
            raise self._error("the weights overflowed")

    def check_outcome(self, accuracy: float, labels: Array) -> None:
        """A surge can kill every ReLU. The loss then looks calm, but the network only guesses."""
        if self.has_surged:
            guessing = np.unique(labels, axis=0, return_counts=True)[1].max() / len(labels)
            if accuracy < guessing + (1 - guessing) / 5:
                raise self._error(
                    "the loss shot up, and the network ended little better than a guess"
                )

    def _error(self, symptom: str) -> DivergedError:
        cure = f"Try a lower rate, such as {self.rate / 10:g} instead of {self.rate:g}"
        return DivergedError(f"training diverged: {symptom}. {cure}")
