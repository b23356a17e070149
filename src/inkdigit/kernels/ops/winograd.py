"""Convolution with as few as a quarter of the multiplications, by Winograd's algorithm.

A tile of the output is  A.T [(G w G.T) * (B.T x B)] A,  where x is the input's tile and *
multiplies entry by entry. Summed over channels, each entry is a matrix product.
"""

from collections.abc import Sequence
from math import inf

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.convolution import add_up, bias_gradient, bias_of, numbered, rearranged
from inkdigit.kernels.ops.layout import clear, starting_in
from inkdigit.kernels.ops.matmul import Product, matmul
from inkdigit.kernels.ops.views import View
from inkdigit.kernels.ops.winograd_products import gradient_kernel, product_kernel
from inkdigit.kernels.ops.winograd_tiles import BLOCK, Tiles, Tiling, tiles_of, tiling_for
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, invoke, share
from inkdigit.kernels.runtime.plan import buffer, constant
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, NARROW, at
from inkdigit.nn import Array, Backward


def suited_tiling(x: Array, layer: nn.Convolution) -> Tiling | None:
    """With few channels, the transforms cost more than they save.

    With few tiles, so does fetching the transformed weights, which are up to five times as many.
    """
    is_deep = all(count >= LANES and count % NARROW == 0 for count in layer.weights.shape[2:])
    tiling = tiling_for(layer.window, x.shape[1:])
    return tiling if is_deep and tiling and len(x) * tiling.in_an_image >= BLOCK else None


def winograd(
    plan: Recording, x: Array, layer: nn.Convolution, tiling: Tiling, has_relu: bool = False
) -> tuple[Array, Backward]:
    """The backward pass knows nothing of the ReLU, which is for predicting."""
    W, (_, _, inputs, outputs), needs_dx = layer.weights, layer.weights.shape, plan.needs_dx
    y, xs = buffer(len(x), *tiling.output, outputs), tiles_of(plan, tiling, x, "x")
    shape, G_G = (tiling.entries, inputs * outputs), np.kron(*tiling.matrices("weights"))
    address, tile = plan.threads.address, plan.processor.dense_tile

    plan.call(
        convolve_tiles,
        weights=mixed(plan if plan.training else plan.prologue, buffer(*shape), G_G, W.value),
        x=xs,
        y=tiles_of(plan, tiling, y, "y", bias_of(layer), 0 if has_relu else -inf),
        tiles=len(x) * tiling.in_an_image,
        product=address(product_kernel(tile(outputs))),
    )

    def backward(dy: Array) -> Array:
        partials = plan.scratch("partials", plan.threads.size, *shape)
        dx, turned = x, plan.scratch("weights", *shape)
        if needs_dx:
            dx, swapped = buffer(*x.shape), numbered(W.value).swapaxes(2, 3)
            mixed(plan, turned, G_G, rearranged(plan, W.value, swapped))
        plan.call(
            carry_tiles_back,
            partials=partials,
            turned=turned,
            x=xs,
            dy=tiles_of(plan, tiling, dy, "dy"),
            dx=tiles_of(plan, tiling, dx, "dx"),
            examples=len(x),
            gradient=address(gradient_kernel(tile(outputs))),
            product=address(product_kernel(tile(inputs))) if needs_dx else 0,
        )
        mixed(plan, W.gradient, G_G.T, add_up(plan, turned, partials))
        bias_gradient(plan, layer, dy)
        return dx

    return y, backward


def mixed(plan: Recording, y: Array, matrix: Array, x: Array) -> Array:
    """Set y to matrix @ x, for each pair of channels."""
    left = View.of(constant(matrix))
    right, out = View.of(x.reshape(matrix.shape[1], -1)), View.of(y.reshape(len(matrix), -1))
    owned = plan.columns_owned(out.shape[1])
    matmul(plan, [Product(out[:, own], left, right[:, own]) for own in owned])
    return y


@Kernel
def convolve_tiles(
    part: int,
    parts: int,
    weights: Floats,
    x: Sequence[Tiles],
    y: Sequence[Tiles],
    tiles: int,
    product: int,
) -> None:
    xs, ys = at(x, part), at(y, part)
    first, end = share(tiles, part, parts)
    for block in range(first, end, BLOCK):
        count = min(BLOCK, end - block)
        invoke(xs[0].transform, (xs, block, count))
        invoke(product, (ys, xs, weights, block, count))
        invoke(ys[0].transform, (ys, block, count))


@Kernel
def carry_tiles_back(
    part: int,
    parts: int,
    partials: Floats,
    turned: Floats,
    x: Sequence[Tiles],
    dy: Sequence[Tiles],
    dx: Sequence[Tiles],
    examples: int,
    gradient: int,
    product: int,
) -> None:
    """This part's term of the transformed weights' gradient and, given `product`, its share of dx.

    Both follow from the same transformed dy. `turned` has inputs and outputs swapped.
    """
    xs, dys, dxs = at(x, part), at(dy, part), at(dx, part)
    each, size = xs[0].in_an_image, xs[0].entries * xs[0].channels * dys[0].channels
    dweights = at(partials, part * size)
    clear(dweights, size)
    first, end = share(examples, part, parts)
    for block in range(first * each, end * each, BLOCK):
        count = min(BLOCK, end * each - block)
        invoke(xs[0].transform, (xs, block, count))
        invoke(dys[0].transform, (dys, block, count))
        invoke(gradient, (dweights, xs, dys, block, count))
        if product:
            invoke(product, (dxs, dys, turned, block, count))
            for example in starting_in(block, count, each):
                clear(at(dxs[0].images, example * dxs[0].size), dxs[0].size)
            invoke(dxs[0].transform, (dxs, block, count))
