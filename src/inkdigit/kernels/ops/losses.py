"""The loss at the end of a plan."""

import math

import numpy as np

from inkdigit import nn
from inkdigit.kernels.runtime.compiler import Floats, Ints, Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.vectors import at
from inkdigit.nn import Array

LOSSES = nn.SoftmaxCrossEntropy, nn.SigmoidCrossEntropy, nn.SquaredError
SOFTMAX, SIGMOID, SQUARED = range(len(LOSSES))
MOST_CLASSES = 1000  # `measure_one` multiplies as many numbers, of up to 2 each
NEGLIGIBLE = 1e-20  # smaller numbers lead to denormal ones, which are slow


def has_kernel(loss: nn.Loss, shape: nn.Shape) -> bool:
    return type(loss) in LOSSES and len(shape) == 1 and shape[0] <= MOST_CLASSES


def measure(
    plan: Plan, loss: nn.Loss, logits: Array, labels: Array, shares: Array
) -> tuple[Array, Array]:
    """Each example's loss, and the derivative of sum(shares * losses)."""
    losses, dlogits = buffer(len(logits)), buffer(*logits.shape)

    def in_numpy() -> None:
        losses[:], derivatives = loss.measure(logits, labels)
        np.einsum("n,n...->n...", shares, derivatives, out=dlogits, casting="same_kind")

    if has_kernel(loss, logits.shape[1:]):
        plan.call(
            measure_all,
            losses=losses,
            dlogits=dlogits,
            logits=logits,
            labels=labels,
            shares=shares,
            smoothing=np.array([getattr(loss, "smoothing", 0)], np.float32),
            kind=LOSSES.index(type(loss)),
            examples=len(logits),
            classes=logits.shape[1],
        )
    else:
        plan.then(in_numpy)
    return losses, dlogits


@Kernel
def measure_all(
    part: int,
    parts: int,
    losses: Floats,
    dlogits: Floats,
    logits: Floats,
    labels: Ints,
    shares: Floats,
    smoothing: Floats,
    kind: int,
    examples: int,
    classes: int,
) -> None:
    first, end = share(examples, part, parts)
    for n in range(first, end):
        z, dz = at(logits, n * classes), at(dlogits, n * classes)
        losses[n] = measure_one(dz, z, classes, labels[n], shares[n], kind, smoothing[0])


@helper
def measure_one(
    step: Floats, z: Floats, classes: int, label: int, rate: float, kind: int, smoothing: float
) -> float:
    """Give the loss, and set `step` to the rate times its derivative."""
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
