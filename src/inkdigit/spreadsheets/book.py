"""What a workbook of tables and one of a form's records have in common."""

import io
from pathlib import Path

from PIL import Image
from xlsxwriter import Workbook

from inkdigit.escaping import storable
from inkdigit.reading import Cell, Number
from inkdigit.reading.results import NOT_A_NUMBER
from inkdigit.spreadsheets.doubts import HERE, Doubt, Doubts
from inkdigit.spreadsheets.entries import Entry
from inkdigit.spreadsheets.formulas import as_typed
from inkdigit.spreadsheets.ledger import Ledger
from inkdigit.spreadsheets.values import format_of
from inkdigit.spreadsheets.worksheets import DOUBTFUL, PLACE, Style, Worksheet, width_of

MAX_LABELS = 5_000  # pictures of headers and names; they stay in memory, here and in Excel
LABEL_HEIGHT = 36  # pixels
IN_WORDS = {"": "empty", NOT_A_NUMBER: "words (#)"}


class Book:
    def __init__(self, workbook: Workbook, scratch: Path, headings: list[str]) -> None:
        columns = [(storable(heading), width_of(heading)) for heading in headings]
        self.numbers, self.doubts = (
            Worksheet(workbook, "Numbers", columns),
            Doubts(workbook, scratch),
        )
        self.ledger, self.scratch, self.labels = Ledger(workbook), scratch, 0
        self.sheet, self.row = self.numbers, ""  # that are being written

    def add(self, entry: Entry) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        self.doubts.write()

    def begin_row(self, entry: Entry, *place: int | None) -> None:
        """The file, the page and `place` tell the row from any other, after a sort too."""
        self.sheet.next_row()
        for column, fact in enumerate((entry.name, entry.page.page, *place)):
            self.sheet.put(column, fact or "", PLACE)
        self.sheet.widen(0, width_of(entry.name))
        self.row = ", ".join(str(number or "") for number in place).strip(", ")

    def doubt_at(self, column: int, entry: Entry, why: str) -> Doubt:
        sheet, address = self.sheet.part.name, self.sheet.address(column)
        return Doubt(-1, sheet, address, entry.name, entry.page.page, storable(why))

    def put_cell(
        self, column: int, entry: Entry, cell: Number, style: Style, field: str
    ) -> Doubt | None:
        """Gives its row of To check, if it has one."""
        doubt, picture = None, entry.crops.get(cell.box)
        if not cell.sure:
            others = (IN_WORDS.get(text, text) for text, _ in cell.alternatives)
            doubt = self.doubt_at(column, entry, "It " + ", and ".join(cell.doubts))._replace(
                rank=cell.rank,
                confidence=cell.confidence,
                field=storable(field),
                text=cell.text,
                value=cell.stored,
                formula=as_typed(HERE, cell),
                alternatives=" or ".join(others),
                picture=picture,
            )
            doubt = doubt if self.doubts.add(doubt) else None
        elif picture:
            is_read = isinstance(cell, Cell) and cell.is_words
            self.put_label(column, picture, beside=width_of(cell.text) if is_read else 0)
            style = style | {"align": "right"} if is_read else style
        self.put_value(column, entry, cell, style, doubt)
        return doubt

    def put_value(
        self, column: int, entry: Entry, cell: Number, style: Style, doubt: Doubt | None
    ) -> None:
        style = style | {"num_format": format_of(cell)} | ({} if cell.sure else DOUBTFUL)
        self.sheet.put(column, cell.stored, style, doubt.link if doubt else "")
        self.record(column, entry, cell)

    def put_detail(self, column: int, entry: Entry, text: str, formula: str) -> None:
        self.sheet.put(column, storable(text), {}, formula)
        self.record(column, entry, text)

    def record(self, column: int, entry: Entry, cell: Number | str) -> None:
        heading = self.sheet.columns[column][0] if column < len(self.sheet.columns) else ""
        self.ledger.add(entry, self.row, column, heading, cell)
        self.ledger.bookmark(self.sheet.part.name, column)
        self.sheet.widen(column, width_of(cell if isinstance(cell, str) else cell.text))

    def put_label(self, column: int, picture: bytes, beside: int) -> None:
        """At the left of the cell, with `beside` pixels to spare for its text."""
        self.labels += 1
        if self.labels > MAX_LABELS:
            return
        (path := self.scratch / f"label-{self.labels}.jpg").write_bytes(picture)
        width, height = Image.open(io.BytesIO(picture)).size
        scale = min(LABEL_HEIGHT / height, 1)
        self.sheet.part.set_row_pixels(self.sheet.row, LABEL_HEIGHT + 4)
        self.sheet.widen(column, round(scale * width) + 4 + beside)
        self.sheet.put_picture(column, path, "Words, as they are on the paper", scale)
