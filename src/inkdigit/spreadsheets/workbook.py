"""The workbook: the numbers, as they lie on paper or as a form's records, and what to check."""

import io
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from PIL import Image
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_col_to_name

from inkdigit.escaping import storable
from inkdigit.reading import Cell, Constraint, Form, Number
from inkdigit.spreadsheets.doubts import Doubt, Doubts
from inkdigit.spreadsheets.entries import Entry, Target, opened
from inkdigit.spreadsheets.records import has_rows, headings_of, records_of
from inkdigit.spreadsheets.values import stored_cell
from inkdigit.spreadsheets.worksheets import (
    DOUBTFUL,
    HEADING,
    PLACE,
    REMARK,
    RULED,
    USUAL_WIDTH,
    Sheet,
    Style,
    width_of,
)

MAX_LABELS = 5_000  # pictures of headers and names; they stay in memory, here and in Excel
LABEL_HEIGHT = 36  # pixels


def write_xlsx(entries: Iterable[Entry], target: Target, form: Form | None = None) -> None:
    """Write to a path or a binary file. Rows wait on disk, so memory stays flat."""
    with opened(target) as file, tempfile.TemporaryDirectory() as scratch:
        try:
            with Workbook(file, {"constant_memory": True, "tmpdir": scratch}) as workbook:
                folder = Path(scratch)
                book = FormBook(workbook, folder, form) if form else TableBook(workbook, folder)
                with closing(book.doubts):
                    for entry in entries:
                        book.add(entry)
                    book.doubts.write()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk


class Book:
    def __init__(self, workbook: Workbook, scratch: Path, headings: list[str]) -> None:
        columns = [(storable(heading), width_of(heading)) for heading in headings]
        self.numbers, self.doubts = Sheet(workbook, "Numbers", columns), Doubts(workbook, scratch)
        self.scratch, self.labels = scratch, 0

    def begin_row(self, entry: Entry) -> None:
        self.numbers.next_row()
        self.numbers.put(0, entry.name, PLACE)
        self.numbers.put(1, entry.page.page, PLACE)
        self.numbers.widen(0, width_of(entry.name))

    def doubt_at(self, column: int, entry: Entry, why: str) -> Doubt:
        sheet, address = self.numbers.part.name, self.numbers.address(column)
        return Doubt(-1, sheet, address, entry.name, entry.page.page, why)

    def put_cell(
        self, column: int, entry: Entry, cell: Number, style: Style, field: str = ""
    ) -> str:
        """Gives the formula that a doubtful cell takes its value from."""
        (value, shown), formula, picture = stored_cell(cell), "", entry.crops.get(cell.box)
        if cell in entry.doubtful:
            is_id = isinstance(cell, Cell) and isinstance(cell.value, str)
            doubt = self.doubt_at(column, entry, storable("; ".join(cell.doubts)))._replace(
                confidence=cell.confidence, field=storable(field), picture=picture
            )
            formula = self.doubts.add(doubt._replace(value=value, shown=shown, is_id=is_id))
            style = style | DOUBTFUL
        elif picture and self.labels < MAX_LABELS:
            is_read = isinstance(cell, Cell) and cell.is_words
            self.put_label(column, picture, beside=width_of(cell.text) if is_read else 0)
            style = style | {"align": "right"} if is_read else style
        self.numbers.put(column, value, style | {"num_format": shown}, formula)
        self.numbers.widen(column, width_of(cell.text))
        return formula

    def put_label(self, column: int, picture: bytes, beside: int) -> None:
        """At the left of the cell, with `beside` pixels to spare for its text."""
        self.labels += 1
        (path := self.scratch / f"label-{self.labels}.jpg").write_bytes(picture)
        width, height = Image.open(io.BytesIO(picture)).size
        scale = min(LABEL_HEIGHT / height, 1)
        self.numbers.part.set_row_pixels(self.numbers.row, LABEL_HEIGHT + 4)
        self.numbers.widen(column, round(scale * width) + 4 + beside)
        self.numbers.put_picture(column, path, "Words, as they are on the paper", scale)


