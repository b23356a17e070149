"""`inkdigit read`"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from inkdigit.cli.console import INTERRUPTED, note
from inkdigit.cli.options import Json, Overwrite, switch

KNOWN = "What you expect (a number that fits none of these is doubtful)"
BATCHES = "Many pages"


def read(
    pictures: Annotated[
        list[str],
        Argument(metavar="PICTURE", help="JPEG, PNG, WebP, BMP, HEIC, TIFF, PDF, or a folder."),
    ],
    table: Annotated[bool, switch("--table", "Give the rows and columns of each table.")] = False,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write a .xlsx or .csv file. If interrupted, the same command resumes.",
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model from `inkdigit fine-tune`.")
    ] = None,
    overlay: Annotated[
        Path | None, Option(metavar="DIR", help="Save each page here, with its readings drawn on.")
    ] = None,
    patterns: Annotated[
        list[str] | None,
        Option(
            "--pattern",
            metavar="PATTERN",
            help="A mask such as '##.#', in which # is a digit, or a regular expression. "
            "May be repeated.",
            rich_help_panel=KNOWN,
        ),
    ] = None,
    choices: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A list such as a class's ids: one a line, or a CSV file with a column 'id'.",
            rich_help_panel=KNOWN,
        ),
    ] = None,
    workers: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Pages to read at once; by default one for each usable core.",
            rich_help_panel=BATCHES,
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Read on this Dask cluster.", rich_help_panel=BATCHES),
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Read the handwritten numbers in photos, scans and drawings. A ? marks a doubtful one."""
    from inkdigit.batches import read_batch
    from inkdigit.cli.read_display import ReadingDisplay
    from inkdigit.reading import Reader
    from inkdigit.reading.expectations import Expectation
    from inkdigit.reading.lists import read_choices
    from inkdigit.reading.recognition.recogniser import Recogniser

    if scheduler:
        logging.disable(logging.ERROR)  # Dask logs tracebacks of what we report in one line
    expected = None
    if patterns or choices:
        expected = Expectation(patterns or (), read_choices(choices) if choices else ())
    reader, display = Reader(Recogniser.load(model), table, expected), ReadingDisplay(out, as_json)
    try:
        with display.progress:
            summary = read_batch(
                pictures,
                reader,
                out=out,
                overlay=overlay,
                overwrite=overwrite,
                workers=workers,
                scheduler=scheduler,
                observer=display,
            )
    except KeyboardInterrupt:
        if out:
            note("Stopped. The pages read so far are kept: run the same command to go on.")
        raise Exit(INTERRUPTED) from None
    display.sum_up(summary)
    if summary.failures:
        raise Exit(1)
