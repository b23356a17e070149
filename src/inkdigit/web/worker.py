"""One training run, in a process of its own, so that it cannot hold up the server."""

import signal
import tempfile
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from inkdigit import data, models, training
from inkdigit.errors import InkdigitError
from inkdigit.experiments import EXPERIMENTS, Options
from inkdigit.experiments.lab import Lab
from inkdigit.experiments.results import Findings
from inkdigit.models import Model
from inkdigit.report import Recorder
from inkdigit.training.runs import recipe_for
from inkdigit.web.monitor import Monitor, News, view_of
from inkdigit.web.plans import Plan


def work(plan: Plan, threads: int, server: Connection) -> None:
    """Sends news down the line. Anything that comes up it, its closing included, means stop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server to act on
    monitor = Monitor(server.send, server.poll)
    with suppress(ConnectionError, EOFError):
        try:
            follow = reproduce if plan.name in EXPERIMENTS else train
            model, news = follow(plan, threads, monitor)
            state = "stopped" if monitor.has_stopped else "finished"
            server.send(news | {"state": state, "file": as_bytes(model)})
        except InkdigitError as error:
            server.send({"state": "failed", "error": str(error)})
        while True:  # leaving with a "stop" unread could reset the line before the news is through
            server.recv()


def train(plan: Plan, threads: int, monitor: Monitor) -> tuple[Model, News]:
    """What `inkdigit train` does."""
    dataset = data.mnist()
    recipe = recipe_for(dataset, plan.name, plan.changes)
    monitor.on_data(dataset)
    recorder = Recorder(monitor)
    model, history = training.train(dataset, recipe, threads=threads, observer=recorder)
    model = recorder.with_curves(model, history)
    evaluation = model.evaluate(dataset, threads)
    return model, {"accuracy": evaluation.accuracy, "view": view_of(model, evaluation)}


def reproduce(plan: Plan, threads: int, monitor: Monitor) -> tuple[Model, News]:
    """What `inkdigit reproduce` does."""
    experiment, news = EXPERIMENTS[plan.name], News()

    def procedure(lab: Lab) -> Findings:
        found = experiment.procedure(lab)
        evaluation = lab.evaluate(found.model, lab.unseen)
        news.update(accuracy=evaluation.accuracy, view=view_of(found.model, evaluation))
        return found

    watched = replace(experiment, procedure=procedure)
    result = watched.run(Options(plan.changes), threads=threads, observer=monitor)
    return result.model, news | {"figures": result.table().rows, "notes": result.notes}


def as_bytes(model: Model) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        models.save(model, path := Path(folder, "model"))
        return path.read_bytes()
