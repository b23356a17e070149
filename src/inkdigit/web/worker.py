"""One training run, as its own process follows it."""

from dataclasses import replace

from inkdigit import data, models, training
from inkdigit.experiments import EXPERIMENTS, Options
from inkdigit.experiments.lab import Lab
from inkdigit.experiments.results import Findings, in_words
from inkdigit.models import Model
from inkdigit.report import Recorder
from inkdigit.training.runs import recipe_for
from inkdigit.web.jobs import News, Reporter
from inkdigit.web.monitor import Monitor, view_of
from inkdigit.web.plans import Plan


def follow(reporter: Reporter, plan: Plan, threads: int) -> News:
    monitor = Monitor(reporter.tell, reporter.should_stop)
    model, news = (reproduce if plan.name in EXPERIMENTS else train)(plan, threads, monitor)
    models.save(model, reporter.model)
    return news | {"state": "stopped" if monitor.has_stopped else "finished"}


def train(plan: Plan, threads: int, monitor: Monitor) -> tuple[Model, News]:
    """What `inkdigit train` does."""
    dataset = data.mnist()
    recipe = recipe_for(dataset, plan.name, plan.changes)
    monitor.on_data(dataset)
    recorder = Recorder(monitor)
    model, history = training.train(dataset, recipe, threads=threads, observer=recorder)
    model = recorder.with_curves(model, history)
    evaluation = model.evaluate(dataset, threads)
    score = {"measure": "Test accuracy", "accuracy": evaluation.accuracy}
    return model, score | {"view": view_of(model, evaluation)}


def reproduce(plan: Plan, threads: int, monitor: Monitor) -> tuple[Model, News]:
    """What `inkdigit reproduce` does. Every figure is one that the command prints."""
    experiment, news = EXPERIMENTS[plan.name], News()

    def procedure(lab: Lab) -> Findings:
        found = experiment.procedure(lab)
        news["view"] = view_of(found.model, lab.evaluate(found.model, lab.unseen))
        return found

    watched = replace(experiment, procedure=procedure)
    result = watched.run(Options(plan.changes), threads=threads, observer=monitor)
    measure = "test_accuracy" if "test_accuracy" in result.measured else "train_accuracy"
    news |= {"measure": in_words(measure), "accuracy": result.measured[measure]}
    return result.model, news | {"figures": result.table().rows, "notes": result.notes}
