"""`inkdigit evaluate`"""

from rich import box
from rich.table import Table

from inkdigit import models, report
from inkdigit.cli.console import note, show, show_json
from inkdigit.cli.options import (
    Data,
    Json,
    ModelFile,
    Overwrite,
    Report,
    Threads,
    takes_read_options,
)
from inkdigit.data import ReadOptions
from inkdigit.escaping import printable

MOST_COLUMNS = 12  # more classes than this do not fit across a terminal


@takes_read_options
def evaluate(
    read_options: ReadOptions,
    model_file: ModelFile,
    data: Data = "mnist",
    folder: Report = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Score a model: accuracy, each class's precision and recall, and the confusion matrix."""
    if folder:
        report.check_folder(folder, overwrite=overwrite)
    model = models.load(model_file)
    dataset = model.load_data(data, read_options)
    for decision in dataset.notes:
        note(decision)
    evaluation = model.evaluate(dataset, threads)
    if as_json:
        show_json(evaluation.summary() | {"notes": (*dataset.notes, *evaluation.notes)})
    else:
        show(f"Accuracy: {evaluation.accuracy:.2%} on {len(evaluation.labels):,} examples.")
        for caveat in evaluation.notes:
            show(caveat)
        show(class_table(evaluation))
    if folder:
        page = report.write_report(folder, model, dataset, threads=threads, overwrite=overwrite)
        note(f"Wrote {page}")


def class_table(evaluation: models.Evaluation) -> Table:
    shown = evaluation.classes if len(evaluation.classes) <= MOST_COLUMNS else ()
    caption = "Rows are true classes; columns are predictions." if shown else None
    table = Table(box=box.SIMPLE_HEAD, caption=caption, pad_edge=False, collapse_padding=True)
    for heading in "Class", "Precision", "Recall", *shown:
        table.add_column(printable(heading), justify="right", overflow="fold")
    counts = dict(zip(shown, evaluation.confusion, strict=True)) if shown else {}
    for label, scores in evaluation.class_scores().items():
        cells = (str(count or ".") for count in counts.get(label, ()))
        table.add_row(printable(label), *scores, *cells)
    return table
