"""Watching a network while it learns, without changing what it learns."""

import sys
import time
from collections.abc import Callable

import numpy as np

from inkdigit import nn
from inkdigit.data import Dataset
from inkdigit.data.images.pixels import spread
from inkdigit.errors import DivergedError
from inkdigit.experiments import StageObserver
from inkdigit.models import Evaluation, Model
from inkdigit.models.engines import all_logits, engine_for
from inkdigit.nn import Array
from inkdigit.training import History, Settings
from inkdigit.web.jobs import News
from inkdigit.web.views import first_weights

SAMPLE = 1000  # training examples that are scored for each point of a curve
FEWEST_POINTS = 12  # in a quick run
POINTS = 40  # a slow run gets more, but ever further apart
SHORTEST_PAUSE = 0.3  # seconds of training before such a point
TRAINING_A_LOOK = 5  # and at least this many times as long as the last point took


class Monitor(StageObserver):
    """Scores now and then: an epoch may be the whole run, so its end is too late.

    It scores the whole test set, since good runs differ by less than a sample's error.
    """

    def __init__(self, tell: Callable[[News], None], should_stop: Callable[[], bool]) -> None:
        self.tell, self.should_stop = tell, should_stop
        self.title, self.stage, self.has_stopped = "Training", 0, False
        self.epochs = self.earlier_epochs = 0  # in this stage, and in those before it
        self.points: list[dict[str, float]] = []
        self.seconds = self.due = self.done = 0.0

    def on_data(self, dataset: Dataset) -> None:
        self.classes, train = dataset.classes, dataset.train
        self.samples = {"train": train[spread(len(train), SAMPLE)], "test": dataset.to_score}

    def on_start(self, network: nn.Network, settings: Settings) -> None:
        self.model = Model(network, self.classes)
        self.engine = engine_for(network, 1, self.on_compile)
        self.stage, self.planned = self.stage + 1, settings.epochs
        self.earlier_epochs, self.epochs = self.earlier_epochs + self.epochs, 0
        self.resumed: float | None = None  # the clock waits for any compiling to end
        self.reached = 0.0
        self.look(0, 0)

    def on_compile(self) -> None:
        self.tell({"doing": "Compiling for this processor, which later runs skip"})

    def on_stage(self, title: str) -> None:
        self.title = title

    def on_progress(self, done: float) -> None:
        if self.resumed is not None:
            self.seconds += time.perf_counter() - self.resumed
        self.has_stopped = self.should_stop()
        has_advanced = int(done * FEWEST_POINTS) > int(self.done * FEWEST_POINTS)
        # Under a stopping rule `done` may run ahead, and then says nothing of the epochs.
        epochs = round(done * self.planned, 6)
        self.reached = epochs if epochs <= self.epochs + 1 else self.epochs
        if (has_advanced or self.seconds >= self.due) and done < 1 and not self.has_stopped:
            self.look(self.reached, done)
        self.resumed = time.perf_counter()
        if self.has_stopped:
            raise KeyboardInterrupt

    def on_epoch(self, history: History, losses: Array) -> bool:
        self.epochs = len(history.epochs)
        return False

    def on_end(self) -> None:
        """Only now has the network the weights that are kept."""
        if not isinstance(sys.exception(), DivergedError):  # then it is back at its start
            self.look(self.reached, 1)

    def look(self, epochs: float, done: float) -> None:
        started, loss = time.perf_counter() - self.engine.setup_seconds, self.model.network.loss
        point = {"stage": self.stage, "epoch": self.earlier_epochs + epochs, "second": self.seconds}
        for name, examples in self.samples.items():
            logits = all_logits(self.engine, examples.inputs)
            with np.errstate(all="ignore"):  # it may be diverging
                probabilities = loss.probabilities(logits.astype(float))
            best = logits.argmax(axis=1), probabilities.max(axis=1)
            evaluation = Evaluation(self.model.classes, examples.answers, *best)
            point[f"{name}_loss"] = cross_entropy(probabilities, examples.answers)
            point[f"{name}_accuracy"] = evaluation.accuracy
        if np.isfinite(list(point.values())).all():  # if not, the trainer will soon say why
            self.points.append({name: round(value, 5) for name, value in point.items()})
            progress = {"doing": self.title, "done": min(float(done), 1.0)}
            self.tell(progress | {"points": self.points, "view": view_of(self.model, evaluation)})
        spent = time.perf_counter() - self.engine.setup_seconds - started
        pauses = SHORTEST_PAUSE, TRAINING_A_LOOK * spent, self.seconds / POINTS
        self.done, self.due = done, self.seconds + max(pauses)


def cross_entropy(probabilities: Array, labels: Array) -> float:
    """One loss for all runs. Their own differ: label smoothing adds 0.5 to a perfect answer's."""
    right = probabilities[np.arange(len(labels)), labels]
    return float(-np.log(right.clip(np.finfo(float).tiny)).mean())


def view_of(model: Model, evaluation: Evaluation) -> News:
    return {
        "weights": first_weights(model),
        "classes": [str(label) for label in evaluation.classes],
        "confusion": evaluation.confusion.tolist(),
    }
