"""How the learning rate changes as training goes on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from inkdigit.nn.layer import Array


class Schedule(ABC):
    @abstractmethod
    def factors(self, steps: Array, steps_per_epoch: int, epochs: int) -> Array:
        """What to multiply the rate by at each of these steps. The first step is number 1."""


@dataclass(frozen=True)
class Constant(Schedule):
    def factors(self, steps: Array, steps_per_epoch: int, epochs: int) -> Array:
        return np.ones(len(steps))


@dataclass(frozen=True)
class Annealing(Schedule):
    """1 / (1 + epoch / halved_after), counting epochs from 0."""

    halved_after: float = 20.0

    def factors(self, steps: Array, steps_per_epoch: int, epochs: int) -> Array:
        return 1 / (1 + (steps - 1) // steps_per_epoch / self.halved_after)


@dataclass(frozen=True)
class InverseSqrt(Schedule):
    def factors(self, steps: Array, steps_per_epoch: int, epochs: int) -> Array:
        return 1 / np.sqrt(steps)


@dataclass(frozen=True)
class OneCycle(Schedule):
    """Straight up from 0 to the full rate at `peak` of the way through, then straight back down."""

    peak: float = 0.25

    def factors(self, steps: Array, steps_per_epoch: int, epochs: int) -> Array:
        progress = (steps - 0.5) / (steps_per_epoch * epochs)
        return np.interp(progress, [0, self.peak, 1], [0, 1, 0])
