"""The dense layer: three matrix products.

While training, each thread keeps to its own share of the inputs, which are rows of the weights. So
a weight, its gradient and the optimiser's memory of it never leave one core's cache.
"""

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.layout import sum_rows
from inkdigit.kernels.ops.matmul import Product, matmul
from inkdigit.kernels.ops.views import View
from inkdigit.kernels.runtime.plan import buffer, constant
from inkdigit.kernels.runtime.recording import Recording, shares
from inkdigit.nn import Array, Backward


def dense(plan: Recording, x: Array, layer: nn.Dense, in_panels: bool) -> tuple[Array, Backward]:
    """x may be in panels. With `in_panels`, y is."""
    (inputs, units), b, needs_dx = layer.weights.shape, layer.biases, plan.needs_dx
    X, W, bias = View.of(x, inputs), View.of(layer.weights.value), b.value if b else None
    examples, owned = len(X.rows), plan.columns_owned(inputs)
    y = plan.flat_buffer(examples, units, in_panels)

    if plan.training:
        terms = buffer(len(owned), *y.shape) if len(owned) > 1 else y[None]
        products = [
            Product(View.of(term, units), X[:, own], W[own, :], None if own.start else bias)
            for term, own in zip(terms, owned, strict=True)
        ]
        matmul(plan, products)
        if len(terms) > 1:
            plan.call(sum_rows, y=y, x=terms, height=len(terms), **plan.shared_out(y))
    else:
        batches = shares(examples, plan.threads.size)
        matmul(plan, [Product(View.of(y)[own, :], X[own, :], W, bias) for own in batches])

    def backward(dy: Array) -> Array:
        dY, dW = View.of(dy, units), View.of(layer.weights.gradient)
        if b:
            ones, db = View.of(constant(np.ones((1, examples)))), View.of(b.gradient[None])
            sums = [Product(db[:, own], ones, dY[:, own]) for own in plan.columns_owned(units)]
            matmul(plan, sums)
        matmul(plan, [Product(dW[own, :], X[:, own].T, dY) for own in owned])
        if not needs_dx:
            return x
        dX = View.of(buffer(*x.shape), inputs)
        matmul(plan, [Product(dX[:, own], dY, W[own, :].T) for own in owned])
        return dX.data

    return y, backward
