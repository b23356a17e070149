"""A network together with what is needed to use it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit import data, nn
from inkdigit.data import Dataset, Examples, Form, ReadOptions
from inkdigit.data.dataset import LABELS_HINT, Label, in_words
from inkdigit.data.form import is_blank
from inkdigit.data.images import as_batch, is_picture, numbers
from inkdigit.data.labels import matched
from inkdigit.data.pixels import SMALLEST_SIDE, square_side
from inkdigit.display import Displayed
from inkdigit.errors import InkdigitError, require
from inkdigit.models.descriptions import describe
from inkdigit.models.evaluation import Evaluation
from inkdigit.nn import Array
from inkdigit.training import PRESETS, Changes, Checkpoint, History, Observer, Recipe, Trainer
from inkdigit.training.engines import all_scores, engine_for
from inkdigit.training.recipes import named

PIXEL_SCALE = 1 / 8  # a first layer that shrinks its inputs by more expects 0 to 255
TEN_HINT = (
    "; if 10 is the digit 0 give --label-ten zero, or if 1 to 10 mean 0 to 9, --label-ten nine"
)


@dataclass(frozen=True)
class Model(Displayed):
    network: nn.Network
    classes: tuple[Label, ...]
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, for the record

    def __post_init__(self) -> None:
        outputs = self.network.output_shape[-1]
        require(len(self.classes) == outputs, f"{len(self.classes)} classes but {outputs} outputs")

    @cached_property
    def form(self) -> Form:
        """What the training inputs looked like. With no record, images are taken to be MNIST's."""
        shape, record = self.network.input_shape, self.training.get("inputs")
        if record is None:
            side = square_side(prod(shape)) if len(shape) < 3 else 0
            return Form((side, side, 1) if side else shape)
        try:
            return Form.restored(shape, record)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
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
        is_unknown = "inputs" not in self.training and not dataset.from_pictures
        if is_unknown and dataset.train.shape == self.form.shape:
            return dataset  # nothing is known of the model's ink
        return data.fit(dataset, self.form)

    def as_seen(self, inputs: Any) -> Array:
        """The batch that the network is given for these inputs.

        They may be a batch, one example, a Pillow image, a picture's path, or a list of those.
        """
        form, wanted = self.form, self.network.input_shape
        is_array = not (
            is_picture(inputs) or (isinstance(inputs, list) and any(map(is_picture, inputs)))
        )
        if len(form.shape) == 3 and (self._takes_grey_levels or not is_array):
            return as_batch(inputs, form)
        require(is_array, f"the model takes {in_words(wanted)}, not pictures")
        batch = numbers(inputs)
        if batch.shape in (wanted, (prod(wanted),)) or (*batch.shape, 1) == wanted:
            batch = batch[None]
        given = batch.shape[1:]
        require(
            wanted in (given, (*given, 1))
            or (prod(given) == prod(wanted) and 1 in (len(given), len(wanted))),
            f"the model takes {in_words(wanted)}, but the data has the shape {batch.shape}",
        )
        return batch

    def probabilities(self, inputs: Any, threads: int | None = None) -> Array:
        """A row for each input and a column for each class; for a blank picture, a row of 0s.

        See `as_seen` for what is taken.
        """
        batch = self.as_seen(inputs)
        is_plain_batch = isinstance(inputs, np.ndarray) and inputs.size == batch.size
        return (self._probabilities if is_plain_batch else self._verdicts)(batch, threads)

    def predict(self, inputs: Any, threads: int | None = None) -> tuple[list[Label | None], Array]:
        """Each input's likeliest class and its probability; for a blank picture, None and 0."""
        probabilities = self._verdicts(self.as_seen(inputs), threads)
        labels = [self.classes[row.argmax()] if row.any() else None for row in probabilities]
        return labels, probabilities.max(axis=1)

    def evaluate(self, dataset: Dataset, threads: int | None = None) -> Evaluation:
        """Score the data set's test split, or all of it if it has none."""
        examples = self.fitted(dataset).to_score
        require(examples.labels is not None, f"{dataset.name}: has no labels; {LABELS_HINT}")
        labels = np.array(matched(dataset.classes, self.classes))[examples.answers]
        stranger = dataset.classes[examples.answers[labels.argmin()]]
        hint = TEN_HINT if stranger == 10 else ""
        require(labels.min() >= 0, f"{dataset.name}: the model has no class {stranger!r}{hint}")
        verdicts = self._verdicts(examples.inputs, threads)
        return Evaluation(self.classes, labels, verdicts, examples.inputs)

    @property
    def _takes_grey_levels(self) -> bool:
        """A network that does not scale its pixels down may have learned on any range."""
        first = self.network.layers[0]
        if not isinstance(first, nn.Rescale) or isinstance(first.scale, tuple):
            return False
        return abs(first.scale) < PIXEL_SCALE and len(self.form.shape) == 3

    def _probabilities(self, batch: Array, threads: int | None) -> Array:
        scores = all_scores(engine_for(self.network, threads), batch)
        return self.network.loss.probabilities(scores)

    def _verdicts(self, batch: Array, threads: int | None) -> Array:
        """Probabilities, but all 0 for a blank image, unless the model learned from such."""
        require(
            not isinstance(self.network.loss, nn.BinaryCrossEntropy),
            "this model gives several labels an example: open it with inkdigit.Classifier.load",
        )
        probabilities = self._probabilities(batch, threads)
        if len(batch) and self._takes_grey_levels and not self.form.takes_blanks:
            probabilities[is_blank(batch)] = 0
        return probabilities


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
    watched: Mapping[str, Examples] | None = None,
) -> tuple[Model, History]:
    """Follow a recipe on the data set's training split."""
    require(dataset.train.labels is not None, f"{dataset.name}: has no labels; {LABELS_HINT}")
    require(np.ptp(dataset.train.answers), f"{dataset.name}: has only one class to train on")
    network = recipe.network(dataset.train, len(dataset.classes))
    trainer = Trainer(network, recipe.settings, threads=threads, observer=observer)
    history = trainer.fit(dataset.train, watched, checkpoint)
    record = describe(recipe.settings) | {"inputs": Form.of(dataset).record()}
    return Model(network, dataset.classes, record), history
