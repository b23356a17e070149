"""Predictions as a CSV file, in the form that Kaggle takes."""

import csv
from collections.abc import Iterable
from pathlib import Path

from inkdigit.escaping import inert
from inkdigit.files import replacing


def write_answers(
    path: Path,
    ids: Iterable[object],
    labels: Iterable[object],
    confidences: Iterable[float] | None = None,
) -> None:
    columns = {"ImageId": map(inert, ids), "Label": ("" if c is None else inert(c) for c in labels)}
    if confidences is not None:
        columns["Confidence"] = map("{:.4f}".format, confidences)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))
