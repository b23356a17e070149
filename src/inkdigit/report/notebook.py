"""How networks, data sets, histories and evaluations show themselves in a notebook."""

from collections.abc import Iterator
from functools import singledispatch

import numpy as np

from inkdigit import nn
from inkdigit.data import Dataset, Examples
from inkdigit.data.dataset import in_words
from inkdigit.data.formats.table import listed
from inkdigit.models import Evaluation, Model
from inkdigit.report import charts, model_report
from inkdigit.report.networks import layer_table
from inkdigit.report.page import Figure, ReportTable, rendered
from inkdigit.report.samples import sample_grid
from inkdigit.report.steps import Step
from inkdigit.training import History

Parts = Iterator[str | Figure | ReportTable | Step]
ROWS, COLUMNS = 5, 10  # of a table that are shown
MOST_CLASSES = 30


def as_html(thing: object) -> str:
    return rendered("cell.html", parts=list(parts_of(thing)))


@singledispatch
def parts_of(thing: object) -> Parts:
    yield repr(thing)


@parts_of.register
def step_parts(step: Step) -> Parts:
    yield step


@parts_of.register
def network_parts(network: nn.Network) -> Parts:
    yield layer_table(network)
    yield f"Loss: {type(network.loss).__name__}"


@parts_of.register
def model_parts(model: Model) -> Parts:
    yield f"A model of {len(model.classes):,} classes, which takes {model.input_spec.in_words()}."
    yield from parts_of(model.network)


@parts_of.register
def examples_parts(examples: Examples) -> Parts:
    is_classified = examples.labels is not None and examples.labels.ndim == 1 and len(examples)
    classes = examples.classes or tuple(range(examples.answers.max() + 1 if is_classified else 0))
    shown = examples if is_classified else Examples(examples.inputs)
    yield from parts_of(Dataset("Examples", classes, shown, features=examples.features))


@parts_of.register
def dataset_parts(dataset: Dataset) -> Parts:
    train = dataset.train
    if not len(train):
        yield f"{dataset.name}: none."
        return
    facts = dataset.summary()
    tested = f" to train on, and {len(dataset.test):,} to test on" if dataset.test else ""
    yield (
        f"{dataset.name}: {len(train):,} {in_words(train.shape)}{tested}. "
        "Values run from {:.4g} to {:.4g}.".format(*facts["range"])
    )
    yield from dataset.notes
    if len(train.shape) == 3:
        yield Figure("samples", sample_grid(dataset))
    else:
        rows = train.inputs[:ROWS].reshape(min(len(train), ROWS), -1)[:, :COLUMNS]
        names = [*(dataset.features or map(str, range(1, COLUMNS + 1)))][: rows.shape[1]]
        labels = (
            [""] * ROWS if train.labels is None else np.take(dataset.classes, train.labels[:ROWS])
        )
        cells = [
            (label, *map("{:g}".format, row)) for label, row in zip(labels, rows, strict=False)
        ]
        yield ReportTable(("Label", *names), cells)
    if counts := facts["class_counts"]:
        tallies = [
            (name.title(), *(f"{n:,}" for n in row[:MOST_CLASSES])) for name, row in counts.items()
        ]
        yield ReportTable(("Class", *map(str, dataset.classes[:MOST_CLASSES])), tallies)
    if len(dataset.classes) > MOST_CLASSES:
        yield f"Further classes: {listed(dataset.classes[MOST_CLASSES:])}"


@parts_of.register
def history_parts(history: History) -> Parts:
    if not history.epochs:
        yield "No epoch has ended."
        return
    yield f"{history.in_words(len(history.epochs))}. Trained in {history.train_seconds:.1f} s."
    if len(history.epochs) > 1:
        mark = (history.best_epoch, "weights kept") if history.best_epoch else None
        yield charts.curves("curves", "Learning curves", history.epochs, mark=mark)


@parts_of.register
def evaluation_parts(evaluation: Evaluation) -> Parts:
    yield f"Accuracy: {evaluation.accuracy:.2%} on {len(evaluation.labels):,} examples."
    yield from evaluation.notes
    yield charts.confusion("confusion", "Confusion matrix", evaluation)
    if evaluation.inputs is not None:
        worst = model_report.mistakes(evaluation.inputs, evaluation)
        yield from (part for part in worst.parts if isinstance(part, Figure | ReportTable))
