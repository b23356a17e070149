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
from inkdigit.reading.decision.column_options import parse_columns
from inkdigit.reading.table_checks import with_checks
from inkdigit.spreadsheets import Entry, doubts, worksheets, write_csv, write_xlsx
from inkdigit.spreadsheets.values import format_of


def entry(rows, file="a.jpg"):
    """A ? makes a cell doubtful, and only doubtful cells are dark in the picture."""
    image = Image.new("L", (900, 900), 255)

    def cell(text, row, column):
        box = Box(100 * column, 50 * row, 100, 50)
        if text.endswith("?"):
            image.paste(0, (box.x, box.y, box.x + box.width, box.y + box.height))
        confidence = 0.5 if text.endswith("?") else 1
        return Cell(text.removesuffix("?"), confidence, box, is_words=text.isalpha())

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
        ["file", "page", "table", "row", "note", "1", "2", "3", "doubts"],
        ["a.jpg", "1", "1", "1", "", "007", "-3.5", "", ""],
        ["a.jpg", "1", "1", "2", "check", "", "12", "", "2: is not written clearly"],
        ["b.pdf", "2", "", "", "not read: is damaged", "", "", "", ""],
        ["c.jpg", "1", "", "1", "no table found", "4", "5", "6", ""],
        ["d.jpg", "1", "", "", "no numbers found", "", "", "", ""],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "{=1}", "<r><b</r>"])
def test_names_and_corrections_stay_text(text):
    page = entry([[text]], file=text)
    name, *_, cell, _ = as_csv(page)[1]
    assert name == cell
    assert cell.removeprefix("'") == text
    assert cell.lstrip()[0] not in "=+-@"
    name, *_, cell = as_workbook(page)["Numbers"][2]
    assert name.data_type == cell.data_type == "s"
    assert name.value.strip() == cell.value.strip() == text.strip()


def test_a_number_outside_the_table_is_kept():
    tables, inside, above = entry([["12"]]).page.tables, Box(20, 10, 40, 30), Box(20, 300, 40, 30)
    page = Page(
        (
            (Number("12", 1, inside, cell_box=tables[0].rows[0][0].box),),
            (Number("12", 0.5, above),),
        ),
        tables,
        "a.jpg",
    )
    assert as_csv(Entry(page))[1:] == [
        ["a.jpg", "1", "1", "1", "", "12", ""],
        ["a.jpg", "1", "", "1", "check", "12", "1: is not written clearly"],
    ]


def test_a_name_that_is_not_text_is_spelled_out():
    page = entry([["1"]], file="é\udcff\n.png")
    assert as_csv(page)[1][0] == as_workbook(page)["Numbers"]["A2"].value == r"é\udcff\n.png"


def test_quantities_can_be_summed_and_ids_stay_text():
    texts = ["12", "0", "-3,50", ".5", "0.125", "3½", "½", "+3", "1,234.5", "07"]
    texts += ["0417", "1234567890123456789", "1,234", "13/20", "10:45", "1/2/2026", "#", ""]
    row = as_workbook(entry([texts]))["Numbers"][2][5:]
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
    numbers = ["12", "0", "-3.50", "0.5", "0.125", "3.5", "0.5", "3", "1234.5", "07"]
    assert as_csv(entry([texts]))[1][5:-1] == numbers + texts[10:]


@given(st.from_regex(r"-?[0-9]{0,18}[.,]?[0-9]{1,6}", fullmatch=True))
def test_no_digit_is_lost_in_a_workbook(text):
    cell = Cell(text, 1, Box(0, 0, 1, 1))
    value, shown = cell.stored, format_of(cell)
    if value != text:
        assert Decimal(repr(value)) == Decimal(text.replace(",", "."))
        whole, _, decimals = shown.partition(".")
        digits = f"{abs(value):.{decimals.count('0')}f}"
        digits = "0" * (whole.count("0") - len(digits.partition(".")[0])) + digits
        assert digits in (written := text.lstrip("-").replace(",", "."), "0" + written)


def test_doubtful_cells_are_highlighted_and_listed_with_their_pictures():
    numbers, checks, _ = as_workbook(
        entry([["1", "2"], ["3", "04?"]]), entry([["?", "6"]], "b.jpg"), Entry.failed("c", 1, "bad")
    )
    filled = [c.coordinate for row in numbers.iter_rows(2) for c in row if c.fill.fill_type]
    assert filled == ["G3", "F4"]
    assert [(*row[:2], *row[3:4], *row[6:10]) for row in checks.values][1:] == [
        ("not read: bad", None, None, "c", 1, "E5", None),
        (None, "04", "It is not written clearly", "a.jpg", 1, "G3", 0.5),
        (None, None, "It is not written clearly", "b.jpg", 1, "F4", 0.5),
    ]
    assert checks["I3"].hyperlink.location == "'Numbers'!G3"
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
    assert [row[8] for row in checks.values][1:] == ["F4", "F2", "G2", "G3", "G4", "F3"]
    assert checks["E5"].value == "empty"


