"""Ten ReLUs and a softmax, by full-batch descent. Its result hangs on how the weights start."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from inkdigit import nn
from inkdigit.experiments import datasets, sections
from inkdigit.experiments.experiment import Experiment
from inkdigit.experiments.lab import Lab, Run
from inkdigit.experiments.results import Findings
from inkdigit.report import Section, Table, charts, model_report
from inkdigit.training import Recipe, Settings

RECIPE = Recipe(
    Settings(nn.SGD(), rate=0.1, epochs=500, batch_size=None, shuffle=False),
    hidden=(10,),
    activation=nn.ReLU(),
    start=nn.Uniform(0.5),
    bias_start=nn.Uniform(0.5),
)
SEEDS = 5
HE = "He start"
EVERY = 10  # steps between the points of a curve

Scores = dict[str, dict[str, float]]


def measure(lab: Lab) -> Findings:
    recipes = {
        f"Seed {seed}": replace(lab.recipe, settings=replace(lab.recipe.settings, seed=seed))
        for seed in range(lab.seed, lab.seed + (lab.options.seeds or SEEDS))
    }
    if lab.recipe.start != nn.He():
        recipes[HE] = replace(lab.recipe, start=nn.He(), bias_start=nn.Fill(0.0))
    runs = {name: lab.fit(name, recipe) for name, recipe in recipes.items() if not lab.interrupted}

    scores = {name: lab.accuracies(run.model) for name, run in runs.items()}
    seeds = [score for name, score in scores.items() if name != HE]
    measured = {key: float(np.mean([score[key] for score in seeds])) for key in seeds[0]}
    trains = [score["train_accuracy"] for score in seeds]
    measured |= {"lowest_train_accuracy": min(trains), "highest_train_accuracy": max(trains)}
    if HE in scores:
        measured |= {f"he_{key}": scores[HE][key] for key in ("train_accuracy", "test_accuracy")}
    if len(seeds) > 1:
        lab.notes.append(
            f"The first accuracies are means of {len(seeds)} seeds; the model is the first's."
        )
    return Findings(next(iter(runs.values())).model, measured, partial(explain, lab, runs, scores))


def explain(lab: Lab, runs: dict[str, Run], scores: Scores) -> Iterator[Section]:
    yield sections.the_data(lab)
    series = {}
    for name, (_, history) in runs.items():
        accuracies = np.array([100 * epoch["train"].accuracy for epoch in history.epochs])
        steps = np.arange(len(accuracies))[::EVERY]
        series[name] = steps, accuracies[steps]
    rows = [
        (n, f"{s['train_accuracy']:.2%}", f"{s['test_accuracy']:.2%}") for n, s in scores.items()
    ]
    title = f"Training accuracy every {EVERY} steps"
    yield Section(
        "The start matters",
        "Each step follows the gradient of the whole training set. Weights from -0.5 to 0.5 are "
        "too large for hundreds of inputs, so many steps go to undoing them, and seeds differ. "
        "He's start scales them to the number of inputs, and does better with no other change.",
        [
            charts.lines("accuracy", title, "Step", "Accuracy (%)", series),
            Table(("Run", "Train accuracy", "Test accuracy"), rows),
        ],
    )
    test = lab.test or lab.train
    evaluation = lab.evaluate(next(iter(runs.values())).model, test)
    is_right = evaluation.predictions == evaluation.labels
    parts = [
        model_report.examples(
            name, f"{name.capitalize()} predictions", test.inputs, evaluation, rows[:20]
        )
        for name, rows in (
            ("right", np.flatnonzero(is_right)),
            ("wrong", np.flatnonzero(~is_right)),
        )
        if len(rows)
    ]
    text = "The first test examples of each kind, as the first seed's network reads them."
    yield Section("Right and wrong", text, parts)


EXPERIMENT = Experiment(
    "relu-softmax",
    "A 784-10-10 ReLU and softmax network by full-batch descent, from five starts and from He's",
    datasets.mnist,
    RECIPE,
    measure,
    published={"train_accuracy": 0.85},
    train_examples=39_000,
    needs_test=True,
    takes=("seeds",),
)
