import csv

import numpy as np
import pytest

from inkdigit.reading import read
from inkdigit.reading.detection import sheet as sheet_module

ROWS = [["Week", "Mark", "Weight"], ["372", "", "9086"], ["", "2604", "73"], ["4925", "36", ""]]
TEXTS = [["#", "#", "#"], *ROWS[1:]]
XS, YS = range(100, 701, 200), range(100, 421, 80)


def tables_in(picture):
    return [table.texts for table in read(picture, table=True).tables]


@pytest.mark.parametrize("angle", [0, -12])
@pytest.mark.parametrize("rules", [(XS, YS), ((), YS), ((), ())], ids=["grid", "lined", "none"])
def test_cells_keep_their_places(paper, rules, angle):
    sheet = paper().write("Farm record", 100, 15).rule(*rules).write_rows(ROWS)
    assert tables_in(sheet.on_desk(angle)) == [TEXTS]


def test_a_cell_tells_its_kind_and_where_it_is(paper):
    (table,) = read(paper().rule(XS, YS).write_rows(ROWS).image, table=True).tables
    word, number, empty = table.rows[0][0], table.rows[1][0], table.rows[1][1]
    assert (word.kind, number.kind, empty.kind) == ("other", "number", "empty")
    assert empty.sure
    assert empty.box == pytest.approx((300, 180, 200, 80), abs=3)


def test_empty_rows_and_columns_stay(paper):
    rows = [["372", "", "58"], ["", "", ""], ["46", "", "905"], ["", "", ""]]
    assert tables_in(paper().rule(XS, YS).write_rows(rows).image) == [rows]


def test_a_table_with_no_outer_border(paper):
    sheet = paper().write_rows(ROWS)
    for line in [(x, 100, x, 420) for x in XS[1:-1]] + [(100, y, 700, y) for y in YS[1:-1]]:
        sheet.pen.line(line, 60, 2)
    assert tables_in(sheet.image) == [TEXTS]


def test_a_table_drawn_on_squared_paper(paper):
    sheet = paper().rule(range(0, 901, 20), range(0, 701, 20), grey=200, width=1)
    assert tables_in(sheet.rule(XS, YS).write_rows(ROWS).image) == [TEXTS]


def test_two_tables_and_a_number_outside_them(paper):
    upper, lower = [["37", "58"], ["264", "9"]], [["45", "", "72"], ["6", "83", "20"]]
    sheet = paper().rule(XS[:3], YS[:3]).write_rows(upper).write("2025", 650, 20)
    page = read(sheet.rule(XS, (400, 480, 560)).write_rows(lower, y=400).image, table=True)
    assert [table.texts for table in page.tables] == [upper, lower]
    assert page.text == "2025\n37 58\n264 9\n45 72\n6 83 20"


def test_two_numbers_in_a_cell_are_doubtful(paper):
    sheet = paper().rule(XS, YS).write_rows(ROWS).write("4", 315, 192).write("7", 450, 192)
    cell = read(sheet.image, table=True).tables[0].rows[1][1]
    assert (cell.text, cell.sure) == ("4 7", False)


@pytest.mark.parametrize("rules", [(XS, YS), ((), ())], ids=["grid", "none"])
def test_a_minus_sign_that_stands_far_off_is_never_lost_unflagged(paper, rules):
    rows = [["372", "58", "9"], ["46", "905", "73"], ["8", "26", "415"], ["53", "7", "62"]]
    sheet = paper().rule(*rules).write_rows(rows, x=170)
    for y, gap in zip(YS, [15, 30, 45, 60], strict=False):
        sheet.pen.line((382 - gap, y + 41, 400 - gap, y + 39), 40, 3)
    (table,) = read(sheet.image, table=True).tables
    for row, (_, text, _) in zip(table.rows, rows, strict=True):
        assert row[1].text == f"-{text}" or not row[1].sure
    assert any(row[0].sure for row in table.rows)


def test_a_number_that_runs_across_a_rule_is_not_sure(paper):
    sheet = paper().rule(XS, YS).write_rows(ROWS).write("37258", 251, 272)
    row = read(sheet.image, table=True).tables[0].rows[2]
    assert not any(cell.sure for cell in row[:2])


def test_a_line_down_the_unused_rows_parts_no_column(paper):
    rows = [["37258", "46"], ["90864", "72"], ["49253", "58"], *[["", ""]] * 4]
    sheet = paper().rule(XS[:3], range(100, 661, 80)).write_rows(rows)
    sheet.pen.line((192, 340, 192, 660), 30, 2)
    assert tables_in(sheet.image) == [rows]


def test_a_line_to_write_on_parts_no_row(paper):
    rows = [["North", "", "372"], ["South", "", "58"], ["West", "", "905"], ["East", "", "46"]]
    sheet = paper().rule(XS, YS).write_rows(rows)
    for y in YS[:-1]:
        sheet.pen.line((400, y + 55, 700, y + 55), 60, 2)
    assert tables_in(sheet.image) == [[["#", *row[1:]] for row in rows]]


