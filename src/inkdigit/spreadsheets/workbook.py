"""The workbook: the tables as they lie on paper, and a sheet of what to check."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_rowcol_to_cell

from inkdigit.reading import Number
from inkdigit.spreadsheets.entries import CROP_SIZE, Entry, Target, opened

MAX_ROWS = 1_048_576  # Excel's limit; further rows go on to another sheet
MAX_PICTURES = 5_000  # they stay in memory, here and in Excel; further cells are only listed
MAX_DIGITS = 11  # a longer number is an id, which Excel would shorten to 1.23457E+11
QUANTITY = re.compile(r"-?(0|[1-9]\d*|(0|[1-9]\d*)?[.,](?P<decimals>\d+))", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
FIRST_COLUMN = 2  # after the file and the page
USUAL_WIDTH = 64  # of a column, in pixels

HEADING = {"bold": True, "bg_color": "#E9ECEF", "bottom": 1}
PLACE = {"font_color": "#5C636A", "align": "left"}
REMARK = {"font_color": "#C92A2A", "italic": True}
RULED = {"border": 1, "border_color": "#868E96"}
DOUBTFUL = {"bg_color": "#FFE066", "bold": True}  # bold, for those who see no colour
LINK = {"font_color": "#0B6BCB", "underline": 1}
READING = {"font_size": 18, "align": "left"}

# Each column's heading and its width in pixels.
NUMBERS_COLUMNS = [("File", 260), ("Page", USUAL_WIDTH)]
CHECK_COLUMNS = [
    ("Picture", CROP_SIZE[0] + 10),
    ("Read as", 230),
    ("Confidence", 90),
    ("Cell", 80),
    *NUMBERS_COLUMNS,
]


def write_xlsx(entries: Iterable[Entry], target: Target) -> None:
    """Write to a path or a binary file. Rows wait on disk, so memory stays flat."""
    with opened(target) as file, tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch}
        try:
            with Workbook(file, options) as workbook:
                book = Book(workbook, Path(scratch))
                for entry in entries:
                    book.add(entry)
                book.finish()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk


def stored(text: str) -> tuple[float | str, str]:
    """A cell's value and number format. It is a number only if nothing is lost or guessed."""
    quantity = QUANTITY.fullmatch(text)
    if not quantity or MAYBE_THOUSANDS.fullmatch(text) or sum(map(str.isdigit, text)) > MAX_DIGITS:
        return text, "@" if any(map(str.isdigit, text)) else "General"
    # The #s let a correction show more decimals than the reading had.
    shown = f"0.{'0' * len(quantity['decimals'])}####" if quantity["decimals"] else "General"
    return float(text.replace(",", ".")), shown


class Sheet:
    """Is written a row at a time, from the top."""

    def __init__(self, workbook: Workbook, name: str, columns: list[tuple[str, int]]) -> None:
        self.workbook, self.name, self.columns = workbook, name, columns
        self.formats: dict[tuple[Any, ...], Any] = {}
        self.parts = 0
        self.begin_part()

    def begin_part(self) -> None:
        self.parts, self.row = self.parts + 1, 0
        name = self.name if self.parts == 1 else f"{self.name} {self.parts}"
        self.part = self.workbook.add_worksheet(name)
        self.part.freeze_panes(1, 0)
        self.part.set_row(0, None, self.format(HEADING))
        self.widths: dict[int, int] = {}
        for column, (heading, width) in enumerate(self.columns):
            self.widen(column, width)
            self.put(column, heading, HEADING)

    def widen(self, column: int, pixels: int) -> None:
        if pixels > self.widths.get(column, USUAL_WIDTH):
            self.widths[column] = pixels
            self.part.set_column_pixels(column, column, pixels)

    def next_row(self) -> None:
        if self.row + 1 == MAX_ROWS:
            self.begin_part()
        self.row += 1

    def format(self, style: dict[str, Any]) -> Any:
        if (key := tuple(style.items())) not in self.formats:
            self.formats[key] = self.workbook.add_format(style | {"valign": "vcenter"})
        return self.formats[key]

    def put(self, column: int, value: float | str, style: dict[str, Any]) -> None:
        if value == "":
            self.part.write_blank(self.row, column, None, self.format(style))
        elif isinstance(value, str):
            text = value + " " * value.endswith("</r>")  # or XlsxWriter would take it for markup
            self.part.write_string(self.row, column, text, self.format(style))
        else:
            self.part.write_number(self.row, column, value, self.format(style))

    def put_place(self, column: int, entry: Entry) -> None:
        self.put(column, entry.name, PLACE)
        self.put(column + 1, entry.page.page, PLACE)