def test_headers_and_row_labels_are_shown_as_pictures():
    numbers = as_workbook(
        entry([["#", "#", "#"], ["#", "1", "2"], ["#", "3", "#"], ["#", "5", "6"]])
    )["Numbers"]
    places = {(each.anchor._from.row, each.anchor._from.col) for each in numbers._images}
    assert places == {(0, 5), (0, 6), (0, 7), (1, 5), (2, 5), (3, 5)}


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
    assert [row[5] for row in rows] == [0, 1, 2, 3, 4]
    assert [row[8] for row in book["To check"].values][1:3] == ["F2", "F3"]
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


def test_a_table_that_goes_on_is_joined_and_another_is_apart():
    pages = [
        entry([["Count", "Price"], ["1", "14,3"]]),
        entry([["Count", "Price"], ["2", "19.5?"]], "b.jpg"),
        entry([["3", "2½"]], "c.jpg"),
        entry([["Day", "Price"], ["4", "5"]], "d.jpg"),
    ]
    assert [row[2:3] + row[5:] for row in as_csv(*pages)] == [
        ["table", "Count", "Price", "Day", "doubts"],
        ["1", "1", "14.3", "", ""],
        ["1", "2", "19.5", "", "Price: is not written clearly"],
        ["1", "3", "2.5", "", ""],
        ["2", "", "5", "4", ""],
    ]
    assert [(row[2], *row[5:]) for row in as_workbook(*pages)["Numbers"].values] == [
        ("Table", "Count", "Price"),
        (1, 1, 14.3),
        (1, 2, 19.5),
        (1, 3, 2.5),
        (None, None, None),
        ("Table", "Day", "Price"),
        (2, 4, 5),
    ]


@pytest.mark.parametrize("header", [["#", "2021"], ["#", "#?"]])
def test_a_header_row_that_may_hold_a_number_is_not_dropped(header):
    rows = as_csv(entry([header, ["1", "2"], ["3", "4"]]))
    assert (rows[1][4].split(";")[0], rows[1][6]) == ("heading", header[1].strip("?"))


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (["2.398", "2.592"], [2.398, 2.592]),
        (["2,398", "0,592"], [2.398, 0.592]),
        (["2,398", "1,592.50"], [2398, 1592.5]),
        (["2.398", "14,3"], [2398, 14.3]),
        (["2,398", "2,592"], ["2,398", "2,592"]),
        (["1.200", "950"], ["1.200", 950]),
    ],
)
def test_a_column_says_whether_a_mark_is_for_thousands(column, values):
    page = entry([[text] for text in column])
    assert [row[5] for row in as_workbook(page)["Numbers"].values][1:] == values
    assert page.page.tables[0].to_pandas()["1"].tolist() == values


def test_formats_stay_few_however_many_padded_values_are_doubtful():
    book = as_workbook(entry([[f"-0{n:02}?" for n in range(10 * r, 10 * r + 9)] for r in range(9)]))
    assert len({cell.number_format for sheet in book for row in sheet for cell in row}) < 6
    assert book["To check"]["B7"].value == "-005"


def test_checks_hold_a_tables_rows_and_its_total_row():
    columns = parse_columns(["1: name='count'", "2: name='price'", "3: name='amount'"])
    checks = "count * price == amount", "sum(amount) == total_amount"
    rows = [["#", "#", "#"], ["2", "3", "6"], ["4", "5", "21"], ["#", "", "27"], ["", "", ""]]
    page = with_checks(entry(rows).page, columns, checks)
    assert [(verdict.passed, verdict.rows) for verdict in page.checks] == [
        (False, (3,)),
        (True, ()),
    ]
    frame = page.to_pandas()
    assert list(frame) == ["table", "count", "price", "amount", "doubts"]
    assert frame["amount"][:3].tolist() == [6, 21, 27]
    assert ["fails count" in doubts for doubts in frame["doubts"]] == [False, True, False, False]
    narrow = with_checks(entry([["1", "2"]]).page, columns, checks[:1])
    assert Entry(narrow).remark == "fails count * price == amount"
