"""What a network needs to answer for every pixel: skip connections, upsampling and a loss."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from inkdigit.errors import require
from inkdigit.nn.activations import sigmoid
from inkdigit.nn.convolution import Pair, pair
from inkdigit.nn.layer import Array, Backward, Layer, Parameter, Shape, chain, predicted
from inkdigit.nn.losses import Loss

FULL, IGNORED = 254, 255  # as labels of a pixel: a target of 1, and no target at all


@dataclass
class Residual(Layer):
    """A skip connection, x + layers(x). Nested around pooling and upsampling, it makes a U-Net."""

    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        self.layers = tuple(map(deepcopy, self.layers))  # one given twice must learn twice

    def build(self, shape: Shape) -> Shape:
        self.shapes = [shape]
        for layer in self.layers:
            self.shapes.append(layer.build(self.shapes[-1]))
        require(self.shapes[-1] == shape, f"Residual cannot add {self.shapes[-1]} to {shape}")
        return shape

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        y, backward = chain(self.layers, x, rng)
        return x + y, lambda dy: dy + backward(dy)

    def predict(self, x: Array) -> Array:
        return x + predicted(self.layers, x)

    @property
    def parameters(self) -> dict[str, Parameter]:
        return {
            f"{index}.{name}": array
            for index, layer in enumerate(self.layers)
            for name, array in layer.parameters.items()
        }


@dataclass
class Upsample(Layer):
    """Repeats each pixel over a block of this size."""

    size: int | Pair = 2

    def build(self, shape: Shape) -> Shape:
        down, across = pair(self.size)
        require(len(shape) == 3, f"Upsample needs (height, width, channels) images, not {shape}")
        require(min(down, across) >= 1, f"Upsample needs a size of 1 or more, not {self.size}")
        return shape[0] * down, shape[1] * across, shape[2]

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        (down, across), (examples, height, width, channels) = pair(self.size), x.shape
        blocks = examples, height, down, width, across, channels
        y = x.repeat(across, axis=2).repeat(down, axis=1)
        return y, lambda dy: dy.reshape(blocks).sum(axis=(2, 4))


@dataclass(frozen=True)
class PixelCrossEntropy(Loss):
    """One yes-or-no question for each pixel and channel, averaged over the pixels.

    Labels are bytes in the shape of the output. From 0 to 254 they stand for targets from 0 to 1,
    so a channel can also learn a quantity. A label of 255 leaves its pixel out.
    """

    weights: float | tuple[float, ...] = 1.0  # of all channels, or of each

    def measure(self, logits: Array, labels: Array) -> tuple[Array, Array]:
        target, pixels = labels / FULL, logits[0, ..., 0].size
        weights = (labels != IGNORED) * np.asarray(self.weights) / pixels
        losses = weights * (np.logaddexp(0, logits) - target * logits)
        return losses.reshape(len(logits), -1).sum(axis=1), weights * (sigmoid(logits) - target)

    def is_right(self, logits: Array, labels: Array) -> Array:
        """Whether 99% of an example's answers lie on the right side of a half."""
        is_wrong = ((logits > 0) != (labels > FULL // 2)) & (labels != IGNORED)
        return np.array([np.count_nonzero(each) <= each.size / 100 for each in is_wrong])

    def probabilities(self, logits: Array) -> Array:
        return sigmoid(logits)
