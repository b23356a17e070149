"""Table edits, and the corrections that must outlast them. No picture is read."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit.errors import InkdigitError
from inkdigit.reading import Box, Cell, Number, Page, Reader, Table
from inkdigit.reading.corrections import NO_NUMBER, corrected
from inkdigit.reading.placing import RESHAPED, Correction
from inkdigit.reading.table_edits import TableEdit

AXES = st.sampled_from(["row", "column"])


def cell_at(row, column):
    """Of a table that is tilted, so that upright boxes overlap."""
    steps = (0, 0), (0, 1), (1, 1), (1, 0)
    corners = tuple((100 * (column + c), 40 * (row + r) + 20 * (column + c)) for r, c in steps)
    return Cell(f"{row}{column}", 1, Box.around(corners), corners)


TABLE = Table(tuple(tuple(cell_at(row, column) for column in range(3)) for row in range(3)))


@pytest.fixture(scope="module")
def reader():
    return Reader(table=True)


def edited(table, kind, axis, row, column, point=(0, 0)):
    (table,) = TableEdit(kind, axis, 0, row, column, point).applied([table])
    return table


def shape_of(table):
    return [[cell.corners for cell in row] for row in table.rows]


@given(AXES, st.integers(0, 1), st.integers(0, 1))
def test_a_split_at_the_old_rule_undoes_a_merge(axis, row, column):
    merged = edited(TABLE, "merge", axis, row, column)
    point = cell_at(row, column).corners[2]
    assert shape_of(edited(merged, "split", axis, row, column, point)) == shape_of(TABLE)


@given(AXES, st.integers(0, 2))
def test_an_insertion_fills_the_place_of_what_was_deleted(axis, index):
    less, beside = edited(TABLE, "delete", axis, index, index), max(index - 1, 0)
    again = edited(less, "after" if index else "before", axis, beside, beside)
    assert shape_of(again) == shape_of(TABLE)
    assert not any(cell.is_spacer for row in again.rows for cell in row)


def test_a_row_between_two_that_touch_stays_empty():
    table = edited(TABLE, "after", "row", 0, 0)
    assert [row[0].is_spacer for row in table.rows] == [False, True, False, False]


@pytest.mark.parametrize(
    ("kind", "row", "cause"), [("merge", 2, "none to"), ("delete", 3, "no such")]
)
def test_an_edit_that_cannot_be_made_is_refused(kind, row, cause):
    with pytest.raises(InkdigitError, match=cause):
        edited(TABLE, kind, "row", row, 0)


def test_a_cells_numbers_follow_it_and_not_an_equal_neighbour():
    upper, lower = (replace(cell_at(row, 0), text="5") for row in (0, 1))
    lines = tuple((Number("5", 1, Box(80, 44, 9, 9), cell_box=c.box),) for c in (upper, lower))
    page = Page(lines, (Table(((upper,), (lower,))),))
    assert page.with_cells(lambda c: replace(c, text="6") if c == lower else c).text == "5\n6"
    assert page.with_tables([Table(((upper,),))]).text == "5"


def test_the_corrections_of_merged_cells_are_kept_together_and_doubted(reader):
    said = [Correction(text, cell_at(row, 0).corners) for row, text in enumerate("789")]
    found = corrected(reader, Page((), (edited(TABLE, "merge", "row", 0, 0),)), said)
    column = [(row[0].text, row[0].doubts) for row in found.page.tables[0].rows]
    assert (column, found.unplaced) == ([("7 8", (NO_NUMBER, RESHAPED)), ("9", ())], [])


@pytest.mark.parametrize("turned", [0, 180])
def test_an_added_number_joins_its_line_and_a_lost_one_is_reported(reader, turned):
    def box(x, y):
        return Box(900 - x, 900 - y, 30, 30) if turned else Box(x, y, 30, 30)

    page = Page(((Number("1", 1, box(0, 0)), Number("3", 1, box(200, 0))),), turned=turned)
    places = {"2": (box(100, 8), ""), "4": (box(0, 90), ""), "5": (box(0, 200), "6")}
    said = [Correction(text, at.corners, read) for text, (at, read) in places.items()]
    found = corrected(reader, page, said)
    assert (found.page.text, found.unplaced) == ("1 2 3\n4", [2])
    assert corrected(reader, page, said, keeps_all=True).page.text == "1 2 3\n4\n5"


def test_the_unclear_number_of_a_failed_sum_is_asked_about_first():
    clear, unclear = (
        Number("1", p, Box(0, 0, 9, 9), hypotheses=(("1", p),)).doubted("fails a == b")
        for p in (0.99, 0.6)
    )
    assert unclear.rank < Number("1", 0.8, clear.box).rank < clear.rank
