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
from inkdigit.spreadsheets import Entry, doubts, worksheets, write_csv, write_xlsx
from inkdigit.spreadsheets.values import stored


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
    return openpyxl.load_workbook(file, data_only=True)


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
    page = Page(
        ((Number("12", 1, inside, is_in_table=True),), (Number("12", 0.5, above),)), tables, "a.jpg"
    )
    assert as_csv(Entry(page))[1:] == [
        ["a.jpg", "1", "1", "1", "", "12"],
        ["a.jpg", "1", "", "1", "check", "12?"],
    ]


def test_a_name_that_is_not_text_is_spelled_out():
    page = entry([["1"]], file="é\udcff\n.png")
    assert as_csv(page)[1][0] == as_workbook(page)["Numbers"]["A2"].value == r"é\udcff\n.png"


def test_quantities_can_be_summed_and_ids_stay_text():
    texts = ["12", "0", "-3,50", ".5", "0.125", "3½", "½", "+3", "1,234.5", "07"]
    texts += ["0417", "1234567890123456789", "1,234", "13/20", "10:45", "1/2/2026", "#", ""]
    row = as_workbook(entry([texts]))["Numbers"][2][2:]
    assert [cell.value for cell in row] == [
        12,
        0,
        -3.5,
        0.5,
        0.125,
        3.5,
        0.5,
        3,
        1234.5,
        7,
        *texts[10:-1],
        None,
    ]
    assert row[2].number_format.startswith("0.00")
    assert row[9].number_format == "00"
    assert as_csv(entry([texts]))[1][5:] == texts


@given(st.from_regex(r"-?[0-9]{0,18}[.,]?[0-9]{1,6}", fullmatch=True))
def test_no_digit_is_lost_in_a_workbook(text):
    value, shown = stored(text)
    if value != text:
        assert Decimal(repr(value)) == Decimal(text.replace(",", "."))
        whole, _, decimals = shown.partition(".")
        digits = f"{abs(value):.{decimals.count('0')}f}"
        digits = "0" * (whole.count("0") - len(digits.partition(".")[0])) + digits
        assert digits in (written := text.lstrip("-").replace(",", "."), "0" + written)


def test_doubtful_cells_are_highlighted_and_listed_with_their_pictures():
    numbers, checks = as_workbook(
        entry([["1", "2"], ["3", "04?"]]), entry([["?", "6"]], "b.jpg"), Entry.failed("c", 1, "bad")
    )
    filled = [c.coordinate for row in numbers.iter_rows(2) for c in row if c.fill.fill_type]
    assert filled == ["D3", "C5"]
    assert [row[:6] for row in checks.values][1:] == [
        ("not read: bad", None, None, "C7", "c", 1),
        (None, 4, 0.5, "D3", "a.jpg", 1),
        (None, None, 0.5, "C5", "b.jpg", 1),
    ]
    assert checks["D3"].hyperlink.location == "'Numbers'!D3"
    assert [picture.anchor._from.row for picture in checks._images] == [2, 3]
    assert all(np.median(Image.open(picture.ref)) < 50 for picture in checks._images)


def test_every_doubt_is_listed_and_the_likeliest_errors_come_first():
    readings = [
        [{"#": 0.5, "1": 0.4}, {"#": 0.5, "2": 0.4}],
        [{"1": 0.8}, {"#": 0.6, "": 0.4}],
        [{"2": 0.2}, {"#": 0.6, "7": 0.4}],
        [{"3": 1}, {"4": 1}],
    ]
    rows = tuple(
        tuple(
            Cell(*next(iter(h.items())), Box(x, y, 1, 1), hypotheses=(*h.items(),))
            for x, h in enumerate(row)
        )
        for y, row in enumerate(readings)
    )
    checks = as_workbook(Entry(Page((), (Table(rows),))))["To check"]
    assert [row[3] for row in checks.values][1:] == ["C4", "C2", "D2", "D3", "D4", "C3"]


def test_headers_and_row_labels_are_shown_as_pictures():
    numbers = as_workbook(
        entry([["#", "#", "#"], ["#", "1", "2"], ["#", "3", "#"], ["#", "5", "6"]])
    )["Numbers"]
    places = {(each.anchor._from.row, each.anchor._from.col) for each in numbers._images}
    assert places == {(1, 2), (1, 3), (1, 4), (2, 2), (3, 2), (4, 2)}


def test_a_sideways_cell_is_shown_upright():
    image = Image.new("L", (60, 120), 255)
    image.paste(0, (0, 60, 60, 120))  # the start of the cell, as it is read
    box = Box(10, 10, 40, 100)
    for corners in (), ((10, 110), (10, 10), (50, 10), (50, 110)):
        page = Page((), (Table(((Cell("1", 0.5, box, corners),),)),), turned=90)
        piece = np.asarray(Image.open(io.BytesIO(Entry.of(page, image).crops[box])).convert("L"))
        assert piece.shape[1] > len(piece)
        assert piece[:, :40].mean() < 50 < 200 < piece[:, -40:].mean()


def test_nothing_is_dropped_past_the_limits_of_a_workbook(monkeypatch):
    monkeypatch.setattr(worksheets, "MAX_ROWS", 4)
    monkeypatch.setattr(doubts, "MAX_PICTURES", 1)
    monkeypatch.setattr(doubts, "MAX_LISTED", 2)
    book = as_workbook(entry([[f"{n}?"] for n in range(5)]))

    rows = [row for part in ("Numbers", "Numbers 2") for row in list(book[part].values)[1:]]
    assert [row[2] for row in rows] == [0, 1, 2, 3, 4]
    assert [row[3] for row in book["To check"].values][1:3] == ["C2", "C3"]
    assert book["To check"]["A4"].value.startswith("3 more")
    assert sum(len(sheet._images) for sheet in book) == 1


@pytest.mark.parametrize("write", [write_csv, write_xlsx])
def test_a_write_that_fails_leaves_the_old_file(write, tmp_path):
    def entries():
        yield entry([["1"]])
        raise KeyboardInterrupt

    (path := tmp_path / "out").write_text("mine")
    with pytest.raises(KeyboardInterrupt):
        write(entries(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
