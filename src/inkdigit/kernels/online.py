"""Gradient descent with one example a step, as a single loop over many examples.

Such a step is too small to share among threads, or to return to Python after. It also changes
only the weights of inputs that are not zero, so the gradient is never written down.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from inkdigit import nn
from inkdigit.kernels.activations import curve_of, tanh
from inkdigit.kernels.compiler import Floats, Ints, Kernel, helper
from inkdigit.kernels.plan import Plan, buffer, table
from inkdigit.kernels.team import Team
from inkdigit.kernels.vectors import (
    LANES,
    WIDE,
    at,
    bits,
    filled,
    load,
    load_wide,
    stack,
    store,
    where,
)
from inkdigit.nn import Array
from inkdigit.nn.engine import EXAMPLES_A_RUN

ACTIVATIONS = nn.ReLU, nn.Sigmoid, nn.Tanh, nn.ScaledTanh
LOSSES = nn.SoftmaxCrossEntropy, nn.SigmoidCrossEntropy, nn.SquaredError
SOFTMAX, SIGMOID, SQUARED = range(len(LOSSES))
NEGLIGIBLE = 1e-20  # smaller numbers lead to denormal ones, which are slow
FIELDS = 4  # a layer's row in the table: inputs, padded units, whether it has biases, offset


def split(network: nn.Network) -> tuple[nn.Rescale, list[nn.Layer]]:
    """The scaling of the inputs, and the layers after it that do any arithmetic."""
    layers = [layer for layer in network.layers if type(layer) is not nn.Flatten]
    if layers and type(network.layers[0]) is nn.Rescale:
        return network.layers[0], layers[1:]
    return nn.Rescale(1.0), layers


def is_dense_stack(network: nn.Network) -> bool:
    kinds = [type(layer) for layer in split(network)[1]]
    return (
        len(kinds) % 2 == 1
        and all(kind is nn.Dense for kind in kinds[::2])
        and all(kind in ACTIVATIONS for kind in kinds[1::2])
        and type(network.loss) in LOSSES
    )


class OnlineDescent:
    """Works on a copy of the weights, with rows padded to whole vectors and biases as the last."""

    def __init__(self, network: nn.Network, team: Team) -> None:
        self.scaling, layers = split(network)
        dense = [layer for layer in layers if isinstance(layer, nn.Dense)]
        inputs = np.array([layer.weights.shape[0] for layer in dense])
        widths = np.array([-(-layer.units // LANES) * LANES for layer in dense])
        offsets = np.cumsum([0, *(inputs + 1) * widths])
        weights = buffer(offsets[-1] + WIDE)
        self.copies: list[tuple[Array, Array]] = []
        for layer, block, width in zip(dense, np.split(weights, offsets[1:]), widths, strict=False):
            rows = block.reshape(-1, width)[:, : layer.units]
            self.copies.append((layer.weights.value, rows[:-1]))
            self.copies += [(layer.biases.value, rows[-1])] if layer.biases else []

        self.x = buffer(EXAMPLES_A_RUN + WIDE, *network.input_shape)
        self.labels, self.rates = buffer(EXAMPLES_A_RUN, dtype=np.int32), buffer(EXAMPLES_A_RUN)
        self.scores, self.count = buffer(EXAMPLES_A_RUN, dense[-1].units), table([0])
        has_biases = [layer.biases is not None for layer in dense]
        curves = [np.zeros(3) if type(a) is nn.ReLU else curve_of(a) for a in layers[1::2]]
        room = int(max(*inputs, *widths)) // WIDE * WIDE + 2 * WIDE
        self.plan = Plan(team)
        self.plan.call(
            descend_online,
            weights=weights,
            layers=table(np.column_stack([inputs, widths, has_biases, offsets[:-1]])),
            curves=np.append(curves, getattr(network.loss, "smoothing", 0)).astype(np.float32),
            x=self.x,
            labels=self.labels,
            rates=self.rates,
            scores=self.scores,
            count=self.count,
            work=buffer(len(dense), 3, room),
            lit=buffer(len(dense), room, dtype=np.int32),
            room=room,
            depth=len(dense),
            classes=dense[-1].units,
            loss=LOSSES.index(type(network.loss)),
        )

    def __call__(self, x: Array, labels: Array, rates: Array) -> Array:
        count = self.count[0] = len(x)
        scaled = self.x[:count]
        scaled[:] = x.reshape(scaled.shape)
        scaled *= np.asarray(self.scaling.scale, np.float32)
        if np.any(self.scaling.shift):
            scaled += np.asarray(self.scaling.shift, np.float32)
        self.labels[:count], self.rates[:count] = labels, rates
        for original, copy in self.copies:
            copy[:] = original
        self.plan.play()
        for original, copy in self.copies:
            original[:] = copy
        return self.scores[:count].copy()


@Kernel
def descend_online(
    part: int,
    parts: int,
    weights: Floats,
    layers: Ints,
    curves: Floats,
    x: Floats,
    labels: Ints,
    rates: Floats,
    scores: Floats,
    count: Ints,
    work: Floats,
    lit: Ints,
    room: int,
    depth: int,
    classes: int,
    loss: int,
) -> None:
    """Each layer has three rows of `work`: its outputs, their slopes, and its step."""
    last = depth - 1
    for n in range(count[0] if part == 0 else 0):
        example = y = at(x, n * layers[0])
        for i in range(depth):
            below, y = y, at(work, 3 * i * room)
            weigh(y, below, weights, at(layers, FIELDS * i), at(lit, i * room))
            if i < last:
                activate(y, at(y, room), at(curves, 3 * i), layers[FIELDS * i + 1])
        for k in range(classes):
            scores[n * classes + k] = y[k]
        first_step(at(y, 2 * room), y, classes, labels[n], rates[n], loss, curves[3 * last])
        for i in range(last, -1, -1):
            below = at(work, 3 * (i - 1) * room) if i else example
            layer, step = at(layers, FIELDS * i), at(work, (3 * i + 2) * room)
            if i:
                pass_back(at(below, 2 * room), at(below, room), step, weights, layer)
            move(weights, step, below, layer, at(lit, i * room))


@helper
def weigh(y: Floats, x: Floats, weights: Floats, layer: Ints, lit: Ints) -> None:
    """y = x @ W + b. `lit` is left with the count of non-zero inputs, and then their indices."""
    inputs, width, W, count = layer[0], layer[1], at(weights, layer[3]), 0
    for k in range(0, inputs, WIDE):
        pending = bits(load_wide(x, k) != 0) & (-1 if inputs - k >= WIDE else (1 << inputs - k) - 1)
        while pending:
            count += 1
            lit[count] = k + trailing_zeros(pending)
            pending &= pending - 1
    lit[0] = count
    for j in range(0, width, WIDE):
        sums = load_wide(W, inputs * width + j)
        for index in range(1, count + 1):
            sums += x[lit[index]] * load_wide(W, lit[index] * width + j)
        store(y, j, sums)


@helper
def activate(y: Floats, slope: Floats, curve: Floats, width: int) -> None:
    """a tanh(by) + c, or ReLU if a and b are 0."""
    a, b, c = curve[0], curve[1], curve[2]
    for j in range(0, width, LANES):
        z = load(y, j)
        if a == 0 and b == 0:
            store(slope, j, where(z > 0, filled(z, 1.0), 0))
            store(y, j, z * load(slope, j))
        else:
            t = tanh(b * z)
            store(slope, j, a * b * (1 - t * t))
            store(y, j, a * t + c)


@helper
def first_step(
    step: Floats, z: Floats, classes: int, label: int, rate: float, loss: int, smoothing: float
) -> None:
    """The rate times the loss's derivative with respect to the scores."""
    top, total = z[0], 0.0
    if loss == SOFTMAX:
        for k in range(classes):
            top = max(top, z[k])
        for k in range(classes):
            total += math.exp(z[k] - top)
    for k in range(classes):
        p = math.exp(z[k] - top) / total if loss == SOFTMAX else 1 / (1 + math.exp(-z[k]))
        error = p - (1 - smoothing) * (k == label) - smoothing / classes
        derivative = error * p * (1 - p) if loss == SQUARED else error
        step[k] = 0 if abs(derivative) < NEGLIGIBLE else rate * derivative


