"""The sheet To check: the likeliest errors first, each beside its picture, to be typed over."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from xlsxwriter import Workbook

from inkdigit.spreadsheets.entries import CROP_SIZE
from inkdigit.spreadsheets.worksheets import DOUBTFUL, LINK, PLACE, REMARK, USUAL_WIDTH, Sheet

MAX_LISTED = 50_000  # each is looked up by a formula, and Excel takes no more than 65,530 links
MAX_PICTURES = 5_000  # they stay in memory, here and in Excel; further cells are only listed
READING = DOUBTFUL | {"font_size": 18, "align": "left", "shrink": True}
COLUMNS = [
    ("Picture", CROP_SIZE[0] + 6),
    ("Read as (type over it)", 190),
    ("Confidence", 90),
    ("Cell", 80),
    ("File", 220),
    ("Page", USUAL_WIDTH),
    ("Field", 110),
    ("Why", 300),
    ("Counts as", USUAL_WIDTH),
]
# What was typed becomes a number if it is 3½, or a plain number in a cell that was meant for text.
AS_NUMBER = (
    '=IF({0}="","",IF(RIGHT({0},1)="½",IFERROR(VALUE(SUBSTITUTE({0},"½","")&"5")/10,{0}),'
    'IFERROR(IF(AND(LEN({0})<12,VALUE({0})&""={0}),VALUE({0}),{0}),{0})))'
)
AS_TEXT = '={0}&""'


class Doubt(NamedTuple):
    confidence: float  # under 0 for a remark on a whole page, which `why` holds
    sheet: str
    address: str
    file: str
    page: int
    why: str
    field: str = ""
    value: float | str = ""
    shown: str = "General"  # its number format
    is_id: bool = False
    picture: bytes | None = None

    @property
    def key(self) -> str:
        return self.address if self.sheet == "Numbers" else f"{self.sheet}, {self.address}"


class Doubts:
    """They wait in a database on disk, which sorts them, so that memory stays flat."""

    def __init__(self, workbook: Workbook, scratch: Path) -> None:
        self.sheet, self.scratch, self.count = Sheet(workbook, "To check", COLUMNS), scratch, 0
        self.sheet.part.set_column(len(COLUMNS) - 1, len(COLUMNS) - 1, None, None, {"hidden": True})
        self.store = sqlite3.connect("")  # a temporary file
        self.store.execute(f"CREATE TABLE doubts ({', '.join(Doubt._fields)})")

    def add(self, doubt: Doubt) -> str:
        """Gives a formula for its corrected value, which holds however the user sorts the list."""
        self.count += 1
        if self.count > MAX_LISTED:
            return ""
        self.store.execute(f"INSERT INTO doubts VALUES ({', '.join('?' * len(doubt))})", doubt)
        return f"""=INDEX('To check'!$I:$I,MATCH("{doubt.key}",'To check'!$D:$D,0))"""

    def write(self) -> None:
        for row in self.store.execute("SELECT * FROM doubts ORDER BY confidence, rowid"):
            self.sheet.next_row()
            self.write_row(Doubt(*row))
        if not 0 < self.count <= MAX_LISTED:
            rest = f"{self.count - MAX_LISTED:,} more are not listed, but are yellow in Numbers."
            self.sheet.next_row()
            self.sheet.put(0, rest if self.count else "Nothing is doubtful.", PLACE)

    def write_row(self, doubt: Doubt) -> None:
        sheet, link = self.sheet, f"internal:'{doubt.sheet}'!{doubt.address}"
        sheet.part.write_url(sheet.row, 3, link, sheet.format(LINK), doubt.key)
        sheet.put(4, doubt.file, PLACE)
        sheet.put(5, doubt.page, PLACE)
        if sheet.row <= MAX_PICTURES:
            sheet.part.set_row_pixels(sheet.row, CROP_SIZE[1] + 6)
        if doubt.confidence < 0:
            sheet.put(0, doubt.why, REMARK | {"text_wrap": True})
            return
        sheet.put(1, doubt.value, READING | {"num_format": doubt.shown})
        sheet.put(2, int(100 * doubt.confidence) / 100, {"num_format": "0%", "align": "left"})
        sheet.put(6, doubt.field, {})
        sheet.put(7, doubt.why, REMARK | {"text_wrap": True})
        formula = AS_TEXT if doubt.is_id else AS_NUMBER
        sheet.put(8, doubt.value, {}, formula.format(sheet.address(1)))
        if sheet.row > MAX_PICTURES:
            sheet.put(0, f"only the first {MAX_PICTURES:,} have pictures", PLACE)
        elif doubt.picture:
            (path := self.scratch / f"doubt-{sheet.row}.jpg").write_bytes(doubt.picture)
            sheet.put_picture(0, path, f"The writing of cell {doubt.key}")

    def close(self) -> None:
        self.store.close()
