"""`inkdigit read`"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from inkdigit.cli.console import complain, note, show, show_json
from inkdigit.cli.options import Json, Overwrite
from inkdigit.data.labels import printable
from inkdigit.errors import InkdigitError, require
from inkdigit.files import replacing, unused_name

if TYPE_CHECKING:
    from PIL.Image import Image

    from inkdigit.reading import Page, Table


def read(
    pictures: Annotated[
        list[str], Argument(metavar="PICTURE...", help="JPEG, PNG, WebP, BMP, HEIC, TIFF or PDF.")
    ],
    table: Annotated[
        bool, Option("--table", help="Give the rows and columns of each table.")
    ] = False,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model from `inkdigit fine-tune`.")
    ] = None,
    overlay: Annotated[
        Path | None, Option(metavar="DIR", help="Save each page here, with its readings drawn on.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Read the handwritten numbers in photos, scans and drawings. A ? marks a doubtful one."""
    from inkdigit.reading import Reader
    from inkdigit.reading.recogniser import Recogniser

    reader = Reader(Recogniser.load(model), table)
    if overlay:
        require(overlay.is_dir() or not overlay.exists(), f"{overlay}: is not a folder")
        overlay.mkdir(parents=True, exist_ok=True)
    has_failed, drawn = False, set[Path]()
    for file in pictures:
        for number, count, image in pages_of(file):
            if isinstance(image, InkdigitError):
                has_failed = True
                complain(printable(image))
                if as_json:
                    show_json({"file": file, "page": number, "error": str(image)})
                continue
            page = replace(reader.read_page(image), file=file, page=number)
            title = printable(file) + (f", page {number}" if count > 1 else "")
            if as_json:
                show_json(page.as_json())
            else:
                show_page(page, title, with_title=len(pictures) > 1 or count > 1)
            if overlay:
                path = overlay / f"{Path(file).stem}{f'-page-{number}' * (count > 1)}-read.png"
                path = path if overwrite and path not in drawn else unused_name(path)
                save_overlay(image, page, path)
                drawn.add(path)
    if has_failed:
        raise Exit(1)


def pages_of(file: str) -> Iterator[tuple[int, int, "Image | InkdigitError"]]:
    """Each page's number, the count of pages, and its picture or the reason that it has none."""
    from inkdigit.reading import open_pages

    try:
        with open_pages(file) as pages:
            for index in range(len(pages)):
                try:
                    yield index + 1, len(pages), pages[index]
                except InkdigitError as error:
                    yield index + 1, len(pages), error
    except InkdigitError as error:
        yield 1, 1, error


def show_page(page: "Page", title: str, *, with_title: bool) -> None:
    if with_title:
        show(f"==> {title} <==")
    if page.tables:
        show_tables(page.tables, title)
        return
    if page.tables is not None:
        note(f"{title}: no table found")
    if page.numbers:
        show(page.marked_text)
    else:
        note(f"{title}: no numbers found")
    if doubtful := sum(not number.sure for number in page.numbers):
        note(f"{title}: check the {doubtful} of {len(page.numbers)} marked with ?")


def show_tables(tables: Sequence["Table"], title: str) -> None:
    show("\n\n".join(map(str, tables)))
    cells = [cell for table in tables for row in table.rows for cell in row]
    if any(cell.kind == "other" for cell in cells):
        note(f"{title}: # marks a cell that is not a number")
    if doubtful := sum(not cell.sure for cell in cells):
        note(f"{title}: check the {doubtful} of {len(cells)} cells marked with ?")


def save_overlay(image: "Image", page: "Page", path: Path) -> None:
    from inkdigit.reading.overlay import draw_overlay

    with replacing(path) as draft:
        draw_overlay(image, page).save(draft, compress_level=3)
    note(f"Wrote {printable(path)}")
