"""Follows a fit by MLPClassifier's rules: records its scores, lowers its rate, and ends it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from rich.progress import Progress

from inkdigit import nn
from inkdigit.nn import Array
from inkdigit.training import History, Observer, Score
from inkdigit.training.snapshots import Snapshot

ADAPTIVE_DROP = 5
LOWEST_ADAPTIVE_RATE = 1e-6


@dataclass
class Pace(nn.Schedule):
    """The share of the first rate that is in force. The watcher lowers it between epochs."""

    factor: float = 1.0

    def factors(self, steps: Array, steps_per_epoch: int, epochs: int) -> Array:
        return np.full(len(steps), self.factor)


@dataclass
class Memory:
    """What the optimiser keeps between calls to `partial_fit`. A trainer cannot be pickled."""

    pace: Pace
    state: Array | None = None
    steps: int = 0


class Watcher(Observer):
    """It keeps the estimator's public records, such as `loss_curve_` and `t_`, up to date."""

    def __init__(
        self, estimator: Any, network: nn.Network, memory: Memory, examples: int, l2: float
    ) -> None:
        self.estimator, self.network, self.memory = estimator, network, memory
        self.examples, self.l2 = examples, l2
        self.iterations, self.stalled, self.has_converged = 0, 0, False
        self.best: Snapshot | None = None
        self.best_rank = (-inf, -inf)
        self.bar: Progress | None = None

    @contextmanager
    def showing(self) -> Iterator[None]:
        bar = Progress(transient=True)
        if not (self.estimator.verbose and (bar.console.is_terminal or bar.console.is_jupyter)):
            yield
            return
        with bar as self.bar:
            self.task = bar.add_task("Training", total=1)
            yield

    def on_progress(self, done: float) -> None:
        if self.bar:
            self.bar.update(self.task, completed=done)

    def on_epoch(self, history: History, losses: Array) -> bool:
        own, scores = self.estimator, history.epochs[-1]
        weights = self.network.parameters[: self.network.penalised]
        own.loss_ = scores["train"].loss + self.l2 / 2 * float(np.einsum("i,i", weights, weights))
        own.loss_curve_.append(own.loss_)
        own.t_ += self.examples
        self.iterations += 1
        self.say(f"Iteration {self.iterations}, loss = {own.loss_:.8f}")
        if "holdout" in scores:
            own.validation_scores_ = [*(own.validation_scores_ or ()), scores["holdout"].accuracy]
            self.say(f"Validation score: {scores['holdout'].accuracy:f}")
        if own.solver not in ("adam", "sgd"):
            return False
        gain = self.validation_gain(scores["holdout"]) if own.early_stopping else self.loss_gain()
        self.stalled = self.stalled + 1 if gain < own.tol else 0
        schedule = own.learning_rate if own.solver == "sgd" else "constant"
        if schedule == "invscaling":
            self.slow_to(1 / (own.t_ + 1) ** own.power_t)
        runs_to_the_end = own.learning_rate == "one-cycle" and not own.early_stopping
        if self.stalled <= own.n_iter_no_change or runs_to_the_end:
            return False
        rate = own.learning_rate_init * self.memory.pace.factor
        if schedule == "adaptive" and rate > LOWEST_ADAPTIVE_RATE:
            self.slow_to(self.memory.pace.factor / ADAPTIVE_DROP)
            self.stalled = 0
            self.say(f"No progress, so the rate is now {rate / ADAPTIVE_DROP:g}.")
            return False
        self.has_converged = True
        self.say(f"No gain of tol={own.tol:g} in {own.n_iter_no_change} epochs. Stopping.")
        return True

    def loss_gain(self) -> float:
        own = self.estimator
        lowest = inf if own.best_loss_ is None else own.best_loss_
        own.best_loss_ = min(lowest, own.loss_)
        return lowest - own.loss_

    def validation_gain(self, score: Score) -> float:
        own = self.estimator
        highest = -inf if own.best_validation_score_ is None else own.best_validation_score_
        own.best_validation_score_ = max(highest, score.accuracy)
        # On a small validation set many epochs tie, and the loss tells them apart.
        if (rank := (score.accuracy, -score.loss)) > self.best_rank:
            self.best, self.best_rank = Snapshot.of(self.network), rank
        return score.accuracy - highest

    def slow_to(self, factor: float) -> None:
        """MLPClassifier's momentum keeps the speed that it gathered at the old rate."""
        if self.memory.state is not None:
            self.memory.state *= self.memory.pace.factor / factor
        self.memory.pace.factor = factor

    def say(self, line: str) -> None:
        if self.estimator.verbose:
            print(line)
