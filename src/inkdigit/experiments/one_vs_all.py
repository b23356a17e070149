"""Logistic regression, once for each class: is this a 3, or is it not?

Each regression is trained as a mirrored pair of outputs, "no" and "yes". That is the same
regression, in the form that the trainer takes.
"""

from collections.abc import Iterator
from functools import partial

from inkdigit import nn
from inkdigit.experiments import datasets, sections
from inkdigit.experiments.experiment import Experiment
from inkdigit.experiments.lab import Lab
from inkdigit.experiments.results import Findings
from inkdigit.experiments.weights import PRETRAINED, load_weights
from inkdigit.models import Model
from inkdigit.report import Section, model_report
from inkdigit.training import Recipe, Settings
from inkdigit.training.divergence import chance_notice

RECIPE = Recipe(
    Settings(nn.ConjugateGradients(), epochs=50),
    hidden=(),
    start=nn.Fill(0.0),
    loss=nn.SigmoidCrossEntropy(),
)


def measure(lab: Lab) -> Findings:
    """Each regression has a "no" and a "yes" output, which mirror each other. Keep the yeses."""
    model = lab.untrained(lab.recipe)
    for index, label in enumerate(model.classes):
        regression, _ = lab.fit(f"Class {label} against the rest", lab.recipe, one_class=index)
        for name, learned in regression.network.layers[-1].parameters.items():
            model.network.layers[-1].parameters[name].value[..., index] = learned.value[..., 1]
        if lab.interrupted:
            break
    measured = lab.accuracies(model)
    notice = chance_notice(measured["train_accuracy"], lab.train.answers, "training")
    if notice and not lab.interrupted:
        lab.notes.append(notice)
    return Findings(model, measured, partial(explain, lab, model))


def explain(lab: Lab, model: Model) -> Iterator[Section]:
    yield sections.the_data(lab)
    yield from model_report.weights(model, "A template for each class")
    if datasets.has_digits(lab.dataset):
        yield sections.side_by_side(lab, model, load_weights(PRETRAINED))
    yield from sections.one_at_a_time(lab, model, lab.train, "training", shuffled=True)


EXPERIMENT = Experiment(
    "one-vs-all",
    "A regularised logistic regression for each digit, fitted by conjugate gradients",
    datasets.course_digits,
    RECIPE,
    measure,
    published={"train_accuracy": 0.9502},
    lambda_=0.1,
    fixed=("hidden", "activation", "dropout", "loss"),
)
