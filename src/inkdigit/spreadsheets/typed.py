"""A workbook's rows as a person has left them, after any sort and any program's save."""

import datetime
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from inkdigit.errors import require
from inkdigit.spreadsheets import doubts
from inkdigit.spreadsheets.ledger import bookmark_prefix
from inkdigit.spreadsheets.table_book import OTHERS

MAX_BYTES = 500_000_000  # unzipped, which is about a million cells
LINK = re.compile(rf"""MATCH\("([^"]+)",\s*'{doubts.TITLE}'""")
OWN = re.compile(r"(?:sheet )?(file|page|table|row|note|status|failed checks)", re.IGNORECASE)
GONE = object()  # the value of a cell whose row of To check was deleted


class Typed(NamedTuple):
    value: Any  # or GONE
    is_listed: bool = False  # it comes from To check
    is_confirmed: bool = False
    is_formula: bool = False


class TypedRow(NamedTuple):
    where: str  # for a message
    file: str
    page: str
    place: str  # as in the ledger
    headings: list[str]
    cells: dict[int, Typed]  # by column, less the row's own
    bookmarks: dict[str, int]  # where each of the ledger's columns now is


def text_of(value: Any) -> str:
    if isinstance(value, datetime.time):
        return f"{value.hour}:{value:%M:%S}".removesuffix(":00" * (not value.second))
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value).strip()


def is_untouched(path: Path) -> bool:
    """XlsxWriter gives itself out for Excel 2007, which would have written shared strings."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require(size <= MAX_BYTES, f"is over the limit of {MAX_BYTES // 10**6} MB, unzipped")
        names = archive.namelist()
        maker = archive.read("docProps/app.xml") if "docProps/app.xml" in names else b""
        return b"<AppVersion>12.0000<" in maker and "xl/sharedStrings.xml" not in names


def sheets_named(book: Any, *titles: str) -> list[Any]:
    """With the sheets that their rows go on to."""
    found = [sheet for sheet in book.worksheets if re.sub(r" \d+$", "", sheet.title) in titles]
    for sheet in found:
        sheet.reset_dimensions()  # some programs write a wrong size
    return found


def by_heading(sheet: Any) -> Iterator[dict[str, Any]]:
    rows = sheet.iter_rows(values_only=True)
    headings = next(rows, ())
    return (defaultdict(lambda: None, zip(headings, row, strict=False)) for row in rows)


def rows_of(values: Any, formulas: Any, needed: Sequence[str] = ()) -> Iterator[TypedRow]:
    """From one workbook, opened both ways. Formulas are never worked out."""
    listed = {
        row[doubts.KEY]: Typed(row[doubts.TYPED], True, bool(text_of(row[doubts.CONFIRMED])))
        for sheet in sheets_named(values, doubts.TITLE)
        for row in by_heading(sheet)
    }

    def typed(value: Any, cell: Any) -> Typed:
        if cell.data_type != "f":
            return Typed(value)
        link = LINK.search(str(cell.value))
        return listed.get(link[1], Typed(GONE, True)) if link else Typed(value, is_formula=True)

    books = (sheets_named(book, "Numbers", OTHERS) for book in (values, formulas))
    for sheet, written in zip(*books, strict=True):
        lines = zip(sheet.iter_rows(values_only=True), written.iter_rows(), strict=True)
        headings = [text_of(each) for line, _ in islice(lines, 1) for each in line]
        own, bookmarks = own_columns(headings), bookmarks_of(sheet)
        for name in "file", "page", *needed:
            require(name in own, f"the sheet {sheet.title} has lost its column '{name}'")
        for number, (line, cells) in enumerate(lines, 2):
            facts = {name: text_of(line[c]) if c < len(line) else "" for name, c in own.items()}
            if facts["page"] == headings[own["page"]]:  # the header of a further table
                continue
            place = ", ".join(facts.get(name, "") for name in ("table", "row")).strip(", ")
            found = enumerate(map(typed, line, cells))
            kept = {c: each for c, each in found if c not in own.values()}
            where = f"{sheet.title}, row {number}"
            yield TypedRow(where, facts["file"], facts["page"], place, headings, kept, bookmarks)


def bookmarks_of(sheet: Any) -> dict[str, int]:
    """That of a deleted column refers to nothing, and is left out."""
    from openpyxl.utils import column_index_from_string

    prefix = bookmark_prefix(sheet.title)
    return {
        name.removeprefix(prefix): column_index_from_string(found[1]) - 1
        for name, own in sheet.parent.defined_names.items()
        if name.startswith(prefix) and (found := re.search(r"!\$([A-Z]+)", own.value))
    }


def own_columns(headings: list[str]) -> dict[str, int]:
    """Those that say where a row is from, and how it stands. They end with a note or a check."""
    own: dict[str, int] = {}
    for column, heading in enumerate(headings):
        if (found := OWN.fullmatch(heading)) and not {"note", "failed checks"} & {*own}:
            own.setdefault(found[1].lower(), column)
    return own
