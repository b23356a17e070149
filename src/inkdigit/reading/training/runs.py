"""Trains the finder and the recogniser from random weights.

Both runs are seeded. If the checkpoint exists, a run goes on from it, and ends as an unbroken one.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.models import Model, TrainingRecord
from inkdigit.models.descriptions import describe
from inkdigit.reading.detection.maps import Map
from inkdigit.reading.recognition.notation import ALPHABET
from inkdigit.reading.training import networks
from inkdigit.reading.training.packing import packed
from inkdigit.reading.training.prefetching import prefetched
from inkdigit.reading.training.synthesis.crops import make_crops
from inkdigit.reading.training.synthesis.patches import PATCH, make_patch
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.variation import framed
from inkdigit.training import Checkpoint, Observer, Settings, Trainer
from inkdigit.training.snapshots import AverageWeights

SHOWINGS = 5  # of each picture, as it costs more to make than to learn from
PATCHES, ROWS = 1_280, 12_800  # examples in an epoch
CROPS_A_ROW = 3.55  # about as many as fit, so that few rows are shown twice in an epoch
PATCH_BATCH, ROW_BATCH = 8, 50
RATE = 0.006  # at its peak
# The recogniser ends on mostly real ink, to learn which shapes are usual: for this share of its
# epochs again, at this rate, and with the generated ink scaled by this.
LAST_SHARE, LAST_RATE, LAST_GENERATED = 0.02, 0.0004, 0.2


@dataclass(frozen=True)
class TrainingRun:
    checkpoint: Path
    epochs: int
    seed: int = 0
    threads: int | None = None
    observer: Observer | None = None
    rate: float = RATE

    def fit(
        self, network: nn.Network, batch_size: int, make: Callable[[Rng], Examples], passes: int = 1
    ) -> TrainingRecord:
        """`make` gives new examples, which then serve for this many epochs."""
        optimiser, schedule = nn.Muon(weight_decay=0.04), nn.OneCycle(0.02)
        settings = Settings(optimiser, self.rate, schedule, self.epochs, batch_size, seed=self.seed)
        trainer = Trainer(network, settings, threads=self.threads, observer=self.observer)
        checkpoint = Checkpoint(self.checkpoint)
        checkpoint.restore(trainer)
        epochs = range(len(trainer.history.epochs), self.epochs + 1)
        seeds = [f"{self.seed} {epoch // passes}" for epoch in epochs]
        with closing(prefetched(make, seeds)) as made:
            for _ in epochs[:-1]:
                trainer.fit_epoch(next(made))
                checkpoint.save_if_due(trainer)
            settle_statistics(trainer, next(made))
        return TrainingRecord(describe(settings))


def settle_statistics(trainer: Trainer, examples: Examples) -> None:
    """Batch normalisation remembers only the last few batches, and each of ours is few pages."""
    average, rng = AverageWeights(trainer.network), np.random.default_rng(trainer.settings.seed)
    size = trainer.settings.batch_size or len(examples)
    for rows in np.array_split(rng.permutation(len(examples)), max(len(examples) // size, 1)):
        batch = examples[rows]
        trainer.engine.backpropagate(batch.inputs, batch.answers, np.zeros(len(rows)), rng)
        average.include()
    average.restore()


def finder_examples(sources: Sources, patches: int, rng: Rng) -> Examples:
    made = (make_patch(sources, rng) for _ in range(patches))
    pictures, targets = map(np.stack, zip(*made, strict=True))
    return Examples(pictures[..., None], targets)


def recogniser_examples(sources: Sources, rows: int, generated: float, rng: Rng) -> Examples:
    """Each showing of a crop is framed anew."""
    crops = make_crops(sources, rng, round(rows * CROPS_A_ROW / SHOWINGS), generated) * SHOWINGS
    rng.shuffle(crops)
    full = packed(framed(crop, rng) for crop in crops)
    return full[np.arange(rows) % len(full)]


def train_finder(sources: Sources, run: TrainingRun, patches: int = PATCHES) -> Model:
    network = networks.finder_network(PATCH, run.seed)
    record = run.fit(network, PATCH_BATCH, partial(finder_examples, sources, patches), SHOWINGS)
    return Model(network, tuple(each.name.lower() for each in Map), record)


def train_recogniser(sources: Sources, run: TrainingRun, rows: int = ROWS) -> Model:
    network = networks.recogniser_network(run.seed)
    record = run.fit(network, ROW_BATCH, partial(recogniser_examples, sources, rows, 1))
    return Model(network, tuple(ALPHABET), record)


def finished_on_real_ink(model: Model, sources: Sources, run: TrainingRun, rows: int) -> Model:
    make = partial(recogniser_examples, sources, rows, LAST_GENERATED)
    replace(run, seed=run.seed + 1, rate=LAST_RATE).fit(model.network, ROW_BATCH, make)
    return model