class Book:
    def __init__(self, workbook: Workbook, scratch: Path) -> None:
        self.numbers = Sheet(workbook, "Numbers", NUMBERS_COLUMNS)
        self.checks = Sheet(workbook, "To check", CHECK_COLUMNS)
        self.scratch, self.listed, self.wants_gap = scratch, 0, False

    def add(self, entry: Entry) -> None:
        if entry.remark:
            self.begin_row(entry)
            self.numbers.put(FIRST_COLUMN, entry.remark, REMARK)
            self.list_to_check(entry, FIRST_COLUMN)
            self.checks.put(0, entry.remark, REMARK | {"text_wrap": True})
        for rows in entry.blocks:
            self.wants_gap |= bool(entry.page.tables)
            for row in rows:
                self.begin_row(entry)
                for column, cell in enumerate(row, FIRST_COLUMN):
                    self.add_cell(entry, column, cell)
            self.wants_gap = bool(entry.page.tables)

    def begin_row(self, entry: Entry) -> None:
        if self.wants_gap and self.numbers.row:
            self.numbers.next_row()
        self.wants_gap = False
        self.numbers.next_row()
        self.numbers.put_place(0, entry)

    def add_cell(self, entry: Entry, column: int, cell: Number) -> None:
        value, shown = stored(cell.text)
        style = (RULED if entry.page.tables else {}) | ({} if cell.sure else DOUBTFUL)
        self.numbers.put(column, value, style | {"num_format": shown})
        self.numbers.widen(column, 8 * len(cell.text) + 16)
        if cell.sure:
            return
        self.list_to_check(entry, column)
        self.checks.put(1, cell.text or "(empty)", READING | {"shrink": True})
        self.checks.put(2, int(100 * cell.confidence) / 100, {"num_format": "0%", "align": "left"})
        if self.listed > MAX_PICTURES:
            self.checks.put(0, f"only the first {MAX_PICTURES:,} have pictures", PLACE)
        elif cell.box in entry.crops:
            (path := self.scratch / f"{self.listed}.jpg").write_bytes(entry.crops[cell.box])
            where = {"x_offset": 4, "y_offset": 4, "object_position": 1}
            described = {"description": f"The writing that was read as {cell.text or 'empty'}"}
            self.checks.part.insert_image(self.checks.row, 0, str(path), where | described)

    def list_to_check(self, entry: Entry, column: int) -> None:
        """Begin a row that points at this column of the current row of numbers."""
        checks, address = self.checks, xl_rowcol_to_cell(self.numbers.row, column)
        link = f"'{self.numbers.part.name}'!{address}"
        self.listed += 1
        checks.next_row()
        checks.put_place(4, entry)
        if self.listed > MAX_PICTURES:
            checks.put(3, address if self.numbers.parts == 1 else link, {})
        else:
            checks.part.set_row_pixels(checks.row, CROP_SIZE[1] + 8)
            checks.part.write_url(checks.row, 3, f"internal:{link}", checks.format(LINK), address)

    def finish(self) -> None:
        if not self.listed:
            self.checks.next_row()
            self.checks.put(0, "Nothing is doubtful.", PLACE)
