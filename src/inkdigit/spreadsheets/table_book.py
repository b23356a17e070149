"""A workbook of tables, one below another. What lies beside a table has a sheet of its own."""

from functools import cached_property
from pathlib import Path

from xlsxwriter import Workbook

from inkdigit.escaping import storable
from inkdigit.spreadsheets.book import Book
from inkdigit.spreadsheets.entries import Entry
from inkdigit.spreadsheets.formulas import literal
from inkdigit.spreadsheets.tidy import PLACE_HEADINGS, TablePart, Tidier, TidyRow
from inkdigit.spreadsheets.worksheets import HEADING, REMARK, RULED, Worksheet, width_of

HEADINGS = [heading.capitalize() for heading in PLACE_HEADINGS]
NOTE, FIRST = len(HEADINGS) - 1, len(HEADINGS)  # columns
OTHERS = "Other numbers"


class TableBook(Book):
    def __init__(self, workbook: Workbook, scratch: Path) -> None:
        super().__init__(workbook, scratch, HEADINGS)
        self.tidier = Tidier()
        self.waiting: list[Entry] = []  # pages with nothing on them, until the header is written

    @cached_property
    def others(self) -> Worksheet:
        return Worksheet(
            self.numbers.workbook, OTHERS, [(each, width_of(each)) for each in HEADINGS]
        )

    def add(self, entry: Entry) -> None:
        if not entry.blocks:
            self.waiting.append(entry)
        remark = entry.remark
        for part in self.tidier.parts_of(entry):
            if part.is_new:
                self.put_header(entry, part)
            self.put_waiting()
            self.sheet = self.others if self.tidier.count and not part.table else self.numbers
            for cell in (c for row in part.header for c in row.cells if c.read_as is not None):
                self.ledger.add(entry, "", None, "", cell)
            for row in [*part.header[:-1]] * part.is_new + part.rows:
                self.begin_row(entry, part.table, row.number)
                self.put_note(entry, remark, row.is_heading)
                self.put_row(entry, part, row)
                remark = ""

    def finish(self) -> None:
        self.put_waiting()
        super().finish()

    def put_waiting(self) -> None:
        self.sheet = self.numbers
        for entry in self.waiting:
            self.begin_row(entry)
            self.put_note(entry, entry.remark)
        self.waiting.clear()

    def put_note(self, entry: Entry, remark: str, is_heading: bool = False) -> None:
        self.sheet.put(NOTE, note := remark or "heading" * is_heading, REMARK)
        self.sheet.widen(NOTE, min(width_of(note), 200))
        if remark:
            self.doubts.add(self.doubt_at(NOTE, entry, remark))

    def put_header(self, entry: Entry, part: TablePart) -> None:
        self.sheet, headings = self.numbers, [*HEADINGS, *map(storable, part.headings)]
        if self.sheet.row:
            self.sheet.next_row()
            self.sheet.next_row()
        else:
            self.sheet.columns = [(heading, width_of(heading)) for heading in headings]
        for column, heading in enumerate(headings):
            self.sheet.put(
                column, heading, HEADING | {"align": "left" if column < FIRST else "right"}
            )
            self.sheet.widen(column, width_of(heading))
        for column, cell in enumerate(part.header[-1].cells if part.header else (), FIRST):
            if picture := entry.crops.get(cell.box):
                self.put_label(column, picture, beside=width_of(headings[column]))

    def put_row(self, entry: Entry, part: TablePart, row: TidyRow) -> None:
        """What a list says of an id follows the row, for as long as the id is not corrected."""
        for index, cell in enumerate(row.cells):
            heading = part.headings[index]
            field = f"{'column ' * heading.isdecimal()}{heading}, row {row.number}"
            self.put_cell(FIRST + index, entry, cell, RULED if part.table else {}, field)
        for column, (index, text) in enumerate(row.details, FIRST + len(row.cells)):
            is_same = f"{self.sheet.address(FIRST + index)}={literal(row.cells[index].stored)}"
            guard = f'=IF({is_same},{literal(storable(text)[:1000])},"")'
            self.put_detail(column, entry, text, "" if row.cells[index].sure else guard)
