"""A ladder of training tricks, climbed one rung at a time.

The write-up gives no formula for annealing. Here the rate falls in a straight line to 0, which does
best on the hold-out, and `--schedule annealing` gives rate/(1 + epoch/20). The middle rungs' rates
and the patience are ours too. The hold-out takes the same share of each class. Other examples than
the usual ones are shuffled once, as a file that ends in one class would handicap the baseline.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from inkdigit import nn
from inkdigit.experiments import datasets, sections
from inkdigit.experiments.experiment import Experiment
from inkdigit.experiments.lab import Lab, LabRun
from inkdigit.experiments.results import Findings
from inkdigit.report import ReportTable, Section, charts
from inkdigit.training import Changes, Recipe, Settings
from inkdigit.training.recipes import named

BASELINE = Recipe(
    Settings(
        nn.SGD(),
        rate=0.01,
        schedule=nn.OneCycle(peak=0),  # anneals in a straight line to 0
        epochs=30,
        shuffle=False,
        holdout=1 / 6,
        patience=10,
    ),
    hidden=(64,),
    activation=nn.Sigmoid(),
    start=nn.Gaussian(0.1),
    pixel_scaling=nn.Rescale(1 / 127.5, -1.0),
)

# Each rung changes the one below it.
LADDER = {
    "baseline": (
        Changes(),
        "Sigmoid units and a Gaussian start, with the batches always in one order.",
    ),
    "shuffling": (Changes(shuffle=True), "New batches each epoch keep the steps from repeating."),
    "fan-in": (
        Changes(start="fan-in"),
        "Weights shrink with a unit's number of inputs, so no sigmoid starts out flat.",
    ),
    "momentum": (
        Changes(momentum=0.9, rate=0.001),
        "A step keeps 0.9 of the last. It travels ten times as far, so the rate drops to a tenth.",
    ),
    "tanh": (
        Changes(activation="scaled-tanh", rate=0.0005),
        "1.7159 tanh(2x/3) is centred on 0. It is also steeper, so the rate is halved.",
    ),
    "doubled": (Changes(hidden=(128,)), "Twice the hidden units."),
    "two-layers": (
        Changes(hidden=(58, 58)),
        "Two hidden layers, with about as many weights as the baseline has.",
    ),
    "tuned": (
        Changes(hidden=(128,), rate=0.0003, epochs=40),
        "One wide layer again, with a lower rate and more epochs.",
    ),
}

Rungs = dict[str, tuple[Recipe, LabRun, dict[str, float]]]


@dataclass(frozen=True)
class Summed(nn.Schedule):
    """The rates are for gradients summed over a batch, and the engine takes their mean."""

    schedule: nn.Schedule
    batch_size: int
    examples: int

    def factors(self, steps: nn.Array, steps_per_epoch: int, epochs: int) -> nn.Array:
        left = self.examples - (steps - 1) % steps_per_epoch * self.batch_size
        sizes = np.minimum(left, self.batch_size)
        return sizes * self.schedule.factors(steps, steps_per_epoch, epochs)


def recipes() -> Iterator[tuple[str, Recipe]]:
    recipe = BASELINE
    for name, (changes, _) in LADDER.items():
        recipe = recipe.changed(changes)
        yield name, recipe


def summed(recipe: Recipe, examples: int) -> Recipe:
    settings = recipe.settings
    if not isinstance(settings.optimiser, nn.SGD):  # the others' steps ignore a gradient's size
        return recipe
    schedule = Summed(settings.schedule, settings.batch_size or examples, examples)
    return replace(recipe, settings=replace(settings, schedule=schedule))


def measure(lab: Lab) -> Findings:
    wanted = {named("rung", name, {n: n for n in LADDER}) for name in lab.options.rungs or LADDER}
    if lab.options.train_examples or lab.options.data:
        # The first few of each class end in a run of the rarest, and many files are sorted. That
        # would handicap the baseline, which keeps one order, and flatter shuffling.
        lab.train = lab.train[np.random.default_rng(0).permutation(len(lab.train))]
    rungs: Rungs = {}
    for name, original in recipes():
        if name in wanted and not lab.interrupted:
            recipe = lab.changed(original)
            run = lab.fit(f"Rung: {name}", summed(recipe, len(lab.train)), {"test": lab.test})
            rungs[name] = recipe, run, lab.accuracies(run.model)
    top, (_, run, measured) = list(rungs.items())[-1]
    each = {
        f"{key(name)}_test_accuracy": scores["test_accuracy"]
        for name, (*_, scores) in rungs.items()
    }
    published = dict(EXPERIMENT.published)
    if top != "tuned":
        published.pop("test_accuracy")
    return Findings(run.model, measured | each, partial(explain, lab, rungs), published)


def key(name: str) -> str:
    return name.replace("-", "_")


def tricks_in(recipe: Recipe) -> str:
    momentum = getattr(recipe.settings.optimiser, "momentum", 0)
    tricks = [
        f"{'-'.join(map(str, recipe.hidden)) or 'no'} {type(recipe.activation).__name__} units",
        "shuffled" * recipe.settings.shuffle,
        "fan-in start" * isinstance(recipe.start, nn.FanIn),
        f"momentum {momentum:g}" * bool(momentum),
        f"rate {recipe.settings.rate:g}",
    ]
    return ", ".join(filter(None, tricks))


def explain(lab: Lab, rungs: Rungs) -> Iterator[Section]:
    yield sections.the_data(lab)
    rows = []
    for name, (recipe, (_, history), scores) in rungs.items():
        kept = history.best_epoch
        title, mark = (
            f"{name.capitalize()}: {tricks_in(recipe)}",
            (kept, "weights kept") if kept else None,
        )
        figures = [charts.curves(name, title, history.epochs, mark=mark)] if history.epochs else []
        yield Section(f"Rung {list(LADDER).index(name) + 1}: {name}", LADDER[name][1], figures)
        accuracies = (scores.get(f"{part}_accuracy") for part in ("train", "holdout", "test"))
        cells = ("-" if share is None else f"{share:.2%}" for share in accuracies)
        rows.append((name, kept or len(history.epochs), *cells))
    yield Section(
        "All the rungs",
        "Early stopping keeps the weights of the epoch with the lowest hold-out loss. The test "
        "set is only watched: nothing is chosen on it.",
        [ReportTable(("Rung", "Epoch kept", "Train", "Hold-out", "Test"), rows)],
    )


EXPERIMENT = Experiment(
    "tricks",
    "A ladder of tricks: shuffling, a fan-in start, momentum, tanh, more units and more layers",
    datasets.mnist,
    BASELINE,
    measure,
    published={
        "test_accuracy": 0.9776,
        "baseline_test_accuracy": 0.9662,
        "tuned_test_accuracy": 0.9776,
    },
    needs_test=True,
    takes=("rungs",),
)
