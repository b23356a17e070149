"""`inkdigit predict`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from inkdigit import models
from inkdigit.cli.console import note, show_json
from inkdigit.cli.options import (
    DataPath,
    Json,
    ModelFile,
    Overwrite,
    Threads,
    switch,
    takes_read_options,
)
from inkdigit.data import ReadOptions
from inkdigit.data.answers import write_answers
from inkdigit.errors import require
from inkdigit.escaping import printable
from inkdigit.files import check_writable


@takes_read_options
def predict(
    read_options: ReadOptions,
    model_file: ModelFile,
    path: DataPath,
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write Kaggle's ImageId,Label form here.")
    ] = None,
    with_confidence: Annotated[
        bool, switch("--confidence", "Add a Confidence column to that file.")
    ] = False,
    overwrite: Overwrite = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Give each example's label, and the model's confidence in it."""
    if out:
        require(out.suffix.lower() in (".csv", ".txt", ""), f"{out}: the answers are CSV; use .csv")
        check_writable(out, overwrite=overwrite)
    model = models.load(model_file)
    dataset = model.load_data(path, read_options)
    for decision in dataset.notes:
        note(decision)
    labels, confidences = model.predict(dataset.to_score.inputs, threads)
    ids = range(1, len(labels) + 1) if dataset.ids is None else dataset.ids.tolist()
    rows = zip(ids, labels, confidences.tolist(), strict=True)

    if out:
        write_answers(out, ids, labels, confidences if with_confidence else None)
        note(f"Wrote {len(labels):,} answers to {out}")
    if as_json:
        for example, label, confidence in rows:
            show_json({"example": example, "label": label, "confidence": confidence})
    elif not out:
        print("example\tlabel\tconfidence")
        for example, label, confidence in rows:
            print(f"{printable(example)}\t{printable(label)}\t{confidence:.4f}")
