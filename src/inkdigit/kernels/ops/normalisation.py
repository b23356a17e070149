"""Batch normalisation, together with the ReLU and the max-pooling that often follow it.

Each way there are three calls: sums over the batch, factors for each channel from those sums, and
a pass that applies the factors.
"""

from collections.abc import Sequence
from math import gcd, inf, sqrt
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.im2col import pixels_of
from inkdigit.kernels.ops.layout import load_ahead
from inkdigit.kernels.ops.pooling import Maxima, pooled
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, at, equals, filled, load, store_first, where
from inkdigit.nn import Array, Backward

BLOCK = 64  # rows that are summed in float32 before float64 takes over
PIXELS = 4  # in a row, at most, so that few or odd channels still fill whole vectors


class Line(NamedTuple):
    """y = gain (x - mean) + beta, with factors for each column; but 0 unless above the floor.

    Going back, dx = gain dy + slope (x - mean) + offset.
    """

    x: Floats
    mean: Floats
    gain: Floats
    beta: Floats
    slope: Floats
    offset: Floats
    floor: float
    height: int
    width: int


class Norm(NamedTuple):
    sums: Floats  # two rows for each BLOCK rows
    deviation: Floats
    gamma: Floats
    beta: Floats
    running_mean: Floats
    running_variance: Floats
    momentum: float
    epsilon: float
    channels: int
    pixels: int  # in the batch


def rescale(plan: Recording, x: Array, layer: nn.Rescale) -> tuple[Array, Backward]:
    """For inputs, which need no derivative."""
    line = line_of(x, x.shape[-1], has_relu=False)
    line.gain[:], line.beta[:] = layer.scale, layer.shift
    plan.call(apply_line, parts=blocks_in(line), y=x, lines=[line])
    return x, lambda dy: dy


def covers(pooling: nn.MaxPool, x: Array) -> bool:
    """Whether each pixel is in exactly one pool."""
    window = pooling.window
    return window.size == window.stride and not np.any(np.mod(x.shape[1:3], window.size))


