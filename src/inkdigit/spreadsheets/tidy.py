"""The tables of many pages, numbered, under one header row each, and joined where they go on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inkdigit.reading import Cell, Number, Table
from inkdigit.reading.results.columns import distinct
from inkdigit.spreadsheets.entries import Entry

PLACE_HEADINGS = "file", "page", "table", "row", "note"
DOUBTS_HEADING = "doubts"


class TidyRow(NamedTuple):
    number: int  # on paper, in its table or among the page's other lines
    cells: Sequence[Number]
    is_heading: bool = False  # it is one, but holds a number or a doubt, which must not be dropped

    @property
    def details(self) -> list[tuple[int, str]]:
        """What lists say of its ids, each with the index of its id."""
        cells = enumerate(self.cells)
        return [(i, text) for i, c in cells if isinstance(c, Cell) for _, text in c.details]


class TablePart(NamedTuple):
    """What one page has of a table, or the numbers that are in none."""

    table: int | None
    headings: list[str]  # of its cells, and then of their details
    rows: list[TidyRow]
    header: Sequence[TidyRow] = ()  # the rows on paper that the headings replace
    is_new: bool = False


class Tidier:
    def __init__(self) -> None:
        self.count, self.last = 0, list[str]()

    def parts_of(self, entry: Entry) -> Iterator[TablePart]:
        for index, table in enumerate(entry.page.tables or ()):
            if is_new := index > 0 or not self.goes_on(table):
                self.count, self.last = self.count + 1, table.headings
            body = table.body
            rows = [TidyRow(n, row, n <= table.headers) for n, row in body.items()]
            listed = [
                heading
                for cell in rows[-1].cells
                if isinstance(cell, Cell)
                for heading, _ in cell.details
            ]
            headings = distinct([*self.last, *listed], (*PLACE_HEADINGS, DOUBTS_HEADING))
            header = [TidyRow(n, row, True) for n, row in enumerate(table.rows, 1) if n not in body]
            yield TablePart(self.count, headings, rows, header, is_new)
        if lines := entry.page.outside_tables:
            numbers = [str(n + 1) for n in range(max(map(len, lines)))]
            yield TablePart(None, numbers, [TidyRow(n, line) for n, line in enumerate(lines, 1)])

    def goes_on(self, table: Table) -> bool:
        """It is as wide as the last, and has no heading that says otherwise."""
        pairs = enumerate(zip(table.headings, self.last, strict=False), 1)
        is_alike = all(own.casefold() in (last.casefold(), str(n)) for n, (own, last) in pairs)
        return is_alike and len(table.headings) == len(self.last)
