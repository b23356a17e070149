"""The sheets that the browser has kept, with their corrections, as the rows that it shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from inkdigit.batches.rows import Row, copies_in, joined
from inkdigit.errors import require
from inkdigit.reading import Box, Cell, Form, Number, Page, Reader
from inkdigit.reading.corrections import Corrected, corrected, rules_of, takes_words
from inkdigit.reading.forms import Duplicates
from inkdigit.spreadsheets import Entry
from inkdigit.spreadsheets.examples import is_example
from inkdigit.web.records import StoredCorrection, StoredPage

Json = dict[str, Any]


class StoredSheet(BaseModel):
    """One sheet of a picture, as it was read before any check, or why it was not."""

    title: str = ""
    page: StoredPage
    error: str | None = None
    corrections: list[StoredCorrection] = []  # all that were made on its picture

    def corrected(self, reader: Reader) -> Corrected:
        if self.error:
            return Corrected(self.page, {}, [], {})
        fields = reader.form.fields.items() if reader.form else ()
        rows = {name: each.rows for name, each in fields if each.page == self.page.form_page}
        given = {name: len(own) for name, own in (self.page.fields or {}).items()}
        require(given == rows, f"{self.title}: was read with another form")
        # Numbers that are in no table are as welcome here as those that are.
        page = replace(self.page, tables=self.page.tables or None)
        return corrected(reader, page, self.corrections, keeps_all=True)


def with_twins(rows: Iterable[Row]) -> Iterator[Row]:
    seen = Duplicates()
    return ((replace(entry, page=seen.marked(entry.page, title)), title) for entry, title in rows)


def arranged(sheets: Sequence[StoredSheet], form: Form | None) -> list[Json]:
    """For each row, the indices of its `sheets`, and of an earlier photo that it is a `twin` of."""
    rows = ((Entry(each.page, error=each.error), str(i)) for i, each in enumerate(sheets))
    return [
        {"sheets": [int(index) for _, index in own], "twin": int(twin) if twin else None}
        for own in copies_in(with_twins(rows), form)
        for twin in [own[0][0].page.same_as]
    ]


def view_of(sheets: Sequence[StoredSheet], reader: Reader) -> Json:
    """One row. A cell is as in `read --json`, with what it takes to show it and to correct it."""
    require(sheets, "a row needs a sheet")
    parts = [sheet.corrected(reader) for sheet in sheets]
    entries = [Entry(p.page, error=sheet.error) for p, sheet in zip(parts, sheets, strict=True)]
    entry = joined(entries, reader.form)
    page, shown = entry.page, entry.shown
    extras = [extras_of(sheet.page, p, reader) for p, sheet in zip(parts, sheets, strict=True)]

    def described(cell: Number, index: int = 0, box: Box | None = None) -> Json:
        found = cell.as_json() | {"sheet": index, "is_shown": cell in shown, "rank": cell.rank}
        return found | extras[index][box or cell.box]

    def field(name: str, row: int, cell: Cell) -> Json:
        """A cell of a missing page is on no sheet."""
        label = {"label": f"{name}[{row + 1}]" if len((page.fields or {})[name]) > 1 else name}
        for index, part in enumerate(parts):
            if own := (part.page.fields or {}).get(name):
                return described(cell, index, own[row].box) | label
        return cell.as_json() | label

    fields = (page.fields or {}).items()
    return {
        "tables": [[[*map(described, row)] for row in table.rows] for table in page.tables or ()],
        "lines": [[*map(described, line)] for line in (() if fields else page.outside_tables)],
        "fields": [field(name, row, cell) for name, own in fields for row, cell in enumerate(own)],
        "checks": [verdict.as_json() for verdict in page.checks],
        "remark": entry.remark,
    }


def extras_of(read: Page, part: Corrected, reader: Reader) -> dict[Box, Json]:
    page, rules = part.page, rules_of(reader, part.page)
    inks = defaultdict[Box, list[tuple[int, int]]](list)
    for number in read.numbers:
        inks[number.cell_box or number.box] += number.box.corners
    written = [cell.box for cell in page.cells if cell.text]

    def teaches(cell: Number) -> bool:
        """A box that was deleted in favour of another does hold writing."""
        if cell.text or isinstance(cell, Cell):
            return not cell.text or is_example(cell.text)
        return not any(box.holds(cell.box) or cell.box.holds(box) for box in written)

    def extras(cell: Number) -> Json:
        optional = {
            "ink": Box.around(inks[cell.box]) if cell.box in inks else None,
            "corrections": part.placed.get(cell.box),
            "objection": part.objections.get(cell.box),
            "takes_words": takes_words(cell, rules[cell.box]),
            "is_example": cell.read_as is not None and cell.sure and teaches(cell),
        }
        read_as = cell.text if cell.read_as is None else cell.read_as
        always = {"box": cell.box, "corners": cell.frame(page.turned), "read": read_as}
        return always | {key: value for key, value in optional.items() if value}

    return {cell.box: extras(cell) for cell in page.cells}
