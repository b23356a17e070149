"""Batch normalisation, together with the ReLU that usually follows it.

Each way there are three calls: sums over the batch, factors for each channel from those sums, and
a pass that applies the factors.
"""

from collections.abc import Sequence
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import NARROW, at, filled, load_narrow, store_first, where
from inkdigit.nn import Array, Backward

BLOCK = 64  # rows that are summed in float32 before float64 takes over


class Line(NamedTuple):
    """y = gain (x - mean) + beta, with factors for each column; but 0 unless above the floor."""

    x: Floats
    mean: Floats
    gain: Floats
    beta: Floats
    floor: float
    height: int
    width: int


class Norm(NamedTuple):
    sums: Floats  # two rows for each block
    deviation: Floats
    gamma: Floats
    running_mean: Floats
    running_variance: Floats
    momentum: float
    epsilon: float


def rescale(plan: Recording, x: Array, layer: nn.Rescale) -> tuple[Array, Backward]:
    """For inputs, which need no derivative."""
    width = x.shape[-1]
    mean, gain, beta = buffer(3, width)
    gain[:], beta[:] = layer.scale, layer.shift
    line = Line(x, mean, gain, beta, -inf, x.size // width, width)
    plan.call(apply_line, parts=blocks_in(line), y=x, lines=[line])
    return x, lambda dy: dy


def batch_norm(
    plan: Recording, x: Array, layer: nn.BatchNorm, has_relu: bool
) -> tuple[Array, Backward]:
    y, width = buffer(*x.shape), x.shape[-1]
    mean, gain, deviation, slope, offset = buffer(5, width)
    line = Line(x, mean, gain, layer.beta.value, 0 if has_relu else -inf, x.size // width, width)
    blocks = blocks_in(line)  # and so the most threads that can share the work
    sums = buffer(blocks, 2, width)
    running = layer.mean.value, layer.variance.value
    norm = Norm(sums, deviation, layer.gamma.value, *running, layer.momentum, layer.epsilon)
    both = {"lines": [line], "norms": [norm]}

    if plan.training:
        plan.call(sum_inputs, parts=blocks, sums=sums, lines=[line])
    plan.call(forward_factors, parts=1, training=plan.training, **both)
    plan.call(apply_line, parts=blocks, y=y, lines=[line])

    def backward(dy: Array) -> Array:
        gradients = {"dgamma": layer.gamma.gradient, "dbeta": layer.beta.gradient}
        plan.call(sum_derivatives, parts=blocks, sums=sums, dy=dy, lines=[line])
        plan.call(backward_factors, parts=1, slope=slope, offset=offset, **gradients, **both)
        plan.call(carry_back, parts=blocks, dy=dy, slope=slope, offset=offset, lines=[line])
        return dy

    return y, backward


def blocks_in(line: Line) -> int:
    return -(-line.height // BLOCK)


@helper
def passed(value: Floats, centred: Floats, line: Line, j: int) -> Floats:
    """`value`, where ReLU lets the output through. A NaN passes, so that it is noticed."""
    y = load_narrow(line.gain, j) * centred + load_narrow(line.beta, j)
    return where(y <= line.floor, 0, value)


@helper
def means_of(sums: Floats, j: int, height: int, width: int) -> tuple[float, float]:
    plain = crossed = 0.0
    for block in range(-(-height // BLOCK)):
        plain += sums[2 * block * width + j]
        crossed += sums[(2 * block + 1) * width + j]
    return plain / height, crossed / height


@Kernel
def sum_inputs(part: int, parts: int, sums: Floats, lines: Sequence[Line]) -> None:
    """x and x², measured from the first row, so that a large mean costs no precision."""
    x, _, _, _, _, height, width = lines[0]
    first, end = share(height, part, parts, BLOCK)
    for top in range(first, end, BLOCK):
        out = at(sums, top // BLOCK * 2 * width)
        for j in range(0, width, NARROW):
            typical = load_narrow(x, j)
            plain = squared = filled(typical, 0.0)
            for i in range(top, min(top + BLOCK, end)):
                term = load_narrow(x, i * width + j) - typical
                plain += term
                squared += term * term
            store_first(out, j, plain, width - j)
            store_first(out, width + j, squared, width - j)


@Kernel
def forward_factors(
    part: int, parts: int, lines: Sequence[Line], norms: Sequence[Norm], training: int
) -> None:
    x, mean, gain, _, _, height, width = lines[0]
    sums, deviation, gamma, running_mean, running_variance, momentum, epsilon = norms[0]
    for j in range(width):
        if training:
            offset, square = means_of(sums, j, height, width)
            mean[j], variance = x[j] + offset, max(square - offset**2, 0)
            running_mean[j] += momentum * (mean[j] - running_mean[j])
            running_variance[j] += momentum * (variance - running_variance[j])
        else:
            mean[j], variance = running_mean[j], np.float64(running_variance[j])
        deviation[j] = sqrt(variance + epsilon)
        gain[j] = gamma[j] / deviation[j]


@Kernel
def apply_line(part: int, parts: int, y: Floats, lines: Sequence[Line]) -> None:
    x, mean, gain, beta, floor, height, width = lines[0]
    first, end = share(height, part, parts, BLOCK)
    for i in range(first, end):
        for j in range(0, width, NARROW):
            centred = load_narrow(x, i * width + j) - load_narrow(mean, j)
            value = load_narrow(gain, j) * centred + load_narrow(beta, j)
            store_first(y, i * width + j, where(value <= floor, 0, value), width - j)


@Kernel
def sum_derivatives(part: int, parts: int, sums: Floats, dy: Floats, lines: Sequence[Line]) -> None:
    """dy and dy (x - mean)."""
    line = lines[0]
    first, end = share(line.height, part, parts, BLOCK)
    for top in range(first, end, BLOCK):
        out = at(sums, top // BLOCK * 2 * line.width)
        for j in range(0, line.width, NARROW):
            mean = load_narrow(line.mean, j)
            plain = crossed = filled(mean, 0.0)
            for i in range(top, min(top + BLOCK, end)):
                centred = load_narrow(line.x, i * line.width + j) - mean
                term = passed(load_narrow(dy, i * line.width + j), centred, line, j)
                plain += term
                crossed += term * centred
            store_first(out, j, plain, line.width - j)
            store_first(out, line.width + j, crossed, line.width - j)


@Kernel
def backward_factors(
    part: int,
    parts: int,
    slope: Floats,
    offset: Floats,
    dgamma: Floats,
    dbeta: Floats,
    lines: Sequence[Line],
    norms: Sequence[Norm],
) -> None:
    _, _, gain, _, _, height, width = lines[0]
    sums, deviation = norms[0].sums, norms[0].deviation
    for j in range(width):
        plain, crossed = means_of(sums, j, height, width)
        dbeta[j], dgamma[j] = height * plain, height * crossed / deviation[j]
        slope[j], offset[j] = -gain[j] * crossed / deviation[j] ** 2, -gain[j] * plain


@Kernel
def carry_back(
    part: int, parts: int, dy: Floats, slope: Floats, offset: Floats, lines: Sequence[Line]
) -> None:
    """In place, dx = gain dy + slope (x - mean) + offset."""
    line = lines[0]
    first, end = share(line.height, part, parts, BLOCK)
    for i in range(first, end):
        for j in range(0, line.width, NARROW):
            here = i * line.width + j
            centred = load_narrow(line.x, here) - load_narrow(line.mean, j)
            direct = load_narrow(line.gain, j) * passed(load_narrow(dy, here), centred, line, j)
            dx = direct + load_narrow(slope, j) * centred + load_narrow(offset, j)
            store_first(dy, here, dx, line.width - j)
