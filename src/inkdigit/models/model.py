"""A network together with what is needed to use it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit import data, nn
from inkdigit.data import Dataset, Examples, InputSpec, ReadOptions
from inkdigit.data.dataset import LABELS_HINT, Label, in_words
from inkdigit.data.frames import as_dataset, by_name, with_columns
from inkdigit.data.images.pixels import square_side
from inkdigit.data.images.spec import is_blank
from inkdigit.data.inference.labels import matched
from inkdigit.data.inputs import as_batch, is_picture, numbers
from inkdigit.display import Displayed
from inkdigit.errors import InkdigitError, require
from inkdigit.models.engines import IdleEngines, logits_in_chunks
from inkdigit.models.evaluation import Evaluation
from inkdigit.models.record import TrainingRecord
from inkdigit.nn import Array

PIXEL_SCALE = 1 / 8  # a first layer that shrinks its inputs by more expects 0 to 255
TEN_HINT = (
    "; if 10 is the digit 0 give --label-ten zero, or if 1 to 10 mean 0 to 9, --label-ten nine"
)


@dataclass(frozen=True)
class Model(Displayed):
    network: nn.Network
    classes: tuple[Label, ...]
    training: TrainingRecord = field(default_factory=TrainingRecord)

    def __post_init__(self) -> None:
        outputs = self.network.output_shape[-1]
        require(len(self.classes) == outputs, f"{len(self.classes)} classes but {outputs} outputs")

    @cached_property
    def input_spec(self) -> InputSpec:
        """What the training inputs looked like. With no record, images are taken to be MNIST's."""
        shape = self.network.input_shape
        side = square_side(prod(shape)) if len(shape) < 3 else 0
        return self.training.inputs or InputSpec((side, side, 1) if side else shape)

    def load_data(self, source: str | Path, options: ReadOptions | None = None) -> Dataset:
        """A path's test split, or all of it if it has none, read and fitted for this model."""
        is_classifier = len(self.network.output_shape) == 1
        require(is_classifier, "this model reads lines of digits: give it to `read --model`")
        return self.fitted(data.load(source, options, like=self.input_spec))

    def fitted(self, dataset: Dataset) -> Dataset:
        """The examples to score, made to look like those that the model learned from."""
        require(len(self.network.output_shape) == 1, "this model reads whole numbers: use `read`")
        dataset = with_columns(dataset, self.input_spec.features)
        is_unknown = not self.training.inputs and not dataset.from_pictures
        if is_unknown and dataset.train.shape == self.input_spec.shape:
            return dataset  # nothing is known of the model's ink
        return data.fit(dataset, self.input_spec)

    def as_seen(self, inputs: Any) -> Array:
        """The batch that the network is given for these inputs.

        They may be a batch, one example, a Pillow image, a picture's path, or a list of those.
        Pixels may run from 0 to 255, 0 to 1, or -1 to 1. A batch of the model's shape is used as it
        is, while single images and lists are fitted to the training images.

        Columns that have names, as in a data frame, an Arrow table or a dictionary, are matched to
        the model's by name. A plain array is taken in the order of `input_spec.features`.
        """
        spec, wanted = self.input_spec, self.network.input_shape
        inputs = by_name(inputs, spec)
        is_array = not (
            is_picture(inputs) or (isinstance(inputs, list) and any(map(is_picture, inputs)))
        )
        if len(spec.shape) == 3 and (self._takes_grey_levels or not is_array):
            return as_batch(inputs, spec)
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

    def activations(self, inputs: Any) -> list[Array]:
        """The output of each of `network.layers`, with a row for each input."""
        return self.network.activations(self.as_seen(inputs))

    def probabilities(self, inputs: Any, threads: int | None = None) -> Array:
        """A row for each input and a column for each class; for a blank picture, a row of 0s.

        See `as_seen` for what is taken.
        """
        batch = self.as_seen(inputs)
        is_plain_batch = isinstance(inputs, np.ndarray) and inputs.size == batch.size
        empty = np.empty((0, *self.network.output_shape), self.network.parameters.dtype)
        return np.concatenate([empty, *self._probabilities(batch, threads, not is_plain_batch)])

    def predict(self, inputs: Any, threads: int | None = None) -> tuple[list[Label | None], Array]:
        """Each input's likeliest class and its probability; for a blank picture, None and 0."""
        indices, confidences = self._likeliest(self.as_seen(inputs), threads)
        return [self.classes[i] if i >= 0 else None for i in indices.tolist()], confidences

    def evaluate(self, dataset: Dataset | Examples | Any, threads: int | None = None) -> Evaluation:
        """Score a data set's test split, or all of it if it has none; a split; or a data frame."""
        dataset = self.fitted(as_dataset(dataset, self.input_spec, self.classes))
        examples = dataset.train
        require(len(examples), f"{dataset.name}: has no examples")
        require(examples.labels is not None, f"{dataset.name}: has no labels; {LABELS_HINT}")
        labels = np.array(matched(dataset.classes, self.classes))[examples.answers]
        stranger = dataset.classes[examples.answers[labels.argmin()]]
        hint = TEN_HINT if stranger == 10 else ""
        require(labels.min() >= 0, f"{dataset.name}: the model has no class {stranger!r}{hint}")
        predictions, confidences = self._likeliest(examples.inputs, threads)
        evaluation = Evaluation(self.classes, labels, predictions, confidences, examples.inputs)
        learned = self.training.origin
        if not (learned and dataset.is_whole and learned.is_like(dataset.origin)):
            return evaluation
        held_out = None if learned.split_seed is None else dataset.test_split(learned.split_seed)[1]
        return replace(evaluation, is_training_data=True, held_out=held_out)

    @cached_property
    def _engines(self) -> IdleEngines:
        return IdleEngines(self.network)

    @property
    def _takes_grey_levels(self) -> bool:
        """A network that does not scale its pixels down may have learned on any range."""
        first = self.network.layers[0]
        if not isinstance(first, nn.Rescale) or isinstance(first.scale, tuple):
            return False
        return abs(first.scale) < PIXEL_SCALE and len(self.input_spec.shape) == 3

    def _probabilities(
        self, batch: Array, threads: int | None, spots_blanks: bool
    ) -> Iterator[Array]:
        """A chunk at a time. A blank image gets 0s, unless the model learned from such."""
        spots_blanks &= self._takes_grey_levels and not self.input_spec.takes_blanks
        with self._engines.borrowed(threads) as engine:
            for chunk, logits in logits_in_chunks(engine, batch):
                with np.errstate(all="ignore"):
                    probabilities = self.network.loss.probabilities(logits)
                if (overflows := np.isnan(probabilities)).any():
                    which = f"example {chunk.start + np.argwhere(overflows)[0, 0] + 1}"
                    raise InkdigitError(f"{which} has values too large for the model, or NaN")
                if spots_blanks:
                    probabilities[is_blank(batch[chunk])] = 0
                yield probabilities

    def _likeliest(self, batch: Array, threads: int | None) -> tuple[Array, Array]:
        """The index of each example's class, or -1 for a blank image; and its probability."""
        require(len(self.network.output_shape) == 1, "this model reads whole numbers: use `read`")
        require(
            not isinstance(self.network.loss, nn.BinaryCrossEntropy),
            "this model gives several labels an example: open it with inkdigit.Classifier.load",
        )
        indices, confidences = [np.empty(0, int)], [np.empty(0, self.network.parameters.dtype)]
        for rows in self._probabilities(batch, threads, spots_blanks=True):
            indices.append(np.where(rows.any(axis=1), rows.argmax(axis=1), -1))
            confidences.append(rows.max(axis=1))
        return np.concatenate(indices), np.concatenate(confidences)
