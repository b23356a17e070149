"""Gradient descent with one example a step, on a stack of dense layers.

A matrix product with one row spends its time on copying the weights. This single loop reads and
changes only the rows whose inputs are not blank.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.activations import ACTIVATIONS, Curve, curve_of
from inkdigit.kernels.ops.losses import Criterion, criterion_of, has_kernel, measure_some
from inkdigit.kernels.ops.one_example import (
    PaddedLayer,
    activate,
    dense_backward,
    dense_forward,
    update,
)
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.kernels.vectors import LANES, WIDE, at, pointer_to
from inkdigit.nn import Array

ONLINE_STEPS = 2048  # in a call, as each is so short


class PaddedStack(NamedTuple):
    weights: Floats
    layers: Sequence[PaddedLayer]
    curves: Sequence[Curve]  # the activation after each layer but the last
    criterion: Sequence[Criterion]
    scaling: Floats  # each input's scale, and then each one's shift
    work: Floats  # for each layer three rows: its outputs, their slopes, and its step
    nonzero: Ints
    room: int  # in a row of `work` or `nonzero`
    depth: int


class Steps(NamedTuple):
    inputs: Words  # their address, their count, and whether they are bytes
    labels: Ints
    rates: Floats
    logits: Floats
    losses: Floats


def split(network: nn.Network) -> tuple[nn.Rescale, list[nn.Layer]]:
    """The scaling of the inputs, and the layers after it that do any arithmetic."""
    layers = [layer for layer in network.layers if type(layer) is not nn.Flatten]
    if layers and type(network.layers[0]) is nn.Rescale:
        return network.layers[0], layers[1:]
    return nn.Rescale(1.0), layers


def is_dense_stack(network: nn.Network) -> bool:
    _, layers = split(network)
    return (
        len(layers) % 2 == 1
        and all(type(layer) is nn.Dense for layer in layers[::2])
        and all(type(layer) in ACTIVATIONS for layer in layers[1::2])
        and has_kernel(network.loss, network.output_shape)
    )


class DenseStack:
    """Works on a padded copy of the network's weights, which it takes anew at each call."""

    def __init__(self, network: nn.Network, threads: ThreadPool) -> None:
        scaling, layers = split(network)
        dense = [layer for layer in layers if isinstance(layer, nn.Dense)]
        inputs, units = np.array([layer.weights.shape for layer in dense]).T
        widths = -(-units // LANES) * LANES
        offsets = np.cumsum([0, *(inputs + 1) * widths])
        weights = buffer(offsets[-1])
        self.views: list[tuple[nn.Parameter, Array]] = []  # each with its place in the copy
        for layer, block, width in zip(
            dense, np.split(weights, offsets[1:-1]), widths, strict=True
        ):
            rows = block.reshape(-1, width)[:, : layer.units]
            self.views.append((layer.weights, rows[:-1]))
            self.views += [(layer.biases, rows[-1])] if layer.biases else []

        has_biases = [layer.biases is not None for layer in dense]
        scales = [np.broadcast_to(n, network.input_shape) for n in (scaling.scale, scaling.shift)]
        room = int(max(inputs[0], *widths)) // WIDE * WIDE + 2 * WIDE
        stack = PaddedStack(
            weights=weights,
            layers=list(map(PaddedLayer, inputs, widths, has_biases, offsets)),
            curves=[Curve(0, 0, 0) if type(a) is nn.ReLU else curve_of(a) for a in layers[1::2]],
            criterion=[criterion_of(network.loss, units[-1])],
            scaling=np.ascontiguousarray(scales, np.float32),
            work=buffer(3 * len(dense) + 1, room),
            nonzero=buffer(len(dense), room, dtype=np.int32),
            room=room,
            depth=len(dense),
        )
        self.steps = Steps(
            inputs=buffer(3, dtype=np.int64),
            labels=buffer(ONLINE_STEPS, dtype=np.int32),
            rates=buffer(ONLINE_STEPS),
            logits=buffer(ONLINE_STEPS, units[-1]),
            losses=buffer(ONLINE_STEPS),
        )
        self.inputs, self.plan = inputs[0], Plan(threads)
        self.plan.call(step_through, parts=1, stack=[stack], steps=[self.steps])

    def descend(self, x: Array, labels: Array, rates: Array) -> tuple[Array, Array]:
        """Take a step for each example. Give the logits and losses that they had before it."""
        steps, count, has_bytes = self.steps, len(x), x.dtype == np.uint8
        x = np.ascontiguousarray(x.reshape(count, self.inputs), None if has_bytes else np.float32)
        steps.inputs[:] = x.ctypes.data, count, has_bytes
        steps.labels[:count], steps.rates[:count] = labels.ravel(), rates
        for parameter, view in self.views:
            view[:] = parameter.value
        self.plan.run()
        for parameter, view in self.views:
            parameter.value[:] = view
        return steps.logits[:count].copy(), steps.losses[:count].copy()


@Kernel
def step_through(
    part: int, parts: int, stack: Sequence[PaddedStack], steps: Sequence[Steps]
) -> None:
    weights, layers, curves, criterion, scale, work, nonzero, room, depth = stack[0]
    given, labels, rates, logits, losses = steps[0]
    start, examples, has_bytes = given[0], given[1], given[2]
    inputs, classes, last = layers[0].inputs, criterion[0].classes, depth - 1
    example, shift = at(work, 3 * depth * room), at(scale, inputs)
    for n in range(examples):
        if has_bytes:
            pixels = at(pointer_to(start, np.uint8), n * inputs)
            for k in range(inputs):
                example[k] = pixels[k] * scale[k] + shift[k]
        else:
            values = at(pointer_to(start, np.float32), n * inputs)
            for k in range(inputs):
                example[k] = values[k] * scale[k] + shift[k]
        y = example
        for i in range(depth):
            below, y = y, at(work, 3 * i * room)
            dense_forward(y, below, weights, layers[i], at(nonzero, i * room))
            if i < last:
                activate(y, at(y, room), curves[i], layers[i].width)
        for k in range(classes):
            logits[n * classes + k] = y[k]
        step = at(y, 2 * room)
        measure_some(at(losses, n), step, y, at(labels, n), at(rates, n), criterion[0], 1)
        for i in range(last, -1, -1):
            below = at(work, 3 * (i - 1) * room) if i else example
            step = at(work, (3 * i + 2) * room)
            if i:
                dense_backward(at(below, 2 * room), at(below, room), step, weights, layers[i])
            update(weights, step, below, layers[i], at(nonzero, i * room))
