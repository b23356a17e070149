"""The loss at the end of a plan."""

import math

import numpy as np

from inkdigit import nn
from inkdigit.kernels.compiler import Floats, Ints, Kernel, share
from inkdigit.kernels.plan import Plan, buffer
from inkdigit.kernels.vectors import at
from inkdigit.nn import Array

NEGLIGIBLE = 1e-20  # smaller numbers lead to denormal ones, which are slow


def measure(
    plan: Plan, loss: nn.Loss, scores: Array, labels: Array, shares: Array
) -> tuple[Array, Array]:
    """Each example's loss, and the derivative of sum(shares * losses)."""
    losses, dscores = buffer(len(scores)), buffer(*scores.shape)

    def in_numpy() -> None:
        losses[:], derivatives = loss.measure(scores, labels)
        np.einsum("n,n...->n...", shares, derivatives, out=dscores, casting="same_kind")

    if type(loss) is nn.SoftmaxCrossEntropy:
        plan.call(
            softmax_cross_entropy,
            losses=losses,
            dscores=dscores,
            scores=scores,
            labels=labels,
            shares=shares,
            smoothing=np.array([loss.smoothing], np.float32),
            examples=len(scores),
            classes=scores.shape[1],
        )
    else:
        plan.then(in_numpy)
    return losses, dscores


@Kernel
def softmax_cross_entropy(
    part: int,
    parts: int,
    losses: Floats,
    dscores: Floats,
    scores: Floats,
    labels: Ints,
    shares: Floats,
    smoothing: Floats,
    examples: int,
    classes: int,
) -> None:
    first, end = share(examples, part, parts)
    for n in range(first, end):
        z, dz = at(scores, n * classes), at(dscores, n * classes)
        top, total, loss = z[0], 0.0, 0.0
        for k in range(classes):
            top = max(top, z[k])
        for k in range(classes):
            dz[k] = math.exp(z[k] - top)
            total += dz[k]
        for k in range(classes):
            target = (1 - smoothing[0]) * (k == labels[n]) + smoothing[0] / classes
            loss += target * (top - z[k])
            derivative = shares[n] * (dz[k] / total - target)
            dz[k] = 0 if abs(derivative) < NEGLIGIBLE else derivative
        losses[n] = loss + math.log(total)
