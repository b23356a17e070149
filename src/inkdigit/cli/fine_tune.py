"""`inkdigit fine-tune`"""

import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from inkdigit import models
from inkdigit.cli.console import INTERRUPTED, TrainingDisplay, note, progress_bar, show, show_json
from inkdigit.cli.options import Json, Overwrite, Threads
from inkdigit.files import check_writable


def fine_tune(
    folder: Annotated[
        Path,
        Argument(
            metavar="FOLDER",
            help="Crops of one number each, and a labels.csv (file,text); or a checked .xlsx file.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where to save, for `read --model`.")],
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Start from this reader, not the shipped one.")
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Passes over the crops.")] = None,
    seed: Annotated[
        int, Option(metavar="N", help="The same seed and threads give the same model.")
    ] = 0,
    overwrite: Overwrite = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Train the reader on your own handwriting, from labelled crops or a checked workbook."""
    from inkdigit.reading.training import fine_tuning
    from inkdigit.spreadsheets.examples import write_crops

    check_writable(out, overwrite=overwrite, inputs=[folder, *folder.glob("*")])
    epochs = fine_tuning.EPOCHS if epochs is None else epochs
    with progress_bar() as progress, tempfile.TemporaryDirectory() as scratch:
        if folder.suffix.lower() == ".xlsx" and not folder.is_dir():
            write_crops(folder, Path(scratch))
            folder = Path(scratch)
        display = TrainingDisplay(progress, "Fine-tuning", epochs)
        result = fine_tuning.fine_tune(
            folder, model=model, epochs=epochs, seed=seed, threads=threads, observer=display
        )
    models.save(result.model, out, overwrite=overwrite)

    if not result.is_kept:
        note(
            "Fine-tuning did not read the held-out crops plainly better, so the saved model is "
            "the original. More crops would tell more."
        )
    if as_json:
        facts = {
            name: value for name, value in vars(result).items() if name not in ("model", "is_kept")
        }
        show_json(facts | {"kept": result.is_kept, "model": str(out)})
    else:
        show(f"Learned from {result.trained_on:,} crops, and held {result.held_out:,} out.")
        before, after = result.accuracy_before, result.accuracy_after
        show(f"Accuracy on those: {before:.1%} before, {after:.1%} after.")
        show(f"Saved the model to {out}; use it with `inkdigit read --model`.")
    if result.interrupted:
        raise Exit(INTERRUPTED)
