"""3x3 convolution with about a quarter of the multiplications, by Winograd's algorithm.

An m x m tile of the output is  A.T [(G w G.T) * (B.T x B)] A,  where x is the input's tile, which
is 2 larger, and * multiplies entry by entry. Summed over channels, each entry is a matrix product.
"""

from collections.abc import Sequence

from inkdigit import nn
from inkdigit.kernels.ops.convolution import add_up, bias_gradient, bias_of, numbered, rearranged
from inkdigit.kernels.ops.gemm import Gathered, Matrix, gemm, gemm_for
from inkdigit.kernels.ops.layout import clear, starting_in
from inkdigit.kernels.ops.matmul import Product, matmul
from inkdigit.kernels.ops.views import View
from inkdigit.kernels.ops.winograd_tiles import (
    BLOCK,
    Tiles,
    fetch_ahead,
    matrices,
    plane_of,
    side_for,
    tiles_of,
    transform_block,
)
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.runtime.plan import buffer, constant
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, NARROW, at
from inkdigit.nn import Array, Backward


def suits(layer: nn.Convolution) -> bool:
    """With few channels, the transforms cost more than they save."""
    window, channels = layer.window, layer.weights.shape[2:]
    is_plain = (window.size, window.stride) == ((3, 3), (1, 1)) and max(window.padding) <= 2
    return is_plain and all(count >= LANES and count % NARROW == 0 for count in channels)


def winograd(plan: Recording, x: Array, layer: nn.Convolution) -> tuple[Array, Backward]:
    W, (_, _, inputs, outputs), needs_dx = layer.weights, layer.weights.shape, plan.needs_dx
    y = buffer(len(x), *layer.window.places(x.shape[1:]), outputs)
    side = side_for(y.shape[1:3])
    entries, G_G = (side + 2) ** 2, matrices(side)["weights"]

    def tiled(images: Array, name: str) -> list[Tiles]:
        return [tiles_of(plan, images, name, y.shape[1:3], layer.window.padding)]

    xs, transformed = tiled(x, "x"), buffer(entries, inputs * outputs)
    mixed(plan if plan.training else plan.prologue, transformed, G_G, W.value)
    plan.call(
        convolve_tiles,
        weights=transformed,
        bias=bias_of(layer),
        everywhere=side + 3,
        zeros=buffer(outputs),
        x=xs,
        y=tiled(y, "y"),
        tiles=len(x) * xs[0].in_an_image,
        code=gemm_for(plan, outputs),
    )

    def backward(dy: Array) -> Array:
        partials = buffer(plan.threads.size, entries, inputs * outputs)
        dx, turned = x, W.value
        if needs_dx:
            dx, swapped = buffer(*x.shape), numbered(W.value).swapaxes(2, 3)
            turned = buffer(entries, inputs * outputs)
            mixed(plan, turned, G_G, rearranged(plan, W.value, swapped))
        plan.call(
            carry_tiles_back,
            partials=partials,
            turned=turned,
            zeros=buffer(max(inputs, outputs)),
            x=xs,
            dy=tiled(dy, "dy"),
            dx=tiled(dx, "dx"),
            needs_dx=needs_dx,
            examples=len(x),
            dweights_code=gemm_for(plan, outputs),
            dx_code=gemm_for(plan, inputs),
        )
        total = add_up(plan, buffer(*partials.shape[1:]), partials)
        mixed(plan, W.gradient, G_G.T, total)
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
    bias: Floats,
    everywhere: int,
    zeros: Floats,
    x: Sequence[Tiles],
    y: Sequence[Tiles],
    tiles: int,
    code: int,
) -> None:
    """The bias goes into the entry that A carries, unchanged, to all of a tile's outputs."""
    xs, ys = x[0], y[0]
    inputs, outputs = xs.channels, ys.channels
    first, end = share(tiles, part, parts)
    for block in range(first, end, BLOCK):
        count = min(BLOCK, end - block)
        transform_block(xs, part, block, count, to_images=False)
        for entry in range(xs.entries):
            fetch_ahead(xs, block + BLOCK, entry)
            fetch_ahead(ys, block, entry)
            out = Matrix(plane_of(ys, part, entry), outputs)
            left = Gathered(plane_of(xs, part, entry), xs.rows, xs.columns, count, inputs)
            right = Matrix(at(weights, entry * inputs * outputs), outputs)
            gemm(code, out, Matrix(bias if entry == everywhere else zeros, 0), left, right, outputs)
        transform_block(ys, part, block, count, to_images=True)


@Kernel
def carry_tiles_back(
    part: int,
    parts: int,
    partials: Floats,
    turned: Floats,
    zeros: Floats,
    x: Sequence[Tiles],
    dy: Sequence[Tiles],
    dx: Sequence[Tiles],
    needs_dx: int,
    examples: int,
    dweights_code: int,
    dx_code: int,
) -> None:
    """This part's term of the transformed weights' gradient, and dx for its examples.

    Both follow from the same transformed dy. `turned` has inputs and outputs swapped.
    """
    xs, dys, dxs = x[0], dy[0], dx[0]
    inputs, outputs, each, nothing = xs.channels, dys.channels, xs.in_an_image, Matrix(zeros, 0)
    first, end = share(examples, part, parts)
    for block in range(first * each, end * each, BLOCK):
        count = min(BLOCK, end * each - block)
        transform_block(xs, part, block, count, to_images=False)
        transform_block(dys, part, block, count, to_images=False)
        for entry in range(xs.entries):
            fetch_ahead(xs, block + BLOCK, entry)
            fetch_ahead(dys, block + BLOCK, entry)
            of_x, of_dy = plane_of(xs, part, entry), plane_of(dys, part, entry)
            out = Matrix(at(partials, (part * xs.entries + entry) * inputs * outputs), outputs)
            start = out if block > first * each else nothing
            left = Gathered(of_x, xs.columns, xs.rows, inputs, count)
            gemm(dweights_code, out, start, left, Matrix(of_dy, outputs), outputs)
            if needs_dx:
                left = Gathered(of_dy, dys.rows, dys.columns, count, outputs)
                right = Matrix(at(turned, entry * inputs * outputs), inputs)
                out = Matrix(plane_of(dxs, part, entry), inputs)
                gemm(dx_code, out, nothing, left, right, inputs)
        if needs_dx:
            for example in starting_in(block, count, each):
                clear(at(dxs.images, example * dxs.size), dxs.size)
            transform_block(dxs, part, block, count, to_images=True)
