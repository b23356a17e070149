"""An optimiser's step, L2 included, in one pass over the flat vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.runtime.arguments import Floats, struct
from inkdigit.kernels.runtime.compiler import Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.kernels.vectors import LANES, absolute, load, sqrt, store_first, where
from inkdigit.nn import Array
from inkdigit.nn.engine import Update

TINY = 1e-30


class SgdStep(NamedTuple):
    l2: float
    momentum: float
    rate: float
    look_ahead: float  # the rate for the gradient itself, as Nesterov has it


class AdamStep(NamedTuple):
    l2: float
    kept: float  # of each weight, after decay
    beta1: float
    beta2: float
    rate: float
    epsilon: float


def fused_update(
    threads: ThreadPool, network: nn.Network, optimiser: nn.SGD | nn.Adam, state: Array, l2: float
) -> Update:
    is_adam = isinstance(optimiser, nn.Adam)
    plan, steps = Plan(threads), np.zeros((2, 1), struct(AdamStep if is_adam else SgdStep))
    # Weights are penalised and biases are not, so each half gets its own call and step.
    halves = slice(network.penalised), slice(network.penalised, None)
    for half, half_step in zip(halves, steps, strict=True):
        plan.call(
            adam if is_adam else sgd,
            parameters=network.parameters[half],
            gradient=network.gradient[half],
            step=half_step,
            size=network.parameters[half].size,
            **dict(zip("mv", state[:, half], strict=False)),
        )

    def update(rate: float, step: int) -> None:
        if isinstance(optimiser, nn.Adam):
            beta1, beta2, kept = optimiser.beta1, optimiser.beta2, 1 - rate * optimiser.weight_decay
            root = (1 - beta2**step) ** 0.5  # both corrections fold into the rate and epsilon
            common = beta1, beta2, rate * root / (1 - beta1**step), optimiser.epsilon * root
            steps[0, 0], steps[1, 0] = AdamStep(l2, kept, *common), AdamStep(0, 1, *common)
        else:
            momentum = optimiser.momentum
            rates = (rate * momentum, rate) if optimiser.nesterov else (rate, 0)
            steps[0, 0], steps[1, 0] = SgdStep(l2, momentum, *rates), SgdStep(0, momentum, *rates)
        plan.run()

    return update


@helper
def flushed(x: Floats) -> Floats:
    """A memory that decays for long would turn denormal, and denormal numbers are slow."""
    return where(absolute(x) > TINY, x, 0)


@Kernel
def sgd(
    part: int,
    parts: int,
    parameters: Floats,
    gradient: Floats,
    m: Floats,
    step: Sequence[SgdStep],
    size: int,
) -> None:
    l2, momentum, rate, look_ahead = step[0]
    first, end = share(size, part, parts, LANES)
    for i in range(first, end, LANES):
        p = load(parameters, i)
        g = load(gradient, i) + l2 * p
        velocity = flushed(momentum * load(m, i) + g)
        store_first(m, i, velocity, end - i)
        store_first(parameters, i, p - rate * velocity - look_ahead * g, end - i)


@Kernel
def adam(
    part: int,
    parts: int,
    parameters: Floats,
    gradient: Floats,
    m: Floats,
    v: Floats,
    step: Sequence[AdamStep],
    size: int,
) -> None:
    l2, kept, beta1, beta2, rate, epsilon = step[0]
    first, end = share(size, part, parts, LANES)
    for i in range(first, end, LANES):
        p = load(parameters, i)
        g = load(gradient, i) + l2 * p
        mean = flushed(beta1 * load(m, i) + (1 - beta1) * g)
        square = flushed(beta2 * load(v, i) + (1 - beta2) * g * g)
        store_first(m, i, mean, end - i)
        store_first(v, i, square, end - i)
        store_first(parameters, i, kept * p - rate * mean / (sqrt(square) + epsilon), end - i)
