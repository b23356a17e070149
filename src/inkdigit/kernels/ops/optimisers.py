"""An optimiser's step, L2 included, in one pass over the flat vectors."""

import numpy as np

from inkdigit import nn
from inkdigit.kernels.runtime.compiler import Floats, Kernel, helper, share
from inkdigit.kernels.runtime.plan import Plan
from inkdigit.kernels.runtime.threads import Team
from inkdigit.kernels.vectors import LANES, absolute, load, sqrt, store_first, where
from inkdigit.nn import Array
from inkdigit.nn.engine import Update

TINY = 1e-30


def fused_update(
    team: Team, network: nn.Network, optimiser: nn.SGD | nn.Adam, state: Array, l2: float
) -> Update:
    plan, settings = Plan(team), np.zeros((2, 6), np.float32)
    # Weights are penalised and biases are not, so each half gets its own call and settings.
    halves = slice(network.penalised), slice(network.penalised, None)
    for half, half_settings in zip(halves, settings, strict=True):
        plan.call(
            adam if isinstance(optimiser, nn.Adam) else descend,
            parameters=network.parameters[half],
            gradient=network.gradient[half],
            m=state[0, half],
            v=state[-1, half],
            settings=half_settings,
            size=network.parameters[half].size,
        )

    def update(rate: float, step: int) -> None:
        if isinstance(optimiser, nn.Adam):
            beta1, beta2, kept = optimiser.beta1, optimiser.beta2, 1 - rate * optimiser.weight_decay
            root = (1 - beta2**step) ** 0.5  # both corrections fold into the rate and epsilon
            common = beta1, beta2, rate * root / (1 - beta1**step), optimiser.epsilon * root
            settings[:] = (l2, kept, *common), (0, 1, *common)
        else:
            momentum = optimiser.momentum
            rates = (rate * momentum, rate) if optimiser.nesterov else (rate, 0)
            settings[:, :4] = (l2, momentum, *rates), (0, momentum, *rates)
        plan.play()

    return update


@helper
def flushed(x: Floats) -> Floats:
    """A memory that decays for long would turn denormal, and denormal numbers are slow."""
    return where(absolute(x) > TINY, x, 0)


@Kernel
def descend(
    part: int,
    parts: int,
    parameters: Floats,
    gradient: Floats,
    m: Floats,
    settings: Floats,
    size: int,
) -> None:
    l2, momentum, rate, look_ahead = settings[0], settings[1], settings[2], settings[3]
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
    settings: Floats,
    size: int,
) -> None:
    l2, kept, beta1, beta2 = settings[0], settings[1], settings[2], settings[3]
    rate, epsilon = settings[4], settings[5]
    first, end = share(size, part, parts, LANES)
    for i in range(first, end, LANES):
        p = load(parameters, i)
        g = load(gradient, i) + l2 * p
        mean = flushed(beta1 * load(m, i) + (1 - beta1) * g)
        square = flushed(beta2 * load(v, i) + (1 - beta2) * g * g)
        store_first(m, i, mean, end - i)
        store_first(v, i, square, end - i)
        store_first(parameters, i, kept * p - rate * mean / (sqrt(square) + epsilon), end - i)
