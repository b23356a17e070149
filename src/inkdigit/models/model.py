"""A network together with what is needed to use it."""

from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit import data, nn
from inkdigit.data import Dataset, Form, ReadOptions
from inkdigit.data.dataset import LABELS_HINT, Label, in_words
from inkdigit.data.labels import folded
from inkdigit.data.pixels import SMALLEST_SIDE, square_side
from inkdigit.errors import InkdigitError, require
from inkdigit.models.descriptions import describe
from inkdigit.models.evaluation import Evaluation
from inkdigit.nn import Array
from inkdigit.training import PRESETS, Changes, Checkpoint, History, Observer, Recipe, Trainer
from inkdigit.training.engines import all_scores, engine_for
from inkdigit.training.recipes import named

TEN_HINT = (
    "; if 10 is the digit 0 give --label-ten zero, or if 1 to 10 mean 0 to 9, --label-ten nine"
)


@dataclass(frozen=True)
class Model:
    network: nn.Network
    classes: tuple[Label, ...]
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, for the record

    def __post_init__(self) -> None:
        outputs = self.network.output_shape[-1]
        require(len(self.classes) == outputs, f"{len(self.classes)} classes but {outputs} outputs")

    @property
    def form(self) -> Form:
        """What the training inputs looked like. With no record, images are taken to be MNIST's."""
        shape, record = self.network.input_shape, self.training.get("inputs")
        if record is None:
            side = square_side(shape[0]) if len(shape) == 1 else 0
            return Form((side, side, 1) if side else shape)
        try:
            features = tuple(map(str, record["features"]))
            fill = min(1.0, max(0.05, float(record["fill"])))
            return Form(shape, record["background"], fill, features)
        except (KeyError, TypeError, ValueError) as error:
            raise InkdigitError(f"the model's record of its inputs is damaged: {error}") from error

    def load_data(self, source: str | Path, options: ReadOptions | None = None) -> Dataset:
        """A path's test split, or all of it if it has none, read and fitted for this model."""
        is_classifier = len(self.network.output_shape) == 1
        require(is_classifier, "this model reads lines of digits: give it to `read --model`")
        return self.fitted(data.load(source, options, like=self.form))

    def fitted(self, dataset: Dataset) -> Dataset:
        """The examples to score, made to look like those that the model learned from."""
        require(len(self.network.output_shape) == 1, "this model reads whole numbers: use `read`")
        dataset = dataset.scored_only()
        if "inputs" not in self.training and dataset.train.shape == self.form.shape:
            return dataset  # nothing is known of the model's ink
        return data.fit(dataset, self.form)

    def probabilities(self, inputs: Array, threads: int | None = None) -> Array:
        """A row for each input and a column for each class. Pixels run from 0 to 255."""
        wanted, given = self.network.input_shape, inputs.shape[1:]
        require(
            wanted in (given, (*given, 1))
            or (prod(given) == prod(wanted) and 1 in (len(given), len(wanted))),
            f"the model takes {in_words(wanted)}, but the data has {in_words(given)}",
        )
        scores = all_scores(engine_for(self.network, threads), inputs)
        return self.network.loss.probabilities(scores)

    def predict(self, inputs: Array, threads: int | None = None) -> tuple[list[Label], Array]:
        """Each input's likeliest class, and that class's probability."""
        probabilities = self.probabilities(inputs, threads)
        return [self.classes[i] for i in probabilities.argmax(axis=1)], probabilities.max(axis=1)

    def evaluate(self, dataset: Dataset, threads: int | None = None) -> Evaluation:
        """Score the data set's test split, or all of it if it has none."""
        examples = self.fitted(dataset).to_score
        require(examples.labels is not None, f"{dataset.name}: has no labels; {LABELS_HINT}")
        own = {folded(str(label)): index for index, label in enumerate(self.classes)}
        own |= {str(label): index for index, label in enumerate(self.classes)}
        indices = [own.get(name, own.get(folded(name), -1)) for name in map(str, dataset.classes)]
        labels = np.array(indices)[examples.answers]
        stranger = dataset.classes[examples.answers[labels.argmin()]]
        hint = TEN_HINT if stranger == 10 else ""
        require(labels.min() >= 0, f"{dataset.name}: the model has no class {stranger!r}{hint}")
        return Evaluation(self.classes, labels, self.probabilities(examples.inputs, threads))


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


def train(
    dataset: Dataset,
    recipe: Recipe,
    *,
    threads: int | None = None,
    observer: Observer | None = None,
    checkpoint: Checkpoint | None = None,
) -> tuple[Model, History]:
    """Follow a recipe on the data set's training split."""
    require(dataset.train.labels is not None, f"{dataset.name}: has no labels; {LABELS_HINT}")
    require(np.ptp(dataset.train.answers), f"{dataset.name}: has only one class to train on")
    network = recipe.network(dataset.train, len(dataset.classes))
    trainer = Trainer(network, recipe.settings, threads=threads, observer=observer)
    history = trainer.fit(dataset.train, checkpoint=checkpoint)
    record = describe(recipe.settings) | {"inputs": Form.of(dataset).record()}
    return Model(network, dataset.classes, record), history
