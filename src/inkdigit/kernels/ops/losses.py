"""The loss at the end of a plan."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import EachStep, Plan, buffer
from inkdigit.kernels.vectors import (
    LANES,
    absolute,
    at,
    filled,
    load,
    shifted_into_exponent,
    stack,
    store,
    store_first,
    where,
)
from inkdigit.nn import Array

LOSSES = nn.SoftmaxCrossEntropy, nn.SigmoidCrossEntropy, nn.SquaredError
SOFTMAX, SIGMOID, SQUARED = range(len(LOSSES))
MOST_CLASSES = 1000  # `measure_some` keeps a vector for each on the stack
COLUMNS = MOST_CLASSES * LANES
FEWEST_LOGITS = 4096  # that pay for another thread
NEGLIGIBLE = 1e-20  # smaller numbers lead to denormal ones, which are slow
LEAST_EXPONENT = -40  # of e; the square of anything smaller is nearly denormal
LN2 = math.log(2)
ROUNDER = 1.5 * 2**23 + 127  # adding it leaves a whole number, with an exponent's bias, in low bits


class Criterion(NamedTuple):
    kind: int  # its place in LOSSES
    classes: int
    smoothing: float


def criterion_of(loss: nn.Loss, classes: int) -> Criterion:
    return Criterion(LOSSES.index(type(loss)), classes, getattr(loss, "smoothing", 0))


def has_kernel(loss: nn.Loss, shape: nn.Shape) -> bool:
    return type(loss) in LOSSES and len(shape) == 1 and shape[0] <= MOST_CLASSES


class Outcomes(NamedTuple):
    """A row for each step."""

    labels: Array
    shares: Array
    losses: Array

    def arguments(self) -> dict[str, Any]:
        return {name: EachStep(rows) for name, rows in self._asdict().items()}


def measure(plan: Plan, loss: nn.Loss, logits: Array, outcomes: Outcomes) -> Array:
    """Fill in each example's loss, and give the derivative of sum(shares * losses)."""
    dlogits = buffer(*logits.shape)

    def in_numpy(step: int) -> None:
        labels, shares, losses = (rows[step] for rows in outcomes)
        losses[:], derivatives = loss.measure(logits, labels)
        np.einsum("n,n...->n...", shares, derivatives, out=dlogits, casting="same_kind")

    if has_kernel(loss, logits.shape[1:]):
        plan.call(
            measure_all,
            parts=1 + logits.size // FEWEST_LOGITS,
            dlogits=dlogits,
            logits=logits,
            criterion=[criterion_of(loss, logits.shape[1])],
            examples=len(logits),
            **outcomes.arguments(),
        )
    else:
        plan.then(in_numpy)
    return dlogits


def judge(plan: Plan, loss: nn.Loss, logits: Array, labels: Array) -> Array:
    """For each step, 1 for each example that is right."""
    right = buffer(plan.steps, len(logits), dtype=np.int32)
    if has_kernel(loss, logits.shape[1:]):
        rows: dict[str, Any] = {"right": EachStep(right), "labels": EachStep(labels)}
        examples, classes = logits.shape
        plan.call(judge_all, parts=1, logits=logits, examples=examples, classes=classes, **rows)
    else:
        plan.then(lambda step: right.__setitem__(step, loss.is_right(logits, labels[step])))
    return right


@Kernel
def judge_all(
    part: int, parts: int, right: Ints, logits: Floats, labels: Ints, examples: int, classes: int
) -> None:
    for n in range(examples):
        z = at(logits, n * classes)
        best, top = 0, z[0]
        for k in range(1, classes):
            best, top = k if z[k] > top else best, max(top, z[k])
        right[n] = best == labels[n]


@Kernel
def measure_all(
    part: int,
    parts: int,
    losses: Floats,
    dlogits: Floats,
    logits: Floats,
    labels: Ints,
    shares: Floats,
    criterion: Sequence[Criterion],
    examples: int,
) -> None:
    classes = criterion[0].classes
    first, end = share(examples, part, parts, LANES)
    for n in range(first, end, LANES):
        z, dz, count = at(logits, n * classes), at(dlogits, n * classes), min(LANES, end - n)
        measure_some(at(losses, n), dz, z, at(labels, n), at(shares, n), criterion[0], count)


@helper
def measure_some(
    losses: Floats,
    dlogits: Floats,
    logits: Floats,
    labels: Ints,
    shares: Floats,
    criterion: Criterion,
    count: int,
) -> None:
    """Each of up to LANES examples gets a lane, so that few classes still fill a vector."""
    kind, classes, smoothing = criterion
    columns, answers, totals = stack(logits, COLUMNS), stack(logits, LANES), stack(logits, LANES)
    loss = total = filled(load(answers, 0), 0.0)
    store(answers, 0, loss)
    for k in range(classes):
        store(columns, k * LANES, loss)  # what was in a spare lane might be denormal, and so slow
        for n in range(count):
            columns[k * LANES + n] = logits[n * classes + k]
    for n in range(count):
        answers[n] = labels[n]

    top, floor = load(columns, 0), smoothing / classes
    if kind == SOFTMAX:
        for k in range(classes):
            z = load(columns, k * LANES)
            top = where(z > top, z, top)
        for k in range(classes):
            total += exp(load(columns, k * LANES) - top)
    for k in range(classes):
        z = load(columns, k * LANES)
        target = where(load(answers, 0) != k, filled(z, floor), floor + 1 - smoothing)
        if kind == SOFTMAX:
            derivative = exp(z - top) / total - target
            loss += target * (top - z)
        else:
            p, small = sigmoid(z)
            derivative = p - target
            if kind == SQUARED:
                loss += derivative * derivative * 0.5
                derivative *= small / ((1 + small) * (1 + small))  # p(1 - p) would cancel
            else:
                loss += sigmoid_cross_entropy(z, target, small)
        store(columns, k * LANES, where(absolute(derivative) <= NEGLIGIBLE, 0, derivative))

    store_first(losses, 0, loss, count)
    store(totals, 0, total)
    for n in range(count if kind == SOFTMAX else 0):
        losses[n] += math.log(totals[n])
    for k in range(classes):
        for n in range(count):
            dlogits[n * classes + k] = shares[n] * columns[k * LANES + n]


@helper
def sigmoid(z: Floats) -> tuple[Floats, Floats]:
    """It also gives exp(-|z|), from which its loss and its slope follow without overflow."""
    small = exp(0 - absolute(z))
    return where(z > 0, 1, small) / (1 + small), small


@helper
def sigmoid_cross_entropy(z: Floats, target: Floats, small: Floats) -> Floats:
    return where(z > 0, z, 0) - target * z + log1p(small)


@helper
def exp(x: Floats) -> Floats:
    """For x up to 0: a whole power of 2, times Taylor's series for what is left."""
    rounded = x * (1 / LN2) + ROUNDER
    rest, series = x - (rounded - ROUNDER) * LN2, filled(x, 1.0)
    for n in range(7, 0, -1):
        series = 1 + series * (rest * (1 / n))
    return where(x <= LEAST_EXPONENT, 0, series * shifted_into_exponent(rounded))


@helper
def log1p(x: Floats) -> Floats:
    """For x from 0 to 1: the series of 2 artanh(x / (2 + x))."""
    ratio, series = x / (2 + x), filled(x, 0.0)
    for n in range(13, 0, -2):
        series = series * (ratio * ratio) + 2 / n
    return ratio * series
