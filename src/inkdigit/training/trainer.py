"""The training loop."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import pairwise
from math import prod

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.data.images.pixels import check_finite
from inkdigit.errors import DivergedError, naming, require
from inkdigit.models.engines import engine_for
from inkdigit.models.record import Score
from inkdigit.nn import Array
from inkdigit.nn.engine import Batches, UpdateRule
from inkdigit.training.checkpoints import Checkpoint
from inkdigit.training.divergence import warn_if_guessing
from inkdigit.training.history import History, Observer
from inkdigit.training.progress import usual_observer
from inkdigit.training.rates import rate_advice
from inkdigit.training.scoring import score, summarise
from inkdigit.training.settings import Settings
from inkdigit.training.snapshots import Snapshot
from inkdigit.training.state import RunState


class Trainer(RunState):
    """Trains a network in place. The same seed and thread count give the same network.

    With `warns`, a run that ends at chance level gives a `ChanceWarning`.
    """

    def __init__(
        self,
        network: nn.Network,
        settings: Settings | None = None,
        *,
        threads: int | None = None,
        observer: Observer | None = None,
        warns: bool = True,
    ) -> None:
        settings = settings or Settings()
        super().__init__(network, settings)
        self.observer, self.warns = observer or usual_observer(), warns
        self.engine = engine_for(network, threads, self.observer.on_compile)
        if isinstance(settings.optimiser, nn.Optimiser):
            self.rule = UpdateRule(settings.optimiser, self.state, settings.l2)

    def fit(
        self,
        examples: Examples | ArrayLike,
        watched: Mapping[str, Examples] | ArrayLike | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> History:
        """Train up to the last epoch, scoring each `watched` set after each. Or call `fit(X, y)`.

        A set named "holdout" drives early stopping, in place of a random share of `examples`.
        Ctrl-C ends the run early and keeps the work; `history.interrupted` then says so.
        """
        if not isinstance(examples, Examples):
            are_labels = watched is not None and not isinstance(watched, Mapping)
            require(are_labels, "give examples, such as dataset.train, or inputs and labels: X, y")
            examples, watched = Examples.of(examples, watched), None
        require(watched is None or isinstance(watched, Mapping), "these examples have their labels")
        start = Snapshot.of(self.network)
        try:
            self._fit(examples, dict(watched) if isinstance(watched, Mapping) else {}, checkpoint)
        except DivergedError as error:
            if checkpoint:  # resuming would only diverge again
                checkpoint.remove()
            advice = rate_advice(self.engine, self.settings, examples, start)
            raise DivergedError(f"{error}. {advice}") from None
        finally:
            self.observer.on_end()
        if self.warns:
            warn_if_guessing(self.history, examples)
        return self.history

    def _fit(
        self, examples: Examples, watched: dict[str, Examples], checkpoint: Checkpoint | None
    ) -> None:
        settings, history, rows = self.settings, self.history, np.arange(len(examples))
        self._check(examples)
        for name, checked in watched.items():
            with naming(f"the {name} set"):
                self._check(checked)
        if settings.holdout and "holdout" not in watched:
            rows, held = examples.split(settings.holdout, settings.seed)
            watched["holdout"] = examples[held]
        require("holdout" in watched or not settings.patience, "early stopping needs a hold-out")
        self.observer.on_start(self.network, settings)

        try:
            if isinstance(settings.optimiser, nn.Minimiser):
                kept = examples if len(rows) == len(examples) else examples[rows]
                with self._working():
                    self._minimise(settings.optimiser, kept, watched)
            else:
                self._run_epochs(examples, rows, watched, checkpoint)
        except KeyboardInterrupt:
            history.interrupted = True

        if self.best.epoch:
            self.best.restore()
            history.best_epoch = self.best.epoch
        elif self.average.count:
            self.average.restore()
        self.guard.check_weights(self.network)
        if history.epochs:
            self.guard.check_outcome(history.epochs[-1]["train"].accuracy, examples.answers)

    def fit_epoch(self, examples: Examples) -> Score:
        """One more pass of gradient descent, for data that arrives in instalments."""
        can_step = isinstance(self.settings.optimiser, nn.Optimiser)
        require(can_step, "this optimiser needs all the data")
        self._check(examples)
        with self._working():
            self._end_epoch(*self._descend(examples, np.arange(len(examples))), watched={})
        return self.history.epochs[-1]["train"]

    def _run_epochs(
        self,
        examples: Examples,
        rows: Array,
        watched: Mapping[str, Examples],
        checkpoint: Checkpoint | None,
    ) -> None:
        if checkpoint:
            checkpoint.restore(self)
        while len(self.history.epochs) < self.settings.epochs:
            with self._working():
                if not self._end_epoch(*self._descend(examples, rows), watched):
                    return
            if checkpoint and len(self.history.epochs) < self.settings.epochs:
                checkpoint.save_if_due(self)

    def _descend(self, examples: Examples, rows: Array) -> tuple[Score, Array]:
        """One epoch. The engine takes many steps in each call."""
        settings, epoch = self.settings, len(self.history.epochs)
        rng = np.random.default_rng([settings.seed, epoch])  # so a resumed run draws the same
        order = rng.permutation(rows) if settings.shuffle else rows
        size = min(settings.batch_size or len(rows), len(rows))
        steps = self.steps + 1 + np.arange(-(-len(rows) // size))
        rates = settings.rate * settings.schedule.factors(steps, len(steps), settings.epochs)
        labels, weights = examples.answers[order], relative_weights(examples, order)
        losses, right = np.empty(len(rows)), np.empty(len(rows), bool)

        most = self.engine.most_steps(self.rule, size)
        unaveraged = (1 - settings.averaging) * settings.epochs - epoch  # a share of this epoch
        for span, count in spans(len(rows), size, most, unaveraged):
            done = (epoch + span.start / len(rows)) / settings.epochs
            inputs, chosen = examples.inputs, order[span]
            if settings.augmentation:
                inputs = settings.augmentation.at(done).apply(inputs.take(chosen, axis=0), rng)
                chosen = np.arange(len(inputs))
            columns = chosen, labels[span], weights[span] / (len(chosen) // count)
            batches = Batches(inputs, *(c.reshape(count, -1, *c.shape[1:]) for c in columns))
            right[span], losses[span] = self.engine.descend(
                self.rule, batches, rates[span.start // size :][:count], self.steps + 1, rng
            )
            self.steps += count
            means = losses[span].reshape(count, -1).mean(axis=1)
            self.guard.check_loss(float(means[0]))  # the guard measures against the very first
            self.guard.check_loss(float(means.max()))

            if settings.averaging and done >= 1 - settings.averaging:
                self.average.include()
            self.observer.on_progress(done)
        return summarise(losses, right, weights), losses

    def _minimise(
        self, minimiser: nn.Minimiser, examples: Examples, watched: Mapping[str, Examples]
    ) -> None:
        labels, shares = examples.answers, relative_weights(examples, slice(None)) / len(examples)
        logits = losses = np.empty(0)
        rng = np.random.default_rng(self.settings.seed)
        start = rng.bit_generator.state

        def cost() -> float:
            nonlocal logits, losses
            self.history.evaluations += 1
            rng.bit_generator.state = start  # a line search needs one fixed cost
            logits, losses = self.engine.backpropagate(examples.inputs, labels, shares, rng)
            return float(losses @ shares) + self.network.penalise(self.settings.l2)

        def keep_going() -> bool:
            right = self.network.loss.is_right(logits, labels)
            return self._end_epoch(summarise(losses, right, shares), losses, watched)

        with scipy_threads().limit(limits=1):  # SciPy's threads would take cores from the kernels'
            minimiser.minimise(self.network, cost, self.settings.epochs, keep_going)

    def _end_epoch(self, train: Score, losses: Array, watched: Mapping[str, Examples]) -> bool:
        """Record the epoch, and say whether to go on."""
        self.guard.check_weights(self.network)
        scores = {name: score(self.engine, examples) for name, examples in watched.items()}
        self.history.epochs.append({"train": train} | scores)
        epoch, patience = len(self.history.epochs), self.settings.patience
        has_stalled = False
        if patience and "holdout" in scores:
            self.best.consider(scores["holdout"].loss, epoch)
            has_stalled = epoch - self.best.epoch >= patience
        self.observer.on_progress(epoch / self.settings.epochs)
        return not (self.observer.on_epoch(self.history, losses) or has_stalled)

    def _check(self, examples: Examples) -> None:
        labels, shape, classes = (
            examples.answers,
            self.network.input_shape,
            self.network.output_shape[-1],
        )
        require(len(examples), "there are no examples")
        require(
            prod(examples.shape) == prod(shape),
            f"the network takes inputs of shape {shape}, not {examples.shape}",
        )
        arrays = {
            "the inputs": examples.inputs,
            "the labels": labels,
            "the weights": examples.weights,
        }
        for name, array in arrays.items():
            if isinstance(array, np.ndarray):  # or NaN would be reported as divergence
                with naming(name):
                    check_finite(array)
        require(
            labels.dtype.kind in "iu"
            and labels.min() >= 0
            and (labels.ndim > 1 or labels.max() < classes),
            f"labels must be whole numbers from 0 to {classes - 1}",
        )

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Count the time, less any spent on compiling."""
        started = time.perf_counter() - self.engine.setup_seconds
        try:
            # The guard reports overflow, in plainer words.
            with np.errstate(all="ignore"):
                yield
        finally:
            self.history.train_seconds += time.perf_counter() - self.engine.setup_seconds - started
            self.history.compile_seconds = self.engine.compile_seconds


@cache
def scipy_threads() -> ThreadpoolController:
    """Finding the libraries takes as long as several iterations, so it is done once."""
    import_module("scipy.optimize")  # a limit reaches only the libraries that are loaded
    return ThreadpoolController()


def spans(examples: int, size: int, most: int, share: float) -> Iterator[tuple[slice, int]]:
    """Runs of up to `most` batches, with how many each has.

    After this share of the examples each batch is on its own, and so is a short last batch.
    """
    whole = examples // size
    grouped = min(max(int(share * examples / size), 0), whole)
    for first, end in pairwise([*range(0, grouped, most), *range(grouped, whole + 1)]):
        yield slice(first * size, end * size), end - first
    if examples % size:
        yield slice(whole * size, examples), 1


def relative_weights(examples: Examples, rows: Array | slice) -> Array:
    """How much each of these examples counts, with a mean of 1."""
    weights = (np.ones(len(examples)) if examples.weights is None else examples.weights)[rows]
    require(weights.min() >= 0 and weights.any(), "weights must be 0 or more, and not all zero")
    return weights / weights.mean(dtype=np.float64)
