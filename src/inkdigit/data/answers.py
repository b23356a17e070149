"""Predictions as a CSV file, in the form that Kaggle takes."""

import csv
from collections.abc import Iterable
from pathlib import Path

from inkdigit.escaping import encodable, inert
from inkdigit.files import replacing


def write_answers(
    path: Path,
    ids: Iterable[object],
    labels: Iterable[object],
    confidences: Iterable[float] | None = None,
    *,
    overwrite: bool = True,
) -> None:
    def cell(value: object) -> str:
        return "" if value is None else inert(encodable(str(value)))

    columns = {"ImageId": map(cell, ids), "Label": map(cell, labels)}
    if confidences is not None:
        columns["Confidence"] = map("{:.4f}".format, confidences)
    with (
        replacing(path, overwrite=overwrite) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))
