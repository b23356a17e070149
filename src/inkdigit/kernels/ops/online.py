"""A stack of dense layers, run one example at a time in a single loop that skips blank inputs.

That suits two jobs for which matrix products do poorly: gradient descent with one example a step,
and the gradient of a network that has only a few units a layer.
"""

from math import prod

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.activations import curve_of
from inkdigit.kernels.ops.losses import LOSSES, has_kernel, measure_one
from inkdigit.kernels.ops.one_example import (
    FIELDS,
    activate,
    move,
    move_across,
    pass_back,
    weigh,
    weigh_across,
)
from inkdigit.kernels.runtime.compiler import Bytes, Floats, Ints, Kernel, share
from inkdigit.kernels.runtime.plan import Plan, buffer, table
from inkdigit.kernels.runtime.threads import Team
from inkdigit.kernels.vectors import LANES, WIDE, at
from inkdigit.nn import Array

ACTIVATIONS = nn.ReLU, nn.Sigmoid, nn.Tanh, nn.ScaledTanh
FEW_UNITS = 2 * LANES
VERY_FEW_UNITS = 4  # a lone layer of so few runs its vectors along the inputs instead
MANY_EXAMPLES = 256  # enough to pay for copying the weights in and the gradient out
MOST_SUMMED = 2**16  # examples whose gradients a float32 adds up with little rounding


def split(network: nn.Network) -> tuple[nn.Rescale, list[nn.Layer]]:
    """The scaling of the inputs, and the layers after it that do any arithmetic."""
    layers = [layer for layer in network.layers if type(layer) is not nn.Flatten]
    if layers and type(network.layers[0]) is nn.Rescale:
        return network.layers[0], layers[1:]
    return nn.Rescale(1.0), layers


def is_dense_stack(network: nn.Network, most_units: float = np.inf) -> bool:
    _, layers = split(network)
    return (
        len(layers) % 2 == 1
        and all(type(layer) is nn.Dense and layer.units <= most_units for layer in layers[::2])
        and all(type(layer) in ACTIVATIONS for layer in layers[1::2])
        and has_kernel(network.loss, network.output_shape)
    )


