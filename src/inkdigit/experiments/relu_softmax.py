"""Ten ReLUs and a softmax, by full-batch descent. Its result hangs on how the weights start.

The first 3,900 of each digit stand in for Kaggle's file, so that nothing is downloaded. One seed
says little, so several are averaged, and the first one's network is saved.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from inkdigit import nn
from inkdigit.experiments import datasets, sections
from inkdigit.experiments.experiment import Experiment
from inkdigit.experiments.lab import Lab, LabRun
from inkdigit.experiments.results import Findings, in_words
from inkdigit.models import Model
from inkdigit.nn.losses import one_hot
from inkdigit.report import ReportTable, Section, charts, model_report, networks
from inkdigit.training import Recipe, Settings

RECIPE = Recipe(
    Settings(nn.SGD(), rate=0.1, epochs=500, batch_size=None, shuffle=False),
    hidden=(10,),
    activation=nn.ReLU(),
    start=nn.Uniform(0.5),
    bias_start=nn.Uniform(0.5),
)
PUBLISHED = 0.85  # "usually over"
SEEDS = 5
HE = "He start"
STEPS_A_POINT = 10  # steps between the points of a curve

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
    if len(trains) > 1:
        measured["train_accuracy_standard_deviation"] = float(np.std(trains, ddof=1))
        above = sum(share > PUBLISHED for share in trains)
        lab.notes.append(
            f"{above} of the {len(trains)} seeds end above the published {PUBLISHED:.0%}."
        )
    if HE in scores:
        measured |= {f"he_{key}": scores[HE][key] for key in ("train_accuracy", "test_accuracy")}
    titles = {}
    if len(seeds) > 1:
        titles = {key: f"{in_words(key)}, mean of {len(seeds)} seeds" for key in seeds[0]}
        measured["saved_test_accuracy"] = seeds[0]["test_accuracy"]
        titles["saved_test_accuracy"] = f"Test accuracy of seed {lab.seed}, which is the model kept"
    model = next(iter(runs.values())).model
    return Findings(model, measured, partial(explain, lab, runs, scores), titles=titles)


def workings(lab: Lab, model: Model) -> Iterator[Section]:
    """The network, and the three ideas in it, shown on one training example."""
    network = model.network
    has_softmax = isinstance(network.loss, nn.SoftmaxCrossEntropy)
    yield Section(
        "The network",
        "Each line is a weight. A unit adds up its inputs times their weights, adds a bias of its "
        "own, and passes that sum z through an activation function.",
        [networks.diagram(network, "softmax" if has_softmax else "sigmoid")],
    )
    z = np.linspace(-3, 3, 121)
    yield Section(
        "ReLU",
        "ReLU(z) = max(0, z). Without such a bend, any number of layers would add up to one linear "
        "function. Its slope is 1 or 0, so an error passes back only through units that are on.",
        [charts.lines("relu", "ReLU", "z", "ReLU(z)", {"ReLU": (z, nn.ReLU().predict(z))})],
    )
    one = lab.train[:1]
    logits = network.predict(one.inputs)
    softmax, target = nn.SoftmaxCrossEntropy().probabilities(logits), one_hot(one.answers, logits)

    def table(rows: dict[str, nn.Array]) -> ReportTable:
        cells = [(name, *(f"{x:z.2f}" for x in row[0])) for name, row in rows.items()]
        return ReportTable(("Class", *map(str, model.classes)), cells)

    yield Section(
        "Softmax",
        "Softmax turns the output layer's sums into probabilities: it takes exp(z) of each, and "
        "divides by the total. Here are the trained network's, for the first training example.",
        [table({"z": logits, "Softmax": softmax})],
    )
    yield Section(
        "One-hot labels",
        f"That example's label is {model.classes[one.answers[0]]}. Written one-hot, it is a 1 for "
        "that class and a 0 for each other, so it can be subtracted from the probabilities. The "
        "difference is the output layer's error, from which backpropagation starts.",
        [table({"One-hot": target, "Softmax": softmax, "Error": softmax - target})],
    )


def explain(lab: Lab, runs: dict[str, LabRun], scores: Scores) -> Iterator[Section]:
    yield sections.the_data(lab)
    yield from workings(lab, next(iter(runs.values())).model)
    series = {}
    for name, (_, history) in runs.items():
        accuracies = np.array([100 * epoch["train"].accuracy for epoch in history.epochs])
        steps = np.arange(len(accuracies))[::STEPS_A_POINT]
        series[name] = steps, accuracies[steps]
    rows = [
        (n, f"{s['train_accuracy']:.2%}", f"{s['test_accuracy']:.2%}") for n, s in scores.items()
    ]
    title = f"Training accuracy every {STEPS_A_POINT} steps"
    yield Section(
        "The start matters",
        "Each step follows the gradient of the whole training set. Weights from -0.5 to 0.5 are "
        "too large for hundreds of inputs, so many steps go to undoing them, and seeds differ. "
        "He's start scales them to the number of inputs, and does better with no other change.",
        [
            charts.lines("accuracy", title, "Step", "Accuracy (%)", series),
            ReportTable(("Run", "Train accuracy", "Test accuracy"), rows),
        ],
    )
    trains = {name: score["train_accuracy"] for name, score in scores.items()}
    groups = {"Given start": [share for name, share in trains.items() if name != HE]}
    groups |= {HE: [trains[HE]]} if HE in trains else {}
    yield Section(
        "The spread over seeds",
        f"The write-up says that its run usually ends over {PUBLISHED:.0%}, and gives no seed. "
        "Each dot is one run here; they differ only in the luck of their starting weights.",
        [
            charts.spreads(
                "seeds", "Final training accuracy", "", groups, level=(PUBLISHED, "published")
            )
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
    published={"train_accuracy": PUBLISHED},
    train_examples=39_000,
    needs_test=True,
    takes=("seeds",),
)
