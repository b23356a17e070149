"""The CSV file: a row for each row on paper, with every number spelled as it was written."""

import codecs
import csv
import tempfile
from collections.abc import Iterable, Iterator

from inkdigit.escaping import inert
from inkdigit.reading import Cell
from inkdigit.reading.forms import Form
from inkdigit.reading.quantities import NUMBER
from inkdigit.reading.results import DOUBT_MARK
from inkdigit.spreadsheets.entries import Entry, Target, opened
from inkdigit.spreadsheets.records import has_rows, headings_of, records_of

HEADINGS = ("file", "page", "table", "row", "note")


def write_csv(entries: Iterable[Entry], target: Target, form: Form | None = None) -> None:
    """Write to a path or a binary file. A doubtful cell ends in ?, and its row says "check"."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        headings = list(map(inert, headings_of(form) if form else HEADINGS))
        width = len(headings)  # the header needs the widest row, which is known only at the end
        for row in (row for e in entries for row in (form_rows(e, form) if form else rows_of(e))):
            csv.writer(spool).writerow(row)
            width = max(width, len(row))
        spool.seek(0)
        with opened(target) as file:
            text = codecs.getwriter("utf-8-sig")(file)  # without the mark, Excel garbles names
            csv.writer(text).writerow([*headings, *range(1, width - len(headings) + 1)])
            # Quotes keep a name whole in a program that also splits at semicolons.
            csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
                row + [""] * (width - len(row)) for row in csv.reader(spool)
            )


def rows_of(entry: Entry) -> Iterator[list[str]]:
    place = [inert(entry.name), str(entry.page.page)]
    if not entry.blocks:
        yield [*place, "", "", entry.remark]
    for table, rows in enumerate(entry.blocks, 1):
        for number, row in enumerate(rows, 1):
            notes = entry.remark, "" if all(cell.sure for cell in row) else "check"
            where = [
                *place,
                str(table) if table <= len(entry.page.tables or ()) else "",
                str(number),
            ]
            details = [text for c in row if isinstance(c, Cell) for _, text in c.details]
            texts = [cell.marked_text for cell in row] + details
            yield [*where, "; ".join(filter(None, notes)), *map(cell_text, texts)]


def form_rows(entry: Entry, form: Form) -> Iterator[list[str]]:
    for record in records_of(entry, form):
        row = [entry.name, str(entry.page.page)]
        row += ["" if entry.error else str(record.row)] * has_rows(form)
        row += [record.status, record.failed]
        for name, field in form.fields.items():
            if cell := record.cells.get(name):
                row += [cell.marked_text, *(text for _, text in cell.details)]
            else:
                row += [""] * (1 + len(field.rule.headings))
        yield list(map(cell_text, row))


def cell_text(text: str) -> str:
    return text if NUMBER.fullmatch(text.removesuffix(DOUBT_MARK)) else inert(text)
