"""The dense layer, and the layers that reshape, scale or thin what flows through."""

from dataclasses import dataclass, field
from math import prod

import numpy as np
from numpy.random import Generator

from inkdigit.errors import require
from inkdigit.nn.initialisers import Fill, He, Initialiser
from inkdigit.nn.layer import Array, Backward, Layer, Parameter, Shape, Statistic


@dataclass
class Dense(Layer):
    """Each unit is a weighted sum of all the inputs, plus a bias unless `bias_start` is None."""

    units: int
    start: Initialiser = field(default_factory=He)
    bias_start: Initialiser | None = field(default_factory=Fill)

    def build(self, shape: Shape) -> Shape:
        require(len(shape) == 1, f"Dense takes flat examples, not {shape}: put Flatten before it")
        require(self.units >= 1, f"Dense needs at least one unit, not {self.units}")
        self.weights = Parameter((shape[0], self.units), self.start, penalised=True)
        self.biases = Parameter((self.units,), self.bias_start) if self.bias_start else None
        return (self.units,)

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        W, b = self.weights, self.biases
        y = x @ W.value + (b.value if b else 0)

        def backward(dy: Array) -> Array:
            W.gradient[:] = x.T @ dy
            if b:
                b.gradient[:] = dy.sum(axis=0)
            return dy @ W.value.T

        return y, backward


@dataclass
class Flatten(Layer):
    def build(self, shape: Shape) -> Shape:
        return (prod(shape),)

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        return x.reshape(len(x), -1), lambda dy: dy.reshape(x.shape)


@dataclass
class Rescale(Layer):
    """Fixed preprocessing, x * scale + shift, with one number for all inputs or one for each."""

    scale: float | tuple[float, ...] = 1 / 255
    shift: float | tuple[float, ...] = 0.0

    def build(self, shape: Shape) -> Shape:
        fits = {np.shape(self.scale), np.shape(self.shift)} <= {(), shape[-1:]}
        require(fits, f"Rescale takes one number, or one for each of {shape[-1]} inputs")
        return shape

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        scale, shift = np.asarray(self.scale, x.dtype), np.asarray(self.shift, x.dtype)
        return x * scale + shift, lambda dy: dy * scale


@dataclass
class Clip(Layer):
    """Keeps each value within ±limit, so that one wild input cannot outshout the others."""

    limit: float = 1.0

    def build(self, shape: Shape) -> Shape:
        require(self.limit > 0, f"Clip's limit must be above 0, not {self.limit}")
        return shape

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        return x.clip(-self.limit, self.limit), lambda dy: dy * (np.abs(x) < self.limit)


@dataclass
class Dropout(Layer):
    """Silences a random share of units while training, so that none can lean on another."""

    share: float = 0.5

    def build(self, shape: Shape) -> Shape:
        require(0 <= self.share < 1, f"dropout must be from 0 to below 1, not {self.share}")
        return shape

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        if rng is None:
            return x, lambda dy: dy
        kept = rng.random(x.shape, np.float32) >= self.share
        # The survivors grow, so that the mean is the same as when predicting.
        mask = kept.astype(x.dtype) / (1 - self.share)
        return x * mask, lambda dy: dy * mask


@dataclass
class BatchNorm(Layer):
    """Gives each channel mean 0 and variance 1 over the batch, then a learned scale and shift.

    A prediction must not depend on its batch, so predicting uses running averages instead.
    """

    momentum: float = 0.1
    epsilon: float = 1e-5

    def build(self, shape: Shape) -> Shape:
        require(self.epsilon > 0, f"BatchNorm's epsilon must be above 0, not {self.epsilon}")
        channels = shape[-1:]
        self.gamma = Parameter(channels, Fill(1.0))
        self.beta = Parameter(channels, Fill(0.0))
        self.mean = Statistic(channels, Fill(0.0))
        self.variance = Statistic(channels, Fill(1.0))
        return shape

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        axes = tuple(range(x.ndim - 1))
        if rng is None:
            mean, variance = self.mean.value, self.variance.value
        else:
            mean, variance = x.mean(axes), x.var(axes)
            self.remember(mean, variance)
        deviation = np.sqrt(variance + self.epsilon)
        z = (x - mean) / deviation
        y = self.gamma.value * z + self.beta.value

        def backward(dy: Array) -> Array:
            self.gamma.gradient[:] = (dy * z).sum(axes)
            self.beta.gradient[:] = dy.sum(axes)
            dz = dy * self.gamma.value
            if rng is None:
                return dz / deviation
            # Each x also moved the batch's mean and variance: those are the last two terms.
            return (dz - dz.mean(axes) - z * (dz * z).mean(axes)) / deviation

        return y, backward

    def remember(self, mean: Array, variance: Array) -> None:
        self.mean.value += self.momentum * (mean - self.mean.value)
        self.variance.value += self.momentum * (variance - self.variance.value)
