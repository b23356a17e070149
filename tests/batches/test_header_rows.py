from PIL import Image

from inkdigit.reading import Box, Cell, Page, Table
from inkdigit.spreadsheets import Entry, write_xlsx
from inkdigit.spreadsheets.checked import Checked


def test_an_untouched_workbook_has_no_corrections_when_a_heading_holds_a_number(tmp_path):
    texts = [["#", "#", "2601"], ["#", "", "#"], ["#", "#", "#"], ["4", "58", "6"], ["7", "8", "9"]]
    rows = tuple(
        tuple(Cell(text, 1.0, Box(40 * x, 20 * y, 40, 20)) for x, text in enumerate(row))
        for y, row in enumerate(texts)
    )
    assert Table(rows).headers == 3
    page = Page((), (Table(rows),), file="bill.png")
    write_xlsx([Entry.of(page, Image.new("L", (120, 100), 255))], tmp_path / "bill.xlsx")
    assert len(Checked.load(tmp_path / "bill.xlsx")) == 0
