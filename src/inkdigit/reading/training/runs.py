"""Trains the finder and the recogniser from random weights.

Both runs are seeded. If the checkpoint exists, a run goes on from it, and ends as an unbroken one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.models import Model, TrainingRecord
from inkdigit.models.descriptions import describe
from inkdigit.reading.detection.maps import Map
from inkdigit.reading.recognition.notation import ALPHABET
from inkdigit.reading.training import networks
from inkdigit.reading.training.packing import packed
from inkdigit.reading.training.synthesis.crops import make_crops
from inkdigit.reading.training.synthesis.patches import PATCH, make_patch
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.variation import HARD_FRAMES, framed
from inkdigit.training import Checkpoint, Observer, Settings, Trainer
from inkdigit.training.snapshots import AverageWeights

# A picture costs more to make than to learn from, so each is shown in several epochs.
PATCH_SHOWINGS, CROP_SHOWINGS = 4, 3
PATCHES, ROWS = 1_280, 3_200  # examples in an epoch
CROPS_A_ROW = 3.6  # a few more than fit, so that no row is shown twice in an epoch
RATE, RESTART_RATE = 0.006, 0.003  # the peaks, from random weights and from trained ones
T = TypeVar("T")


@dataclass(frozen=True)
class TrainingRun:
    checkpoint: Path
    epochs: int
    seed: int = 0
    threads: int | None = None
    observer: Observer | None = None

    def fit(
        self, network: nn.Network, rate: float, batch_size: int, examples: Callable[[int], Examples]
    ) -> TrainingRecord:
        optimiser, schedule = nn.Muon(weight_decay=0.04), nn.OneCycle(0.02)
        settings = Settings(optimiser, rate, schedule, self.epochs, batch_size, seed=self.seed)
        trainer = Trainer(network, settings, threads=self.threads, observer=self.observer)
        checkpoint = Checkpoint(self.checkpoint)
        checkpoint.restore(trainer)
        for epoch in range(len(trainer.history.epochs), self.epochs):
            trainer.fit_epoch(examples(epoch))
            checkpoint.save_if_due(trainer)
        settle_statistics(trainer, examples(self.epochs))
        return TrainingRecord(describe(settings))

    def replayed(self, make: Callable[[Rng], list[T]], showings: int) -> Callable[[int], list[T]]:
        """For each epoch, some new pictures and those of the last few epochs."""
        made = lru_cache(showings)(lambda epoch: make(Rng(f"{self.seed} {epoch}")))
        return lambda epoch: [
            p for each in range(epoch + 1 - showings, epoch + 1) for p in made(each)
        ]


def settle_statistics(trainer: Trainer, examples: Examples) -> None:
    """Batch normalisation remembers only the last few batches, and each of ours is few pages."""
    average, rng = AverageWeights(trainer.network), np.random.default_rng(trainer.settings.seed)
    size = trainer.settings.batch_size or len(examples)
    for rows in np.array_split(rng.permutation(len(examples)), max(len(examples) // size, 1)):
        batch = examples[rows]
        trainer.engine.backpropagate(batch.inputs, batch.answers, np.zeros(len(rows)), rng)
        average.include()
    average.restore()


def train_finder(sources: Sources, run: TrainingRun, patches: int = PATCHES) -> Model:
    count = -(-patches // PATCH_SHOWINGS)
    shown = run.replayed(
        lambda rng: [make_patch(sources, rng) for _ in range(count)], PATCH_SHOWINGS
    )

    def examples(epoch: int) -> Examples:
        pictures, targets = map(np.stack, zip(*shown(epoch), strict=True))
        return Examples(pictures[..., None], targets)

    network = networks.finder_network(PATCH, run.seed)
    record = run.fit(network, RATE, 8, examples)
    return Model(network, tuple(each.name.lower() for each in Map), record)


def train_recogniser(
    sources: Sources, run: TrainingRun, rows: int = ROWS, start: Model | None = None
) -> Model:
    """From random weights, or else on from `start` at a lower rate."""
    count = round(rows * CROPS_A_ROW / CROP_SHOWINGS)
    shown = run.replayed(lambda rng: make_crops(sources, rng, count), CROP_SHOWINGS)

    def examples(epoch: int) -> Examples:
        rng, crops = Rng(f"{run.seed} {epoch} frames"), shown(epoch)
        rng.shuffle(crops)
        full = packed(framed(c, rng, is_hard=sources.is_hard(rng, HARD_FRAMES)) for c in crops)
        return full[np.arange(rows) % len(full)]

    network = start.network if start else networks.recogniser_network(run.seed)
    return Model(
        network, tuple(ALPHABET), run.fit(network, RESTART_RATE if start else RATE, 50, examples)
    )
