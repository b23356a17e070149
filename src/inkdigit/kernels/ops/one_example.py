"""The pieces of backpropagation through dense layers, for a single example."""

from typing import NamedTuple

from numba.cpython.unsafe.numbers import trailing_zeros

from inkdigit.kernels.ops.activations import Curve, tanh
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import helper
from inkdigit.kernels.vectors import (
    LANES,
    WIDE,
    added_up,
    at,
    bits,
    filled,
    load,
    load_wide,
    store,
    where,
)


class PaddedLayer(NamedTuple):
    """The biases follow the weights as one more row."""

    inputs: int
    width: int  # its units, padded to whole vectors
    has_biases: int
    offset: int  # where its weights start


@helper
def dense_forward(y: Floats, x: Floats, weights: Floats, layer: PaddedLayer, nonzero: Ints) -> None:
    """y = x @ W + b. `nonzero` gets the count of such inputs, and then their indices."""
    inputs, width, W, count = layer.inputs, layer.width, at(weights, layer.offset), 0
    for k in range(0, inputs, WIDE):
        pending = bits(load_wide(x, k) != 0) & (-1 if inputs - k >= WIDE else (1 << inputs - k) - 1)
        while pending:
            count += 1
            nonzero[count] = k + trailing_zeros(pending)
            pending &= pending - 1
    nonzero[0] = count
    whole = (width + LANES) // WIDE * WIDE  # a wide vector pays even when a quarter is wasted
    for j in range(0, whole, WIDE):
        sums = load_wide(W, inputs * width + j)
        for index in range(1, count + 1):
            sums += x[nonzero[index]] * load_wide(W, nonzero[index] * width + j)
        store(y, j, sums)
    for j in range(whole, width, LANES):
        odd = load(W, inputs * width + j)
        even = filled(odd, 0.0)  # two sums, so that one need not wait for the other
        for index in range(1, count, 2):
            odd += x[nonzero[index]] * load(W, nonzero[index] * width + j)
            even += x[nonzero[index + 1]] * load(W, nonzero[index + 1] * width + j)
        if count % 2:
            odd += x[nonzero[count]] * load(W, nonzero[count] * width + j)
        store(y, j, odd + even)


@helper
def activate(y: Floats, slope: Floats, curve: Curve, width: int) -> None:
    """a tanh(by) + c, or ReLU if a and b are 0."""
    a, b, c = curve
    for j in range(0, width, LANES):
        z = load(y, j)
        if a == 0 and b == 0:
            store(slope, j, where(z > 0, filled(z, 1.0), 0))
            store(y, j, z * load(slope, j))
        else:
            t = tanh(b * z)
            store(slope, j, a * b * (1 - t * t))
            store(y, j, a * t + c)


@helper
def dense_backward(
    earlier: Floats, slope: Floats, step: Floats, weights: Floats, layer: PaddedLayer
) -> None:
    """The chain rule: the step of the layer before is slope * (W @ step)."""
    width, W = layer.width, at(weights, layer.offset)
    for k in range(layer.inputs):
        sums = load(W, k * width) * load(step, 0)
        for j in range(LANES, width, LANES):
            sums += load(W, k * width + j) * load(step, j)
        earlier[k] = slope[k] * added_up(sums)


@helper
def update(weights: Floats, step: Floats, x: Floats, layer: PaddedLayer, nonzero: Ints) -> None:
    """W -= outer(x, step) and b -= step."""
    inputs, width, W, count = layer.inputs, layer.width, at(weights, layer.offset), nonzero[0]
    whole = width // WIDE * WIDE
    for j in range(0, whole, WIDE):
        wide = load_wide(step, j)
        for index in range(1, count + 1):
            row = at(W, nonzero[index] * width + j)
            store(row, 0, load_wide(row, 0) - x[nonzero[index]] * wide)
    for j in range(whole, width, LANES):
        narrow = load(step, j)
        for index in range(1, count + 1):
            row = at(W, nonzero[index] * width + j)
            store(row, 0, load(row, 0) - x[nonzero[index]] * narrow)
    for j in range(0, width if layer.has_biases else 0, LANES):
        store(W, inputs * width + j, load(W, inputs * width + j) - load(step, j))
