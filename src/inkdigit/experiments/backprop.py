"""Backpropagation: check the gradient by measurement, then learn the weights with it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from inkdigit import nn
from inkdigit.experiments import datasets, sections
from inkdigit.experiments.experiment import Experiment
from inkdigit.experiments.lab import Lab, LabRun
from inkdigit.experiments.results import Findings
from inkdigit.experiments.weights import PRETRAINED, load_weights
from inkdigit.experiments.worked_example import backprop_by_hand
from inkdigit.models import Model
from inkdigit.report import ReportTable, Section, charts, model_report
from inkdigit.training import Recipe, Settings

RECIPE = Recipe(
    Settings(nn.ConjugateGradients(), epochs=400),
    hidden=(25,),
    activation=nn.Sigmoid(),
    start=nn.Uniform(0.12),
    bias_start=nn.Uniform(0.12),
    loss=nn.SigmoidCrossEntropy(),
)
TITLES = {
    "given_accuracy": "Train accuracy of pre-trained weights",
    "given_cost": "Train cost of pre-trained weights",
    "untrained_accuracy": "Train accuracy of the random start",
    "untrained_cost": "Train cost of the random start",
}


def measure(lab: Lab) -> Findings:
    models = {}
    if lab.options.weights or datasets.has_digits(lab.dataset):
        models["given"] = lab.options.weights or load_weights(PRETRAINED)
    models["untrained"] = lab.untrained(lab.recipe)
    before = {}
    for name, model in models.items():
        before[f"{name}_accuracy"] = lab.evaluate(model, lab.train).accuracy
        before[f"{name}_cost"] = lab.cost(model, lab.lambda_)
    checks = {f"gradient_error_l2_{lambda_}": gradient_error(lambda_) for lambda_ in (0, 3)}

    run = lab.fit("Learning the weights", lab.recipe)
    measured = lab.accuracies(run.model) | {"train_cost": lab.cost(run.model, lab.lambda_)}
    measured |= before | checks
    explained = partial(explain, lab, run, models.get("given"), measured)
    return Findings(run.model, measured, explained, titles=TITLES)


def small_problem() -> tuple[nn.Network, nn.Array, nn.Array]:
    """A 3-5-3 network and five examples, all filled with sines so that every run agrees."""

    def sines(rows: int, columns: int) -> nn.Array:
        return np.sin(np.arange(1, rows * columns + 1)).reshape(rows, columns) / 10

    layers = [nn.Dense(5), nn.Sigmoid(), nn.Dense(3)]
    network = nn.Network(layers, (3,), nn.SigmoidCrossEntropy(), dtype=np.float64)
    for layer in network.layers[::2]:
        weights, biases = layer.parameters.values()
        values = sines(weights.shape[0] + 1, weights.shape[1])
        biases.value[:], weights.value[:] = values[0], values[1:]
    return network, sines(3, 5).T, np.arange(1, 6) % 3


def gradient_error(lambda_: float) -> float:
    network, x, labels = small_problem()
    return nn.check_network(network, x, labels, l2=lambda_ / len(x), nudge=1e-4).error


def explain(
    lab: Lab, run: LabRun, given: Model | None, measured: dict[str, float]
) -> Iterator[Section]:
    """The original's twelve steps."""
    yield sections.the_data(lab, "1. Load the data")
    whose = "from --weights" if lab.options.weights else "that come with inkdigit"
    yield Section(
        "2. Load pre-trained weights",
        f"Trained weights {whose} let us try the cost before anything is learned."
        if given
        else "The pre-trained weights are for digits, so the next two steps use random ones.",
    )
    tried = given or lab.untrained(lab.recipe)
    yield Section(
        "3. The cost",
        "Each output answers a yes-or-no question. The cost adds up their losses, and takes the "
        f"mean over the examples. Here it is {lab.cost(tried, 0):.6f}.",
    )
    yield Section(
        "4. The regularised cost",
        "Large weights are charged for: lambda times the sum of their squares, over twice the "
        "number of examples. Biases go free.",
        [ReportTable(("Lambda", "Cost"), [(n, f"{lab.cost(tried, n):.6f}") for n in (0, 1, 3)])],
    )
    yield sigmoid_gradient()
    yield Section(
        "6. Start at random",
        "Hidden units that start alike stay alike, so the weights are drawn at random. Untrained, "
        f"the network gets {measured['untrained_accuracy']:.2%} right.",
    )
    yield Section(
        "7. Backpropagate by hand",
        "Here is one example, forward and back through a network so small that every number can "
        "be checked with a calculator. Each equation has the line of inkdigit that computes it.",
        backprop_by_hand(),
    )
    yield Section(
        "8. Check the gradient",
        "Take a 3-5-3 network and five examples. Nudge each parameter by 0.0001 either way, and "
        "the change in the cost gives its gradient with no calculus. Compare that with the "
        "gradient from backpropagation: the norm of their difference, over the norm of "
        f"their sum, is {measured['gradient_error_l2_0']:.1e}; it should be below 1e-09.",
    )
    yield Section(
        "9. Regularise the gradient",
        "Each weight's gradient gains lambda times the weight, over the number of examples. With "
        f"lambda 3 the same check gives {measured['gradient_error_l2_3']:.1e}.",
    )
    yield Section(
        "10. Learn",
        f"The optimiser follows the gradient for {len(run.history.epochs)} iterations, with "
        f"lambda {lab.lambda_:g}. The loss is drawn without the charge for the weights.",
        [charts.curves("curves", "Learning", run.history.epochs, "Iteration")]
        if run.history.epochs
        else [],
    )
    yield from model_report.weights(run.model, "11. Look at the hidden units")
    kinds = {"given": "Pre-trained", "untrained": "Random", "train": "Learned"}
    rows = [
        (title, f"{measured[f'{name}_cost']:.6f}", f"{measured[f'{name}_accuracy']:.2%}")
        for name, title in kinds.items()
        if f"{name}_cost" in measured
    ]
    yield Section(
        "12. Classify the training set",
        "A high accuracy here partly means that the examples were memorised. A larger lambda, or "
        "fewer iterations, narrows the gap to the test accuracy at the top of this page.",
        [ReportTable(("Weights", f"Cost at lambda {lab.lambda_:g}", "Accuracy"), rows)],
    )


def sigmoid_gradient() -> Section:
    def line(z: nn.Array) -> tuple[nn.Array, nn.Array]:
        y, backward = nn.Sigmoid().forward(z, None)
        return y, backward(np.ones_like(z))

    z, points = np.linspace(-6, 6, 200), np.linspace(-1, 1, 5)
    (y, slope), (_, slopes) = line(z), line(points)
    series = {"sigmoid": (z, y), "its gradient": (z, slope), "the table's points": (points, slopes)}
    return Section(
        "5. The sigmoid's gradient",
        "It is g(z) (1 - g(z)): a quarter at 0, and nearly nothing far from it, where a unit "
        "hardly learns.",
        [
            ReportTable(
                ("z", *(f"{p:g}" for p in points)), [("Gradient", *(f"{s:.6f}" for s in slopes))]
            ),
            charts.lines("sigmoid", "The sigmoid and its gradient", "z", "Value", series),
        ],
    )


EXPERIMENT = Experiment(
    "backprop",
    "The 400-25-10 network learns its own weights, after a check of its gradient",
    datasets.course_digits,
    RECIPE,
    measure,
    published={"train_accuracy": 0.995, "untrained_accuracy": 0.10},
    lambda_=1.0,
    takes=("weights",),
)
