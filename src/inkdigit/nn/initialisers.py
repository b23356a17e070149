"""Initialisers: the values that parameters start from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import prod, sqrt

import numpy as np
from numpy.random import Generator


class Initialiser(ABC):
    @abstractmethod
    def draw(self, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
        """Values for an array whose last axis counts units and whose other axes count inputs."""


@dataclass(frozen=True)
class Fill(Initialiser):
    """One value everywhere. Hidden units that start alike stay alike, so this suits biases."""

    value: float = 0.0

    def draw(self, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
        return np.full(shape, self.value)


@dataclass(frozen=True)
class Uniform(Initialiser):
    limit: float = 0.12

    def draw(self, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
        return rng.uniform(-self.limit, self.limit, shape)


@dataclass(frozen=True)
class Gaussian(Initialiser):
    deviation: float = 0.1

    def draw(self, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
        return rng.normal(0, self.deviation, shape)


@dataclass(frozen=True)
class FanIn(Initialiser):
    """Variance gain²/(inputs + 1), so a unit's sum is no larger for having many inputs."""

    gain: float = 1.0

    def draw(self, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
        return rng.normal(0, self.gain / sqrt(prod(shape[:-1]) + 1), shape)


@dataclass(frozen=True)
class He(Initialiser):
    """Variance 2/inputs: the 2 makes up for the half of the signal that ReLU drops."""

    def draw(self, shape: tuple[int, ...], rng: Generator) -> np.ndarray:
        return rng.normal(0, sqrt(2 / prod(shape[:-1])), shape)
