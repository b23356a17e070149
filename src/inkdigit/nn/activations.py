"""The bends between layers, without which any stack of them would be one linear map."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from inkdigit.nn.layer import Array, Backward, Layer


def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x)), arranged so that no exponential can overflow."""
    small = np.exp(-np.abs(x))
    return np.where(x >= 0, 1, small) / (1 + small)


@dataclass
class Sigmoid(Layer):
    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        y = sigmoid(x)
        return y, lambda dy: dy * y * (1 - y)


@dataclass
class Tanh(Layer):
    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        y = np.tanh(x)
        return y, lambda dy: dy * (1 - y**2)


@dataclass
class ScaledTanh(Layer):
    """a tanh(bx). LeCun's constants map ±1 to ±1, so inputs of variance 1 keep about that."""

    a: float = 1.7159
    b: float = 2 / 3

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        t = np.tanh(self.b * x)
        return self.a * t, lambda dy: dy * self.a * self.b * (1 - t**2)


@dataclass
class ReLU(Layer):
    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        return np.maximum(x, 0), lambda dy: dy * (x > 0)
