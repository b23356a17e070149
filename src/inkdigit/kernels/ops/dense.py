"""The dense layer: three matrix products."""

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.gemm import blocked_gemm
from inkdigit.kernels.ops.layout import sum_rows, transpose
from inkdigit.kernels.runtime.plan import Plan, buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import WIDE
from inkdigit.nn import Array, Backward


def dense(plan: Recording, x: Array, layer: nn.Dense) -> tuple[Array, Backward]:
    W, b = layer.weights, layer.biases
    y = matmul(plan, buffer(len(x), layer.units), x, W.value, b.value if b else None)
    needs_dx = plan.needs_dx

    def backward(dy: Array) -> Array:
        matmul(plan, W.gradient, transposed(plan, x), dy)
        if b:
            plan.call(sum_rows, y=b.gradient, x=dy, height=len(dy), width=layer.units)
        return matmul(plan, buffer(*x.shape), dy, transposed(plan, W.value)) if needs_dx else x

    return y, backward


def matmul(plan: Plan, c: Array, a: Array, b: Array, bias: Array | None = None) -> Array:
    (height, depth), width = a.shape, b.shape[1]
    plan.call(
        blocked_gemm,
        c=c,
        a=a,
        b=b,
        bias=buffer(width) if bias is None else bias,
        rows=table(np.arange(height) * depth),
        columns=table(np.arange(WIDE)),
        height=height,
        depth=depth,
        width=width,
    )
    return c


def transposed(plan: Plan, x: Array) -> Array:
    height, width = x.shape
    y = buffer(width, height)
    plan.call(transpose, y=y, x=x, height=height, width=width)
    return y
