"""The whole reader from random weights, as `make reader` builds it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from math import ceil
from pathlib import Path

from inkdigit import models
from inkdigit.files import write_bytes
from inkdigit.models import Model
from inkdigit.reading.detection import Finder
from inkdigit.reading.reader import Reader
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.training import runs
from inkdigit.reading.training.calibration import calibrated
from inkdigit.reading.training.confidence import (
    Sample,
    crop_sample,
    desk_sample,
    fit_confidence,
    page_sample,
)
from inkdigit.reading.training.real import Packs
from inkdigit.reading.training.synthesis.crops import real_crops
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.training import Observer

FINDER, RECOGNISER, CONFIDENCE = "finder.safetensors", "reader.safetensors", "confidence.json"
SECOND = "second-reader.safetensors"


@dataclass(frozen=True)
class ReaderRecipe:
    """The defaults are those of the shipped reader."""

    seed: int = 0
    finder_epochs: int = 200
    patches: int = runs.PATCHES
    recogniser_epochs: int = 175
    rows: int = runs.ROWS
    held_out_pages: int = 150
    held_out_crops: int = 2_000


@dataclass(frozen=True)
class Build:
    """Its folder holds the checkpoints, and each file as it is finished."""

    folder: Path
    recipe: ReaderRecipe
    data: dict[str, str]  # the SHA-256 sum of each file of real handwriting
    observer: Callable[[str, int], Observer] = lambda name, epochs: Observer()

    def finder(self, sources: Sources) -> None:
        run = self.run("finder", self.recipe.finder_epochs)
        self.save(runs.train_finder(sources, run, self.recipe.patches), FINDER)

    def recogniser(self, sources: Sources, name: str = RECOGNISER, offset: int = 0) -> None:
        """`offset` is added to the seed."""
        epochs, rows = self.recipe.recogniser_epochs, self.recipe.rows
        stem = Path(name).stem
        first_stage = f"{stem}-first-stage.safetensors"
        if not (self.folder / first_stage).exists():
            run = self.run(stem, epochs, offset)
            self.save(runs.train_recogniser(sources, run, rows), first_stage)
        model = models.load(self.folder / first_stage)
        run = self.run(f"{stem}-real-ink", ceil(runs.LAST_SHARE * epochs), offset)
        self.save(runs.finished_on_real_ink(model, sources, run, rows), name)

    def second(self, sources: Sources) -> None:
        """From another seed, so that it errs in other ways."""
        self.recogniser(sources, SECOND, offset=1)

    def confidence(self, held_out: Sources) -> None:
        """Calibrates the recognisers, and then fits the confidence of the whole reader."""
        rng, finder = Rng(f"{self.recipe.seed} held out"), Finder(models.load(self.folder / FINDER))
        crops = real_crops(held_out, rng, self.recipe.held_out_crops)
        for name in RECOGNISER, SECOND:
            self.save(calibrated(models.load(self.folder / name), crops, finder), name)
        first, second = (models.load(self.folder / name) for name in (RECOGNISER, SECOND))
        reader = Reader(Recogniser(first, second=Recogniser(second)), finder=finder)
        pages = list[Sample]()
        for _ in range(self.recipe.held_out_pages):
            pages += page_sample(reader, held_out, rng), desk_sample(reader, held_out, rng)
        stored = (
            asdict(fit_confidence([crop_sample(reader, crop) for crop in crops], pages))
            | self.record
        )
        write_bytes(
            self.folder / CONFIDENCE, f"{json.dumps(stored, indent=2)}\n".encode(), overwrite=True
        )

    @property
    def record(self) -> dict[str, object]:
        return {"recipe": asdict(self.recipe), "data": self.data}

    def run(self, name: str, epochs: int, offset: int = 0) -> runs.TrainingRun:
        """On one thread, so that the result does not depend on the number of cores."""
        self.folder.mkdir(parents=True, exist_ok=True)
        checkpoint = self.folder / f"{name}.checkpoint"
        return runs.TrainingRun(
            checkpoint, epochs, self.recipe.seed + offset, 1, self.observer(name, epochs)
        )

    def save(self, model: Model, name: str) -> None:
        training = replace(model.training, settings=model.training.settings | self.record)
        models.save(replace(model, training=training), self.folder / name, overwrite=True)


def checksums(packs: Packs) -> dict[str, str]:
    return {name: hashlib.sha256(packs.path(name).read_bytes()).hexdigest() for name in packs.NAMES}
