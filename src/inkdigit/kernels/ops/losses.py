"""The loss at the end of a plan."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import EachStep, Plan, buffer
from inkdigit.kernels.vectors import at
from inkdigit.nn import Array

LOSSES = nn.SoftmaxCrossEntropy, nn.SigmoidCrossEntropy, nn.SquaredError
SOFTMAX, SIGMOID, SQUARED = range(len(LOSSES))
MOST_CLASSES = 1000  # `measure_one` multiplies as many numbers, of up to 2 each
FEWEST_LOGITS = 1024  # that pay for another thread
NEGLIGIBLE = 1e-20  # smaller numbers lead to denormal ones, which are slow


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
    first, end = share(examples, part, parts)
    for n in range(first, end):
        z, dz = at(logits, n * classes), at(dlogits, n * classes)
        losses[n] = measure_one(dz, z, labels[n], shares[n], criterion[0])


@helper
def measure_one(step: Floats, z: Floats, label: int, rate: float, criterion: Criterion) -> float:
    """Give the loss, and set `step` to the rate times its derivative."""
    kind, classes, smoothing = criterion
    top, total, loss = z[0], 1.0, 0.0
    if kind == SOFTMAX:
        total = 0.0
        for k in range(classes):
            top = max(top, z[k])
        for k in range(classes):
            step[k] = math.exp(z[k] - top)
            total += step[k]
    for k in range(classes):
        target = (1 - smoothing) * (k == label) + smoothing / classes
        if kind == SOFTMAX:
            derivative = step[k] / total - target
            loss += target * (top - z[k])
        else:
            small = math.exp(-abs(z[k]))
            p = (1 if z[k] >= 0 else small) / (1 + small)
            derivative = p - target
            if kind == SQUARED:
                loss += derivative**2 / 2
                derivative *= p * (1 - p)
            else:
                loss += max(z[k], 0) - target * z[k]
                total *= 1 + small  # one logarithm of the product serves for all the outputs
        step[k] = 0 if abs(derivative) < NEGLIGIBLE else rate * derivative
    return loss + math.log(total)
