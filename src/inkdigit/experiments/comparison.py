"""Comparing the values of one setting, over several seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from inkdigit import training
from inkdigit.data import Dataset
from inkdigit.errors import DivergedError, require
from inkdigit.experiments.options import StageObserver
from inkdigit.report import Figure, ReportTable, charts
from inkdigit.report.page import rendered
from inkdigit.training import Changes, History, Observer
from inkdigit.training.divergence import chance_notice
from inkdigit.training.runs import recipe_for

SETTINGS = ["model", *(part.name for part in fields(Changes) if part.name != "seed")]
SCORED = "hold-out"  # not "holdout", which is the set that drives early stopping


class Trial(NamedTuple):
    accuracy: float  # on the hold-out
    history: History


@dataclass(frozen=True)
class Comparison:
    setting: str
    trials: dict[str, list[Trial | None]]  # by value, one for each seed; None if it diverged
    notes: tuple[str, ...] = ()
    interrupted: bool = False

    @property
    def accuracies(self) -> dict[str, list[float]]:
        """By value, for each seed that did not diverge."""
        return {name: [t.accuracy for t in runs if t] for name, runs in self.trials.items()}

    def table(self) -> ReportTable:
        rows = []
        for name, trials in self.trials.items():
            scores, ended = self.accuracies[name], [trial.history for trial in trials if trial]
            cells = ["diverged", "-", "-", "-", "-"]
            if scores:
                train = np.mean([history.epochs[-1]["train"].accuracy for history in ended])
                shares = np.mean(scores), min(scores), max(scores), train
                seconds = np.mean([history.train_seconds for history in ended])
                cells = [*map("{:.2%}".format, shares), f"{seconds:.1f}"]
            rows.append((name, *cells, f"{len(scores)} of {len(trials)}"))
        headings = "Hold-out", "Lowest", "Highest", "Train", "Seconds", "Finished"
        return ReportTable((self.setting, *headings), rows)

    def chart(self) -> Figure:
        """Each seed's accuracy beside each value, and the mean learning curves."""
        curves = {}
        for name, trials in self.trials.items():
            runs = [[100 * e[SCORED].accuracy for e in t.history.epochs] for t in trials if t]
            if runs and (shortest := min(map(len, runs))) > 1:
                means = np.mean([run[:shortest] for run in runs], axis=0)
                curves[name] = np.arange(1, shortest + 1), means
        title = f"Hold-out accuracy for each value of {self.setting}"
        return charts.spreads("comparison", title, self.setting, self.accuracies, curves)

    def _repr_html_(self) -> str:
        return rendered("cell.html", parts=[self.table(), self.chart(), *self.notes])


def compare(
    dataset: Dataset,
    setting: str,
    values: Sequence[Any],
    *,
    seeds: int = 3,
    preset: str | None = None,
    changes: Changes | None = None,
    threads: int | None = None,
    observer: Observer | None = None,
) -> Comparison:
    """Train with each value of a field of `Changes`, or of "model", once for each seed.

    All runs are scored on one hold-out from the training split, so that the test split stays unseen
    while a setting is chosen. Ctrl-C ends the comparison, and keeps the runs that have finished.
    """
    changes = changes or Changes()
    require(setting in SETTINGS, f"unknown setting {setting!r}; choose from {', '.join(SETTINGS)}")
    require(seeds >= 1, f"seeds must be at least 1, not {seeds}")
    require(len(values), f"give some values of {setting}")
    fixed = preset if setting == "model" else getattr(changes, setting)
    require(fixed is None, f"{setting} is being compared, so cannot be set as well")
    split = dataset.train_only().with_test()
    held, first = split.to_score, changes.seed or 0
    recipes = {  # all made now, so that a bad value fails before any training
        name_of(value): recipe_for(split, value, changes)
        if setting == "model"
        else recipe_for(split, preset, replace(changes, **{setting: tupled(setting, value)}))
        for value in values
    }
    notes = [*dataset.notes, f"Scored on {len(held):,} training examples, which no run trained on."]
    trials: dict[str, list[Trial | None]] = {}
    for name, recipe in recipes.items():
        for seed in range(first, first + seeds):
            if isinstance(observer, StageObserver):
                observer.on_stage(f"{setting} {name}, seed {seed}")
            seeded = recipe.changed(Changes(seed=seed))
            try:
                model, history = training.train(
                    split,
                    seeded,
                    threads=threads,
                    observer=observer or Observer(),
                    watched={SCORED: held},
                    warns=False,  # one note covers all the seeds
                )
            except DivergedError:
                trials.setdefault(name, []).append(None)
                continue
            if history.interrupted:
                return Comparison(setting, trials, tuple(notes), interrupted=True)
            trials.setdefault(name, []).append(
                Trial(model.evaluate(split, threads).accuracy, history)
            )
        scores = [trial.accuracy for trial in trials[name] if trial]
        if scores and (notice := chance_notice(float(np.mean(scores)), held.answers, SCORED)):
            notes.append(f"{setting} {name}: {notice}")
    return Comparison(setting, trials, tuple(notes))


def tupled(setting: str, value: Any) -> Any:
    return tuple(np.atleast_1d(value).tolist()) if setting == "hidden" else value


def name_of(value: Any) -> str:
    return (",".join(map(str, value)) or "none") if isinstance(value, tuple | list) else str(value)
