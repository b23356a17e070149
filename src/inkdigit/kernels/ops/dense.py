"""The dense layer: three matrix products.

While training, each thread keeps to its own share of the inputs, which are rows of the weights. So
a weight, its gradient and the optimiser's memory of it never leave one core's cache.
"""

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.layout import add_terms, sum_rows
from inkdigit.kernels.ops.matmul import Product, matmul
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.nn import Array, Backward


def dense(plan: Recording, x: Array, layer: nn.Dense) -> tuple[Array, Backward]:
    W, dW, b = layer.weights.value, layer.weights.gradient, layer.biases
    y, shares, needs_dx = buffer(len(x), layer.units), plan.shares(len(W)), plan.needs_dx
    bias = b.value if b else None

    if plan.training:
        terms = [y, *(buffer(*y.shape) for _ in shares[1:])]
        products = [Product(t, x[:, own], W[own]) for t, own in zip(terms, shares, strict=True)]
        products[0] = products[0]._replace(bias=bias)
        matmul(plan, products, may_round=True)
        if len(terms) > 1:
            places = np.array([term.ctypes.data for term in terms[1:]])
            plan.call(add_terms, y=y, terms=places, count=len(places), **plan.shared_out(y))
    else:
        parts = min(plan.threads.size, len(x))
        examples = zip(np.array_split(y, parts), np.array_split(x, parts), strict=True)
        matmul(plan, [Product(*own, W, bias) for own in examples])

    def backward(dy: Array) -> Array:
        if b:
            sizes = {"height": len(dy), "width": layer.units}
            plan.call(sum_rows, parts=plan.parts_for(layer.units), y=b.gradient, x=dy, **sizes)
        matmul(plan, [Product(dW[own], x[:, own].T, dy) for own in shares], may_round=True)
        if not needs_dx:
            return x
        dx = buffer(*x.shape)
        matmul(plan, [Product(dx[:, own], dy, W[own].T) for own in shares], may_round=True)
        return dx

    return y, backward
