"""`inkdigit predict`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from inkdigit import models
from inkdigit.cli.console import note, show_json
from inkdigit.cli.options import (
    FORMATS,
    Json,
    ModelFile,
    Overwrite,
    Threads,
    png_path,
    switch,
    takes_read_options,
)
from inkdigit.data import Dataset, ReadOptions
from inkdigit.data.answers import write_answers
from inkdigit.errors import require
from inkdigit.escaping import printable
from inkdigit.files import check_writable, write_bytes
from inkdigit.report import pictures
from inkdigit.report.canvas import short


@takes_read_options
def predict(
    read_options: ReadOptions,
    model_file: ModelFile,
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help=f"A picture of a digit; {FORMATS}; or mnist.")
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write Kaggle's ImageId,Label form here.")
    ] = None,
    with_confidence: Annotated[
        bool, switch("--confidence", "Add a Confidence column to that file.")
    ] = False,
    seen: Annotated[
        Path | None, Option("--show", metavar="FILE.png", help="Draw what the network saw.")
    ] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Give each example's label, and the model's confidence in it."""
    if out:
        require(out.suffix.lower() in (".csv", ".txt", ""), f"{out}: the answers are CSV; use .csv")
        check_writable(out, overwrite=overwrite, inputs=[model_file, *paths])
    model = models.load(model_file)
    if seen:
        require(
            len(model.input_spec.shape) == 3, "--show draws images, and this model takes a table"
        )
        seen = png_path(seen, "", overwrite)
    datasets = [model.load_data(path, replace(read_options, keeps_rows=True)) for path in paths]
    for output in filter(None, (out, seen)):  # only now is it known which files the paths hold
        check_writable(output, overwrite=overwrite, inputs=(f for d in datasets for f in d.files))
    for decision in dict.fromkeys(line for dataset in datasets for line in dataset.notes):
        note(decision)
    ids = [name for dataset in datasets for name in names_in(dataset, len(paths) > 1)]
    batches = [dataset.train.inputs.reshape(-1, *model.input_spec.shape) for dataset in datasets]
    inputs = np.concatenate(batches) if len(batches) > 1 else batches[0]
    labels, confidences = model.predict(inputs, threads)
    rows = list(zip(ids, labels, confidences.tolist(), strict=True))

    if out:
        write_answers(
            out, ids, labels, confidences if with_confidence else None, overwrite=overwrite
        )
        note(f"Wrote {len(labels):,} answers to {out}")
    if seen:
        drawn = pictures.seen(inputs, [caption(*row) for row in rows])
        write_bytes(seen, drawn.png, overwrite=overwrite)
        note(f"Drew what the network saw in {seen}")
    if as_json:
        for example, label, confidence in rows:
            show_json({"example": example, "label": label, "confidence": confidence})
    elif not out:
        print("example\tlabel\tconfidence")
        for example, label, confidence in rows:
            answer = "" if label is None else printable(label)
            print(f"{printable(example)}\t{answer}\t{confidence:.4f}")


def names_in(dataset: Dataset, is_one_of_several: bool) -> list[Any]:
    """Each example's id or number; among several paths, after the path that it came from."""
    ids = dataset.names.tolist()
    path = Path(dataset.name)
    if not is_one_of_several:
        return ids
    if ids == [path.name]:
        return [dataset.name]
    return [str(path / str(i)) if path.is_dir() else f"{dataset.name}:{i}" for i in ids]


def caption(example: object, label: object, confidence: float) -> str:
    answer = "blank" if label is None else f"{short(label)} ({confidence:.0%})"
    return f"{short(printable(Path(str(example)).name))}\n{answer}"
