"""ReLU, and the S-shaped activations."""

from collections.abc import Sequence
from typing import NamedTuple

from inkdigit import nn
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.vectors import LANES, filled, load, store, where
from inkdigit.nn import Array, Backward


def relu(plan: Plan, x: Array) -> tuple[Array, Backward]:
    """In place. The layer before can spare the outputs that are lost, as they get no gradient."""
    plan.call(relu_mask, x=x, key=x, size=x.size)

    def backward(dy: Array) -> Array:
        plan.call(relu_mask, x=dy, key=x, size=x.size)
        return dy

    return x, backward


@Kernel
def relu_mask(part: int, parts: int, x: Floats, key: Floats, size: int) -> None:
    """Zero x wherever `key` is not positive. Multiplying lets a NaN through, to be noticed."""
    first, end = share(size, part, parts, LANES)
    for i in range(first, end, LANES):
        keys = load(key, i)
        store(x, i, load(x, i) * where(keys > 0, filled(keys, 1.0), 0))


class Curve(NamedTuple):
    """The activation a tanh(bx) + c."""

    a: float
    b: float
    c: float


def curve_of(layer: nn.Layer) -> Curve:
    if isinstance(layer, nn.ScaledTanh):
        return Curve(layer.a, layer.b, 0)
    return Curve(0.5, 0.5, 0.5) if isinstance(layer, nn.Sigmoid) else Curve(1, 1, 0)


def sigmoidal(plan: Plan, x: Array, layer: nn.Layer) -> tuple[Array, Backward]:
    y, slope = buffer(*x.shape), buffer(*x.shape)
    plan.call(scaled_tanh, y=y, slope=slope, x=x, curve=[curve_of(layer)], size=x.size)

    def backward(dy: Array) -> Array:
        plan.call(scale_by, x=dy, factors=slope, size=x.size)
        return dy

    return y, backward


@Kernel
def scaled_tanh(
    part: int, parts: int, y: Floats, slope: Floats, x: Floats, curve: Sequence[Curve], size: int
) -> None:
    a, b, c = curve[0]
    first, end = share(size, part, parts, LANES)
    for i in range(first, end, LANES):
        t = tanh(b * load(x, i))
        store(y, i, a * t + c)
        store(slope, i, a * b * (1 - t * t))


@Kernel
def scale_by(part: int, parts: int, x: Floats, factors: Floats, size: int) -> None:
    first, end = share(size, part, parts, LANES)
    for i in range(first, end, LANES):
        store(x, i, load(x, i) * load(factors, i))


@helper
def tanh(x: Floats) -> Floats:
    """Lambert's x / (1 + x² / (3 + x² / (5 + ...))), from the inside out with a single division."""
    square = x * x
    top, bottom = filled(x, 27.0), filled(x, 1.0)
    for level in range(13):
        top, bottom = (25 - 2 * level) * top + square * bottom, top
    return where(x > 8.5, 1, where(0 - x > 8.5, -1, x * bottom / top))  # ±1 to float32's precision
