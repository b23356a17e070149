"""Adapts a recogniser to the user's own labelled crops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from inkdigit import nn
from inkdigit.errors import require
from inkdigit.files.pages import open_pages
from inkdigit.models import Model
from inkdigit.models.descriptions import describe
from inkdigit.nn import Array
from inkdigit.reading.detection import Finder
from inkdigit.reading.lists import read_labels
from inkdigit.reading.reader import Reader
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.recognition.crops import HEIGHT
from inkdigit.reading.recognition.notation import ALPHABET, END, spelling_of
from inkdigit.reading.training.calibration import calibrated, text_of
from inkdigit.reading.training.networks import with_whole_alphabet
from inkdigit.reading.training.packing import Labelled, packed
from inkdigit.reading.training.real import with_box
from inkdigit.reading.training.synthesis.crops import make_crops
from inkdigit.reading.training.synthesis.fields import make_field
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import shipped_sources
from inkdigit.reading.training.synthesis.variation import bent, framed
from inkdigit.training import Observer, Settings, Trainer

EPOCHS = 30
RATE, BATCH = 0.0015, 20
FEWEST, MOST = 20, 50_000  # crops
LONGEST = 24  # characters in a label
HELD_SHARE, FEWEST_HELD, MOST_HELD = 0.15, 100, 500  # but never more than half of the crops
SIGNIFICANCE = 0.1  # a gain that is likelier than this to be luck is not believed
CROPS_AN_EPOCH = 2_000  # of the user's crops, at most
GENERATED_AN_EPOCH = 700  # generated pictures an epoch, so that other handwriting is not forgotten
# The share of the original weights that is blended back in, for the same reason.
ORIGINAL_SHARE = 0.2
FEWEST_TO_CALIBRATE = 200  # pictures, at least; generated ones make up the number
BORDER_SHARE = 0.15  # of a crop, on each side, where its borders and its neighbours lie
MIN_CONTRAST_RATIO = 2.0  # times further that light ink must stand out, as most ink is dark
TALLEST = 4 * HEIGHT  # crops are kept no larger than this


@dataclass(frozen=True)
class FineTuning:
    """Accuracies are on the crops that were held out."""

    model: Model  # the original, unless fine-tuning plainly did better
    accuracy_before: float
    accuracy_after: float
    trained_on: int
    held_out: int
    interrupted: bool
    is_kept: bool


def fine_tune(
    folder: str | Path,
    *,
    model: str | Path | None = None,
    epochs: int = EPOCHS,
    seed: int = 0,
    threads: int | None = None,
    observer: Observer | None = None,
) -> FineTuning:
    """`folder` holds crops of one number each, and a labels.csv with the columns file and text."""
    optimiser = nn.Muon(weight_decay=0.1)
    settings = Settings(optimiser, RATE, nn.OneCycle(0.1), epochs, BATCH, seed=seed)
    recogniser, crops, rng = Recogniser.load(model), load_crops(Path(folder)), Rng(str(seed))
    original = recogniser.model
    rng.shuffle(crops)
    count = min(int(np.clip(HELD_SHARE * len(crops), FEWEST_HELD, MOST_HELD)), len(crops) // 2)
    held, kept, sources = crops[:count], crops[count:], shipped_sources()

    trainer = Trainer(with_whole_alphabet(original), settings, threads=threads, observer=observer)
    network, size, interrupted = trainer.network, None, False
    parameters, statistics = network.parameters.copy(), network.statistics.copy()
    try:
        for _ in range(epochs):
            own = rng.sample(kept, min(len(kept), CROPS_AN_EPOCH))
            pictures = [crop._replace(picture=bent(crop.picture, rng)) for crop in own]
            pictures += make_crops(sources, rng, GENERATED_AN_EPOCH)
            rng.shuffle(pictures)
            examples = packed((framed(each, rng) for each in pictures), network.input_shape[1])
            size = (
                size or max(len(examples) // BATCH, 1) * BATCH
            )  # the schedule needs epochs of one length
            trainer.fit_epoch(examples[np.arange(size) % len(examples)])
    except KeyboardInterrupt:
        interrupted = True

    network.parameters += ORIGINAL_SHARE * (parameters - network.parameters)
    network.statistics += ORIGINAL_SHARE * (statistics - network.statistics)

    extra = [make_field(sources, rng, "cell") for _ in range(FEWEST_TO_CALIBRATE - len(held))]
    record = replace(original.training, fine_tuning=describe(settings))
    tuned = calibrated(Model(network, tuple(ALPHABET), record), held + extra, Finder.load())
    before, after = are_right(recogniser, held), are_right(Recogniser(tuned), held)
    is_kept = is_better(after, before)
    accuracies = float(before.mean()), float(after.mean())
    return FineTuning(
        tuned if is_kept else original, *accuracies, len(kept), len(held), interrupted, is_kept
    )


def is_better(after: Array, before: Array) -> bool:
    """A sign test on the crops that only one of the two reads right."""
    gained, lost = int((after & ~before).sum()), int((before & ~after).sum())
    ways = sum(math.comb(gained + lost, k) for k in range(lost + 1))
    return ways / 2 ** (gained + lost) <= SIGNIFICANCE


def load_crops(folder: Path) -> list[Labelled]:
    require(folder.is_dir(), f"{folder}: is not a folder")
    named = [path for path in folder.iterdir() if path.name.lower() == "labels.csv"]
    listing = named[0] if named else folder / "labels.csv"
    labels = dict(read_labels(listing))  # a crop listed twice must not be both learned and held out
    require(
        FEWEST <= len(labels) <= MOST,
        f"{listing}: lists {len(labels):,} crops; fine-tuning takes from {FEWEST} to {MOST:,}",
    )
    blank = sum(not text for text in labels.values())
    require(
        2 * blank < len(labels),
        f"{listing}: {blank:,} crops have no text, which says that they hold no number; label them",
    )
    crops = []
    for path, text in labels.items():
        require(len(text) <= LONGEST, f"{path}: its label has over {LONGEST} characters")
        with open_pages(path) as pages:
            image = pages[0].convert("L")
        image.thumbnail((16 * TALLEST, TALLEST))
        crop = Labelled(dark_on_light(np.asarray(image)), text and spelling_of(text) + END)
        crops.append(with_box(crop))
    return crops


def dark_on_light(grey: Array) -> Array:
    """Most of a crop is paper, and its ink lies further from that than anything else."""
    top, left = (round(BORDER_SHARE * side) for side in grey.shape)
    inside = grey[top : len(grey) - top, left : grey.shape[1] - left]
    darkest, lightest = np.percentile(inside, [1, 99])
    paper = np.median(grey)
    return 255 - grey if lightest - paper > MIN_CONTRAST_RATIO * (paper - darkest) else grey


def are_right(recogniser: Recogniser, crops: Sequence[Labelled]) -> Array:
    """By the same route as `inkdigit read`."""
    reader = Reader(recogniser)
    texts = (reader.read_page(Image.fromarray(crop.picture)).text for crop in crops)
    pairs = zip(texts, crops, strict=True)
    return np.array([text.replace(",", ".") == text_of(crop.text) for text, crop in pairs])
