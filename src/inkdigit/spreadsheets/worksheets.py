"""A worksheet that is written a row at a time, and the styles of its cells."""

from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

MAX_ROWS = 1_048_576  # Excel's limit; further rows go on to another sheet
USUAL_WIDTH = 64  # of a column, in pixels

Style = dict[str, Any]

HEADING = {"bold": True, "bg_color": "#E9ECEF", "bottom": 1}
PLACE = {"font_color": "#5C636A", "align": "left"}
REMARK = {"font_color": "#C92A2A", "italic": True}
RULED = {"border": 1, "border_color": "#868E96"}
DOUBTFUL = {"bg_color": "#FFE066", "bold": True}  # bold, for those who see no colour
LINK = {"font_color": "#0B6BCB", "underline": 1}


def width_of(text: str) -> int:
    """In pixels, roughly, and never most of a screen."""
    return min(8 * len(text) + 16, 360)


class Worksheet:
    def __init__(self, workbook: Workbook, name: str, columns: list[tuple[str, int]]) -> None:
        """`columns` has each heading, with its width in pixels."""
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

    def address(self, column: int) -> str:
        return xl_rowcol_to_cell(self.row, column)

    def format(self, style: Style) -> Any:
        if (key := tuple(style.items())) not in self.formats:
            self.formats[key] = self.workbook.add_format(style | {"valign": "vcenter"})
        return self.formats[key]

    def put(self, column: int, value: float | str, style: Style, formula: str = "") -> None:
        """A formula's value is stored with it, for programs that do not calculate."""
        if formula:  # in a cell formatted as text, Excel would show the formula itself
            style = style | {"num_format": "General"} if style.get("num_format") == "@" else style
            self.part.write_formula(self.row, column, formula, self.format(style), value)
        elif value == "":
            self.part.write_blank(self.row, column, None, self.format(style))
        elif isinstance(value, str):
            text = value + " " * value.endswith("</r>")  # or XlsxWriter would take it for markup
            self.part.write_string(self.row, column, text, self.format(style))
        else:
            self.part.write_number(self.row, column, value, self.format(style))

    def put_picture(self, column: int, path: Path, description: str, scale: float = 1) -> None:
        where = {"x_offset": 2, "y_offset": 2, "x_scale": scale, "y_scale": scale}
        options = where | {"object_position": 1, "description": description}
        self.part.insert_image(self.row, column, str(path), options)
