"""The gradient of a logistic regression between two classes, over a whole data set.

Two outputs would leave most of a matrix product's lanes empty. Here vectors run along the inputs
instead, and a block of examples is used both ways while it is in the cache.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.layout import clear
from inkdigit.kernels.ops.losses import Criterion, criterion_of, has_kernel, measure_some
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.kernels.vectors import (
    LANES,
    WIDE,
    added_up,
    at,
    filled,
    load_wide,
    pointer_to,
    prefetch,
    stack,
    store,
)
from inkdigit.nn import Array

MOST_SUMMED = 2**16  # examples whose gradients a float32 adds up with little rounding
AHEAD = 2  # examples that are on their way from memory
ROOM = 64  # rows for each thread. Most are spare, as a core fetches ahead into what follows


class Problem(NamedTuple):
    """Weights and their gradients have a row for each class. A bias weighs one more input, of 1."""

    start: Words  # the address of the examples
    scale: float
    shift: float
    weights: Floats
    rooms: Floats  # for each thread, its gradient and then LANES examples
    labels: Ints
    shares: Floats
    logits: Floats
    losses: Floats
    criterion: Sequence[Criterion]
    examples: int
    inputs: int
    width: int  # of a padded row


def is_regression(network: nn.Network) -> bool:
    match [layer for layer in network.layers if type(layer) is not nn.Flatten]:
        case [nn.Rescale(float(), float()) as first, nn.Dense(2) as last]:
            is_plain = (type(first), type(last)) == (nn.Rescale, nn.Dense)
            return is_plain and has_kernel(network.loss, network.output_shape)
    return False


class Regression:
    def __init__(
        self, network: nn.Network, threads: ThreadPool, examples: int, element: np.dtype
    ) -> None:
        (scaling,) = (layer for layer in network.layers if isinstance(layer, nn.Rescale))
        (self.dense,) = (layer for layer in network.layers if isinstance(layer, nn.Dense))
        inputs = self.dense.weights.shape[0]
        width = (inputs // WIDE + 1) * WIDE
        rooms = buffer(threads.size, ROOM, width)
        rooms[..., inputs], self.gradients = 1, rooms[:, :2]
        self.job = Problem(
            start=buffer(1, dtype=np.int64),
            scale=cast(float, scaling.scale),
            shift=cast(float, scaling.shift),
            weights=buffer(2, width),
            rooms=rooms,
            labels=buffer(examples, dtype=np.int32),
            shares=buffer(examples),
            logits=buffer(examples, 2),
            losses=buffer(examples),
            criterion=[criterion_of(network.loss, 2)],
            examples=examples,
            inputs=inputs,
            width=width,
        )
        self.plan = Plan(threads)
        self.plan.call(regression_kernel(element), jobs=[self.job])

    def backpropagate(self, x: Array, labels: Array, shares: Array) -> tuple[Array, Array]:
        job, W, b = self.job, self.dense.weights, self.dense.biases
        x = np.ascontiguousarray(x).reshape(job.examples, job.inputs)
        job.start[0], job.labels[:], job.shares[:] = x.ctypes.data, labels, shares
        job.weights[:, : job.inputs], job.weights[:, job.inputs] = W.value.T, b.value if b else 0
        self.plan.run()
        gradient = self.gradients.sum(axis=0).T
        W.gradient[:] = gradient[: job.inputs]
        if b:
            b.gradient[:] = gradient[job.inputs]
        return job.logits.copy(), job.losses.copy()


@cache
def regression_kernel(dtype: np.dtype) -> Kernel:
    element = dtype.type

    def regress(part: int, parts: int, jobs: Sequence[Problem]) -> None:
        job = jobs[0]
        width, examples = job.width, pointer_to(job.start[0], element)
        gradient = at(job.rooms, part * ROOM * width)
        x, dz = at(gradient, 2 * width), stack(gradient, WIDE)
        first, end = share(job.examples, part, parts, LANES)
        clear(gradient, 2 * width)
        # The caller's core last had these. Taking them back all at once is far quicker.
        clear(at(job.logits, 2 * first), 2 * (end - first))
        clear(at(job.losses, first), end - first)
        for n in range(first, end, LANES):
            count, z = min(LANES, end - n), at(job.logits, 2 * n)
            forward(z, x, at(examples, n * job.inputs), count, jobs)
            losses, labels, shares = at(job.losses, n), at(job.labels, n), at(job.shares, n)
            measure_some(losses, dz, z, labels, shares, job.criterion[0], count)
            backward(gradient, dz, x, count, width)

    return Kernel(regress, element.__name__)


@helper
def forward(z: Floats, x: Floats, examples: Array, count: int, jobs: Sequence[Problem]) -> None:
    """Set x to the scaled examples, and z to their logits."""
    job = jobs[0]
    inputs, width, weights, last = job.inputs, job.width, job.weights, job.width - WIDE
    for i in range(count):
        example, row = at(examples, i * inputs), at(x, i * width)
        for k in range(last, inputs):  # a whole vector would reach past the example
            row[k] = job.scale * example[k] + job.shift
        no = yes = filled(load_wide(row, 0), 0.0)
        for j in range(0, last, WIDE):
            for k in range(0, WIDE, LANES):
                prefetch(at(example, AHEAD * inputs + j + k))
            values = job.scale * load_wide(example, j) + job.shift
            store(row, j, values)
            no += values * load_wide(weights, j)
            yes += values * load_wide(weights, width + j)
        values = load_wide(row, last)
        z[2 * i] = added_up(no + values * load_wide(weights, last))
        z[2 * i + 1] = added_up(yes + values * load_wide(weights, width + last))


@helper
def backward(gradient: Floats, dz: Floats, x: Floats, count: int, width: int) -> None:
    for j in range(0, width, WIDE):
        no, yes = load_wide(gradient, j), load_wide(gradient, width + j)
        for i in range(count):
            values = load_wide(x, i * width + j)
            no += dz[2 * i] * values
            yes += dz[2 * i + 1] * values
        store(gradient, j, no)
        store(gradient, width + j, yes)
