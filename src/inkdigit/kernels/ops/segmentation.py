"""The sum at the end of a skip connection, upsampling, and the loss for each pixel."""

import math

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.im2col import copy, pixels_of
from inkdigit.kernels.ops.losses import NEGLIGIBLE, Outcomes
from inkdigit.kernels.ops.pooling import pools_of
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, share
from inkdigit.kernels.runtime.plan import Plan, buffer, table
from inkdigit.kernels.vectors import LANES, load, store, store_first
from inkdigit.nn import Array, Backward
from inkdigit.nn.convolution import pair
from inkdigit.nn.segmentation import FULL, IGNORED


def added(plan: Plan, a: Array, b: Array) -> Array:
    y = buffer(*a.shape)
    plan.call(add, y=y, a=a, b=b, size=a.size)
    return y


def copied(plan: Plan, x: Array) -> Array:
    y, starts = buffer(*x.shape), np.arange(len(x)) * x[0].size
    copy(plan, y, starts, x, starts, x[0].size)
    return y


@Kernel
def add(part: int, parts: int, y: Floats, a: Floats, b: Floats, size: int) -> None:
    first, end = share(size, part, parts, LANES)
    for i in range(first, end, LANES):
        store(y, i, load(a, i) + load(b, i))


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
    dlogits, pixels = buffer(*logits.shape), logits[0, ..., 0].size
    plan.call(
        measure_pixels,
        dlogits=dlogits,
        logits=logits,
        weights=(np.broadcast_to(loss.weights, logits.shape[-1]) / pixels).astype(np.float32),
        examples=len(logits),
        pixels=pixels,
        channels=logits.shape[-1],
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
    examples: int,
    pixels: int,
    channels: int,
) -> None:
    first, end = share(examples, part, parts)
    for n in range(first, end):
        loss = 0.0
        for pixel in range(n * pixels, (n + 1) * pixels):
            for channel in range(channels):
                i = pixel * channels + channel
                dlogits[i] = 0
                if labels[i] != IGNORED:
                    z, target, small = logits[i], labels[i] / FULL, math.exp(-abs(logits[i]))
                    loss += weights[channel] * (max(z, 0) - target * z + math.log1p(small))
                    error = (1 if z >= 0 else small) / (1 + small) - target
                    if abs(error) > NEGLIGIBLE:
                        dlogits[i] = shares[n] * weights[channel] * error
        losses[n] = loss
