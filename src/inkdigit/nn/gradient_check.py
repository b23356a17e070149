"""Proof by measurement: nudge each number, and see whether the cost moves as claimed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from inkdigit.errors import require
from inkdigit.nn.activations import ReLU, ScaledTanh, Sigmoid, Tanh
from inkdigit.nn.convolution import Convolution, MaxPool
from inkdigit.nn.layer import Array, Layer, Shape
from inkdigit.nn.layers import BatchNorm, Dense, Dropout, Flatten, Rescale
from inkdigit.nn.losses import (
    BinaryCrossEntropy,
    Loss,
    SigmoidCrossEntropy,
    SoftmaxCrossEntropy,
    SquaredError,
)
from inkdigit.nn.network import Network
from inkdigit.nn.segmentation import PixelCrossEntropy, Residual, Upsample
from inkdigit.nn.sequences import CTC, Frames

NUDGE = 1e-6
TOLERANCE = 1e-6
EXAMPLES = 5


@dataclass(frozen=True)
class GradientCheck:
    name: str
    error: float  # the norm of the two gradients' difference, over the norm of their sum

    @property
    def passed(self) -> bool:
        return self.error < TOLERANCE


def compare(
    claimed: Array, cost: Callable[[], float], values: Array, nudge: float = NUDGE
) -> float:
    """How far `claimed` is from the central differences of `cost` with respect to `values`."""
    if claimed.shape != values.shape:
        return np.inf
    measured = np.zeros_like(values)
    for index, value in np.ndenumerate(values):
        values[index] = value + nudge
        above = cost()
        values[index] = value - nudge
        below = cost()
        values[index] = value
        measured[index] = (above - below) / (2 * nudge)
    scale = max(float(np.linalg.norm(claimed + measured)), 1e-12)
    return float(np.linalg.norm(claimed - measured)) / scale


def check_layer(layer: Layer, input_shape: Shape = (6,), seed: int = 0) -> GradientCheck:
    """Check a layer's derivatives for its input and for each of its parameters."""
    rng = np.random.default_rng(seed)
    network = Network([layer], input_shape, dtype=np.float64)
    # Everything is random, since zeros and ones would hide a forgotten factor or a swapped axis.
    network.parameters[:] = rng.normal(size=network.parameters.shape)
    x = rng.normal(size=(EXAMPLES, *input_shape))
    dy = rng.normal(size=(EXAMPLES, *network.output_shape))

    def cost() -> float:
        y, _ = network.forward(x, np.random.default_rng(seed))  # the same dropout every time
        return float((y * dy).sum())

    _, backward = network.forward(x, np.random.default_rng(seed))
    errors = [
        compare(backward(dy.copy()), cost, x),
        compare(network.gradient, cost, network.parameters),
    ]
    return GradientCheck(type(layer).__name__, float(np.max(errors)))


def check_loss(
    loss: Loss, shape: Shape = (4,), labels: Array | None = None, seed: int = 0
) -> GradientCheck:
    """Check a loss on random logits of this shape; by default, for one random class an example."""
    rng = np.random.default_rng(seed)
    answers = rng.integers(shape[-1], size=EXAMPLES) if labels is None else labels
    logits = rng.normal(size=(len(answers), *shape))
    _, claimed = loss.measure(logits, answers)
    error = compare(claimed, lambda: loss.measure(logits, answers)[0].sum(), logits)
    return GradientCheck(type(loss).__name__, error)


def check_network(
    network: Network, x: Array, labels: Array, l2: float = 0.0, nudge: float = NUDGE
) -> GradientCheck:
    """Check a whole network's gradient of the mean loss plus the L2 penalty."""
    require(network.parameters.dtype == np.float64, "a gradient check needs a float64 network")
    shares = np.full(len(x), 1 / len(x))

    def cost() -> float:
        _, losses = network.backpropagate(x, labels, shares)
        return losses.mean() + network.penalise(l2)

    cost()
    return GradientCheck(
        "Network", compare(network.gradient.copy(), cost, network.parameters, nudge)
    )


def check_gradients(seed: int = 0) -> list[GradientCheck]:
    """Check every built-in layer and loss, and a network with L2."""
    flat = [Dense(4), Sigmoid(), Tanh(), ScaledTanh(), ReLU(), Dropout(), Rescale(0.5, 1.0)]
    spatial = [
        Convolution(3, (3, 2), (2, 1), padding=1),
        MaxPool(),
        BatchNorm(),
        Flatten(),
        Frames(2),
        Upsample((2, 3)),
        Residual((Convolution(2, padding=1), Tanh())),
    ]
    losses = [SoftmaxCrossEntropy(smoothing=0.1), SigmoidCrossEntropy(), SquaredError()]
    network = Network([Dense(5), Tanh(), Dense(3)], (4,), seed=seed, dtype=np.float64)
    x = np.random.default_rng(seed).normal(size=(EXAMPLES, 4))
    return [
        *(check_layer(layer, seed=seed) for layer in flat),
        *(check_layer(layer, (5, 6, 2), seed) for layer in spatial),
        *(check_loss(loss, seed=seed) for loss in losses),
        check_loss(BinaryCrossEntropy(), labels=np.tri(EXAMPLES, 4), seed=seed),
        check_loss(CTC(), (7, 4), np.array([[1, 2, 3], [2, 2, 0], [3, 0, 0], [0, 0, 0]]), seed),
        check_loss(PixelCrossEntropy((1, 3)), (4, 4, 2), np.arange(256).reshape(8, 4, 4, 2), seed),
        check_network(network, x, np.arange(EXAMPLES) % 3, l2=0.1),
    ]
