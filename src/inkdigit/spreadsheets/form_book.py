"""A workbook of a form's records, whose checks and statuses follow what is typed."""

from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from inkdigit.escaping import storable
from inkdigit.reading import Cell, Form, Rule
from inkdigit.reading.forms.attendance import Attendance
from inkdigit.spreadsheets.book import Book
from inkdigit.spreadsheets.doubts import Doubt
from inkdigit.spreadsheets.entries import Entry
from inkdigit.spreadsheets.formulas import RecordFormulas, literal
from inkdigit.spreadsheets.records import Record, has_rows, headings_of, records_of
from inkdigit.spreadsheets.worksheets import (
    HEADING,
    PLACE,
    REMARK,
    USUAL_WIDTH,
    Worksheet,
    width_of,
)

MAX_LIVE = 20_000  # rows whose status is a formula; a sum over a sheet's rows searches them all
LONGEST_FORMULA = 8_192  # characters, in Excel


class FormBook(Book):
    def __init__(self, workbook: Workbook, scratch: Path, form: Form) -> None:
        super().__init__(workbook, scratch, headings_of(form))
        self.form, self.status = form, 2 + has_rows(form)
        self.workbook, self.attendance = workbook, Attendance(form)
        self.columns, column = dict[str, int](), self.status + 2
        for name, field in form.fields.items():
            self.columns[name] = column
            if field.rule.kind in (None, "number"):  # over its numbers
                self.numbers.put(column, storable(name), HEADING | {"align": "right"})
            column += 1 + len(field.rule.headings)
        is_ok = {"type": "cell", "criteria": "==", "value": '"ok"'}
        is_ok["format"] = workbook.add_format({"font_color": PLACE["font_color"]})
        self.numbers.part.conditional_format(1, self.status, MAX_LIVE, self.status, is_ok)
        self.lists = {
            name: write_list(workbook, f"List {number}", name, field.rule)
            for number, (name, field) in enumerate(
                (each for each in form.fields.items() if each[1].rule.headings), 1
            )
        }

    def finish(self) -> None:
        super().finish()
        if findings := list(self.attendance.findings()):
            columns = [("Field", 110), ("Who", 260), ("Sheets", 400)]
            sheet = Worksheet(self.workbook, "Absent or repeated", columns)
            for name, text, titles in findings:
                sheet.next_row()
                for column, fact in enumerate((name, text, "; ".join(titles) or "no sheet")):
                    sheet.put(column, storable(fact), {"num_format": "@"})

    def add(self, entry: Entry) -> None:
        self.attendance.add(entry.page, f"{entry.name}, page {entry.page.page}")
        listed: dict[Cell, Doubt | None] = {}
        for record in records_of(entry, self.form):
            self.begin_row(entry, *[record.row] * (has_rows(self.form) and bool(record.cells)))
            if entry.remark and record.row == 1:
                self.doubts.add(self.doubt_at(self.status, entry, entry.remark))
            is_open = []
            for name, cell in record.cells.items():
                column = self.columns[name]
                if cell in listed:  # an id, once more
                    self.put_value(column, entry, cell, {}, listed[cell])
                else:
                    label = f"{name}, row {record.row}" if self.form.fields[name].rows > 1 else name
                    listed[cell] = self.put_cell(column, entry, cell, {}, label)
                self.put_details(column, entry, name, cell)
                if not (cell.sure or cell.only_fails_checks):
                    doubt = listed[cell]
                    is_open.append(doubt.is_open(self.sheet.address(column)) if doubt else "TRUE")
            self.put_status(entry, record, is_open)

    def put_status(self, entry: Entry, record: Record, is_open: list[str]) -> None:
        """A formula that is too much for Excel is left out, and the status stays as it was read."""
        failed = self.failed_formula(entry, record)
        needs_look = ",".join([f'{self.sheet.address(self.status + 1)}<>""', *is_open])
        status = f'=IF(OR({needs_look}),"check","ok")'
        is_live = record.cells and self.sheet.parts == 1 and self.sheet.row <= MAX_LIVE
        is_live = is_live and max(len(failed), len(status)) <= LONGEST_FORMULA
        self.sheet.put(
            self.status, record.status, REMARK, status * bool(is_live and not entry.remark)
        )
        self.sheet.put(self.status + 1, storable(record.failed), REMARK, failed * bool(is_live))
        for column, text in enumerate((record.status, record.failed), self.status):
            self.sheet.widen(column, min(width_of(text), 240))

    def failed_formula(self, entry: Entry, record: Record) -> str:
        letters = {name: xl_col_to_name(column) for name, column in self.columns.items()}
        rows = {name: field.rows for name, field in self.form.fields.items()}
        formulas, row, parts = (
            RecordFormulas(letters, rows, entry.name, entry.page.page),
            record.row - 1,
            [],
        )
        for check in self.form.checks:
            own = check.conditions[row : row + 1] if len(check.conditions) > 1 else check.conditions
            for condition in own:
                holds = formulas.holds(condition, row, self.sheet.row + 1)
                parts.append(f'IF({holds},"",{literal("; " + storable(check.text))})')
        return f"=MID({'&'.join(parts)},3,{LONGEST_FORMULA})" if parts else ""

    def put_details(self, column: int, entry: Entry, name: str, cell: Cell) -> None:
        """A doubtful id's name is looked up, so that it follows a correction."""
        for offset, (_, detail) in enumerate(cell.details, 1):
            sheet, listed, address = (
                self.lists[name],
                xl_col_to_name(offset),
                self.sheet.address(column),
            )
            keys = f"'{sheet}'!$A:$A"
            row = f'IFERROR(MATCH({address}&"",{keys},0),MATCH(VALUE({address})&"",{keys},0))'
            lookup = f"""=IFERROR(INDEX('{sheet}'!${listed}:${listed},{row})&"","")"""
            self.put_detail(column + offset, entry, detail, "" if cell.sure else lookup)


def write_list(workbook: Workbook, title: str, field: str, rule: Rule) -> str:
    headings = [field, *rule.headings]
    sheet = Worksheet(workbook, title, [(storable(each), 2 * USUAL_WIDTH) for each in headings])
    for choice, details in rule.choices.rows.items() if rule.choices else ():
        sheet.next_row()
        for column, text in enumerate((choice, *details)):
            sheet.put(column, storable(text), {"num_format": "@"})
    return title
