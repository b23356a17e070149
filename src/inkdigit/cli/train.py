"""`inkdigit train`"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from inkdigit import data as datasets
from inkdigit import models
from inkdigit.cli.console import TrainingDisplay, note, progress_bar, show, show_json
from inkdigit.cli.options import Data, Json, Overwrite, Threads, takes_changes, takes_read_options
from inkdigit.files import check_writable, unused_name
from inkdigit.models.model import recipe_for, usual_preset
from inkdigit.training import PRESETS, Changes

INTERRUPTED = 130


@takes_changes
@takes_read_options
def train(
    changes: Changes,
    read_options: datasets.ReadOptions,
    data: Data = "mnist",
    preset: Annotated[
        str | None,
        Option(
            "--model",
            metavar="|".join(PRESETS),
            help="The preset to start from; by default cnn for images and mlp for a table.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="Where to save; by default model.safetensors, or a free name like it."),
    ] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Train a model, score it on the test split, and save it."""
    default = Path("model.safetensors")
    check_writable(out or unused_name(default), overwrite=overwrite)
    dataset = datasets.load(data, read_options).with_test()
    preset = preset or usual_preset(dataset)
    recipe = recipe_for(dataset, preset, changes)

    for decision in dataset.notes:
        note(decision)
    note(f"Training {preset} on {len(dataset.train):,} examples from {dataset.name}.")
    with progress_bar() as progress:
        display = TrainingDisplay(progress, "Training", recipe.settings.epochs)
        model, history = models.train(dataset, recipe, threads=threads, observer=display)
    out = out or unused_name(default)
    models.save(model, out)

    if history.interrupted:
        note("Interrupted; the work so far is kept.")
    if history.best_epoch:
        note(f"Kept the weights of epoch {history.best_epoch}, which had the lowest hold-out loss.")
    evaluation = model.evaluate(dataset, threads)
    if as_json:
        show_json(
            {
                "test_accuracy": evaluation.accuracy,
                "epochs": len(history.epochs),
                "train_seconds": history.train_seconds,
                "compile_seconds": history.compile_seconds,
                "interrupted": history.interrupted,
                "model": str(out),
                "notes": dataset.notes,
            }
        )
    else:
        show(f"Trained in {history.train_seconds:.1f} s.")
        show(f"Test accuracy: {evaluation.accuracy:.2%} on {len(evaluation.labels):,} examples.")
        show(f"Saved the model to {out}")
    if history.interrupted:
        raise Exit(INTERRUPTED)
