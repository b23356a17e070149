"""`inkdigit train`"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from inkdigit import data as datasets
from inkdigit import models, report, training
from inkdigit.cli.console import INTERRUPTED, TrainingDisplay, note, progress_bar, show, show_json
from inkdigit.cli.options import (
    Data,
    Json,
    Overwrite,
    Preset,
    Report,
    Threads,
    switch,
    takes_changes,
    takes_read_options,
)
from inkdigit.errors import require
from inkdigit.files import check_writable, unused_name
from inkdigit.training import Changes, Checkpoint
from inkdigit.training.divergence import chance_notice
from inkdigit.training.outputs import checkpoint_of, claimed
from inkdigit.training.runs import check_trainable, recipe_for, usual_preset


@takes_changes
@takes_read_options
def train(
    changes: Changes,
    read_options: datasets.ReadOptions,
    data: Data = "mnist",
    preset: Preset = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Where to save; by default model.safetensors, or a free name like it.",
        ),
    ] = None,
    folder: Report = None,
    resume: Annotated[
        bool, switch("--resume", "Go on from where this same command was stopped.")
    ] = False,
    overwrite: Overwrite = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Train a model, score it on the test split, and save it."""
    if folder:
        report.check_folder(folder, overwrite=overwrite)
    is_named = out is not None
    with claimed(out, resume) as out:
        dataset = datasets.load(data, read_options)
        dataset = dataset.without_test() if changes.holdout == 0 else dataset.with_test()
        preset = preset or usual_preset(dataset)
        recipe = recipe_for(dataset, preset, changes)
        check_trainable(dataset)
        checkpoint = Checkpoint(checkpoint_of(out), dataset.train.inputs, dataset.train.answers)
        stopped, resumes = checkpoint.path, resume and checkpoint.exists()
        require(
            resumes or overwrite or not checkpoint.exists(),
            f"{stopped}: holds a stopped run; go on with --resume, or start again with --overwrite",
        )
        check_writable(out, overwrite=overwrite or resumes, inputs=[data, *dataset.files])

        for decision in dataset.notes:
            note(decision)
        note(f"Training {preset} on {len(dataset.train):,} examples from {dataset.name}.")
        if resume:
            note(f"Resuming from {stopped}." if resumes else "No checkpoint, so starting afresh.")
        if not resumes:
            checkpoint.remove()
        with progress_bar() as progress:
            display = TrainingDisplay(progress, "Training", recipe.settings.epochs)
            recorder = report.Recorder(display)
            model, history = training.train(
                dataset, recipe, threads=threads, observer=recorder, checkpoint=checkpoint
            )
        model = recorder.with_curves(model, history)
        out = out if is_named or resumes else unused_name(out)  # another program may have taken it
        models.save(model, out, overwrite=overwrite or resumes)
        if not history.interrupted:
            checkpoint.remove()

    if history.interrupted:
        hint = " Add --resume to the same command to go on." if checkpoint.exists() else ""
        note(f"Interrupted; the work so far is kept.{hint}")
    if history.best_epoch:
        note(f"Kept the weights of epoch {history.best_epoch}, which had the lowest hold-out loss.")
    evaluation = model.evaluate(dataset, threads)
    split = "test" if dataset.test else "training"
    if dataset.test and (notice := chance_notice(evaluation.accuracy, evaluation.labels, split)):
        note(notice)
    if as_json:
        show_json(
            {
                "test_accuracy": evaluation.accuracy if dataset.test else None,
                "epochs": len(history.epochs),
                "train_seconds": history.train_seconds,
                "compile_seconds": history.compile_seconds,
                "precision": model.network.parameters.dtype.name,
                "interrupted": history.interrupted,
                "model": str(out),
                "notes": dataset.notes,
            }
        )
    else:
        show(f"Trained in {history.train_seconds:.1f} s.")
        count = len(evaluation.labels)
        show(f"{split.title()} accuracy: {evaluation.accuracy:.2%} on {count:,} examples.")
        show(f"Saved the model to {out}")
    if history.interrupted:
        raise Exit(INTERRUPTED)
    if folder:
        page = report.write_report(folder, model, dataset, threads=threads, overwrite=overwrite)
        note(f"Wrote {page}")