def test_lined_paper_with_a_margin_is_read_by_alignment(paper):
    rows = [["372", "58", "9086"], ["46", "2604", "73"], ["4925", "36", "20"]]
    sheet = paper().rule(ys=range(20, 700, 80), grey=150).rule((60, 90), (0, 700), grey=150)
    assert tables_in(sheet.write_rows(rows).image) == [rows]


def test_dotted_rules(paper):
    sheet = paper().write_rows([*ROWS[:2], ["", "", ""], ROWS[3]])
    for x, y in [(x, y) for x in XS for y in range(100, 421, 8)] + [
        (x, y) for y in YS for x in range(100, 701, 8)
    ]:
        sheet.pen.ellipse((x - 1, y - 1, x + 1, y + 1), 40)
    assert tables_in(sheet.image) == [[*TEXTS[:2], ["", "", ""], TEXTS[3]]]


def test_columns_with_no_rules_between_their_rows(paper):
    assert tables_in(paper().rule(XS, (100, 180, 420)).write_rows(ROWS).image) == [TEXTS]


def test_a_rule_parts_digits_that_stand_close_together(paper):
    rows = [["A", "B", "C"], ["5", "3", "7"], ["2", "4", "6"], ["9", "8", "3"]]
    sheet = paper().rule(range(120, 271, 50), YS).write_rows(rows, x=103, pitch=(50, 80))
    assert [table[1:] for table in tables_in(sheet.image)] == [rows[1:]]


def test_a_row_of_boxes_is_one_number(paper):
    sheet = paper().rule(range(120, 541, 60), (100, 175))
    sheet.write_rows([["", "", "4", "0", "7", "2", "5"]], x=108, pitch=(60, 0))
    assert read(sheet.image).text == "40725"


def test_boxes_under_one_heading_are_one_column(paper):
    sheet = (
        paper().rule((100, 400, 580), YS).rule(range(400, 581, 60), YS[1:]).write("Votes", 430, 112)
    )
    sheet.write_rows([["North"], ["South"], ["West"]], y=180)
    sheet.write_rows(
        [["3", "7", "2"], ["", "4", "5"], ["9", "0", "8"]], x=388, y=180, pitch=(60, 80)
    )
    assert tables_in(sheet.image) == [[["", "#"], ["#", "372"], ["#", "45"], ["#", "908"]]]


def test_the_corners_of_a_tilted_cell_follow_its_rules(paper):
    picture = paper().rule(XS, YS).write_rows(ROWS).image.rotate(-15, fillcolor=240)
    cell = read(picture, table=True).tables[0].rows[1][1]
    cos, sin = np.cos(np.radians(15)), np.sin(np.radians(15))
    level = np.array([(300, 180), (500, 180), (500, 260), (300, 260)]) - (450, 350)
    assert cell.corners == pytest.approx(level @ [[cos, sin], [-sin, cos]] + (450, 350), abs=4)


def test_a_number_that_the_finder_misses_is_a_doubtful_cell(paper, monkeypatch):
    found = sheet_module.boxes_in
    monkeypatch.setattr(
        sheet_module,
        "boxes_in",
        lambda maps, **keys: sorted(found(maps, **keys), key=lambda e: e.y)[:-1],
    )
    monkeypatch.setattr(sheet_module, "HIGH_STRENGTH", 1)  # nor does any other level of the pyramid
    rows = [*ROWS[:3], ["", "36", ""]]
    cell = read(paper().rule(XS, YS).write_rows(rows).image, table=True).tables[0].rows[3][1]
    assert (cell.text, cell.sure) == ("36", False)


def test_a_lost_decimal_point_is_flagged_but_not_made_up(paper):
    rows = [["12.4", "37"], ["12.7", "58"], ["125", "46"], ["13.9", "20"]]
    (table,) = read(paper().rule(XS[:3], YS).write_rows(rows).image, table=True).tables
    assert table.texts == rows
    assert [row[0].sure for row in table.rows] == [True, True, False, True]


def test_pages_with_no_table(paper):
    prose = paper().write("We sold 375 eggs and then", 60, 100)
    prose.write("another 42 came in before the", 60, 170).write("market shut at 6 today", 60, 240)
    for sheet in (paper(), paper().write("372", 100, 100), prose):
        assert tables_in(sheet.image) == []


def test_real_photos_of_grids(samples):
    folder = samples / "evaluate" / "grids"
    with (folder / "labels.csv").open(newline="") as file:
        examples = list(csv.DictReader(file))[1::6]
    for example in examples:
        found = max(tables_in(folder / example["file"]), key=np.size)
        truth = [row.split() for row in example["text"].split("|")]
        assert np.mean(np.array(found) == truth) > 0.9
