"""The CSV file: a row for each row on paper, with every number spelled as it was written."""

import codecs
import csv
import tempfile
from collections.abc import Iterable, Iterator

from inkdigit.escaping import inert
from inkdigit.reading.quantities import NUMBER
from inkdigit.spreadsheets.entries import Entry, Target, opened

HEADINGS = ("file", "page", "table", "row", "note")


def write_csv(entries: Iterable[Entry], target: Target) -> None:
    """Write to a path or a binary file. A doubtful cell ends in ?, and its row says "check"."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        width = len(HEADINGS)  # the header needs the widest row, which is known only at the end
        for row in (row for entry in entries for row in rows_of(entry)):
            csv.writer(spool).writerow(row)
            width = max(width, len(row))
        spool.seek(0)
        with opened(target) as file:
            text = codecs.getwriter("utf-8-sig")(file)  # without the mark, Excel garbles names
            csv.writer(text).writerow([*HEADINGS, *range(1, width - len(HEADINGS) + 1)])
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
            yield [*where, "; ".join(filter(None, notes)), *(cell_text(c.marked_text) for c in row)]


def cell_text(text: str) -> str:
    return text if NUMBER.fullmatch(text) else inert(text)
