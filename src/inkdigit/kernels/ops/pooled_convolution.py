"""A convolution, the max-pooling after it and any ReLU after that, as one step."""

from collections.abc import Sequence
from functools import cache
from math import prod

from inkdigit import nn
from inkdigit.kernels.ops.convolution import Windows, bias_of, convolved, windows_of
from inkdigit.kernels.ops.from_argmax import Winners, from_argmax
from inkdigit.kernels.ops.im2col import corners_of, cropped, padded, pixels_of
from inkdigit.kernels.ops.pooling import Maxima, keep, maxima_of, pooled, pools_of
from inkdigit.kernels.ops.winograd import suited_tiling, winograd
from inkdigit.kernels.processors import Tile
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.tiles import add_outer, listed_rows, load_tile, strided_rows
from inkdigit.kernels.vectors import (
    LANES,
    NARROW,
    at,
    bits,
    filled,
    load,
    load_narrow,
    stack,
    where,
)
from inkdigit.nn import Array, Backward

AREA = 4  # of the usual pool, for which the unpooled image never leaves the registers
LISTED = 256  # pools that are sorted into inked and blank at a time


def can_fuse(plan: Recording, layer: nn.Convolution) -> bool:
    """Adding to dx by whole vectors is safe only if a window's row is at least one vector long."""
    _, width, channels, _ = layer.weights.shape
    return width * channels >= NARROW or not plan.needs_dx


def pooled_convolution(
    plan: Recording, x: Array, layer: nn.Convolution, pooling: nn.MaxPool, has_relu: bool
) -> tuple[Array, Backward]:
    """Each argmax is given as the corner of its window."""
    window, channels, needs_dx = layer.window, layer.channels, plan.needs_dx
    tiling = suited_tiling(x, layer)
    if tiling and not plan.training:
        unpooled, _ = winograd(plan, x, layer, tiling)
        return pooled(plan, unpooled, pooling, pixels_of(unpooled), has_relu).y, lambda dy: dy

    image = padded(plan, x, window.padding)
    corners = corners_of(image, window.size, window.stride)
    if tiling:
        y, argmax, *_ = pooled(
            plan, winograd(plan, x, layer, tiling)[0], pooling, corners, has_relu
        )
    elif prod(pooling.window.size) == AREA:
        y, argmax = convolved_and_pooled(plan, image, pools_of(corners, pooling), layer, has_relu)
    else:
        unpooled = convolved(plan, image, corners, layer.weights.value, bias_of(layer))
        y, argmax, *_ = pooled(plan, unpooled, pooling, corners, has_relu)

    def backward(dy: Array) -> Array:
        winners = Winners(argmax, dy, y if has_relu else dy, len(x), y[0, ..., 0].size, channels)
        dimage = from_argmax(plan, layer, image, winners, needs_dx)
        return cropped(plan, dimage, window.padding) if needs_dx else x

    return y, backward


def convolved_and_pooled(
    plan: Recording, image: Array, pools: Array, layer: nn.Convolution, has_relu: bool
) -> tuple[Array, Array]:
    maxima = maxima_of(plan, pools, layer.channels, has_relu)
    tile = pooling_tile(plan.processor.dense_tile(layer.channels))
    # The pixels under a pool: where each of their rows starts, and how long the rows are.
    row, (_, width, inputs, _) = image[0, 0].size, layer.weights.shape
    down, across = divmod(int(pools[0, 0, 0, -1]), row)
    length = across + width * inputs
    plan.call(
        pooling_kernel(tile, plan.training),
        maxima=[maxima],
        weights=layer.weights.value,
        bias=bias_of(layer),
        windows=windows_of(plan, image, pools, layer.weights.value),
        under=down + layer.window.size[0] if length <= NARROW else 0,
        stride=row,
        length=length,
    )
    return maxima.y, maxima.argmax


def pooling_tile(tile: Tile) -> Tile:
    """A row for each window, in whole pools."""
    return tile._replace(rows=tile.rows // AREA * AREA)


@helper
def is_blank(x: Floats, rows: int, stride: int, length: int, paper: float) -> bool:
    """Whether every pixel of this patch is the paper's. The length is at most NARROW."""
    inked = load_narrow(x, 0) != paper
    for row in range(1, rows):
        inked = inked | (load_narrow(x, row * stride) != paper)
    return not bits(inked) & (1 << length) - 1


@cache
def pooling_kernel(tile: Tile, training: bool) -> Kernel:
    rows, vectors, lanes = tile
    pools = rows // AREA

    def convolve_and_pool(
        part: int,
        parts: int,
        maxima: Sequence[Maxima],
        weights: Floats,
        bias: Floats,
        windows: Sequence[Windows],
        under: int,
        stride: int,
        length: int,
    ) -> None:
        """The corners come pool by pool. Pools on blank paper are alike, so one serves for all."""
        out, (x, corners, _, taps, depth, channels, _) = maxima[0], windows[0]
        first, end = share(out.pools, part, parts)
        biases, starts = strided_rows(bias, 0, 0, rows, rows), stack(corners, rows)
        inked, blank = stack(corners, LISTED), stack(corners, LISTED)
        for block in range(first, end, LISTED):
            count = blanks = 0
            for p in range(block, min(block + LISTED, end)):  # no branch here depends on the ink
                inked[count] = blank[blanks] = p
                patch = at(x, corners[p * AREA])
                is_paper = under > 0 and is_blank(patch, under, stride, length, x[0])
                count, blanks = count + 1 - is_paper, blanks + is_paper
            if blanks:
                inked[count], count = blank[0], count + 1

            for top in range(0, count, pools):
                for i in range(rows):
                    starts[i] = corners[inked[min(top + i // AREA, count - 1)] * AREA + i % AREA]
                left = listed_rows(x, starts, 0, rows, rows)
                for j in range(0, channels, vectors * lanes):
                    sums = load_tile(biases, j, vectors, lanes)
                    for k in range(depth):
                        right = load_tile((weights,), k * channels + j, vectors, lanes)
                        sums = add_outer(sums, left, taps[k], right)
                    for n in range(pools):
                        p = inked[min(top + n, count - 1)]
                        labels = at(out.labels, p * AREA)
                        for v in range(vectors):
                            best = sums[n * AREA * vectors + v]
                            label = filled(best, labels[0])
                            for i in range(1, AREA):
                                value = sums[(n * AREA + i) * vectors + v]
                                label = where(value > best, labels[i], label)
                                best = where(value > best, value, best)
                            keep(out, p, j + v * lanes, best, label, training)

            for j in range(0, channels if blanks else 0, LANES):
                same = load(out.y, blank[0] * channels + j)
                for n in range(1, blanks):
                    p = blank[n]
                    keep(out, p, j, same, filled(same, out.labels[p * AREA]), training)

    return Kernel(convolve_and_pool, *tile, training)
