"""Parts of a report that several experiments share."""

from collections.abc import Iterator

import numpy as np

from inkdigit.data import Examples
from inkdigit.experiments.lab import Lab
from inkdigit.models import Model
from inkdigit.report import ReportTable, Section, charts, pictures


def the_data(lab: Lab, title: str = "The data") -> Section:
    shape = lab.train.shape
    text = (
        f"There are {len(lab.train):,} training examples from {lab.dataset.name}, in "
        f"{len(lab.dataset.classes)} classes. Each is a row of {np.prod(shape)} numbers."
    )
    return Section(title, text, [pictures.sample(lab.train.inputs, lab.seed)] if shape[1:] else [])


def side_by_side(lab: Lab, regression: Model, network: Model) -> Section:
    methods = {"Logistic regression": regression, "Neural network": network}
    rows = [
        (
            name,
            f"{len(model.network.parameters):,}",
            f"{lab.evaluate(model, lab.train).accuracy:.2%}",
            f"{lab.evaluate(model, lab.test).accuracy:.2%}" if lab.test else "-",
        )
        for name, model in methods.items()
    ]
    per_class = {name: lab.evaluate(model, lab.train).per_class for name, model in methods.items()}
    return Section(
        "The two methods side by side",
        "Logistic regression has a single template for each digit. The pre-trained network's "
        "hidden layer lets it combine strokes, so it can accept several ways of writing one. "
        "The chart is for the training examples.",
        [
            ReportTable(("Method", "Parameters", "Train accuracy", "Test accuracy"), rows),
            charts.per_class("two-methods", per_class),
        ],
    )


def one_at_a_time(
    lab: Lab, model: Model, examples: Examples, kind: str, *, shuffled: bool
) -> Iterator[Section]:
    if len(examples.shape) != 3:
        return
    evaluation, rows = lab.evaluate(model, examples), np.arange(len(examples))
    if shuffled:
        rows = np.random.default_rng(lab.seed).permutation(rows)
    yield Section(
        "One at a time",
        f"Here are some {kind} examples with the model's predictions; mistakes are in red. "
        "Below them, step through the rest, or choose any by its class and number.",
        [
            pictures.predictions(
                "predictions", "Predictions", examples.inputs, evaluation, rows[:20]
            ),
            pictures.stepper(examples.inputs, evaluation, rows),
        ],
    )
