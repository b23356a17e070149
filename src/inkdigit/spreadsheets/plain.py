"""The CSV file: one header row, numbers with a point, and the doubts in a column of their own."""

import codecs
import csv
import json
import tempfile
from collections.abc import Iterable, Iterator

from inkdigit.escaping import inert
from inkdigit.reading import Number
from inkdigit.reading.forms import Form
from inkdigit.reading.quantities import NUMBER, plain
from inkdigit.reading.results.columns import distinct, doubts_of
from inkdigit.spreadsheets.entries import Entry, Target, opened
from inkdigit.spreadsheets.records import has_rows, headings_of, records_of
from inkdigit.spreadsheets.tidy import DOUBTS_HEADING, PLACE_HEADINGS, Tidier

Line = tuple[dict[str, str], str]  # its texts by heading, and its doubts


def write_csv(entries: Iterable[Entry], target: Target, form: Form | None = None) -> None:
    """Write to a path or a binary file. Tables share a column if they have its heading."""
    headings = dict.fromkeys(headings_of(form) if form else PLACE_HEADINGS)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        for line in form_lines(entries, form) if form else table_lines(entries):
            print(json.dumps(line), file=spool)
            headings |= dict.fromkeys(line[0])  # they are all known only at the end
        spool.seek(0)
        with opened(target) as file:
            text = codecs.getwriter("utf-8-sig")(file)  # without the mark, Excel garbles names
            last = distinct([DOUBTS_HEADING], headings)
            csv.writer(text).writerow(map(inert, [*headings, *last]))
            # Quotes keep a name whole in a program that also splits at semicolons.
            csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
                map(cell_text, [*(texts.get(heading, "") for heading in headings), doubts])
                for texts, doubts in map(json.loads, spool)
            )


def table_lines(entries: Iterable[Entry]) -> Iterator[Line]:
    tidier = Tidier()
    for entry in entries:
        place = {"file": entry.name, "page": str(entry.page.page)}
        if not entry.blocks:
            yield place | {"note": entry.remark}, ""
        for part in tidier.parts_of(entry):
            for row in part.rows:
                doubts = doubts_of(zip(part.headings, row.cells, strict=False))
                notes = entry.remark, "heading" * row.is_heading, "check" * bool(doubts)
                where = {"table": str(part.table or ""), "row": str(row.number)}
                texts = [*map(spelled, row.cells), *(text for _, text in row.details)]
                where["note"] = "; ".join(filter(None, notes))
                yield place | where | dict(zip(part.headings, texts, strict=False)), doubts


def form_lines(entries: Iterable[Entry], form: Form) -> Iterator[Line]:
    headings = headings_of(form)
    for entry in entries:
        for record in records_of(entry, form):
            row = [entry.name, str(entry.page.page)]
            row += [str(record.row) if record.cells else ""] * has_rows(form)
            row += [record.status, record.failed]
            for name, field in form.fields.items():
                if cell := record.cells.get(name):
                    row += [spelled(cell), *(text for _, text in cell.details)]
                else:
                    row += [""] * (1 + len(field.rule.headings))
            yield dict(zip(headings, row, strict=True)), doubts_of(record.cells.items())


def spelled(cell: Number) -> str:
    return plain(cell.text, cell.stored)


def cell_text(text: str) -> str:
    return text if NUMBER.fullmatch(text) else inert(text)
