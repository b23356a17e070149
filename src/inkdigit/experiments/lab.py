"""One run of an experiment: its data and settings as the user changed them, and its training."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.data import Dataset, Examples
from inkdigit.data.inference.labels import check_classes
from inkdigit.errors import require
from inkdigit.experiments import datasets
from inkdigit.experiments.options import Options, StageObserver
from inkdigit.models import Evaluation, Model
from inkdigit.models.engines import engine_for
from inkdigit.nn import Array
from inkdigit.report import Recorder
from inkdigit.training import History, Observer, Recipe, Trainer
from inkdigit.training.runs import untrained
from inkdigit.training.scoring import score

# From the model and an epoch's losses, how near the end is; above 1, training stops.
StoppingRule = Callable[[Model, Array], float]


class LabRun(NamedTuple):
    model: Model
    history: History


@dataclass(frozen=True, kw_only=True)
class Design:
    """How the original chose its examples and its regularisation."""

    lambda_: float = 0.0
    train_examples: int | None = None  # at most
    arrange: Callable[[Examples], Examples] = lambda examples: examples
    tests_on_holdout: bool = False  # some originals call their hold-out the test set


class Lab:
    def __init__(
        self,
        design: Design,
        recipe: Recipe,
        dataset: Dataset,
        options: Options,
        threads: int | None,
        observer: Observer,
    ) -> None:
        self.design, self.dataset, self.options = design, dataset, options
        self.threads, self.observer = threads, observer
        self.notes, self.train_seconds, self.interrupted = list(dataset.notes), 0.0, False

        settings, pool = recipe.changed(options.changes).settings, dataset.train
        self.seed, self.holdout = settings.seed, None
        if share := (options.holdout_examples or 0) / len(pool) or settings.holdout:
            require(share < 1, f"--holdout-examples must be below the {len(pool):,} that there are")
            kept, held = pool.split(share, self.seed)
            pool, self.holdout = pool[kept], pool[held]
        count = options.train_examples or design.train_examples
        self.train = datasets.first(design.arrange(pool), count)
        self.test = dataset.test and datasets.first(dataset.test, options.test_examples)
        for name, examples in ("train", self.train), ("test", self.test):
            wanted, found = getattr(options, f"{name}_examples") or 0, len(examples or ())
            require(
                wanted <= found, f"--{name}-examples is {wanted:,}, but there are only {found:,}"
            )
        self.lambda_ = design.lambda_ if options.lambda_ is None else options.lambda_
        if options.changes.l2 is not None:
            self.lambda_ = options.changes.l2 * len(self.train)
        self.recipe = self.changed(recipe)

    @property
    def unseen(self) -> Examples:
        """What the experiment calls its test set."""
        return (self.holdout if self.design.tests_on_holdout else self.test) or self.train

    def changed(self, original: Recipe) -> Recipe:
        """A recipe with the user's changes, and with lambda turned into L2."""
        recipe, spread = original.changed(self.options.changes), self.options.spread
        start, bias_start = recipe.start, recipe.bias_start
        if spread and isinstance(start, nn.Gaussian | nn.Uniform):
            start = type(start)(spread)
        if bias_start == original.start:  # biases that started like the weights still do
            bias_start = start if isinstance(start, nn.Gaussian | nn.Uniform) else nn.Fill()
        settings = replace(recipe.settings, l2=self.lambda_ / len(self.train))
        return replace(recipe, settings=settings, start=start, bias_start=bias_start)

    def untrained(self, recipe: Recipe, classes: tuple[int | str, ...] | None = None) -> Model:
        classes = classes or self.dataset.classes
        return untrained(replace(self.dataset, train=self.train, classes=classes), recipe)

    def fit(
        self,
        title: str,
        recipe: Recipe,
        watched: Mapping[str, Examples | None] | None = None,
        *,
        one_class: int | None = None,
        rule: StoppingRule | None = None,
    ) -> LabRun:
        """Train a new network on `train`; with `one_class`, to tell that class from the rest."""
        require(np.ptp(self.train.answers), f"{self.dataset.name}: has only one class to train on")
        check_classes(self.dataset)
        classes = None if one_class is None else ("rest", self.dataset.classes[one_class])
        model = self.untrained(recipe, classes)

        def labelled(examples: Examples) -> Examples:
            if one_class is None:
                return examples
            return replace(examples, labels=1 * (examples.answers == one_class))

        train, named = labelled(self.train), {"holdout": self.holdout, **(watched or {})}
        sets = {name: labelled(examples) for name, examples in named.items() if examples}
        if isinstance(self.observer, StageObserver):
            self.observer.on_stage(title)
            self.observer.on_data(Dataset(title, model.classes, train, labelled(self.unseen)))
        recorder = Stopper(self.observer, model, rule)
        trainer = Trainer(
            model.network,
            recipe.settings,
            threads=self.threads,
            observer=recorder,
            warns=one_class is None,  # a regression that always says no may still rank well
        )
        history = trainer.fit(train, sets)
        self.train_seconds += history.train_seconds
        self.interrupted |= history.interrupted
        return LabRun(recorder.with_curves(model, history), history)

    def prepared(self, model: Model, examples: Examples) -> Dataset:
        return model.fitted(replace(self.dataset, train=examples, test=None))

    def evaluate(self, model: Model, examples: Examples) -> Evaluation:
        return model.evaluate(self.prepared(model, examples), self.threads)

    def accuracies(self, model: Model) -> dict[str, float]:
        """On each part of the data and, for digits, on MNIST's test set."""
        parts = {"train": self.train, "holdout": self.holdout, "test": self.test}
        measured = {
            f"{name}_accuracy": self.evaluate(model, examples).accuracy
            for name, examples in parts.items()
            if examples
        }
        if datasets.has_digits(self.dataset):
            evaluation = model.evaluate(datasets.mnist(), self.threads)
            measured["mnist_test_accuracy"] = evaluation.accuracy
        return measured

    def cost(self, model: Model, lambda_: float) -> float:
        """The mean loss on `train`, plus lambda / (2 examples) times the squared weights."""
        dataset = self.prepared(model, self.train)
        examples = Examples(dataset.train.inputs, model.evaluate(dataset, self.threads).labels)
        loss = score(engine_for(model.network, self.threads), examples).loss
        return loss + model.network.penalise(lambda_ / len(examples))


class Stopper(Recorder):
    """Stops a run when its rule says so, and takes the rule's word for the progress."""

    def __init__(self, observer: Observer, model: Model, rule: StoppingRule | None) -> None:
        super().__init__(observer)
        self.model, self.rule, self.done = model, rule, 0.0

    def on_progress(self, done: float) -> None:
        super().on_progress(max(done, self.done))

    def on_epoch(self, history: History, losses: Array) -> bool:
        self.done = self.rule(self.model, losses) if self.rule else 0.0
        return super().on_epoch(history, losses) or self.done > 1
