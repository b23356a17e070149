"""One training run, as its own process follows it."""

import warnings

from inkdigit import models, training
from inkdigit.errors import ChanceWarning
from inkdigit.experiments import EXPERIMENTS, Options, datasets
from inkdigit.models import Model
from inkdigit.report import Recorder
from inkdigit.training.divergence import chance_notice
from inkdigit.training.runs import recipe_for
from inkdigit.web.jobs import News, Reporter
from inkdigit.web.monitor import Monitor, view_of
from inkdigit.web.plans import RunPlan


def follow(reporter: Reporter, plan: RunPlan, threads: int) -> News:
    """The run's score is what `inkdigit evaluate` gives for its model."""
    monitor = Monitor(reporter.tell, reporter.should_stop)
    with warnings.catch_warnings(action="ignore", category=ChanceWarning):  # the page says it
        model, news = (reproduce if plan.name in EXPERIMENTS else train)(plan, threads, monitor)
    models.save(model, reporter.model)
    evaluation = model.evaluate(datasets.mnist(), threads)
    if notice := chance_notice(evaluation.accuracy, evaluation.labels, "test"):
        news["warning"] = f"{notice} Try another rate or more epochs."
    return news | {
        "state": "stopped" if monitor.has_stopped else "finished",
        "measure": "The model's accuracy on MNIST's test set is",
        "accuracy": evaluation.accuracy,
        "view": view_of(model, evaluation),
    }


def train(plan: RunPlan, threads: int, monitor: Monitor) -> tuple[Model, News]:
    """What `inkdigit train` does."""
    dataset = datasets.mnist()
    recipe = recipe_for(dataset, plan.name, plan.changes)
    monitor.on_data(dataset)
    recorder = Recorder(monitor)
    model, history = training.train(dataset, recipe, threads=threads, observer=recorder)
    return recorder.with_curves(model, history), {}


def reproduce(plan: RunPlan, threads: int, monitor: Monitor) -> tuple[Model, News]:
    """What `inkdigit reproduce` does. Every figure is one that the command prints."""
    experiment = EXPERIMENTS[plan.name]
    result = experiment.run(Options(plan.changes), threads=threads, observer=monitor)
    notes = list(result.notes)
    if monitor.stage > 1:
        notes.append(f"The charts have a line for each of the {monitor.stage} networks trained.")
    if experiment.tests_on_holdout:
        notes.append("The charts' test lines are for its hold-out, and the dot is for MNIST's.")
    return result.model, {"figures": result.table().rows, "notes": notes}