def batch_norm(
    plan: Recording,
    x: Array,
    layer: nn.BatchNorm,
    has_relu: bool,
    pooling: nn.MaxPool | None = None,
) -> tuple[Array, Backward]:
    """`pooling` must cover x, which then has dx written over it.

    The sign of gamma tells which pixel of a pool will win, so only the winners are normalised.
    """
    channels, gamma = x.shape[-1], layer.gamma.value
    maxima = pooling and pooled(plan, x, pooling, pixels_of(x), has_relu=False, signs=gamma)
    kept = maxima.y if maxima else x
    y, line = (
        buffer(*kept.shape),
        line_of(kept, channels * gcd(kept.size // channels, PIXELS), has_relu),
    )
    whole = line._replace(x=x, height=x.size // line.width)
    sums = buffer(blocks_in(whole), 2, line.width)
    learned = gamma, layer.beta.value, layer.mean.value, layer.variance.value
    norms = [
        Norm(
            sums,
            buffer(channels),
            *learned,
            layer.momentum,
            layer.epsilon,
            channels,
            x.size // channels,
        )
    ]

    if plan.training:
        plan.call(sum_inputs, parts=blocks_in(whole), sums=sums, lines=[whole])
    plan.call(forward_factors, parts=1, lines=[whole], norms=norms, training=plan.training)
    plan.call(apply_line, parts=blocks_in(line), y=y, lines=[line])

    def backward(dy: Array) -> Array:
        gradients = {"dgamma": layer.gamma.gradient, "dbeta": layer.beta.gradient}
        plan.call(sum_derivatives, parts=blocks_in(line), sums=sums, dy=dy, lines=[line])
        plan.call(backward_factors, parts=1, lines=[line], norms=norms, **gradients)
        if maxima:
            area = x.size // kept.size
            plan.call(carry_pools_back, x=x, dy=dy, lines=[line], maxima=[maxima], area=area)
            return x
        plan.call(carry_back, parts=blocks_in(line), dy=dy, lines=[line])
        return dy

    return y, backward


def line_of(x: Array, width: int, has_relu: bool) -> Line:
    mean, gain, beta, slope, offset = buffer(5, width)
    return Line(x, mean, gain, beta, slope, offset, 0 if has_relu else -inf, x.size // width, width)


def blocks_in(line: Line) -> int:
    """This is also the most threads that can share the work."""
    return -(-line.height // BLOCK)


@helper
def passed(value: Floats, centred: Floats, line: Line, j: int) -> Floats:
    """`value`, where ReLU lets the output through. A NaN passes, so that it is noticed."""
    y = load(line.gain, j) * centred + load(line.beta, j)
    return where(y <= line.floor, 0, value)


@helper
def totals_of(sums: Floats, j: int, line: Line) -> tuple[float, float]:
    plain = crossed = 0.0
    for block in range(-(-line.height // BLOCK)):
        plain += sums[2 * block * line.width + j]
        crossed += sums[(2 * block + 1) * line.width + j]
    return plain, crossed


@Kernel
def sum_inputs(part: int, parts: int, sums: Floats, lines: Sequence[Line]) -> None:
    """x and x², measured from the first row, so that a large mean costs no precision."""
    x, height, width = lines[0].x, lines[0].height, lines[0].width
    first, end = share(height, part, parts, BLOCK)
    for top in range(first, end, BLOCK):
        out = at(sums, top // BLOCK * 2 * width)
        for j in range(0, width, LANES):
            typical = load(x, j)
            plain = squared = filled(typical, 0.0)
            for i in range(top, min(top + BLOCK, end)):
                term = load(x, i * width + j) - typical
                plain += term
                squared += term * term
            store_first(out, j, plain, width - j)
            store_first(out, width + j, squared, width - j)


@Kernel
def forward_factors(
    part: int, parts: int, lines: Sequence[Line], norms: Sequence[Norm], training: int
) -> None:
    line, norm = lines[0], norms[0]
    for c in range(norm.channels):
        mean, variance = norm.running_mean[c], norm.running_variance[c]
        if training:
            total = square = 0.0
            for j in range(c, line.width, norm.channels):
                plain, squared = totals_of(norm.sums, j, line)
                apart = np.float64(line.x[j]) - line.x[c]  # each column has its own origin
                total += plain + line.height * apart
                square += squared + (2 * plain + line.height * apart) * apart
            offset = total / norm.pixels
            mean, variance = line.x[c] + offset, max(square / norm.pixels - offset**2, 0)
            norm.running_mean[c] += norm.momentum * (mean - norm.running_mean[c])
            norm.running_variance[c] += norm.momentum * (variance - norm.running_variance[c])
        norm.deviation[c] = sqrt(variance + norm.epsilon)
        for j in range(c, line.width, norm.channels):
            line.mean[j], line.beta[j] = mean, norm.beta[c]
            line.gain[j] = norm.gamma[c] / norm.deviation[c]


@Kernel
def apply_line(part: int, parts: int, y: Floats, lines: Sequence[Line]) -> None:
    x, mean, gain, beta, _, _, floor, height, width = lines[0]
    first, end = share(height, part, parts, BLOCK)
    for i in range(first, end):
        for j in range(0, width, LANES):
            value = load(gain, j) * (load(x, i * width + j) - load(mean, j)) + load(beta, j)
            store_first(y, i * width + j, where(value <= floor, 0, value), width - j)


@Kernel
def sum_derivatives(part: int, parts: int, sums: Floats, dy: Floats, lines: Sequence[Line]) -> None:
    """dy and dy (x - mean)."""
    line = lines[0]
    first, end = share(line.height, part, parts, BLOCK)
    for top in range(first, end, BLOCK):
        out = at(sums, top // BLOCK * 2 * line.width)
        for j in range(0, line.width, LANES):
            mean = load(line.mean, j)
            plain = crossed = filled(mean, 0.0)
            for i in range(top, min(top + BLOCK, end)):
                centred = load_ahead(line.x, i * line.width + j) - mean
                term = passed(load_ahead(dy, i * line.width + j), centred, line, j)
                plain += term
                crossed += term * centred
            store_first(out, j, plain, line.width - j)
            store_first(out, line.width + j, crossed, line.width - j)


@Kernel
def backward_factors(
    part: int,
    parts: int,
    dgamma: Floats,
    dbeta: Floats,
    lines: Sequence[Line],
    norms: Sequence[Norm],
) -> None:
    line, norm = lines[0], norms[0]
    for c in range(norm.channels):
        plain = crossed = 0.0
        for j in range(c, line.width, norm.channels):
            totals = totals_of(norm.sums, j, line)
            plain, crossed = plain + totals[0], crossed + totals[1]
        dbeta[c], dgamma[c] = plain, crossed / norm.deviation[c]
        each = -line.gain[c] / norm.pixels
        for j in range(c, line.width, norm.channels):
            line.slope[j], line.offset[j] = each * dgamma[c] / norm.deviation[c], each * plain


@helper
def indirect(centred: Floats, line: Line, j: int) -> Floats:
    """The part of dx that comes through the batch's mean and variance."""
    return load(line.slope, j) * centred + load(line.offset, j)


@Kernel
def carry_back(part: int, parts: int, dy: Floats, lines: Sequence[Line]) -> None:
    """Write dx over dy."""
    line = lines[0]
    first, end = share(line.height, part, parts, BLOCK)
    for i in range(first, end):
        for j in range(0, line.width, LANES):
            here = i * line.width + j
            centred = load(line.x, here) - load(line.mean, j)
            direct = load(line.gain, j) * passed(load(dy, here), centred, line, j)
            store_first(dy, here, direct + indirect(centred, line, j), line.width - j)


@Kernel
def carry_pools_back(
    part: int,
    parts: int,
    x: Floats,
    dy: Floats,
    lines: Sequence[Line],
    maxima: Sequence[Maxima],
    area: int,
) -> None:
    """Write dx over x. A pixel's label is its place."""
    line, (winners, argmax, places, _, pools, channels) = lines[0], maxima[0]
    first, end = share(pools, part, parts)
    for p in range(first, end):
        for j in range(0, channels, LANES):
            here, mean = p * channels + j, load(line.mean, j)
            direct = load(line.gain, j) * passed(
                load_ahead(dy, here), load_ahead(winners, here) - mean, line, j
            )
            winner = load_ahead(argmax, here)
            for i in range(p * area, (p + 1) * area):
                dx = indirect(load_ahead(x, places[i] + j) - mean, line, j)
                dx += where(equals(winner, places[i]), direct, 0)
                store_first(x, places[i] + j, dx, channels - j)
