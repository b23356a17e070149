"""After a run has diverged: short trials, to find a rate that does not."""

from math import floor, inf, log10

import numpy as np

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.errors import DivergedError
from inkdigit.nn.engine import Engine, UpdateRule
from inkdigit.training.divergence import DivergenceGuard
from inkdigit.training.settings import Settings
from inkdigit.training.snapshots import Snapshot

STEPS = 60  # in a trial
LARGEST_BATCH = 256
HIGHEST_RATE = 1.0
TRIALS = 24  # two for each power of ten


def rate_advice(engine: Engine, settings: Settings, examples: Examples, start: Snapshot) -> str:
    """It leaves the network as it was at `start`."""
    if not isinstance(settings.optimiser, nn.Optimiser):
        return "Scale the inputs, or start from smaller weights"
    top = floor(log10(min(settings.rate, HIGHEST_RATE)))
    ladder = [float(f"{3 - 2 * (n % 2)}e{top - n // 2}") for n in range(TRIALS)]
    best, lowest = None, inf
    for rate in (rate for rate in ladder if rate <= min(settings.rate / 3, HIGHEST_RATE)):
        start.restore()
        with np.errstate(all="ignore"):
            share = trial(engine, settings, settings.optimiser, examples, rate)
        if share < min(lowest, 1):
            best, lowest = rate, share
        elif lowest < 0.9:  # past the best: lower rates only learn more slowly
            break
    start.restore()
    if best is None:
        return "No lower rate learned in a short trial; scale the inputs, or shrink the start"
    return (
        f"Try a lower rate: in a short trial {best:g} learned best, where {settings.rate:g} failed"
    )


def trial(
    engine: Engine, settings: Settings, optimiser: nn.Optimiser, examples: Examples, rate: float
) -> float:
    """The last losses as a share of the first, after a few steps at the schedule's peak."""
    size = min(settings.batch_size or len(examples), len(examples))
    steps_an_epoch = -(-len(examples) // size)
    steps = np.linspace(1, steps_an_epoch * settings.epochs, 100).astype(int)
    rate *= float(settings.schedule.factors(steps, steps_an_epoch, settings.epochs).max())
    size = min(size, LARGEST_BATCH)
    rule = UpdateRule(optimiser, optimiser.initial_state(engine.network), settings.l2)
    rng, guard, means = np.random.default_rng(settings.seed), DivergenceGuard(), []
    for step in range(1, STEPS * max(32 // size, 1) + 1):  # small batches learn little a step
        batch = examples[rng.integers(len(examples), size=size)]
        _, losses = engine.backpropagate(batch.inputs, batch.answers, np.full(size, 1 / size), rng)
        means.append(float(losses.mean()))
        try:
            guard.check_loss(means[-1])
        except DivergedError:
            return inf
        engine.update(rule, rate, step)
    return inf if guard.has_surged else float(np.mean(means[len(means) // 2 :])) / guard.first_loss
