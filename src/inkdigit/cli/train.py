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
from inkdigit.training.runs import recipe_for, usual_preset

DEFAULT_OUT = Path("model.safetensors")
CHECKPOINT = ".checkpoint"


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
    is_named = out is not None
    out = out or default_out(resume)
    require(out.name, f"{out}: is a folder; give a file name")
    stopped = checkpoint_of(out)
    resumes = resume and stopped.exists()
    require(
        resumes or overwrite or not stopped.exists(),
        f"{stopped}: holds a stopped run; go on with --resume, or start again with --overwrite",
    )
    if folder:
        report.check_folder(folder, overwrite=overwrite)
    dataset = datasets.load(data, read_options)
    check_writable(out, overwrite=overwrite or resumes, inputs=[data, *dataset.files])
    dataset = dataset.without_test() if changes.holdout == 0 else dataset.with_test()
    preset = preset or usual_preset(dataset)
    recipe = recipe_for(dataset, preset, changes)

    for decision in dataset.notes:
        note(decision)
    note(f"Training {preset} on {len(dataset.train):,} examples from {dataset.name}.")
    if resume:
        note(f"Resuming from {stopped}." if resumes else "No checkpoint yet, so starting afresh.")
    if not resumes:
        stopped.unlink(missing_ok=True)
    checkpoint = Checkpoint(stopped, dataset.train.inputs, dataset.train.answers)
    with progress_bar() as progress:
        recorder = report.Recorder(TrainingDisplay(progress, "Training", recipe.settings.epochs))
        model, history = training.train(
            dataset, recipe, threads=threads, observer=recorder, checkpoint=checkpoint
        )
    model = recorder.with_curves(model, history)
    out = out if is_named or resumes else unused_name(out)  # another run may have taken the name
    models.save(model, out, overwrite=overwrite or resumes)

    if not history.interrupted:
        stopped.unlink(missing_ok=True)
    else:
        hint = " Add --resume to the same command to go on." if stopped.exists() else ""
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
                "precision": recipe.settings.precision,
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


def checkpoint_of(out: Path) -> Path:
    return out.with_name(out.name + CHECKPOINT)


def default_out(resume: bool) -> Path:
    """The name of the run that stopped last, if resuming; else one that no run has used."""
    stopped = list(Path().glob(f"{DEFAULT_OUT.stem}*{DEFAULT_OUT.suffix}{CHECKPOINT}"))
    if resume and stopped:
        return max(stopped, key=lambda path: path.stat().st_mtime).with_suffix("")
    return unused_name(DEFAULT_OUT, taken={path.with_suffix("") for path in stopped})
