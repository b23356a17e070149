"""Trains the networks that ship in the package. docs/reader.md gives the commands.

Both runs are seeded. If the checkpoint exists, a run goes on from it, and ends as an unbroken one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.models import Model, TrainingRecord
from inkdigit.models.descriptions import describe
from inkdigit.nn import Array
from inkdigit.reading.detection.maps import Map
from inkdigit.reading.recognition.notation import ALPHABET
from inkdigit.reading.training import networks
from inkdigit.reading.training.packing import Labelled, packed
from inkdigit.reading.training.synthesis.fields import make_field
from inkdigit.reading.training.synthesis.pages import PATCH, make_crops, make_patch
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.variation import worn
from inkdigit.training import Checkpoint, Observer, Settings, Trainer
from inkdigit.training.snapshots import AverageWeights

# Pictures are costly to make, so each epoch adds some new ones to those of the epochs before.
PATCHES, PATCH_SHOWINGS = 160, 3
FIELDS, PAGE_CROPS, REAL_CROPS, CROP_SHOWINGS = 2_300, 1_200, 700, 2
ROWS = 3_200  # of packed crops, an epoch; the crops fill a few more than this


@dataclass(frozen=True)
class Run:
    checkpoint: Path
    epochs: int
    seed: int = 0
    threads: int | None = None
    observer: Observer | None = None
    rate: float | None = None  # by default, one that suits a long run

    def fit(
        self, network: nn.Network, settings: Settings, examples: Callable[[int], Examples]
    ) -> None:
        trainer = Trainer(network, settings, threads=self.threads, observer=self.observer)
        checkpoint = Checkpoint(self.checkpoint)
        checkpoint.restore(trainer)
        for epoch in range(len(trainer.history.epochs), self.epochs):
            trainer.fit_epoch(examples(epoch))
            checkpoint.save_if_due(trainer)
        settle_statistics(trainer, examples(self.epochs))

    def settings(self, rate: float, batch_size: int) -> Settings:
        optimiser, schedule = nn.Muon(weight_decay=0.1), nn.OneCycle(0.02)
        return Settings(
            optimiser, self.rate or rate, schedule, self.epochs, batch_size, seed=self.seed
        )


def settle_statistics(trainer: Trainer, examples: Examples) -> None:
    """Batch normalisation remembers only the last few batches, and each of ours is few pages."""
    average, rng = AverageWeights(trainer.network), np.random.default_rng(trainer.settings.seed)
    size = trainer.settings.batch_size or len(examples)
    for rows in np.array_split(rng.permutation(len(examples)), max(len(examples) // size, 1)):
        batch = examples[rows]
        trainer.engine.backpropagate(batch.inputs, batch.answers, np.zeros(len(rows)), rng)
        average.include()
    average.restore()


def train_finder(sources: Sources, run: Run, start: Model | None = None) -> Model:
    @lru_cache(PATCH_SHOWINGS)
    def patches(epoch: int) -> list[tuple[Array, Array]]:
        rng = Rng(f"{run.seed} {epoch}")
        return [make_patch(sources, rng) for _ in range(PATCHES)]

    def examples(epoch: int) -> Examples:
        shown = (p for each in range(epoch + 1 - PATCH_SHOWINGS, epoch + 1) for p in patches(each))
        pictures, targets = map(np.stack, zip(*shown, strict=True))
        return Examples(pictures[..., None], targets)

    network = start.network if start else networks.finder_network(PATCH, run.seed)
    settings = run.settings(rate=0.004, batch_size=6)
    run.fit(network, settings, examples)
    return Model(
        network, tuple(each.name.lower() for each in Map), TrainingRecord(describe(settings))
    )


def train_recogniser(sources: Sources, run: Run, start: Model | None = None) -> Model:
    real = [*sources.registers, *sources.words]

    @lru_cache(CROP_SHOWINGS)
    def crops(epoch: int) -> list[Labelled]:
        rng, found = Rng(f"{run.seed} {epoch}"), list[Labelled]()
        while len(found) < PAGE_CROPS:
            found += make_crops(sources, rng)
        found += [make_field(sources, rng) for _ in range(FIELDS)]
        return found + [worn(crop, rng) for crop in rng.choices(real, k=REAL_CROPS)]

    def examples(epoch: int) -> Examples:
        shown = [c for each in range(epoch + 1 - CROP_SHOWINGS, epoch + 1) for c in crops(each)]
        Rng(f"{run.seed} {epoch} order").shuffle(shown)
        rows = packed(shown)
        return rows[np.arange(ROWS) % len(rows)]

    network, settings = networks.recogniser_network(run.seed), run.settings(0.002, batch_size=32)
    if start:
        networks.start_from(network, start)
    run.fit(network, settings, examples)
    return Model(network, tuple(ALPHABET), TrainingRecord(describe(settings)))
