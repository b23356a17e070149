"""Pages that were read, as a CSV file or a workbook."""

from inkdigit.spreadsheets.entries import Entry
from inkdigit.spreadsheets.plain import write_csv
from inkdigit.spreadsheets.workbook import write_xlsx

WRITERS = {".csv": write_csv, ".xlsx": write_xlsx}

__all__ = ["WRITERS", "Entry", "write_csv", "write_xlsx"]
