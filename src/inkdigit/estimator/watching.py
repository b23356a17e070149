"""Follows a fit: shows its progress, and ends it when the loss stops falling."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from rich.console import Console
from rich.progress import Progress

from inkdigit.nn import Array
from inkdigit.training import History, Observer


class Watcher(Observer):
    def __init__(self, tolerance: float, patience: float) -> None:
        self.tolerance, self.patience = tolerance, patience
        self.lowest, self.stalled = inf, 0
        self.bar: Progress | None = None

    @contextmanager
    def showing(self, is_shown: bool) -> Iterator[None]:
        if not is_shown:
            yield
            return
        with Progress(console=Console(stderr=True)) as self.bar:
            self.task = self.bar.add_task("Training", total=1)
            yield
            self.on_progress(1)

    def on_progress(self, done: float) -> None:
        if self.bar:
            self.bar.update(self.task, completed=done)

    def on_epoch(self, history: History, losses: Array) -> bool:
        scores = history.epochs[-1]
        if self.bar:
            told = ", ".join(f"{name} loss {score.loss:.4f}" for name, score in scores.items())
            self.bar.update(self.task, description=f"Epoch {len(history.epochs)}: {told}")
        loss = scores["train"].loss
        self.stalled = self.stalled + 1 if loss > self.lowest - self.tolerance else 0
        self.lowest = min(self.lowest, loss)
        return self.stalled > self.patience
