"""An optimiser's step, L2 included, in one pass over the flat vectors."""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.muon import step_matrices
from inkdigit.kernels.runtime.arguments import Floats
from inkdigit.kernels.runtime.compiler import Kernel, helper
from inkdigit.kernels.runtime.plan import EachStep, buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, absolute, load, sqrt, store_first, where
from inkdigit.nn import Array
from inkdigit.nn.engine import UpdateRule

TINY = 1e-30  # far enough above the denormal numbers that one step cannot reach them
MOST_FACTORS = 6  # that a kernel takes for each step


class Span(NamedTuple):
    """Some of the parameters, and the part that steps them."""

    part: int
    first: int
    end: int
    is_penalised: int


def can_fuse(optimiser: nn.Optimiser) -> bool:
    return type(optimiser) in (nn.SGD, nn.Adam, nn.Muon)


def update(plan: Recording, network: nn.Network, rule: UpdateRule) -> Callable[[Array, int], None]:
    """Record a step. The result takes the rates of the next steps, and the first one's number."""
    optimiser, l2 = rule.optimiser, rule.l2
    factors, spans = buffer(plan.steps, MOST_FACTORS), spans_of(plan, network)
    if isinstance(optimiser, nn.Muon):
        muon_rates = step_matrices(plan, network, optimiser, rule.state[0], l2)
        optimiser, spans = optimiser.adam, spans[-1:]
    plan.call(
        adam if isinstance(optimiser, nn.Adam) else sgd,
        parts=1 + max(span.part for span in spans),
        parameters=network.parameters,
        gradient=network.gradient,
        factors=EachStep(factors),
        spans=spans,
        count=len(spans),
        **dict(zip("mv", rule.state, strict=False)),
    )

    def schedule(rates: Array, first: int) -> None:
        if isinstance(rule.optimiser, nn.Muon):
            muon_rates[: len(rates), 0] = rates
        if isinstance(optimiser, nn.Adam):
            beta1, beta2, steps = optimiser.beta1, optimiser.beta2, first + np.arange(len(rates))
            root = np.sqrt(1 - beta2**steps)  # both corrections fold into the rate and epsilon
            corrected = rates * root / (1 - beta1**steps), optimiser.epsilon * root
            columns = [l2, rates * optimiser.weight_decay, beta1, beta2, *corrected]
        elif isinstance(optimiser, nn.SGD):
            momentum = optimiser.momentum
            both = (rates * momentum, rates) if optimiser.nesterov else (rates, 0)
            columns = [l2, momentum, *both]
        for index, column in enumerate(columns):
            factors[: len(rates), index] = column

    return schedule


def spans_of(plan: Recording, network: nn.Network) -> list[Span]:
    """Each part gets the rows of the weights that it has in the dense layers."""
    spans, start = [], 0
    for layer in network.layers:
        for weights in (p for p in layer.parameters.values() if p.penalised):
            *rows, width = weights.shape or (1,)
            for part, own in enumerate(plan.columns_owned(prod(rows))):
                spans.append(Span(part, start + own.start * width, start + own.stop * width, True))
            start += weights.value.size
    return [*spans, Span(0, start, len(network.parameters), False)]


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
    factors: Floats,
    spans: Sequence[Span],
    count: int,
) -> None:
    """`look_ahead` is the rate for the gradient itself, as Nesterov has it."""
    penalty, momentum, rate, look_ahead = factors[0], factors[1], factors[2], factors[3]
    for index in range(count):
        owner, first, end, is_penalised = spans[index]
        l2 = penalty * is_penalised
        for i in range(first, end if owner == part else first, LANES):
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
    factors: Floats,
    spans: Sequence[Span],
    count: int,
) -> None:
    penalty, decay = factors[0], factors[1]
    beta1, beta2, rate, epsilon = factors[2], factors[3], factors[4], factors[5]
    for index in range(count):
        owner, first, end, is_penalised = spans[index]
        l2, kept = penalty * is_penalised, 1 - decay * is_penalised
        for i in range(first, end if owner == part else first, LANES):
            p = load(parameters, i)
            g = load(gradient, i) + l2 * p
            mean = flushed(beta1 * load(m, i) + (1 - beta1) * g)
            square = flushed(beta2 * load(v, i) + (1 - beta2) * g * g)
            store_first(m, i, mean, end - i)
            store_first(v, i, square, end - i)
            store_first(parameters, i, kept * p - rate * mean / (sqrt(square) + epsilon), end - i)