@helper
def pass_back(earlier: Floats, slope: Floats, step: Floats, weights: Floats, layer: Ints) -> None:
    """The chain rule: the step of the layer before is slope * (W @ step)."""
    width, W, lanes = layer[1], at(weights, layer[3]), stack(step, LANES)
    for k in range(layer[0]):
        sums = load(W, k * width) * load(step, 0)
        for j in range(LANES, width, LANES):
            sums += load(W, k * width + j) * load(step, j)
        store(lanes, 0, sums)
        total = lanes[0]
        for lane in range(1, LANES):
            total += lanes[lane]
        earlier[k] = slope[k] * total


@helper
def move(weights: Floats, step: Floats, x: Floats, layer: Ints, lit: Ints) -> None:
    """W -= outer(x, step) and b -= step."""
    inputs, width, W, count = layer[0], layer[1], at(weights, layer[3]), lit[0]
    whole = width // WIDE * WIDE
    for j in range(0, whole, WIDE):
        wide = load_wide(step, j)
        for index in range(1, count + 1):
            row = at(W, lit[index] * width + j)
            store(row, 0, load_wide(row, 0) - x[lit[index]] * wide)
    for j in range(whole, width, LANES):
        narrow = load(step, j)
        for index in range(1, count + 1):
            row = at(W, lit[index] * width + j)
            store(row, 0, load(row, 0) - x[lit[index]] * narrow)
    for j in range(0, width if layer[2] else 0, LANES):
        store(W, inputs * width + j, load(W, inputs * width + j) - load(step, j))
