"""The classic experiments. Each module declares one: a recipe, its data, and what to measure.

result = EXPERIMENTS["backprop"].run(Options(Changes(hidden=(50,)), lambda_=3))
"""

from inkdigit.experiments import (
    backprop,
    feedforward,
    holdout_cg,
    one_vs_all,
    online_sgd,
    relu_softmax,
    tricks,
)
from inkdigit.experiments.comparison import Comparison, compare
from inkdigit.experiments.experiment import Experiment
from inkdigit.experiments.options import Options, StageObserver
from inkdigit.experiments.results import Result, summary_table, write_summary
from inkdigit.experiments.weights import load_weights
from inkdigit.experiments.worked_example import backprop_by_hand, tiny_network

EXPERIMENTS = {
    module.EXPERIMENT.name: module.EXPERIMENT
    for module in (one_vs_all, feedforward, backprop, online_sgd, relu_softmax, holdout_cg, tricks)
}

__all__ = [
    "EXPERIMENTS",
    "Comparison",
    "Experiment",
    "Options",
    "Result",
    "StageObserver",
    "backprop_by_hand",
    "compare",
    "load_weights",
    "summary_table",
    "tiny_network",
    "write_summary",
]
