"""Keeps a run's curves in its model, so that a report on the saved file can draw them."""

from dataclasses import replace

import numpy as np

from inkdigit.models import Model
from inkdigit.models.record import Curves
from inkdigit.nn import Array, Network
from inkdigit.training import History, Observer, Settings

FEW_EPOCHS = 5  # too few points for a curve, so the loss within each epoch is kept too
POINTS_AN_EPOCH = 100


class Recorder(Observer):
    """Listens to a run, and passes all that it hears on to another observer."""

    def __init__(self, observer: Observer | None = None) -> None:
        self.observer = observer or Observer()
        self.fine_losses: list[float] = []

    def on_start(self, network: Network, settings: Settings) -> None:
        self.observer.on_start(network, settings)

    def on_compile(self) -> None:
        self.observer.on_compile()

    def on_progress(self, done: float) -> None:
        self.observer.on_progress(done)

    def on_end(self) -> None:
        self.observer.on_end()

    def on_epoch(self, history: History, losses: Array) -> bool:
        if len(history.epochs) <= FEW_EPOCHS:
            edges = np.linspace(0, len(losses), min(POINTS_AN_EPOCH, len(losses)) + 1).astype(int)
            sums = np.add.reduceat(losses, edges[:-1], dtype=float)
            self.fine_losses += (sums / np.diff(edges)).round(5).tolist()
        return self.observer.on_epoch(history, losses)

    def with_curves(self, model: Model, history: History) -> Model:
        """The model, with the curves added to the record of its training."""
        settings = model.training.settings
        optimiser = settings.get("optimiser", {}).get("type")
        has_batches = optimiser in ("SGD", "Adam") and settings.get("batch_size")
        fine = self.fine_losses if has_batches and len(history.epochs) <= FEW_EPOCHS else []
        curves = Curves(history.epochs, history.best_epoch, fine) if history.epochs else None
        return replace(model, training=replace(model.training, curves=curves))
