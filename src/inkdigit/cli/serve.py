"""`inkdigit serve`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from inkdigit.cli.console import note, results, show
from inkdigit.cli.options import switch
from inkdigit.errors import needs_extra
from inkdigit.models.engines import MAX_THREADS


def serve(
    models: Annotated[
        list[Path] | None,
        Argument(metavar="MODEL", help="Models from `inkdigit train`, to try in Draw."),
    ] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8428,
    host: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="This computer's address in your network, for a phone."),
    ] = None,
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
    """Open a page, on this computer, to draw digits, watch training and check sheets."""
    from inkdigit.web import launching, server

    def announce(address: str) -> None:
        show(f"inkdigit is at {address}")
        if host:
            show_for_phone(address.replace(server.LOOPBACK, host, 1))
        note("Press Ctrl-C to stop.")
        if browser and results.is_terminal:
            launching.open_privately(address)

    server.serve(
        port,
        models or (),
        host=host,
        recogniser=recogniser,
        threads=threads,
        runs=runs,
        on_ready=announce,
    )


def show_for_phone(link: str) -> None:
    with needs_extra("web", "--host"):
        import segno

    show(f"On a phone in the same network, open {link}")
    if results.is_terminal:
        segno.make(link, micro=False).terminal(compact=True)
    note(
        "This link is not encrypted: others on the network could see the sheets, and the link "
        "itself. Use it only on a network that you trust, and show it to nobody."
    )
