"""Batch normalisation: kernels make the passes over the batch, and NumPy works out the factors."""

import numpy as np

from inkdigit import nn
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, filled, load, store_first
from inkdigit.nn import Array, Backward

BLOCK = 128  # rows that are summed in float32 before float64 takes over


def batch_norm(plan: Recording, x: Array, layer: nn.BatchNorm) -> tuple[Array, Backward]:
    width = x.shape[-1]
    height = x.size // width
    sizes = {"height": height, "width": width}
    y, sums = buffer(*x.shape), buffer(-(-height // BLOCK), 2, width)
    mean, deviation, factors = buffer(width), buffer(width), buffer(3, width)
    first_row = x.reshape(height, width)[0]

    def set_forward_factors() -> None:
        if plan.training:
            offset, square = sums.sum(axis=0, dtype=np.float64) / height
            mean[:], variance = first_row + offset, np.maximum(square - offset**2, 0)
            layer.remember(mean, variance)
        else:
            mean[:], variance = layer.mean.value, layer.variance.value
        deviation[:] = np.sqrt(variance + layer.epsilon)
        factors[:] = np.zeros(width), layer.gamma.value / deviation, layer.beta.value

    def set_backward_factors() -> None:
        dbeta, dgamma = sums.sum(axis=0, dtype=np.float64)
        dgamma /= deviation
        layer.beta.gradient[:], layer.gamma.gradient[:] = dbeta, dgamma
        gain = layer.gamma.value / deviation
        factors[:] = gain, -gain * dgamma / deviation / height, -gain * dbeta / height

    def backward(dy: Array) -> Array:
        plan.call(moments, sums=sums, u=dy, u0=buffer(width), v=x, v0=mean, **sizes)
        plan.then(set_backward_factors)
        plan.call(affine, y=dy, u=dy, v=x, v0=mean, factors=factors, **sizes)
        return dy

    if plan.training:  # measured from a typical value, so that a large mean costs no precision
        plan.call(moments, sums=sums, u=x, u0=first_row, v=x, v0=first_row, **sizes)
    plan.then(set_forward_factors)
    plan.call(affine, y=y, u=x, v=x, v0=mean, factors=factors, **sizes)
    return y, backward


@Kernel
def moments(
    part: int,
    parts: int,
    sums: Floats,
    u: Floats,
    u0: Floats,
    v: Floats,
    v0: Floats,
    height: int,
    width: int,
) -> None:
    """For each block of rows, the column sums of (u - u0) and of (u - u0) (v - v0)."""
    first, end = share(height, part, parts, BLOCK)
    for top in range(first, end, BLOCK):
        for j in range(0, width, LANES):
            u_origin, v_origin = load(u0, j), load(v0, j)
            plain = crossed = filled(u_origin, 0.0)
            for i in range(top, min(top + BLOCK, end)):
                term = load(u, i * width + j) - u_origin
                plain += term
                crossed += term * (load(v, i * width + j) - v_origin)
            out = top // BLOCK * 2 * width + j
            store_first(sums, out, plain, width - j)
            store_first(sums, out + width, crossed, width - j)


@Kernel
def affine(
    part: int,
    parts: int,
    y: Floats,
    u: Floats,
    v: Floats,
    v0: Floats,
    factors: Floats,
    height: int,
    width: int,
) -> None:
    """y = a u + b (v - v0) + c, where a, b and c are the rows of `factors`."""
    first, end = share(height, part, parts, BLOCK)
    for i in range(first, end):
        for j in range(0, width, LANES):
            a, b, c = load(factors, j), load(factors, width + j), load(factors, 2 * width + j)
            here = i * width + j
            mixed = a * load(u, here) + b * (load(v, here) - load(v0, j)) + c
            store_first(y, here, mixed, width - j)
