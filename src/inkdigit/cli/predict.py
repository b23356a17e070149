"""`inkdigit predict`"""

from typing import Annotated

from typer import Argument

from inkdigit import data as datasets
from inkdigit import models
from inkdigit.cli.console import show_json
from inkdigit.cli.options import Json, ModelFile, Threads


def predict(
    model_file: ModelFile,
    path: Annotated[str, Argument(metavar="PATH", help="IDX files, or mnist for its test digits.")],
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Give each example's label, and the model's confidence in it."""
    labels, confidences = models.load(model_file).predict(
        datasets.load(path).to_score.inputs, threads
    )
    if not as_json:
        print("example\tlabel\tconfidence")
    for example, (label, confidence) in enumerate(
        zip(labels, confidences.tolist(), strict=True), 1
    ):
        if as_json:
            show_json({"example": example, "label": label, "confidence": confidence})
        else:
            print(f"{example}\t{label}\t{confidence:.4f}")
