"""ReLU, and the S-shaped activations."""

from collections.abc import Sequence
from typing import NamedTuple

from inkdigit import nn
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, filled, load, store_first, where
from inkdigit.nn import Array, Backward

ACTIVATIONS = nn.ReLU, nn.Sigmoid, nn.Tanh, nn.ScaledTanh


def relu(plan: Recording, x: Array) -> tuple[Array, Backward]:
    """In place. The layer before can spare the outputs that are lost, as they get no gradient."""

    def masked(values: Array) -> Array:
        plan.call(relu_mask, x=values, key=x, **plan.shared_out(x))
        return values

    return masked(x), masked


@Kernel
def relu_mask(part: int, parts: int, x: Floats, key: Floats, size: int, grain: int) -> None:
    """Zero x wherever `key` is not positive. A NaN passes, so that it is noticed."""
    first, end = share(size, part, parts, grain)
    for i in range(first, end, LANES):
        store_first(x, i, where(load(key, i) <= 0, 0, load(x, i)), end - i)


class Curve(NamedTuple):
    """The activation a tanh(bx) + c."""

    a: float
    b: float
    c: float


def curve_of(layer: nn.Layer) -> Curve:
    if isinstance(layer, nn.ScaledTanh):
        return Curve(layer.a, layer.b, 0)
    return Curve(0.5, 0.5, 0.5) if isinstance(layer, nn.Sigmoid) else Curve(1, 1, 0)


def sigmoidal(plan: Recording, x: Array, layer: nn.Layer) -> tuple[Array, Backward]:
    y, slope, sizes = buffer(*x.shape), buffer(*x.shape), plan.shared_out(x)
    plan.call(scaled_tanh, y=y, slope=slope, x=x, curve=[curve_of(layer)], **sizes)

    def backward(dy: Array) -> Array:
        plan.call(scale_by, x=dy, factors=slope, **sizes)
        return dy

    return y, backward


@Kernel
def scaled_tanh(
    part: int,
    parts: int,
    y: Floats,
    slope: Floats,
    x: Floats,
    curve: Sequence[Curve],
    size: int,
    grain: int,
) -> None:
    a, b, c = curve[0]
    first, end = share(size, part, parts, grain)
    for i in range(first, end, LANES):
        t = tanh(b * load(x, i))
        store_first(y, i, a * t + c, end - i)
        store_first(slope, i, a * b * (1 - t * t), end - i)


@Kernel
def scale_by(part: int, parts: int, x: Floats, factors: Floats, size: int, grain: int) -> None:
    first, end = share(size, part, parts, grain)
    for i in range(first, end, LANES):
        store_first(x, i, load(x, i) * load(factors, i), end - i)


@helper
def tanh(x: Floats) -> Floats:
    """Lambert's x / (1 + x² / (3 + x² / (5 + ...))), from the inside out with a single division."""
    square = x * x
    top, bottom = filled(x, 27.0), filled(x, 1.0)
    for level in range(13):
        top, bottom = (25 - 2 * level) * top + square * bottom, top
    return where(x > 8.5, 1, where(0 - x > 8.5, -1, x * bottom / top))  # ±1 to float32's precision
