"""The sheet As read: each cell as it was written, and where it lies. It tells what was typed."""

from typing import NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from inkdigit.escaping import storable
from inkdigit.reading import Number
from inkdigit.spreadsheets.entries import Entry
from inkdigit.spreadsheets.worksheets import PLACE, Worksheet

TITLE = "As read"
WIDTHS = {"file": 220, "corners": 260, "doubt": 220}  # pixels


class LedgerLine(NamedTuple):
    """Its fields are the sheet's headings, so they are part of the workbook's format."""

    file: str
    page: str
    row: str  # the table and the row beside the cell, where it has them
    column: str  # from 1, or "" for a heading that is not shown
    heading: str  # over that column, in the first row of its sheet
    text: str
    value: float | str
    corners: str  # x and y of each, or "" for what came from a list
    checked: str  # "yes" if a person has said what it holds
    read: str  # what the reader had made of it
    doubt: str
    digest: str  # SHA-256, of the picture's file; in a form of several pages, the page follows it


def bookmark_prefix(sheet: str) -> str:
    """Before a column's number, in a defined name, which a spreadsheet moves with the column."""
    return f"as_read_{sheet.replace(' ', '_')}."


class Ledger:
    def __init__(self, workbook: Workbook) -> None:
        self.sheet = Worksheet(
            workbook, TITLE, [(name, WIDTHS.get(name, 80)) for name in LedgerLine._fields]
        )
        self.bookmarks = set[tuple[str, int]]()

    def bookmark(self, sheet: str, column: int) -> None:
        """Some columns have no heading to be found by, and people change those that have."""
        if (sheet, column) not in self.bookmarks:
            self.bookmarks.add((sheet, column))
            name, letters = f"{bookmark_prefix(sheet)}{column + 1}", xl_col_to_name(column)
            self.sheet.workbook.define_name(name, f"='{sheet}'!${letters}:${letters}")

    def add(
        self, entry: Entry, row: str, column: int | None, heading: str, cell: Number | str
    ) -> None:
        if isinstance(cell, str):
            facts: tuple[float | str, ...] = cell, cell, "", "", "", ""
        else:
            corners = " ".join(str(x) for point in cell.frame(entry.page.turned) for x in point)
            checked = "yes" * (cell.read_as is not None)
            facts = (
                cell.text,
                cell.stored,
                corners,
                checked,
                cell.read_as or "",
                "; ".join(cell.doubts),
            )
        digest = (
            entry.digest if isinstance(cell, str) else entry.sources.get(cell.box, entry.digest)
        )
        place = entry.name, str(entry.page.page), row, "" if column is None else str(column + 1)
        self.sheet.next_row()
        for index, fact in enumerate((*place, heading, *facts, digest)):
            if fact != "":
                self.sheet.put(index, storable(fact) if isinstance(fact, str) else fact, PLACE)
