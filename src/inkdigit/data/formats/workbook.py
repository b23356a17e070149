"""Excel workbooks. Each sheet is read as the CSV file that Excel would save from it."""

import csv
import io
import re
from contextlib import closing
from typing import IO, Any

from inkdigit.data.formats.delimited import read_delimited
from inkdigit.data.formats.sources import check_size
from inkdigit.data.formats.table import DataTable, is_number
from inkdigit.errors import naming, require


def read_workbook(file: IO[bytes]) -> dict[str, DataTable]:
    """The visible sheets that hold numbers, by name; a lone one has the name ""."""
    from openpyxl import load_workbook

    with closing(load_workbook(file, read_only=True, data_only=True)) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        texts = {sheet.title: text for sheet in sheets if (text := as_csv(sheet))}
    require(texts, "has no sheet with numbers in it")
    if len(texts) == 1:
        return {"": read_delimited(*texts.values())}
    tables = {}
    for title, text in texts.items():
        with naming(f"sheet {title!r}"):
            tables[title] = read_delimited(text)
    return tables


def as_csv(sheet: Any) -> IO[str] | None:
    sheet.reset_dimensions()  # some programs write a wrong size
    rows, size = [], 0
    for cells in sheet.iter_rows():
        rows.append([as_shown(cell) for cell in cells])
        check_size(size := size + 64 * (len(cells) + 1))  # bytes that Python takes for a cell
    if not any(is_number(cell) for row in rows for cell in row):
        return None
    width, text = max(map(len, rows)), io.StringIO()
    check_size(width * len(rows))
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    text.seek(0)
    return text


def as_shown(cell: Any) -> str:
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)
