"""From a data set and a recipe to a model."""

from collections.abc import Mapping

import numpy as np

from inkdigit.data import Dataset, Examples, InputSpec
from inkdigit.data.dataset import LABELS_HINT
from inkdigit.data.images.pixels import SMALLEST_SIDE
from inkdigit.data.inference.labels import check_classes
from inkdigit.errors import require
from inkdigit.models import Model, TrainingRecord
from inkdigit.models.descriptions import describe
from inkdigit.training.checkpoints import Checkpoint
from inkdigit.training.history import History, Observer
from inkdigit.training.presets import PRESETS
from inkdigit.training.recipes import Changes, Recipe, named
from inkdigit.training.trainer import Trainer


def usual_preset(dataset: Dataset) -> str:
    shape = dataset.train.shape
    return "cnn" if len(shape) == 3 and min(shape[:2]) >= SMALLEST_SIDE else "mlp"


def recipe_for(
    dataset: Dataset, preset: str | None = None, changes: Changes | None = None
) -> Recipe:
    """A preset with these changes. Unless they set the epochs, a small data set gets more."""
    changes = changes or Changes()
    recipe = named("model", preset or usual_preset(dataset), PRESETS).changed(changes)
    return recipe.lengthened(len(dataset.train)) if changes.epochs is None else recipe


def check_trainable(dataset: Dataset) -> None:
    require(dataset.train.labels is not None, f"{dataset.name}: has no labels; {LABELS_HINT}")
    require(np.ptp(dataset.train.answers), f"{dataset.name}: has only one class to train on")
    check_classes(dataset)


def untrained(dataset: Dataset, recipe: Recipe) -> Model:
    record = TrainingRecord(describe(recipe.settings), InputSpec.of(dataset), origin=dataset.origin)
    return Model(recipe.network(dataset.train, len(dataset.classes)), dataset.classes, record)


def train(
    dataset: Dataset,
    recipe: Recipe,
    *,
    threads: int | None = None,
    observer: Observer | None = None,
    checkpoint: Checkpoint | None = None,
    watched: Mapping[str, Examples] | None = None,
    warns: bool = True,
) -> tuple[Model, History]:
    """Follow a recipe on the data set's training split."""
    check_trainable(dataset)
    model = untrained(dataset, recipe)
    trainer = Trainer(
        model.network, recipe.settings, threads=threads, observer=observer, warns=warns
    )
    return model, trainer.fit(dataset.train, watched, checkpoint)
