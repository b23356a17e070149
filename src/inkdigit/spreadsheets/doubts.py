"""The sheet To check: the likeliest errors first, each beside its picture, to be typed over."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from xlsxwriter import Workbook

from inkdigit.spreadsheets.entries import CROP_SIZE
from inkdigit.spreadsheets.formulas import literal
from inkdigit.spreadsheets.worksheets import DOUBTFUL, LINK, PLACE, REMARK, USUAL_WIDTH, Worksheet

MAX_LISTED = 50_000  # each is looked up by a formula, and Excel takes no more than 65,530 links
MAX_PICTURES = 5_000  # they stay in memory, here and in Excel; further cells are only listed
# As text, or Excel would make a date of 7/10.
READING = DOUBTFUL | {"font_size": 18, "align": "left", "shrink": True, "num_format": "@"}
TITLE, TYPED, CONFIRMED, KEY = "To check", "Read as (type over it)", "Right? (type x)", "Cell"
COLUMNS = [
    ("Picture", CROP_SIZE[0] + 6),
    (TYPED, 190),
    (CONFIRMED, 120),
    ("Why", 260),
    ("Or else", 130),
    ("Field", 110),
    ("File", 200),
    ("Page", USUAL_WIDTH),
    (KEY, 80),
    ("Confidence", 90),
    ("Counts as", USUAL_WIDTH),
    ("Done", USUAL_WIDTH),
]
HERE = "\x01"  # stands for the address of what is typed, until the list is sorted


class Doubt(NamedTuple):
    rank: float  # under 0 for a remark on a whole page, which `why` holds
    sheet: str
    address: str
    file: str
    page: int
    why: str
    confidence: float = 0
    field: str = ""
    text: str = ""
    value: float | str = ""
    formula: str = ""  # from what is typed HERE to its value
    alternatives: str = ""
    picture: bytes | None = None

    @property
    def key(self) -> str:
        return self.address if self.sheet == "Numbers" else f"{self.sheet}, {self.address}"

    def looked_up(self, column: str, otherwise: str) -> str:
        """It holds however the list is sorted, and if the row is deleted."""
        row = f"""MATCH("{self.key}",'{TITLE}'!$I:$I,0)"""
        return f"IFERROR(INDEX('{TITLE}'!${column}:${column},{row}),{otherwise})"

    @property
    def link(self) -> str:
        return "=" + self.looked_up("K", literal(self.value))

    def is_open(self, address: str) -> str:
        """A formula, for whether it is yet to be typed over or confirmed."""
        return f"AND(_xlfn.ISFORMULA({address}),{self.looked_up('L', '0')}=0)"


class Doubts:
    """They wait in a database on disk, which sorts them, so that memory stays flat."""

    def __init__(self, workbook: Workbook, scratch: Path) -> None:
        self.sheet, self.scratch, self.count = Worksheet(workbook, TITLE, COLUMNS), scratch, 0
        self.sheet.part.set_column(len(COLUMNS) - 2, len(COLUMNS) - 1, None, None, {"hidden": True})
        self.sheet.part.ignore_errors({"number_stored_as_text": f"B2:E{MAX_LISTED + 1}"})
        self.store = sqlite3.connect("")  # a temporary file
        self.store.execute(f"CREATE TABLE doubts ({', '.join(Doubt._fields)})")

    def add(self, doubt: Doubt) -> bool:
        """Says whether the list had room for it."""
        self.count += 1
        if has_room := self.count <= MAX_LISTED:
            self.store.execute(f"INSERT INTO doubts VALUES ({', '.join('?' * len(doubt))})", doubt)
        return has_room

    def write(self) -> None:
        for row in self.store.execute("SELECT * FROM doubts ORDER BY rank, rowid"):
            self.sheet.next_row()
            self.write_row(Doubt(*row))
        if not 0 < self.count <= MAX_LISTED:
            rest = f"{self.count - MAX_LISTED:,} more are not listed, but are yellow in Numbers."
            self.sheet.next_row()
            self.sheet.put(0, rest if self.count else "Nothing is doubtful.", PLACE)

    def write_row(self, doubt: Doubt) -> None:
        sheet, link = self.sheet, f"internal:'{doubt.sheet}'!{doubt.address}"
        sheet.put(6, doubt.file, PLACE)
        sheet.put(7, doubt.page, PLACE)
        sheet.part.write_url(sheet.row, 8, link, sheet.format(LINK), doubt.key)
        if sheet.row <= MAX_PICTURES:
            sheet.part.set_row_pixels(sheet.row, CROP_SIZE[1] + 6)
        if doubt.rank < 0:
            sheet.put(0, doubt.why, REMARK | {"text_wrap": True})
            return
        typed, confirmed = sheet.address(1), sheet.address(2)
        sheet.put(1, doubt.text, READING)
        sheet.put(2, "", {"align": "center", "font_size": 18})
        sheet.put(3, doubt.why, REMARK | {"text_wrap": True})
        sheet.put(4, doubt.alternatives, PLACE | {"text_wrap": True})
        sheet.put(5, doubt.field, {})
        sheet.put(9, int(100 * doubt.confidence) / 100, {"num_format": "0%", "align": "left"})
        sheet.put(10, doubt.value, {}, doubt.formula.replace(HERE, typed))
        is_untouched = f'AND({confirmed}="",EXACT({typed},{literal(doubt.text)}))'
        sheet.put(11, 0, {}, f"=IF({is_untouched},0,1)")
        if sheet.row > MAX_PICTURES:
            sheet.put(0, f"only the first {MAX_PICTURES:,} have pictures", PLACE)
        elif doubt.picture:
            (path := self.scratch / f"doubt-{sheet.row}.jpg").write_bytes(doubt.picture)
            sheet.put_picture(0, path, f"The writing of cell {doubt.key}")

    def close(self) -> None:
        self.store.close()