class TableBook(Book):
    FIRST = 2  # the column after the file and the page

    def __init__(self, workbook: Workbook, scratch: Path) -> None:
        super().__init__(workbook, scratch, ["File", "Page"])
        self.wants_gap = False

    def add(self, entry: Entry) -> None:
        if entry.remark:
            self.begin_row(entry)
            self.numbers.put(self.FIRST, entry.remark, REMARK)
            self.doubts.add(self.doubt_at(self.FIRST, entry, entry.remark))
        for rows in entry.blocks:
            self.wants_gap |= bool(entry.page.tables)
            for row in rows:
                self.begin_row(entry)
                self.put_row(entry, row)
            self.wants_gap = bool(entry.page.tables)

    def begin_row(self, entry: Entry) -> None:
        if self.wants_gap and self.numbers.row:
            self.numbers.next_row()
        self.wants_gap = False
        super().begin_row(entry)

    def put_row(self, entry: Entry, row: tuple[Number, ...]) -> None:
        """What a list says of an id follows the row, for as long as the id is not corrected."""
        end = self.FIRST + len(row)
        for column, cell in enumerate(row, self.FIRST):
            is_linked = self.put_cell(column, entry, cell, RULED if entry.page.tables else {})
            for _, detail in cell.details if isinstance(cell, Cell) else ():
                text = storable(detail)
                quoted = text[:120].replace('"', '""')  # a formula's strings are short
                guard = f'=IF({self.numbers.address(column)}="{cell.text}","{quoted}","")'
                self.numbers.put(end, text, {}, guard if is_linked and text else "")
                self.numbers.widen(end, width_of(text))
                end += 1


class FormBook(Book):
    def __init__(self, workbook: Workbook, scratch: Path, form: Form) -> None:
        super().__init__(workbook, scratch, headings_of(form))
        self.form, self.status = form, 2 + has_rows(form)
        for column, (heading, _) in enumerate(self.numbers.columns):
            if heading in form.fields and form.fields[heading].rule.kind in (None, "number"):
                self.numbers.put(column, heading, HEADING | {"align": "right"})  # over its numbers
        self.lists = {
            name: write_list(workbook, f"List {number}", name, field.rule)
            for number, (name, field) in enumerate(
                (each for each in form.fields.items() if each[1].rule.headings), 1
            )
        }

    def add(self, entry: Entry) -> None:
        formulas: dict[Cell, str] = {}
        for record in records_of(entry, self.form):
            self.begin_row(entry)
            if has_rows(self.form) and not entry.error:
                self.numbers.put(2, record.row, PLACE)
            for column, text in enumerate((record.status, storable(record.failed)), self.status):
                self.numbers.put(column, text, PLACE if text == "ok" else REMARK)
                self.numbers.widen(column, min(width_of(text), 240))
            if entry.remark and record.row == 1:
                self.doubts.add(self.doubt_at(self.status, entry, entry.remark))
            column = self.status + 2
            for name, field in self.form.fields.items():
                if (cell := record.cells.get(name)) and formulas.get(cell):  # an id, once more
                    self.numbers.put(column, cell.text, DOUBTFUL, formulas[cell])
                elif cell:
                    label = f"{name}, row {record.row}" if field.rows > 1 else name
                    formulas[cell] = self.put_cell(column, entry, cell, {}, label)
                if cell:
                    self.put_details(column, name, cell, bool(formulas[cell]))
                column += 1 + len(field.rule.headings)

    def put_details(self, column: int, name: str, cell: Cell, is_linked: bool) -> None:
        """A doubtful id's name is looked up, so that it follows a correction."""
        for offset, (_, detail) in enumerate(cell.details, 1):
            sheet, listed, address = (
                self.lists[name],
                xl_col_to_name(offset),
                self.numbers.address(column),
            )
            keys = f"'{sheet}'!$A:$A"
            row = f'IFERROR(MATCH({address}&"",{keys},0),MATCH(VALUE({address})&"",{keys},0))'
            lookup = f"""=IFERROR(INDEX('{sheet}'!${listed}:${listed},{row})&"","")"""
            self.numbers.put(column + offset, storable(detail), {}, lookup if is_linked else "")
            self.numbers.widen(column + offset, width_of(detail))


def write_list(workbook: Workbook, title: str, field: str, rule: Constraint) -> str:
    headings = [field, *rule.headings]
    sheet = Sheet(workbook, title, [(storable(each), 2 * USUAL_WIDTH) for each in headings])
    for choice, details in rule.choices.rows.items() if rule.choices else ():
        sheet.next_row()
        for column, text in enumerate((choice, *details)):
            sheet.put(column, storable(text), {"num_format": "@"})
    return title
