"""The report that `train` and `evaluate` write, in sections that the experiments use too."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from inkdigit.data import Dataset
from inkdigit.models import Evaluation, Model
from inkdigit.nn import Array
from inkdigit.report import charts, pictures
from inkdigit.report.page import Figure, ReportTable, Section, check_folder, write_page

MISTAKES = 30


def write_report(
    folder: str | Path,
    model: Model,
    dataset: Dataset,
    *,
    threads: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Report on the data set's test split, or all of it if it has none. Give the page's path."""
    check_folder(folder, overwrite=overwrite)
    dataset = model.fitted(dataset)
    evaluation = model.evaluate(dataset, threads)
    right = int((evaluation.predictions == evaluation.labels).sum())
    summary = (
        f"The model gets {right:,} of {len(evaluation.labels):,} examples right: "
        f"{evaluation.accuracy:.2%}. It has {len(model.network.parameters):,} parameters."
    )
    sections = [
        Section("Accuracy", " ".join([summary, *evaluation.notes, *dataset.notes])),
        learning(model),
        confusion(evaluation),
        per_class(evaluation),
        mistakes(dataset.train.inputs, evaluation, dataset.names),
        *weights(model),
    ]
    title = f"How the model does on {Path(dataset.name).name or dataset.name}"
    return write_page(folder, title, sections, overwrite=overwrite)


def learning(model: Model) -> Section:
    if not (curves := model.training.curves):
        return Section("Learning", "The model file holds no curves from its training.")
    figures = []
    if count := len(curves.fine_losses):
        line = np.linspace(0, len(curves.epochs), count + 1)[1:], curves.fine_losses
        title = "Training loss, batch by batch"
        figures.append(charts.lines("loss", title, "Epochs", "Mean loss", {"train": line}))
    if len(curves.epochs) > 1 or not figures:
        mark = (curves.best_epoch, "weights kept") if curves.best_epoch else None
        figures.append(charts.curves("curves", "Learning curves", curves.epochs, mark=mark))
    text = (
        "The loss says how wrong the network is, and training lowers it. Training figures are "
        "averaged while the weights move, so they lag behind the finished model."
    )
    if getattr(model.network.loss, "smoothing", 0):
        text += " This model's labels are smoothed, so its loss levels off well above 0."
    return Section("Learning", text, figures)


def confusion(evaluation: Evaluation) -> Section:
    text = (
        "Each row holds the examples of one class, spread over what they were taken for. "
        "Everything off the diagonal is a mistake."
    )
    figure = charts.confusion("confusion", "Confusion matrix", evaluation)
    return Section("What is taken for what", text, [figure])


def per_class(evaluation: Evaluation) -> Section:
    counts = Counter(evaluation.classes[label] for label in evaluation.labels)
    rows = [(c, f"{counts[c]:,}", *scores) for c, scores in evaluation.class_scores().items()]
    series = {"recall": evaluation.recall, "precision": evaluation.precision}
    text = (
        "A class's precision is the share of the model's answers of that class that are right. "
        "Its recall is the share of its own examples that the model gets right."
    )
    parts = (
        charts.per_class("per-class", series, "Score"),
        ReportTable(("Class", "Examples", "Precision", "Recall"), rows),
    )
    return Section("Precision and recall", text, parts)


def mistakes(inputs: Array, evaluation: Evaluation, ids: Array | None = None) -> Section:
    title = "The most confident mistakes"
    wrong = np.flatnonzero(evaluation.predictions != evaluation.labels)
    if not len(wrong):
        return Section(title, "There are no mistakes.")
    rows = wrong[np.argsort(-evaluation.confidences[wrong], kind="stable")[:MISTAKES]]
    text = "Where the model is wrong yet sure of itself, the label is worth a second look too."
    return Section(title, text, [examples("mistakes", title, inputs, evaluation, rows, ids)])


def examples(
    name: str,
    title: str,
    inputs: Array,
    evaluation: Evaluation,
    rows: Array,
    ids: Array | None = None,
) -> Figure | ReportTable:
    """Predictions beside labels: as pictures, or as a table if the inputs are not images."""
    if inputs.ndim == 4:
        return pictures.predictions(name, title, inputs, evaluation, rows)
    names, labels = evaluation.classes, evaluation.labels
    confidences = evaluation.confidences
    cells = [
        (example, names[labels[n]], evaluation.predicted_label(n), f"{confidences[n]:.1%}")
        for n, example in zip(rows, rows + 1 if ids is None else ids[rows], strict=True)
    ]
    return ReportTable(("Example", "Label", "Prediction", "Confidence"), cells)


def weights(model: Model, title: str = "What the first layer looks for") -> Iterator[Section]:
    if figure := pictures.first_layer(model, model.input_spec.features):
        text = (
            "A large input raises a unit's output where its weight is red, and lowers it where "
            "its weight is blue. The unit responds most to a pattern like its red part."
        )
        yield Section(title, text, [figure])
