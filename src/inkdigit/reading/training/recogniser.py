"""Trains the shipped recogniser from nothing. docs/reader.md gives the command."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, lru_cache, partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.models import Model
from inkdigit.models.descriptions import describe
from inkdigit.reading.training.calibration import calibrated
from inkdigit.reading.training.packing import WIDTH, Labelled, packed
from inkdigit.reading.recognition.recogniser import untrained_network
from inkdigit.reading.recognition.crops import ALPHABET
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.scenes import make_picture
from inkdigit.reading.training.synthesis.sources import load_sources
from inkdigit.training import Checkpoint, Observer, Settings, Trainer

EPOCHS = 300
PICTURES = 4_200  # new ones an epoch; each is shown in two epochs, as it is costly to make
EXAMPLES = 3_200  # an epoch; the pictures fill a few more than this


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
    optimiser = nn.Muon(weight_decay=0.1)
    settings = Settings(optimiser, 0.003, nn.OneCycle(0.02), epochs, batch_size=32, seed=seed)
    trainer = Trainer(untrained_network(WIDTH, seed), settings, threads=threads, observer=observer)
    checkpoint = Checkpoint(checkpoint_file)
    checkpoint.restore(trainer)

    first = len(trainer.history.epochs)
    with ProcessPoolExecutor(1) as maker, threadpool_limits(1):
        make = partial(examples_for, digits, fonts, seed)
        upcoming = maker.submit(make, first)
        for epoch in range(first, epochs):
            examples, upcoming = upcoming.result(), maker.submit(make, epoch + 1)
            trainer.fit_epoch(examples)
            checkpoint.save_if_due(trainer)

    model = Model(trainer.network, tuple(ALPHABET), describe(settings))
    return calibrated(model, pictures(digits, fonts, f"{seed} calibration", held_out=True))


def examples_for(digits: Path, fonts: Path, seed: int, epoch: int) -> Examples:
    older, newer = (pictures(digits, fonts, f"{seed} {number}") for number in (epoch - 1, epoch))
    return packed(newer + older)[:EXAMPLES]


@lru_cache(maxsize=1)
def pictures(digits: Path, fonts: Path, seed: str, held_out: bool = False) -> list[Labelled]:
    sources, rng = traced_once(digits, fonts, held_out=held_out), Rng(seed)
    return [make_picture(sources, rng) for _ in range(PICTURES)]


traced_once = cache(load_sources)
