"""Dropout. It draws from NumPy's own generator, so it silences the units that `nn` would."""

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.activations import scale_by
from inkdigit.kernels.runtime.arguments import Floats, Words
from inkdigit.kernels.runtime.compiler import Kernel, invoke
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.nn import Array, Backward


def dropout(plan: Recording, x: Array, layer: nn.Dropout) -> tuple[Array, Backward]:
    """In place, as ReLU is."""
    mask, numbers = buffer(*x.shape), np.array([layer.share, 1 / (1 - layer.share)], np.float32)
    source = plan.randomness.addresses
    plan.call(draw_mask, parts=1, mask=mask, source=source, numbers=numbers, size=x.size)

    def masked(values: Array) -> Array:
        plan.call(scale_by, x=values, factors=mask, **plan.shared_out(x))
        return values

    return masked(x), masked


@Kernel
def draw_mask(
    part: int, parts: int, mask: Floats, source: Words, numbers: Floats, size: int
) -> None:
    share, growth = numbers[0], numbers[1]
    for i in range(size):
        uniform = (invoke(source[0], (source[1],)) >> 8) / 2**24  # as NumPy makes a float32
        mask[i] = growth * (uniform >= share)
