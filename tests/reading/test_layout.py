"""Layout, on boxes and lines that are written out here."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from inkdigit.reading.detection import RulingLine, Sheet, TextBox
from inkdigit.reading.detection.links import Link
from inkdigit.reading.detection.text import WORDS
from inkdigit.reading.layout import Grid, lay_out
from inkdigit.reading.layout.aligned import aligned_grids
from inkdigit.reading.layout.crossings import without_false_rules
from inkdigit.reading.layout.fields import lay_out_fields
from inkdigit.reading.layout.parts import with_parts_joined
from inkdigit.reading.layout.regions import regions_of
from inkdigit.reading.layout.ruled import Frame
from inkdigit.reading.layout.structure import with_columns_split


def sheet_of(rows, link=0.0, xs=(), ys=(), headings=()):
    """Texts 40 apart, with one probability for every link. Lines start under any headings."""
    boxes = [
        [
            TextBox(112 + 40 * c, 110 + 40 * r, 128 + 40 * c, 130 + 40 * r, text=t)
            for c, t in enumerate(row)
        ]
        for r, row in enumerate(rows)
    ]
    links = [Link(a, b, link) for row in boxes for a, b in pairwise(row)]
    words = [TextBox(left, 70, right, 85, printed=1, text=WORDS) for left, right in headings]
    return Sheet(
        np.zeros((600, 600), np.uint8),
        np.zeros((300, 300), np.uint8),
        [box for row in boxes for box in row] + words,
        links,
        [RulingLine(y, xs[0], xs[-1]) for y in ys],
        [RulingLine(x, ys[0], ys[-1], link * (xs[0] < x < xs[-1])) for x in xs],
        height=20,
    )


def texts_in(layout):
    def text(region):
        return " ".join(box.text + "?" * (box.whole < 0.85) for box, _ in region.segments)

    return [[list(map(text, row)) for row in rows] for rows in layout.tables], [
        *map(text, layout.loose)
    ]


DIGITS = ["372", "045", "908"]
RULES = {"xs": range(100, 221, 40), "ys": range(100, 221, 40)}


@pytest.mark.parametrize("rules", [{}, RULES], ids=["far apart", "in boxes"])
@pytest.mark.parametrize(
    ("link", "expected"),
    [
        (0.95, [[row] for row in DIGITS]),
        (0.6, [[f"{row}?"] for row in DIGITS]),
        (0.4, [[f"{digit}?" for digit in row] for row in DIGITS]),
        (0.05, [list(row) for row in DIGITS]),
    ],
)
def test_digits_are_joined_or_parted_or_doubted(rules, link, expected):
    assert texts_in(lay_out(sheet_of(DIGITS, link, **rules))) == ([expected], [])


@pytest.mark.parametrize(
    ("first", "expected"),
    [("519", ["372?", "4"]), (["51", "12", "19"], ["3", "7", "2", "4"])],
    ids=["lone digits", "longer numbers"],
)
def test_lone_digits_in_one_ruled_cell_are_a_number_in_doubt(first, expected):
    rows = [[*first, "6"], "3724", "0458"]
    (table,), _ = texts_in(lay_out(sheet_of(rows, xs=[100, 220, 260], ys=RULES["ys"])))
    assert table[1] == expected


def test_a_piece_of_a_divider_goes_with_the_other_pieces():
    sheet = sheet_of(DIGITS, 0.97, **RULES)
    inner, outer = sheet.vertical[1:-1], sheet.vertical[:: len(sheet.vertical) - 1]
    pieces = [line._replace(end=180) for line in inner]
    pieces += [line._replace(start=180, divider=0.1) for line in inner]
    links = [
        link._replace(probability=0.1) if link.before.y > 180 else link for link in sheet.links
    ]
    (table,), _ = texts_in(lay_out(replace(sheet, vertical=outer + pieces, links=links)))
    assert table == [["372"], ["045"], ["908?"]]


def test_a_number_in_a_heading_does_not_join_two_unruled_tables():
    def box(text, column, y):
        return TextBox(100 * column, y, 100 * column + 40, y + 17, text=text)

    levels = [*range(0, 120, 30), *range(210, 330, 30)]
    numbers = [box("12", column, y) for y in levels for column in range(3)]
    grids = aligned_grids([*numbers, box("2", 0, 150), box(WORDS, 1, 150)], 17)
    assert [grid.shape for grid in grids] == [(4, 3), (4, 3)]


def test_an_open_last_row_belongs_to_its_table_though_the_rules_stop_short():
    sheet = sheet_of(DIGITS, xs=RULES["xs"], ys=[90, 130, 170])
    sheet = replace(sheet, vertical=[line._replace(end=186) for line in sheet.vertical])
    assert texts_in(lay_out(sheet)) == ([[list(row) for row in DIGITS]], [])


def test_a_row_without_columns_undoes_no_column_rule():
    frame = Frame([0, 50, 100], [*range(0, 101, 20)], np.ones((5, 3), bool), np.ones(6, bool))
    frame.is_ruled[2:, 1] = False
    formulas = [TextBox(20, y, 80, y + 10, text="1+10") for y in (45, 65, 85)]
    marks = [TextBox(20, 5, 30, 15, text="5"), TextBox(70, 5, 80, 15, text="3")]
    grid = Grid.of(frame.xs, frame.ys, marks + formulas)
    assert without_false_rules(frame, grid).xs == frame.xs


def test_cells_that_scraps_of_rules_enclose_stay_in_the_table_around_them():
    boxes = [TextBox(x, y, x + 30, y + 15) for x in (10, 110) for y in range(0, 140, 20)]
    main = Grid.of([0, 100, 200], [*range(0, 141, 20)], boxes[5:])
    (whole,) = with_parts_joined([Grid.of([5, 90], [0, 40, 100], boxes[:5]), main], 15)
    assert whole == Grid.of(main.xs, main.ys, boxes)


@pytest.mark.parametrize(("last", "count"), [("908", 3), ("9", 2)], ids=["a row", "a stray"])
def test_a_table_goes_on_past_its_last_rule(last, count):
    sheet = sheet_of([*DIGITS[:2], last], xs=RULES["xs"], ys=RULES["ys"][:3])
    (table,), _ = texts_in(lay_out(sheet))
    assert table == [list(row) for row in DIGITS[:count]]


def test_rules_that_run_on_past_a_table_make_no_empty_row():
    sheet = sheet_of(DIGITS, **RULES)
    sheet = replace(sheet, vertical=[line._replace(start=50) for line in sheet.vertical])
    assert texts_in(lay_out(sheet)) == ([[list(row) for row in DIGITS]], [])


def test_the_edge_of_the_paper_makes_no_empty_column():
    sheet = sheet_of(DIGITS, **RULES)
    top, *rest = sheet.horizontal
    sheet = replace(
        sheet,
        horizontal=[top._replace(start=60), *rest],
        vertical=[RulingLine(60, 100, 220), *sheet.vertical],
    )
    assert texts_in(lay_out(sheet)) == ([[list(row) for row in DIGITS]], [])


def test_a_gap_in_a_few_rows_does_not_split_a_column_of_words():
    sheet = sheet_of(["", "", "", "", ["12", "34"], ["56", "78"]])
    names = [TextBox(105, y, 175, y + 20, text=WORDS) for y in range(110, 270, 40)]
    marks = [TextBox(190, y, 210, y + 20, text="25") for y in range(110, 350, 40)]
    grid = Grid.of([100, 180, 220], [*range(100, 341, 40)], sheet.boxes + names + marks)
    assert with_columns_split(grid, 20).xs == grid.xs


def test_marks_that_touch_across_a_rule_go_to_their_own_cells():
    sheet = sheet_of(DIGITS, **RULES)
    touching = replace(sheet.boxes[0], right=sheet.boxes[1].right, text="37")
    layout = lay_out(replace(sheet, boxes=[touching, *sheet.boxes[2:]], links=[]))
    parts = [box for region in layout.tables[0][0][:2] for box, _ in region.segments]
    assert [(box.left, box.right) for box in parts] == [(112, 140), (140, 168)]
    assert all(box.doubts for box in parts)


def test_a_cell_whose_writing_was_read_with_another_is_not_surely_empty():
    cells = [TextBox(100, y, 160, y + 20) for y in (100, 120, 140)]
    tall = TextBox(120, 100, 140, 134, text="75")
    regions = regions_of(sheet_of([]), [(cells[0], [tall]), (cells[1], []), (cells[2], [])])
    assert [bool(region.bounds.doubts) for region in regions] == [False, True, False]


@pytest.mark.parametrize(
    ("cell", "boxes"),
    [
        (TextBox(100, 100, 160, 140), []),
        (TextBox(100, 113, 160, 127), []),
        (TextBox(100, 100, 300, 140), [TextBox(250, 115, 290, 125, text="40")]),
        (TextBox(20, 100, 160, 140), [TextBox(30, 115, 70, 125, text="04")]),
    ],
    ids=["a tall cell", "a low cell", "before a number", "after a number"],
)
def test_a_small_digit_that_the_finder_passed_over_is_read(cell, boxes):
    sheet = sheet_of([], xs=[cell.left, cell.right], ys=[cell.top, cell.bottom])
    sheet.ink[59:62, 64:66] = 90
    (region,) = regions_of(sheet, [(cell, boxes)])
    assert [(box.left, box.right) for box, _ in region.segments if box.is_faint] == [(128, 132)]


def test_a_heading_over_all_the_boxes_joins_them():
    (table,), _ = texts_in(lay_out(sheet_of(DIGITS, 0.5, **RULES, headings=[(135, 185)])))
    assert table == [[row] for row in DIGITS]


@pytest.mark.parametrize(
    "first",
    [[WORDS] * 3, [WORDS, WORDS, "0"], ["12", "10", "17"]],
    ids=["headings", "one misread", "longer"],
)
def test_columns_of_marks_stay_apart_however_much_they_look_like_boxes(first):
    (table,), _ = texts_in(lay_out(sheet_of([first, *DIGITS[1:]], 0.9, **RULES)))
    assert table[1:] == [list(row) for row in DIGITS[1:]]


@pytest.mark.parametrize(
    ("misread", "expected"), [(".2", ["37.2"]), ("12", ["37?", "12?"])], ids=["a point", "a digit"]
)
def test_one_misread_digit_leaves_no_sure_part_of_a_number_in_boxes(misread, expected):
    sheet = sheet_of([["3", "7", misread], "045"], 0.97, xs=RULES["xs"], ys=RULES["ys"][:3])
    (table,), _ = texts_in(lay_out(sheet))
    assert table[0] == expected


@pytest.mark.parametrize("count", [1, 2])
def test_a_ruled_table_may_be_short(count):
    rows = [["37", "5", "20"], ["46", "91", "8"]][:count]
    sheet = sheet_of(rows, xs=RULES["xs"], ys=RULES["ys"][: count + 1])
    assert texts_in(lay_out(sheet)) == ([rows], [])


@pytest.mark.parametrize("ruled", [(0, 2), (2, 4), (4, 6)], ids=["left", "middle", "right"])
def test_a_table_is_whole_though_only_some_of_its_rules_show(ruled):
    rows = [[f"{r}{c}" for c in range(6)] for r in range(1, 6)]
    xs = range(100 + 40 * ruled[0], 101 + 40 * ruled[1], 40)
    assert texts_in(lay_out(sheet_of(rows, xs=xs, ys=range(100, 301, 40)))) == ([rows], [])


@pytest.mark.parametrize("link", [0.0, 1.0])
def test_a_forms_fields_decide_which_digits_are_one_number(link):
    fields = [TextBox(100, 100, 180, 140), TextBox(180, 100, 220, 140), TextBox(300, 100, 340, 140)]
    assert texts_in(lay_out_fields(fields, sheet_of(["372"], link))) == ([], ["37", "2", ""])
