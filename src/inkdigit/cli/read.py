"""`inkdigit read`"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from inkdigit.cli.console import INTERRUPTED, note
from inkdigit.cli.options import Json, Overwrite, switch
from inkdigit.errors import require
from inkdigit.files import check_writable

KNOWN = "What you expect (a number that fits none of these is doubtful)"
BATCHES = "Many pages"


def read(
    pictures: Annotated[
        list[str],
        Argument(metavar="PICTURE", help="JPEG, PNG, HEIC, TIFF, PDF and the like, or a folder."),
    ],
    table: Annotated[bool, switch("--table", "Give the rows and columns of each table.")] = False,
    forms: Annotated[
        list[Path] | None,
        Option(
            "--form",
            metavar="FILE",
            help="Read sheets of this form, one row each; see `inkdigit form`.",
        ),
    ] = None,
    words: Annotated[
        bool, switch("--words", "Read headers and names as text too. Needs the extra 'words'.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write a .xlsx or .csv file. If interrupted, the same command resumes.",
        ),
    ] = None,
    corrections: Annotated[
        Path | None,
        Option(metavar="FILE", help="Carry along what was typed in this checked .xlsx file."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model from `inkdigit fine-tune`.")
    ] = None,
    overlay: Annotated[
        Path | None, Option(metavar="DIR", help="Save each page here, with its readings drawn on.")
    ] = None,
    debug: Annotated[
        Path | None, Option(metavar="DIR", help="Save pictures here of what each stage saw.")
    ] = None,
    patterns: Annotated[
        list[str] | None,
        Option(
            "--pattern",
            metavar="PATTERN",
            help='A mask such as "##.#", in which # is a digit, or a regular expression. '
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
    columns: Annotated[
        list[str] | None,
        Option(
            "--column",
            metavar="RULES",
            help="Rules for one column of a table, such as \"2: name='mark', max=10\". "
            "May be repeated.",
            rich_help_panel=KNOWN,
        ),
    ] = None,
    checks: Annotated[
        list[str] | None,
        Option(
            "--check",
            metavar="CHECK",
            help='Such as "count * price == amount" on named columns, or '
            '"sum(amount) == total_amount" for a total row. May be repeated.',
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
    from inkdigit.reading import Form, Reader, Rule
    from inkdigit.reading.decision.column_options import parse_columns
    from inkdigit.reading.lists import read_choices
    from inkdigit.reading.recognition.recogniser import Recogniser

    several = 'for a form of several pages, list them in its file, as picture = ["1.png", "2.png"]'
    require(len(forms or ()) < 2, f"--form is given twice; read each stack by itself, or {several}")
    if scheduler:
        logging.disable(logging.ERROR)  # Dask logs tracebacks of what we report in one line
    if out:
        check_writable(out, overwrite=overwrite, inputs=[choices, model, corrections])
    if words:
        from inkdigit.reading.words import engine

        engine()  # so that a missing extra is said once, and not for each page
    expected = None
    if patterns or choices:
        # cmd.exe passes single quotes on, and no number holds one.
        patterns = [pattern.strip("'") for pattern in patterns or ()]
        expected = Rule.expecting(patterns, read_choices(choices) if choices else ())
    reader = Reader(
        Recogniser.load(model),
        table,
        expected,
        form=Form.load(forms[0]) if forms else None,
        words=words,
        columns=parse_columns(columns or ()),
        checks=tuple(checks or ()),
    )
    display = ReadingDisplay(out, as_json)
    try:
        with display.progress:
            summary = read_batch(
                pictures,
                reader,
                out=out,
                corrections=corrections,
                overlay=overlay,
                debug=debug,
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
