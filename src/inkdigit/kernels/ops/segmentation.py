"""The sum at the end of a skip connection, upsampling, and the loss for each pixel."""

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.im2col import copy, pixels_of
from inkdigit.kernels.ops.losses import (
    NEGLIGIBLE,
    Outcomes,
    sigmoid,
    sigmoid_cross_entropy,
)
from inkdigit.kernels.ops.pooling import pools_of
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.runtime.plan import Plan, buffer, constant, table
from inkdigit.kernels.vectors import (
    LANES,
    absolute,
    added_up,
    filled,
    load,
    store,
    store_first,
    where,
)
from inkdigit.nn import Array, Backward
from inkdigit.nn.convolution import pair
from inkdigit.nn.segmentation import FULL, IGNORED


def added(plan: Plan, a: Array, b: Array) -> Array:
    """It is written over b."""
    plan.call(add, y=b, a=a, size=a.size)
    return b


def copied(plan: Plan, x: Array) -> Array:
    y, starts = buffer(*x.shape), np.arange(len(x)) * x[0].size
    copy(plan, y, starts, x, starts, x[0].size)
    return y


@Kernel
def add(part: int, parts: int, y: Floats, a: Floats, size: int) -> None:
    first, end = share(size, part, parts, LANES)
    for i in range(first, end, LANES):
        store(y, i, load(a, i) + load(y, i))


def upsample(plan: Plan, x: Array, layer: nn.Upsample) -> tuple[Array, Backward]:
    (down, across), channels = pair(layer.size), x.shape[3]
    y = buffer(len(x), *layer.build(x.shape[1:]))
    copy(plan, y, pixels_of(y), x, pixels_of(x).repeat(down, 1).repeat(across, 2), channels)

    def backward(dy: Array) -> Array:
        dx, pooling = buffer(*x.shape), nn.MaxPool(layer.size)
        pooling.build(y.shape[1:])
        sizes = {"blocks": x.size // channels, "area": down * across, "channels": channels}
        plan.call(sum_blocks, y=dx, x=dy, places=table(pools_of(pixels_of(y), pooling)), **sizes)
        return dx

    return y, backward


@Kernel
def sum_blocks(
    part: int, parts: int, y: Floats, x: Floats, places: Ints, blocks: int, area: int, channels: int
) -> None:
    first, end = share(blocks, part, parts)
    for block in range(first, end):
        for j in range(0, channels, LANES):
            total = load(x, places[block * area] + j)
            for pixel in range(1, area):
                total += load(x, places[block * area + pixel] + j)
            store_first(y, block * channels + j, total, channels - j)


def pixel_loss(plan: Plan, loss: nn.PixelCrossEntropy, logits: Array, outcomes: Outcomes) -> Array:
    """Fill in each example's loss, and give the derivative of sum(shares * losses)."""
    dlogits, (examples, *image, channels) = buffer(*logits.shape), logits.shape
    weights = np.broadcast_to(loss.weights, (LANES, channels)) / np.prod(image)
    plan.call(
        measure_pixels,
        dlogits=dlogits,
        logits=logits,
        weights=constant(weights),
        lanes=constant(np.arange(LANES)),
        examples=examples,
        size=logits[0].size,
        channels=channels,
        **outcomes.arguments(),
    )
    return dlogits


@Kernel
def measure_pixels(
    part: int,
    parts: int,
    losses: Floats,
    dlogits: Floats,
    logits: Floats,
    labels: Ints,
    shares: Floats,
    weights: Floats,
    lanes: Floats,
    examples: int,
    size: int,
    channels: int,
) -> None:
    """`weights` is for LANES pixels, which fill whole vectors. `lanes` numbers the lanes."""
    first, end = share(examples, part, parts)
    for n in range(first, end):
        loss, stop = 0.0, (n + 1) * size
        for start in range(n * size, stop, channels * LANES):
            total = filled(load(lanes, 0), 0.0)
            for i in range(start, min(start + channels * LANES, stop), LANES):
                z, label = load(logits, i), 1.0 * load(labels, i)
                target, (p, small) = label * (1 / FULL), sigmoid(z)
                weight = where(label != IGNORED, load(weights, i - start), 0)
                each = weight * sigmoid_cross_entropy(z, target, small)
                total += where(stop - i > load(lanes, 0), each, 0)
                error = p - target
                error = where(absolute(error) <= NEGLIGIBLE, 0, error)
                store_first(dlogits, i, shares[n] * weight * error, stop - i)
            loss += added_up(total)
        losses[n] = loss
