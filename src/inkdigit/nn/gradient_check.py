"""Proof by measurement: nudge each number, and see whether the cost moves as claimed."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from inkdigit.errors import require
from inkdigit.nn.activations import ReLU, ScaledTanh, Sigmoid, Tanh
from inkdigit.nn.convolution import Convolution, MaxPool
from inkdigit.nn.layer import Array, Layer, Shape, Statistic
from inkdigit.nn.layers import BatchNorm, Clip, Dense, Dropout, Flatten, Rescale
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

Claims = dict[str, tuple[Array, Array]]  # by name, an array and the derivative given for it


@dataclass(frozen=True)
class Mismatch:
    """Where one derivative is furthest from its measurement."""

    of: str  # "the input", "the logits" or a parameter's name
    index: tuple[int, ...]
    claimed: float
    measured: float

    def __str__(self) -> str:
        return (
            f"The derivative for {self.of} is wrong: at {list(self.index)} it is given as "
            f"{self.claimed:.7g}, but measures {self.measured:.7g}."
        )


@dataclass(frozen=True)
class Misshapen:
    """A derivative that cannot be compared at all."""

    of: str
    claimed_shape: Shape
    shape: Shape

    def __str__(self) -> str:
        return f"The derivative for {self.of} has shape {self.claimed_shape}, not {self.shape}."


@dataclass(frozen=True)
class GradientCheck:
    name: str
    error: float  # the norm of the two gradients' difference, over the norm of their sum
    faults: tuple[Mismatch | Misshapen, ...] = ()

    @property
    def passed(self) -> bool:
        return self.error < TOLERANCE

    def __str__(self) -> str:
        verdict = f"{'ok' if self.passed else 'WRONG':<6}{self.name:<22}{self.error:.1e}"
        return "\n      ".join([verdict, *map(str, self.faults)])


def central_differences(cost: Callable[[], float], values: Array, nudge: float) -> Array:
    """The derivative of `cost` with respect to each of `values`, by measurement."""
    measured = np.zeros_like(values)
    for index, value in np.ndenumerate(values):
        values[index] = value + nudge
        above = cost()
        values[index] = value - nudge
        below = cost()
        values[index] = value
        measured[index] = (above - below) / (2 * nudge)
    return measured


def compare(
    name: str, claims: Claims, cost: Callable[[], float], nudge: float = NUDGE
) -> GradientCheck:
    """The claims are judged as one vector, since a true gradient of 0 has no scale of its own."""
    differences, sums, mismatches = [], [], []
    for of, (values, claimed) in claims.items():
        if np.shape(claimed) != values.shape:
            return GradientCheck(name, np.inf, (Misshapen(of, np.shape(claimed), values.shape),))
        measured = central_differences(cost, values, nudge)
        differences.append(np.linalg.norm(claimed - measured))
        sums.append(np.linalg.norm(claimed + measured))
        worst = tuple(map(int, np.unravel_index(np.abs(claimed - measured).argmax(), values.shape)))
        mismatches.append(Mismatch(of, worst, float(claimed[worst]), float(measured[worst])))
    errors = np.array(differences) / max(np.linalg.norm(np.nan_to_num(sums)), 1e-12)
    if (error := float(np.linalg.norm(errors))) < TOLERANCE:
        return GradientCheck(name, error)
    are_right = errors < TOLERANCE / len(errors) ** 0.5  # so at least one is to blame
    return GradientCheck(name, error, tuple(compress(mismatches, ~are_right)))


def parameter_claims(layer: Layer, owner: str = "") -> Claims:
    return {
        owner + name: (parameter.value, parameter.gradient.copy())
        for name, parameter in layer.parameters.items()
        if not isinstance(parameter, Statistic)
    }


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
    name, dx = type(layer).__name__, backward(dy.copy())
    of_input = compare(name, {"the input": (x, dx)}, cost)
    of_parameters = compare(name, parameter_claims(network.layers[0], "self."), cost)
    error = float(np.max([of_input.error, of_parameters.error]))
    return GradientCheck(name, error, of_input.faults + of_parameters.faults)


def check_loss(
    loss: Loss, shape: Shape = (4,), labels: Array | None = None, seed: int = 0
) -> GradientCheck:
    """Check a loss on random logits of this shape; by default, for one random class an example."""
    rng = np.random.default_rng(seed)
    answers = rng.integers(shape[-1], size=EXAMPLES) if labels is None else labels
    logits = rng.normal(size=(len(answers), *shape))
    claims = {"the logits": (logits, loss.measure(logits, answers)[1])}
    return compare(type(loss).__name__, claims, lambda: loss.measure(logits, answers)[0].sum())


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
    claims: Claims = {}
    for index, layer in enumerate(network.layers):
        claims |= parameter_claims(layer, f"layers[{index}].")
    return compare("Network", claims, cost, nudge)


def check_gradients(seed: int = 0) -> list[GradientCheck]:
    """Check every built-in layer and loss, and a network with L2."""
    flat = [
        Dense(4),
        Sigmoid(),
        Tanh(),
        ScaledTanh(),
        ReLU(),
        Dropout(),
        Rescale(0.5, 1.0),
        Clip(1.0),
    ]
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
