"""A stack of dense layers, run one example at a time in a single loop that skips blank inputs.

That suits two jobs for which matrix products do poorly: gradient descent with one example a step,
and the gradient of a network that has only a few units a layer.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.activations import ACTIVATIONS, Curve, curve_of
from inkdigit.kernels.ops.losses import Criterion, criterion_of, has_kernel, measure_one
from inkdigit.kernels.ops.one_example import (
    Layer,
    activate,
    dense_backward,
    dense_forward,
    dense_forward_across,
    update,
    update_across,
)
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.kernels.vectors import LANES, WIDE, at, pointer_to, prefetch
from inkdigit.nn import Array

FEW_UNITS = 2 * LANES
VERY_FEW_UNITS = 4  # a lone layer of so few runs its vectors along the inputs instead
MANY_EXAMPLES = 256  # enough to pay for copying the weights in and the gradient out
MOST_SUMMED = 2**16  # examples whose gradients a float32 adds up with little rounding


class Stack(NamedTuple):
    weights: Floats
    layers: Sequence[Layer]
    curves: Sequence[Curve]  # the activation after each layer but the last
    criterion: Sequence[Criterion]
    scaling: Floats  # each input's scale, and then each one's shift
    work: Floats  # for each thread and layer three rows: its outputs, their slopes, and its step
    nonzero: Ints
    room: int  # in a row of `work` or `nonzero`
    depth: int
    size: int  # of the padded weights
    is_across: int


class Batch(NamedTuple):
    start: Words  # the address of the inputs
    has_bytes: int
    labels: Ints
    rates: Floats
    logits: Floats
    losses: Floats
    examples: int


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

    def __init__(self, network: nn.Network, threads: ThreadPool, parts: int = 1) -> None:
        scaling, layers = split(network)
        self.threads, self.dense = threads, [x for x in layers if isinstance(x, nn.Dense)]
        self.plans: dict[tuple[int, bool, int], tuple[Plan, Batch]] = {}
        inputs = np.array([layer.weights.shape[0] for layer in self.dense])
        rows, columns = inputs + 1, np.array([layer.units for layer in self.dense])
        self.is_across = len(columns) == 1 and columns[0] <= VERY_FEW_UNITS
        if self.is_across:
            rows, columns = columns, rows
        grain = 2 * LANES if self.is_across else LANES
        self.widths = -(-columns // grain) * grain
        self.offsets = np.cumsum([0, *rows * self.widths])
        self.weights, self.sums = buffer(self.offsets[-1]), buffer(parts, self.offsets[-1])
        self.weight_views, self.sum_views = self.views(self.weights), self.views(self.sums[0])

        has_biases = [layer.biases is not None for layer in self.dense]
        scales = [np.broadcast_to(n, network.input_shape) for n in (scaling.scale, scaling.shift)]
        room = int(max(prod(network.input_shape), *self.widths)) // WIDE * WIDE + 2 * WIDE
        self.stack = Stack(
            weights=self.weights,
            layers=list(map(Layer, inputs, self.widths, has_biases, self.offsets)),
            curves=[Curve(0, 0, 0) if type(a) is nn.ReLU else curve_of(a) for a in layers[1::2]],
            criterion=[criterion_of(network.loss, self.dense[-1].units)],
            scaling=np.ascontiguousarray(scales, np.float32),
            work=buffer(parts, 3 * len(self.dense) + 1, room),
            nonzero=buffer(parts, len(self.dense), room, dtype=np.int32),
            room=room,
            depth=len(self.dense),
            size=len(self.weights),
            is_across=int(self.is_across),
        )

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
        has_bytes, x = x.dtype == np.uint8, x.reshape(len(x), self.dense[0].weights.shape[0])
        x = np.ascontiguousarray(x, np.uint8 if has_bytes else np.float32)
        if (key := (len(x), has_bytes, moved.ctypes.data)) not in self.plans:
            self.plans[key] = self._record(len(x), has_bytes, moved)
        plan, batch = self.plans[key]
        batch.start[0], batch.labels[:], batch.rates[:] = x.ctypes.data, labels.ravel(), rates
        plan.run()
        return batch.logits.copy(), batch.losses.copy()

    def _record(self, examples: int, has_bytes: bool, moved: Array) -> tuple[Plan, Batch]:
        batch = Batch(
            start=buffer(1, dtype=np.int64),
            has_bytes=has_bytes,
            labels=buffer(examples, dtype=np.int32),
            rates=buffer(examples),
            logits=buffer(examples, self.dense[-1].units),
            losses=buffer(examples),
            examples=examples,
        )
        plan = Plan(self.threads)
        plan.call(step_through, parts=len(moved), moved=moved, stack=[self.stack], batch=[batch])
        return plan, batch


@Kernel
def step_through(
    part: int,
    parts: int,
    moved: Floats,
    stack: Sequence[Stack],
    batch: Sequence[Batch],
) -> None:
    """Subtract each example's rate times its gradient from this part's row of `moved`."""
    weights, layers, curves, criterion, scale, work, nonzero, room, depth, size, across = stack[0]
    start, has_bytes, labels, rates, logits, losses, examples = batch[0]
    x, pixels = pointer_to(start[0], np.float32), pointer_to(start[0], np.uint8)
    inputs, classes, last = layers[0].inputs, criterion[0].classes, depth - 1
    work, nonzero = at(work, part * (3 * depth + 1) * room), at(nonzero, part * depth * room)
    moved, example, shift = at(moved, part * size), at(work, 3 * depth * room), at(scale, inputs)
    example[inputs] = layers[0].has_biases  # across, a bias is the weight of one more input
    first, end = share(examples, part, parts)
    for n in range(first, end):
        if has_bytes:
            row = at(pixels, n * inputs)
            for k in range(inputs):
                example[k] = row[k] * scale[k] + shift[k]
        else:
            values = at(x, n * inputs)
            for k in range(inputs):
                example[k] = values[k] * scale[k] + shift[k]
            for k in range(0, inputs, LANES):
                prefetch(at(values, 2 * inputs + k))
        y = example
        for i in range(depth):
            below, y = y, at(work, 3 * i * room)
            if across:
                dense_forward_across(y, below, weights, classes, layers[0].width)
            else:
                dense_forward(y, below, weights, layers[i], at(nonzero, i * room))
            if i < last:
                activate(y, at(y, room), curves[i], layers[i].width)
        for k in range(classes):
            logits[n * classes + k] = y[k]
        losses[n] = measure_one(at(y, 2 * room), y, labels[n], rates[n], criterion[0])
        for i in range(last, -1, -1):
            below = at(work, 3 * (i - 1) * room) if i else example
            step = at(work, (3 * i + 2) * room)
            if i:
                dense_backward(at(below, 2 * room), at(below, room), step, weights, layers[i])
            if across:
                update_across(moved, step, below, classes, layers[0].width)
            else:
                update(moved, step, below, layers[i], at(nonzero, i * room))
