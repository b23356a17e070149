"""Overfitting, made visible by holding some of the data out.

The original's code uses cross-entropy, and so does this. `--loss squared` follows its text. The
hold-out takes the same share of each class, so that its accuracy varies less.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.errors import InkdigitError
from inkdigit.experiments import datasets, sections
from inkdigit.experiments.experiment import Experiment
from inkdigit.experiments.lab import Lab, LabRun
from inkdigit.experiments.results import Findings
from inkdigit.report import Section, charts, model_report, networks
from inkdigit.training import Recipe, Settings

RECIPE = Recipe(
    Settings(nn.ConjugateGradients(), epochs=250, holdout=0.3),
    hidden=(25,),
    activation=nn.Sigmoid(),
    start=nn.Uniform(1.0),
    bias_start=nn.Uniform(1.0),
    loss=nn.SigmoidCrossEntropy(),
)


def measure(lab: Lab) -> Findings:
    if not (test := lab.holdout):  # the original calls its hold-out the test set
        raise InkdigitError("holdout-cg needs a hold-out above 0")
    run = lab.fit("Learning the weights", lab.recipe)
    measured = lab.accuracies(run.model)
    measured["test_accuracy"] = measured.pop("holdout_accuracy")
    measured["parameters"] = len(run.model.network.parameters)
    measured["train_seconds"] = round(run.history.train_seconds, 1)
    titles = {"test_accuracy": f"Test accuracy, on its hold-out of {len(test):,}"}
    return Findings(run.model, measured, partial(explain, lab, run, test), titles=titles)


def explain(lab: Lab, run: LabRun, test: Examples) -> Iterator[Section]:
    yield sections.the_data(lab)
    count = len(run.model.network.parameters)
    yield Section(
        "Model complexity",
        "A dense layer has a weight from each of its inputs to each of its units, and a bias for "
        f"each unit. That makes {count:,} parameters, or {count / len(lab.train):.1f} for each "
        "training example. With more parameters than examples, a network can learn them by heart.",
        [networks.layer_table(run.model.network)],
    )
    yield from model_report.weights(run.model, "What the hidden units look for")
    if epochs := [{"train": e["train"], "test": e["holdout"]} for e in run.history.epochs]:
        lowest = 1 + int(np.argmin([epoch["test"].loss for epoch in epochs]))
        mark = lowest, f"lowest test cost, at {lowest}"
        yield Section(
            "Overfitting",
            f"Another {len(test):,} examples are held out as the test set. Their cost is lowest at "
            f"iteration {lowest} of {len(epochs)}. The gap between the curves is what the network "
            "has learned of its training set alone. Costs are drawn without regularisation.",
            [charts.curves("curves", "Cost and accuracy", epochs, "Iteration", mark)],
        )
    seen, unseen = lab.evaluate(run.model, lab.train), lab.evaluate(run.model, test)
    yield Section(
        "What is taken for what",
        "Everything off the diagonal is a mistake. Only the test set shows which classes the "
        "network really confuses.",
        [
            charts.confusion("confusion-train", "Confusion matrix: training set", seen),
            charts.confusion("confusion-test", "Confusion matrix: test set", unseen),
        ],
    )
    rows = np.random.default_rng(lab.seed).permutation(len(test))[:30]
    yield Section(
        "Test predictions",
        "Random test examples, each with its prediction and its label.",
        [model_report.examples("predictions", "Test predictions", test.inputs, unseen, rows)],
    )


EXPERIMENT = Experiment(
    "holdout-cg",
    "The 400-25-10 network on a 70/30 split, which shows it overfitting",
    datasets.course_digits,
    RECIPE,
    measure,
    published={"train_accuracy": 0.9994, "test_accuracy": 0.9240, "train_seconds": 22},
    lambda_=0.3,
    tests_on_holdout=True,
    fixed=("test_examples",),
)
