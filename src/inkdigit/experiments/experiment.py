"""What an experiment declares."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace

from inkdigit import nn
from inkdigit.data import Dataset
from inkdigit.data.dataset import LABELS_HINT
from inkdigit.errors import require
from inkdigit.experiments.lab import Design, Lab
from inkdigit.experiments.options import OPT_IN, Options, flag
from inkdigit.experiments.results import Findings, Result
from inkdigit.training import Changes, Observer, Recipe

TRAINING = {part.name for part in fields(Changes)} - {"seed"} | {
    "lambda_",
    "spread",
    "holdout_examples",
}
STEPPING = {"rate", "schedule", "batch_size", "shuffle", "momentum"}
TEST_SHARE, MOST_TESTED = 0.2, 3000  # so Kaggle's 42,000 digits leave 39,000 to train on


@dataclass(frozen=True)
class Experiment(Design):
    name: str
    summary: str
    data: Callable[[], Dataset]
    recipe: Recipe
    procedure: Callable[[Lab], Findings]
    published: Mapping[str, float]
    needs_test: bool = False  # then some of the user's data is set aside, if it has no test split
    takes: tuple[str, ...] = ()  # which options of `OPT_IN` mean something here
    fixed: tuple[str, ...] = ()  # which other options do not
    fixed_by_weights: tuple[str, ...] = ()  # nor these, if trained weights are given

    def run(
        self,
        options: Options | None = None,
        *,
        threads: int | None = None,
        observer: Observer | None = None,
    ) -> Result:
        """Ctrl-C ends the run early and keeps the work; `interrupted` then says so."""
        options, started = options or Options(), time.perf_counter()
        unused = ", ".join(sorted(map(flag, self.unused(options))))
        require(not unused, f"{unused}: would have no effect on this run of {self.name}")
        lab = Lab(
            self, self.recipe, self._dataset(options), options, threads, observer or Observer()
        )
        if options.given - {"seed", *self.takes}:
            lab.notes.append("The published figures are for the original's data and settings.")
        found = self.procedure(lab)
        return Result(
            self.name,
            self.summary,
            found.model,
            found.measured,
            dict(self.published if found.published is None else found.published),
            found.explain,
            tuple(lab.notes),
            time.perf_counter() - started,
            lab.train_seconds,
            lab.interrupted,
            found.titles,
        )

    def unused(self, options: Options) -> set[str]:
        """Those of the given options that would change nothing."""
        unused = OPT_IN - set(self.takes) | set(self.fixed)
        if options.weights:
            unused |= set(self.fixed_by_weights)
        recipe = self.recipe.changed(options.without(unused | STEPPING).changes)
        if isinstance(recipe.settings.optimiser, nn.Minimiser):
            unused |= STEPPING
        if not isinstance(recipe.start, nn.Gaussian | nn.Uniform):
            unused.add("spread")
        return unused & options.given

    def share_of(self, options: Options) -> Options:
        """Of options meant for all the experiments, those that suit this one."""
        if options.weights and options.weights.network.input_shape != self.data().train.shape:
            options = options.without(["weights"])
        return options.without(self.unused(options))

    def _dataset(self, options: Options) -> Dataset:
        dataset = options.data or self.data()
        require(dataset.train.labels is not None, f"{dataset.name}: has no labels; {LABELS_HINT}")
        if dataset.test and dataset.test.labels is not None:
            return dataset
        if not self.needs_test or options.weights:
            return replace(dataset, test=None)
        count = options.test_examples or min(TEST_SHARE * len(dataset.train), MOST_TESTED)
        kept, held = dataset.train.split(count / len(dataset.train), seed=0)
        split = replace(dataset, train=dataset.train[kept], test=dataset.train[held])
        return split.noting(f"The data has no test split, so {len(held):,} examples serve as one.")
