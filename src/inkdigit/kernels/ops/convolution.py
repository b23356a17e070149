"""Convolution as a matrix product whose left-hand rows are the image's windows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.gemm import WHOLE_TILES, Gathered, Matrix, gemm, gemm_for
from inkdigit.kernels.ops.im2col import copy, corners_of, inside, padded, pixels_of, taps_of
from inkdigit.kernels.ops.layout import sum_rows, take
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.runtime.plan import Plan, buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, at
from inkdigit.nn import Array, Backward

FEWEST_MOVED = 2048  # numbers that pay for another thread
BLOCK = 96  # windows whose pixels and gradients stay in the first-level cache together


class Windows(NamedTuple):
    """The im2col matrix, without the copying: entry (i, k) is x[corners[i] + taps[k]]."""

    x: Floats
    corners: Ints
    height: int
    taps: Ints
    depth: int
    channels: int  # of the output
    code: int  # for `gemm`


def convolution(plan: Recording, x: Array, layer: nn.Convolution) -> tuple[Array, Backward]:
    window, W, needs_dx = layer.window, layer.weights, plan.needs_dx
    image = padded(plan, x, window.padding)
    corners = corners_of(image, window.size, window.stride)
    y = convolved(plan, image, corners, W.value, bias_of(layer))

    def backward(dy: Array) -> Array:
        partials, zeros = buffer(plan.threads.size, *W.shape), buffer(layer.channels)
        windows = windows_of(plan, image, corners, W.value)
        plan.call(correlate, partials=partials, dy=dy, zeros=zeros, windows=windows)
        add_up(plan, W.gradient, partials)
        bias_gradient(plan, layer, dy)
        if not needs_dx:
            return x

        # dx is a convolution too: of dy, spread back out to the windows' places, by W flipped.
        (height, width), (step_y, step_x) = window.size, window.stride
        spread = buffer(len(x), image.shape[1] + height - 1, image.shape[2] + width - 1, y.shape[3])
        places = pixels_of(spread)[:, height - 1 :: step_y, width - 1 :: step_x]
        copy(plan, spread, places[:, : y.shape[1], : y.shape[2]], dy, pixels_of(dy), y.shape[3])
        dx_corners = inside(corners_of(spread, window.size), window.padding)
        return convolved(plan, spread, dx_corners, flipped(plan, W.value), buffer(x.shape[3]))

    return y, backward


def convolved(plan: Recording, image: Array, corners: Array, weights: Array, bias: Array) -> Array:
    y = buffer(*corners.shape, len(bias))
    windows = windows_of(plan, image, corners, weights)
    plan.call(convolve, y=y, weights=weights, bias=bias, windows=windows)
    return y


def windows_of(plan: Recording, image: Array, corners: Array, weights: Array) -> list[Windows]:
    height, width, _, channels = weights.shape
    taps, code = taps_of(image, (height, width)), gemm_for(plan, channels)
    return [Windows(image, table(corners), corners.size, table(taps), taps.size, channels, code)]


def bias_of(layer: nn.Convolution) -> Array:
    return layer.biases.value if layer.biases else buffer(layer.channels)


def bias_gradient(plan: Plan, layer: nn.Convolution, dy: Array) -> None:
    if layer.biases:  # over examples and rows first, which is wide enough for threads to share
        add_up(plan, layer.biases.gradient, add_up(plan, buffer(*dy.shape[2:]), dy))


def add_up(plan: Plan, total: Array, terms: Array) -> Array:
    sizes = {"height": terms.size // total.size, "size": total.size, "grain": LANES}
    plan.call(sum_rows, parts=1 + terms.size // FEWEST_MOVED, y=total, x=terms, **sizes)
    return total


def flipped(plan: Plan, weights: Array) -> Array:
    """The weights that carry dy back to dx: upside down, and with inputs and outputs swapped."""
    return rearranged(plan, weights, numbered(weights)[::-1, ::-1].swapaxes(2, 3))


def numbered(array: Array) -> Array:
    return np.arange(array.size).reshape(array.shape)


def rearranged(plan: Plan, x: Array, sources: Array, y: Array | None = None) -> Array:
    y = buffer(*sources.shape) if y is None else y
    plan.call(
        take, parts=1 + y.size // FEWEST_MOVED, y=y, x=x, sources=table(sources), size=sources.size
    )
    return y


@Kernel
def convolve(
    part: int, parts: int, y: Floats, weights: Floats, bias: Floats, windows: Sequence[Windows]
) -> None:
    x, corners, height, taps, depth, channels, code = windows[0]
    first, end = share(height, part, parts, WHOLE_TILES)
    rows = Gathered(x, at(corners, first), taps, end - first, depth)
    out = Matrix(at(y, first * channels), channels)
    gemm(code, out, Matrix(bias, 0), rows, Matrix(weights, channels), channels)


@Kernel
def correlate(
    part: int, parts: int, partials: Floats, dy: Floats, zeros: Floats, windows: Sequence[Windows]
) -> None:
    """This part's term of the weights' gradient: windows.T @ dy, by swapping the two tables."""
    x, corners, height, taps, depth, channels, code = windows[0]
    first, end = share(height, part, parts)
    out, start = Matrix(at(partials, part * depth * channels), channels), Matrix(zeros, 0)
    for block in range(first, end, BLOCK):
        columns = Gathered(x, taps, at(corners, block), depth, min(BLOCK, end - block))
        gemm(code, out, start, columns, Matrix(at(dy, block * channels), channels), channels)
        start = out
