"""Gradient descent at its plainest: one example a step, until the error settles.

Test pixels are divided by 255, as in training. The original's test left that out, so saved weights
are scored both ways.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from inkdigit import nn
from inkdigit.data.dataset import Label
from inkdigit.errors import require
from inkdigit.experiments import datasets, sections
from inkdigit.experiments.experiment import TRAINING, Experiment
from inkdigit.experiments.lab import Lab
from inkdigit.experiments.results import Findings
from inkdigit.models import Model
from inkdigit.report import ReportTable, Section, charts, model_report
from inkdigit.training import Recipe, Settings

RECIPE = Recipe(
    Settings(
        nn.SGD(), rate=1.0, schedule=nn.InverseSqrt(), epochs=5000, batch_size=1, shuffle=False
    ),
    hidden=(100,),
    activation=nn.Sigmoid(),
    start=nn.Gaussian(0.1),
    bias_start=None,
    loss=nn.SquaredError(),
)
THRESHOLD = 1.0
# For each threshold, the epochs taken and the test accuracy.
PUBLISHED: dict[float, tuple[int, float]] = {
    20: (46, 0.9310),
    10: (93, 0.9406),
    5: (190, 0.9458),
    2: (450, 0.9540),
    1: (822, 0.9585),
}
PUBLISHED_CLASSES: dict[Label, float] = dict(
    enumerate([0.9847, 0.9815, 0.9593, 0.9505, 0.9460, 0.9361, 0.9676, 0.9484, 0.9620, 0.9445])
)


@dataclass
class ErrorPlateau:
    """Each epoch, sum the error's jumps from step to step. Stop when that sum hardly moves."""

    lab: Lab
    threshold: float
    sums: list[float] = field(default_factory=list)
    passed: dict[float, tuple[int, float]] = field(default_factory=dict)  # like `PUBLISHED`
    last_error: float = 0.0

    def __call__(self, model: Model, errors: nn.Array) -> float:
        self.sums.append(np.abs(np.diff(errors, prepend=self.last_error)).sum())
        self.last_error = errors[-1]
        move = abs(self.sums[-1] - self.sums[-2]) if len(self.sums) > 1 else np.inf
        for threshold in {*PUBLISHED, self.threshold} - self.passed.keys():
            if move < threshold and threshold >= self.threshold and self.lab.test:
                accuracy = self.lab.evaluate(model, self.lab.test).accuracy
                self.passed[threshold] = len(self.sums), accuracy
        return self.threshold / max(move, 1e-12)


def measure(lab: Lab) -> Findings:
    rule, test = (
        ErrorPlateau(lab, lab.options.threshold or THRESHOLD),
        lab.test or lab.dataset.train,
    )
    chosen = chosen_image(lab)
    if model := lab.options.weights:
        # The original tested on pixels from 0 to 255, having trained on 0 to 1.
        dataset = lab.prepared(model, test)
        unscaled = replace(dataset.train, inputs=dataset.train.inputs * np.float32(255))
        slipped = model.evaluate(replace(dataset, train=unscaled), lab.threads)
        measured = lab.accuracies(model) | {"unscaled_test_accuracy": slipped.accuracy}
        measured |= {f"unscaled_class_{c}_accuracy": a for c, a in slipped.per_class.items()}
        lab.notes.append("The published test left the pixels unscaled, by a slip.")
    else:
        model, history = lab.fit(
            f"Descending to threshold {rule.threshold:g}", lab.recipe, rule=rule
        )
        measured = lab.accuracies(model) | {"epochs": len(history.epochs)}
        if rule.threshold not in rule.passed:
            lab.notes.append("Training ended before the error had settled to the threshold.")
    per_class = lab.evaluate(model, test).per_class
    measured |= {f"class_{label}_accuracy": accuracy for label, accuracy in per_class.items()}
    explained = partial(explain, lab, model, rule, per_class, chosen)
    theirs = published(rule.threshold)
    if lab.options.weights:
        theirs |= {f"unscaled_{name}": value for name, value in theirs.items() if name != "epochs"}
    return Findings(model, measured, explained, theirs)


def published(threshold: float) -> dict[str, float]:
    figures = dict(zip(("epochs", "test_accuracy"), PUBLISHED.get(threshold, ()), strict=False))
    if threshold == THRESHOLD:
        figures |= {f"class_{digit}_accuracy": share for digit, share in PUBLISHED_CLASSES.items()}
    return figures


def chosen_image(lab: Lab) -> nn.Array | None:
    """The row of the training image that the user asked to see."""
    if not lab.options.image:
        return None
    (label, number), names = lab.options.image, [str(name) for name in lab.dataset.classes]
    require(label in names, f"--image: there is no class {label!r}")
    rows = np.flatnonzero(lab.dataset.train.answers == names.index(label))
    require(1 <= number <= len(rows), f"--image: class {label} has images 1 to {len(rows)}")
    return rows[[number - 1]]


def explain(
    lab: Lab,
    model: Model,
    rule: ErrorPlateau,
    per_class: dict[Label, float],
    chosen: nn.Array | None,
) -> Iterator[Section]:
    yield sections.the_data(lab)
    if len(rule.sums) > 1:
        yield from the_error(model, rule)
    series = {"measured": per_class}
    if not lab.options.data:
        series["published, at threshold 1"] = PUBLISHED_CLASSES
    text = "The share of each class's test examples that the network gets right."
    yield Section("Accuracy per class", text, [charts.per_class("per-class", series)])
    if chosen is not None and lab.options.image:
        title = "Training image {1} of class {0}".format(*lab.options.image)
        one = lab.dataset.train[chosen]
        part = model_report.examples(
            "image", title, one.inputs, lab.evaluate(model, one), np.arange(1)
        )
        yield Section(title, "The image that you asked for, with its prediction.", [part])
    yield from sections.one_at_a_time(
        lab, model, lab.test or lab.dataset.train, "test", shuffled=False
    )


def the_error(model: Model, rule: ErrorPlateau) -> Iterator[Section]:
    yield model_report.learning(model)
    epochs = np.arange(2, len(rule.sums) + 1)
    series = {
        "move of the sum": (epochs, np.abs(np.diff(rule.sums))),
        "threshold": (epochs[[0, -1]], np.full(2, rule.threshold)),
    }
    rows = []
    for threshold, (epoch, accuracy) in sorted(rule.passed.items(), reverse=True):
        theirs = PUBLISHED.get(threshold)
        their_epoch, their_accuracy = (theirs[0], f"{theirs[1]:.2%}") if theirs else "--"
        rows.append((f"{threshold:g}", epoch, their_epoch, f"{accuracy:.2%}", their_accuracy))
    yield Section(
        "When to stop",
        "Each epoch sums how far the error jumps from one example to the next. Training stops when "
        "that sum moves by less than the threshold between two epochs. The rate keeps falling, so "
        "halving the threshold takes about twice the epochs.",
        [
            charts.lines("stopping", "The stopping rule", "Epoch", "Move", series, log=True),
            ReportTable(("Threshold", "Epochs", "Published", "Test accuracy", "Published"), rows),
        ],
    )


EXPERIMENT = Experiment(
    "online-sgd",
    "A 784-100-10 sigmoid network on squared error, one example a step, until the error settles",
    datasets.mnist,
    RECIPE,
    measure,
    published(THRESHOLD),
    arrange=datasets.interleaved,
    needs_test=True,
    takes=("weights", "threshold", "image"),
    fixed_by_weights=(*TRAINING, "threshold"),
)