class DenseStack:
    """Works on a padded copy of the network's weights, which it takes anew at each call."""

    def __init__(self, network: nn.Network, team: Team, parts: int = 1) -> None:
        scaling, layers = split(network)
        self.team, self.dense = team, [layer for layer in layers if isinstance(layer, nn.Dense)]
        inputs = np.array([layer.weights.shape[0] for layer in self.dense])
        rows, columns = inputs + 1, np.array([layer.units for layer in self.dense])
        self.is_across = len(columns) == 1 and columns[0] <= VERY_FEW_UNITS
        if self.is_across:
            rows, columns = columns, rows
        self.widths = -(-columns // LANES) * LANES
        self.offsets = np.cumsum([0, *rows * self.widths])
        self.weights, self.sums = buffer(self.offsets[-1]), buffer(parts, self.offsets[-1])
        self.weight_views, self.sum_views = self.views(self.weights), self.views(self.sums[0])

        has_biases = [layer.biases is not None for layer in self.dense]
        curves = [np.zeros(3) if type(a) is nn.ReLU else curve_of(a) for a in layers[1::2]]
        line = [np.broadcast_to(n, network.input_shape) for n in (scaling.scale, scaling.shift)]
        room = int(max(prod(network.input_shape), *self.widths)) // WIDE * WIDE + 2 * WIDE
        self.sizes = room, len(self.dense), self.dense[-1].units, LOSSES.index(type(network.loss))
        self.fixed: dict[str, Array] = {
            "weights": self.weights,
            "layers": table(np.column_stack([inputs, self.widths, has_biases, self.offsets[:-1]])),
            "curves": np.append(curves, getattr(network.loss, "smoothing", 0)).astype(np.float32),
            "line": np.ascontiguousarray(line, np.float32),
            "work": buffer(parts, 3 * len(self.dense) + 1, room),
            "lit": buffer(parts, len(self.dense), room, dtype=np.int32),
        }

    def views(self, padded: Array) -> list[tuple[nn.Parameter, Array]]:
        """Each parameter, and its place in a padded vector."""
        views = []
        blocks = np.split(padded, self.offsets[1:-1])
        for layer, block, width in zip(self.dense, blocks, self.widths, strict=True):
            rows = block.reshape(-1, width).T if self.is_across else block.reshape(-1, width)
            rows = rows[: layer.weights.shape[0] + 1, : layer.units]
            views.append((layer.weights, rows[:-1]))
            views += [(layer.biases, rows[-1])] if layer.biases else []
        return views

    def descend(self, x: Array, labels: Array, rates: Array) -> tuple[Array, Array]:
        """Take a step for each example. Give the logits and losses that they had before it."""
        results = self._run(x, labels, rates, self.weights[None])
        for parameter, view in self.weight_views:
            parameter.value[:] = view
        return results

    def backpropagate(self, x: Array, labels: Array, shares: Array) -> tuple[Array, Array]:
        """Steps backwards from zero, with the weights held still, add up to the gradient."""
        self.sums[:] = 0
        results = self._run(x, labels, -shares, self.sums)
        for other in self.sums[1:]:
            self.sums[0] += other
        for parameter, view in self.sum_views:
            parameter.gradient[:] = view
        return results

    def _run(self, x: Array, labels: Array, rates: Array, moved: Array) -> tuple[Array, Array]:
        for parameter, view in self.weight_views:
            view[:] = parameter.value
        x = np.ascontiguousarray(x, np.uint8 if x.dtype == np.uint8 else np.float32)
        x = x.reshape(len(x), self.dense[0].weights.shape[0])
        logits = np.empty((len(x), self.dense[-1].units), np.float32)
        losses = np.empty(len(x), np.float32)
        plan = Plan(self.team)
        plan.call(
            step_through,
            moved=moved,
            x=0 if x.dtype == np.uint8 else x,
            pixels=x if x.dtype == np.uint8 else 0,
            labels=table(labels),
            rates=rates.astype(np.float32),
            logits=logits,
            losses=losses,
            sizes=table([*self.sizes, *moved.shape, len(x), x.itemsize, self.is_across]),
            **self.fixed,
        )
        plan.play()
        return logits, losses


@Kernel
def step_through(
    part: int,
    parts: int,
    weights: Floats,
    moved: Floats,
    layers: Ints,
    curves: Floats,
    line: Floats,
    x: Floats,
    pixels: Bytes,
    labels: Ints,
    rates: Floats,
    logits: Floats,
    losses: Floats,
    work: Floats,
    lit: Ints,
    sizes: Ints,
) -> None:
    """Subtract each example's rate times its gradient from `moved`, which has a row a thread.

    In `work`, each layer has three rows: its outputs, their slopes, and its step.
    """
    room, depth, classes, loss = sizes[0], sizes[1], sizes[2], sizes[3]
    workers, size, examples, has_bytes = sizes[4], sizes[5], sizes[6], sizes[7] == 1
    if part >= workers:
        return
    inputs, last, moved = layers[0], depth - 1, at(moved, part * size)
    work, lit = at(work, part * (3 * depth + 1) * room), at(lit, part * depth * room)
    example, shift = at(work, 3 * depth * room), at(line, inputs)
    is_across, smoothing = sizes[8], curves[3 * last]
    example[inputs] = layers[2]  # across, a bias is the weight of one more input, which is 1
    first, end = share(examples, part, min(parts, workers))
    for n in range(first, end):
        if has_bytes:
            row = at(pixels, n * inputs)
            for k in range(inputs):
                example[k] = row[k] * line[k] + shift[k]
        else:
            values = at(x, n * inputs)
            for k in range(inputs):
                example[k] = values[k] * line[k] + shift[k]
        y = example
        for i in range(depth):
            below, y = y, at(work, 3 * i * room)
            if is_across:
                weigh_across(y, below, weights, classes, layers[1])
            else:
                weigh(y, below, weights, at(layers, FIELDS * i), at(lit, i * room))
            if i < last:
                activate(y, at(y, room), at(curves, 3 * i), layers[FIELDS * i + 1])
        for k in range(classes):
            logits[n * classes + k] = y[k]
        losses[n] = measure_one(at(y, 2 * room), y, classes, labels[n], rates[n], loss, smoothing)
        for i in range(last, -1, -1):
            below = at(work, 3 * (i - 1) * room) if i else example
            layer, step = at(layers, FIELDS * i), at(work, (3 * i + 2) * room)
            if i:
                pass_back(at(below, 2 * room), at(below, room), step, weights, layer)
            if is_across:
                move_across(moved, step, below, classes, layers[1])
            else:
                move(moved, step, below, layer, at(lit, i * room))
