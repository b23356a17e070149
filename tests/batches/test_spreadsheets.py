import csv
import io
from decimal import Decimal

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inkdigit.reading import Box, Cell, Number, Page, Table
from inkdigit.spreadsheets import Entry, workbook, write_csv, write_xlsx


def entry(rows, file="a.jpg"):
    """A ? makes a cell doubtful, and only doubtful cells are dark in the picture."""
    image = Image.new("L", (900, 900), 255)

    def cell(text, row, column):
        box = Box(100 * column, 50 * row, 100, 50)
        if text.endswith("?"):
            image.paste(0, (box.x, box.y, box.x + box.width, box.y + box.height))
        return Cell(text.removesuffix("?"), 0.5 if text.endswith("?") else 1, box)

    cells = tuple(tuple(cell(t, r, c) for c, t in enumerate(row)) for r, row in enumerate(rows))
    return Entry.of(Page((), (Table(cells),), file), image)


def as_csv(*entries):
    write_csv(iter(entries), file := io.BytesIO())
    return list(csv.reader(io.StringIO(file.getvalue().decode("utf-8-sig"))))


def as_workbook(*entries):
    write_xlsx(iter(entries), file := io.BytesIO())
    return openpyxl.load_workbook(file)


def test_csv_keeps_places_marks_doubt_and_accounts_for_every_page():
    lines = Entry(Page(entry([["4", "5", "6"]]).blocks[0], (), "c.jpg"))
    assert as_csv(
        entry([["007", "-3,5"], ["", "12?"]]),
        Entry.failed("b.pdf", 2, "b.pdf: is damaged"),
        lines,
        Entry(Page((), file="d.jpg")),
    ) == [
        ["file", "page", "table", "row", "note", "1", "2", "3"],
        ["a.jpg", "1", "1", "1", "", "007", "-3,5", ""],
        ["a.jpg", "1", "1", "2", "check", "", "12?", ""],
        ["b.pdf", "2", "", "", "not read: is damaged", "", "", ""],
        ["c.jpg", "1", "", "1", "no table found", "4", "5", "6"],
        ["d.jpg", "1", "", "", "no numbers found", "", "", ""],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "{=1}", "<r><b</r>"])
def test_names_and_corrections_stay_text(text):
    page = entry([[text]], file=text)
    name, *_, cell = as_csv(page)[1]
    assert name == cell
    assert cell.removeprefix("'") == text
    assert cell.lstrip()[0] not in "=+-@"
    name, _, cell = as_workbook(page)["Numbers"][2]
    assert name.data_type == cell.data_type == "s"
    assert name.value.strip() == cell.value.strip() == text.strip()


def test_a_number_outside_the_table_is_kept():
    tables, inside, above = entry([["12"]]).page.tables, Box(20, 10, 40, 30), Box(20, 300, 40, 30)
    page = Page(((Number("12", 1, inside),), (Number("12", 0.5, above),)), tables, "a.jpg")
    assert as_csv(Entry(page))[1:] == [
        ["a.jpg", "1", "1", "1", "", "12"],
        ["a.jpg", "1", "", "1", "check", "12?"],
    ]


def test_a_name_that_is_not_text_is_spelled_out():
    page = entry([["1"]], file="é\udcff\n.png")
    assert as_csv(page)[1][0] == as_workbook(page)["Numbers"]["A2"].value == r"é\udcff\n.png"


def test_quantities_can_be_summed_and_ids_stay_text():
    texts = ["12", "0", "-3,50", ".5", "0.125", "007", "1234567890123456789", "1,234", "#", ""]
    row = as_workbook(entry([texts]))["Numbers"][2][2:]
    assert [cell.value for cell in row] == [12, 0, -3.5, 0.5, 0.125, *texts[5:-1], None]
    assert row[2].number_format.startswith("0.00")


@given(st.from_regex(r"-?[0-9]{0,18}[.,]?[0-9]{1,6}", fullmatch=True))
def test_no_digit_is_lost_in_a_workbook(text):
    value, shown = workbook.stored(text)
    if value != text:
        assert Decimal(repr(value)) == Decimal(text.replace(",", "."))
        digits = f"{abs(value):.{shown.partition('.')[2].count('0')}f}"
        assert digits in (written := text.lstrip("-").replace(",", "."), "0" + written)


def test_doubtful_cells_are_highlighted_and_listed_with_their_pictures():
    numbers, checks = as_workbook(
        entry([["1", "2"], ["3", "04?"]]), entry([["?", "6"]], "b.jpg"), Entry.failed("c", 1, "bad")
    )
    filled = [c.coordinate for row in numbers.iter_rows(2) for c in row if c.fill.fill_type]
    assert filled == ["D3", "C5"]
    assert list(checks.values)[1:] == [
        (None, "04", 0.5, "D3", "a.jpg", 1),
        (None, "(empty)", 0.5, "C5", "b.jpg", 1),
        ("not read: bad", None, None, "C7", "c", 1),
    ]
    assert checks["D2"].hyperlink.location == "'Numbers'!D3"
    assert [picture.anchor._from.row for picture in checks._images] == [1, 2]
    assert all(np.median(Image.open(picture.ref)) < 50 for picture in checks._images)


def test_nothing_is_dropped_past_the_limits_of_a_workbook(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 4)
    monkeypatch.setattr(workbook, "MAX_PICTURES", 2)
    book = as_workbook(entry([[f"{n}?"] for n in range(5)]))

    def column(name, index):
        return [row[index] for part in (name, f"{name} 2") for row in list(book[part].values)[1:]]

    assert column("Numbers", 2) == [0, 1, 2, 3, 4]
    assert column("To check", 3) == ["C2", "C3", "C4", "'Numbers 2'!C2", "'Numbers 2'!C3"]
    assert sum(len(sheet._images) for sheet in book) == 2


@pytest.mark.parametrize("write", [write_csv, write_xlsx])
def test_a_write_that_fails_leaves_the_old_file(write, tmp_path):
    def entries():
        yield entry([["1"]])
        raise KeyboardInterrupt

    (path := tmp_path / "out").write_text("mine")
    with pytest.raises(KeyboardInterrupt):
        write(entries(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
