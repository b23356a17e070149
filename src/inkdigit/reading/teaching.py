"""Trains the shipped recogniser from nothing. docs/reader.md gives the command."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from inkdigit import nn
from inkdigit.models import Model
from inkdigit.models.descriptions import describe
from inkdigit.reading.calibration import calibrated
from inkdigit.reading.lessons import WIDTH, Labelled, packed
from inkdigit.reading.recogniser import untrained_network
from inkdigit.reading.strips import ALPHABET
from inkdigit.reading.synthesis.chance import Chance
from inkdigit.reading.synthesis.scenes import make_picture
from inkdigit.reading.synthesis.sources import Sources, load_sources
from inkdigit.training import Checkpoint, Observer, Settings, Trainer

EPOCHS = 150
NEW_PICTURES = 4_700  # an epoch; each is shown in two epochs, as it costs nearly as much to make
EXAMPLES = 3_200  # an epoch; the pictures fill a few more than this
CALIBRATION_PICTURES = 3_000


def teach(
    digits: Path,
    fonts: Path,
    checkpoint_file: Path,
    *,
    epochs: int = EPOCHS,
    seed: int = 0,
    threads: int | None = None,
    observer: Observer | None = None,
) -> Model:
    """If the checkpoint exists, the run goes on from it and ends as an unbroken one would."""
    optimiser = nn.Adam(0.9, 0.99, weight_decay=0.05)
    settings = Settings(optimiser, 0.004, nn.OneCycle(0.05), epochs, batch_size=16, seed=seed)
    trainer = Trainer(untrained_network(WIDTH, seed), settings, threads=threads, observer=observer)
    checkpoint = Checkpoint(checkpoint_file)
    checkpoint.restore(trainer)
    sources = load_sources(digits, fonts)

    def pictures_for(epoch: int) -> list[Labelled]:
        return list(islice(generated(sources, f"{seed} {epoch}"), NEW_PICTURES))

    first = len(trainer.history.epochs)
    with ThreadPoolExecutor(1) as pool:  # the kernels leave Python free to make the next pictures
        older, upcoming = pictures_for(first - 1), pool.submit(pictures_for, first)
        for epoch in range(first, epochs):
            newer, upcoming = upcoming.result(), pool.submit(pictures_for, epoch + 1)
            trainer.fit_epoch(packed(newer + older)[:EXAMPLES])
            checkpoint.save_if_due(trainer)
            older = newer

    unseen = generated(load_sources(digits, fonts, held_out=True), f"{seed} calibration")
    model = Model(trainer.network, tuple(ALPHABET), describe(settings))
    return calibrated(model, list(islice(unseen, CALIBRATION_PICTURES)))


def generated(sources: Sources, seed: str) -> Iterator[Labelled]:
    chance = Chance(seed)
    while True:
        yield make_picture(sources, chance)
