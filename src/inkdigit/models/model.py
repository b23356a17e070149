"""A network together with what is needed to use it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inkdigit import nn
from inkdigit.data import Dataset
from inkdigit.data.dataset import Label
from inkdigit.errors import require
from inkdigit.models.descriptions import describe
from inkdigit.models.evaluation import Evaluation
from inkdigit.nn import Array
from inkdigit.training import History, Observer, Recipe, Trainer
from inkdigit.training.engines import all_scores, engine_for


@dataclass(frozen=True)
class Model:
    network: nn.Network
    classes: tuple[Label, ...]
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, for the record

    def __post_init__(self) -> None:
        outputs = self.network.output_shape[-1]
        require(len(self.classes) == outputs, f"{len(self.classes)} classes but {outputs} outputs")

    def probabilities(self, inputs: Array, threads: int | None = None) -> Array:
        """A row for each input and a column for each class. Pixels run from 0 to 255."""
        wanted, given = self.network.input_shape, inputs.shape[1:]
        require(
            given in (wanted, (np.prod(wanted),)) or (*given, 1) == wanted,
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
        examples = dataset.to_score
        require(examples.labels is not None, f"{dataset.name}: has no labels to score against")
        own = {label: index for index, label in enumerate(self.classes)}
        labels = np.array([own.get(label, -1) for label in dataset.classes])[examples.answers]
        stranger = dataset.classes[examples.answers[labels.argmin()]]
        require(labels.min() >= 0, f"{dataset.name}: the model has no class {stranger!r}")
        return Evaluation(self.classes, labels, self.probabilities(examples.inputs, threads))


def train(
    dataset: Dataset,
    recipe: Recipe,
    *,
    threads: int | None = None,
    observer: Observer | None = None,
) -> tuple[Model, History]:
    """Follow a recipe on the data set's training split."""
    require(dataset.train.labels is not None, f"{dataset.name}: has no labels to train on")
    require(len(dataset.classes) > 1, f"{dataset.name}: has only one class")
    network = recipe.network(dataset.train, len(dataset.classes))
    history = Trainer(network, recipe.settings, threads=threads, observer=observer).fit(
        dataset.train
    )
    return Model(network, dataset.classes, describe(recipe.settings)), history


def in_words(shape: nn.Shape) -> str:
    if len(shape) == 1:
        return f"rows of {shape[0]} values"
    return f"{'x'.join(map(str, shape[:2] if shape[2:] == (1,) else shape))} images"
