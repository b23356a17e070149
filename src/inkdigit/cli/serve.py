"""`inkdigit serve`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from inkdigit.cli.console import note, results, show
from inkdigit.cli.options import switch
from inkdigit.models.engines import MAX_THREADS


def serve(
    models: Annotated[
        list[Path] | None,
        Argument(metavar="MODEL", help="Models from `inkdigit train`, to try in Draw."),
    ] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8428,
    recogniser: Annotated[
        Path | None, Option(metavar="FILE", help="A model from `inkdigit fine-tune`, for Read.")
    ] = None,
    threads: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            max=MAX_THREADS,
            help="Threads for training; by default all cores but one.",
        ),
    ] = None,
    runs: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep training runs here, and not in your data folder."),
    ] = None,
    browser: Annotated[
        bool, switch("--browser/--no-browser", "Open the page, if this runs in a terminal.")
    ] = True,
) -> None:
    """Open a page, on this computer only, to draw digits, watch training and check sheets."""
    from inkdigit.web import launching, server

    def announce(address: str) -> None:
        show(f"inkdigit is at {address}")
        note("Press Ctrl-C to stop.")
        if browser and results.is_terminal:
            launching.open_privately(address)

    server.serve(
        port, models or (), recogniser=recogniser, threads=threads, runs=runs, on_ready=announce
    )
