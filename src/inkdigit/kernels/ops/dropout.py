"""Dropout. It draws from NumPy's own generator, so it silences the units that `nn` would."""

from math import ceil

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.activations import scale_by
from inkdigit.kernels.runtime.arguments import Floats, Words
from inkdigit.kernels.runtime.compiler import Kernel, invoke
from inkdigit.kernels.runtime.plan import buffer, constant
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.nn import Array, Backward

DRAWN_BITS = 24  # NumPy makes a random float32 from so many upper bits of 32


def dropout(plan: Recording, x: Array, layer: nn.Dropout) -> tuple[Array, Backward]:
    """In place, as ReLU is."""
    mask = buffer(*x.shape)
    plan.call(
        draw_mask,
        parts=1,
        mask=mask,
        source=plan.randomness.addresses,
        factors=constant(np.array([0, 1 / (1 - layer.share)])),
        least=ceil(np.float32(layer.share) * 2**DRAWN_BITS) << 32 - DRAWN_BITS,
        size=x.size,
    )

    def masked(values: Array) -> Array:
        plan.call(scale_by, x=values, factors=mask, **plan.shared_out(x))
        return values

    return masked(x), masked


@Kernel
def draw_mask(
    part: int, parts: int, mask: Floats, source: Words, factors: Floats, least: int, size: int
) -> None:
    """Looking the factor up spares a branch that no processor could predict."""
    function, state = source[0], source[1]
    for i in range(size):
        mask[i] = factors[int(invoke(function, (state,)) >= least)]
