"""The forward pass alone, through a network that is already trained.

The course's weights are not ours to ship. The default ones are from
`inkdigit reproduce backprop --lambda 2 --threads 1`.
"""

from collections.abc import Iterator
from functools import partial

from inkdigit.experiments import backprop, datasets, one_vs_all, sections
from inkdigit.experiments.experiment import TRAINING, Experiment
from inkdigit.experiments.lab import Lab
from inkdigit.experiments.results import Findings
from inkdigit.experiments.weights import PRETRAINED, load_weights
from inkdigit.models import Model
from inkdigit.report import Section, model_report


def measure(lab: Lab) -> Findings:
    model = lab.options.weights or load_weights(PRETRAINED)
    if not lab.options.weights:
        lab.notes.append(
            "These are inkdigit's own weights; the published figures are for the course's."
        )
    costs = {f"cost_l2_{lambda_}": lab.cost(model, lambda_) for lambda_ in (0, 1, 3)}
    return Findings(model, lab.accuracies(model) | costs, partial(explain, lab, model))


def explain(lab: Lab, model: Model) -> Iterator[Section]:
    yield sections.the_data(lab)
    if len(set(lab.train.answers)) > 1:
        rival = one_vs_all.EXPERIMENT.run(lab.options.without(["weights"]), threads=lab.threads)
        yield sections.side_by_side(lab, rival.model, model)
    yield from model_report.weights(model)
    yield from sections.one_at_a_time(lab, model, lab.train, "training", shuffled=True)


EXPERIMENT = Experiment(
    "feedforward",
    "A 400-25-10 sigmoid network with pre-trained weights: its accuracy and its cost",
    datasets.course_digits,
    backprop.RECIPE,
    measure,
    published={
        "train_accuracy": 0.9752,
        "cost_l2_0": 0.287629,
        "cost_l2_1": 0.383770,
        "cost_l2_3": 0.576051,
    },
    takes=("weights",),
    fixed=tuple(TRAINING),
)
