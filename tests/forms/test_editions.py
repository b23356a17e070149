"""Fit, ticks and pages. The values are marks, so that nothing rests on how digits are read."""

import csv
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from inkdigit import read
from inkdigit.batches import read_batch
from inkdigit.errors import InkdigitError
from inkdigit.reading import Box, Form, Reader, Rule, read_pages
from inkdigit.reading.forms import Field
from inkdigit.reading.forms.booklets import booklets

LABELS = ["Adults", "Children", "Visitors", "Drivers", "Teachers"]
OTHER_LABELS = ["Breakfast", "Lunch served", "Dinner", "Packed meal", "Fruit and milk"]


@pytest.fixture
def draw(benchmarks):
    """A page with three boxes after each label. `marks` says which have a cross, by row."""
    from sheets import printed, stamp

    def draw(marks=(), labels=LABELS, title="Daily canteen return"):
        page = np.zeros((800, 620), np.float32)
        stamp(page, printed(title, 36), 40, 50)
        stamp(page, printed(f"Mark one box in each row of this {title.lower()}.", 20), 40, 105)
        stamp(page, printed("Keep a copy for one year. Thank you for your help.", 20), 40, 760)
        for row, label in enumerate(labels):
            stamp(page, printed(label, 24), 40, 190 + 90 * row)
            for column in range(3):
                cv2.rectangle(page, (310 + 60 * column, 170 + 90 * row, 40, 40), 0.9, 2)
        for row, columns in enumerate(marks):
            for column in map(int, columns):
                middle = 330 + 60 * column, 190 + 90 * row
                cv2.drawMarker(page, middle, 0.7, cv2.MARKER_TILTED_CROSS, 26 + row, 2)
        return (240 * (1 - page)).astype(np.uint8)

    return draw


@pytest.fixture
def load(draw, tmp_path):
    def load(top='picture = "1.png"', more="", picture=None):
        Image.fromarray(draw() if picture is None else picture).save(tmp_path / "1.png")
        fields = (
            f"[fields.{label}]\nbox = [300, {160 + 90 * row}, 180, 60]\noptions = [1, 2, 3]\n"
            for row, label in enumerate(LABELS)
        )
        (tmp_path / "form.toml").write_text("\n".join([top, *fields, more]))
        return Form.load(tmp_path / "form.toml")

    return load


def texts_of(page):
    return [cell.marked_text for cell in page.cells]


def test_one_mark_is_an_answer_and_none_or_two_are_doubts(draw, load):
    from sheets import photograph

    sheet = draw(["0", "2", "", "01"])
    cv2.circle(sheet, (390, 550), 17, 60, -1)
    page = read(photograph(1 - sheet / np.float32(240), np.random.default_rng(0)), form=load())
    assert texts_of(page)[:3] + texts_of(page)[4:] == ["1", "3", "?", "2"]
    assert [cell.note for cell in page.cells[2:4]] == [
        "has no box marked",
        "has more than one box marked",
    ]


def test_photographed_marks_are_read_and_a_correction_is_never_sure_and_wrong(benchmarks):
    from tick_sheets import KINDS, outcomes

    found = outcomes(range(4))
    assert not any(found[kind, False, True] for kind in KINDS)
    assert found["struck out", True, True] == found["none", True, True] == 0
    assert sum(found[kind, True, True] for kind in KINDS) >= 24  # of 28


def test_the_marks_of_a_filled_picture_hide_none_and_add_none(draw, load):
    picture, sheet = draw(["0", "1"]), draw(["1", "0", "", "2", "2"])
    for each in picture, sheet:
        cv2.circle(each, (330, 370), 17, 60, -1)
    assert texts_of(read(sheet, form=load(picture=picture))) == ["2", "1", "1", "3", "3"]


def test_a_lone_box_is_ticked_or_empty_and_a_rubbed_out_tick_is_a_doubt(draw):
    sheet = draw(["0"])
    cv2.drawMarker(sheet, (330, 370), 195, cv2.MARKER_TILTED_CROSS, 26, 3)
    form = Form(draw(), {"seen": Field(Box(300, 145, 60, 270), 3, Rule("tick"))})
    assert texts_of(read(sheet, form=form)) == ["1", "", "1?"]


@pytest.mark.parametrize(
    "labels",
    [
        [*LABELS[:3], "Infants", *LABELS[3:]],
        [*LABELS[:3], *LABELS[:2:-1]],
        [*LABELS[:3], "Nurses", "Porters"],
    ],
)
def test_another_edition_gives_no_sure_value_in_a_wrong_field(draw, load, labels):
    page = read(draw("012012", labels), form=load())
    assert texts_of(page) == ["1", "2", "3", "1?", "2?"]
    assert "another label" in page.cells[-1].note


def test_the_same_boxes_under_other_labels_give_nothing_sure(draw, load):
    assert not any(cell.sure for cell in read(draw("01201", OTHER_LABELS), form=load()).cells)


def test_the_fit_does_not_depend_on_handwriting_in_a_field(draw, load):
    from sheets import handwritten, stamp

    def signed(seed):
        pen = np.zeros((800, 620), np.float32)
        for y in 640, 690:
            stamp(pen, handwritten(str(7**seed)[:14], 40, np.random.default_rng(seed + y)), 50, y)
        return (draw("01201") * (1 - pen)).astype(np.uint8)

    form = load(more='[fields.name]\nbox = [40, 610, 540, 110]\nkind = "words"', picture=signed(30))
    assert not any(cell.note for cell in read(signed(40), form=form).fields["name"])


def test_a_form_of_a_thousand_cells_fits_its_sheet(samples):
    from inkdigit.reading.detection import Finder
    from inkdigit.reading.forms.fit import find_sheets

    folder = samples / "evaluate" / "misses" / "set-ups"
    sheet = np.asarray(Image.open(folder / "dense-filled.png"))
    (found,) = find_sheets(Form.load(folder / "dense.toml"), sheet, Finder.load())
    assert not found.doubts


def rows_in(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_two_sheets_on_a_scan_are_two_rows_and_a_refusal_is_drawn(draw, load, tmp_path):
    form, scan, other = load(), tmp_path / "scan.png", tmp_path / "other.png"
    Image.fromarray(np.hstack([draw("00000"), draw("21212")])).save(scan)
    Image.fromarray(np.fliplr(draw())).save(other)
    read_batch([scan, other], Reader(form=form), out=tmp_path / "a.csv", overlay=tmp_path / "seen")
    first, second, refused = rows_in(tmp_path / "a.csv")
    assert [(row["file"][-9:], row["Adults"]) for row in (first, second)] == [
        ("(sheet 1)", "1"),
        ("(sheet 2)", "3"),
    ]
    assert refused["status"].startswith("not read")
    assert Image.open(tmp_path / "seen" / "other-read.png").height > 800
    with pytest.raises(InkdigitError, match="has 2 sheets; use read_pages"):
        read(scan, form=form)


@pytest.fixture
def booklet(draw, load, tmp_path):
    """A form of two pages, and a way to write a file of its pages from their marks."""

    def page(marks):
        is_second = len(marks) < 2
        return draw(marks, OTHER_LABELS, "Meals of the week") if is_second else draw(marks)

    def write(*pages):
        first, *others = (Image.fromarray(page(marks)) for marks in pages)
        first.save(tmp_path / "scan.tif", save_all=True, append_images=others)
        return tmp_path / "scan.tif"

    Image.fromarray(page("")).save(tmp_path / "2.png")
    top = 'picture = ["1.png", "2.png"]\nchecks = ["Adults == meals"]'
    more = "[fields.meals]\npage = 2\nbox = [300, 160, 180, 60]\noptions = [1, 2, 3]"
    return load(top, more), write


def test_several_pages_are_one_row_and_a_lost_or_swapped_one_is_said(booklet):
    form, write = booklet
    whole, swapped, part = read_pages(write("11111", "1", "2", "22222", "00000"), form=form)
    assert (texts_of(whole), whole.remark, whole.checks[0].passed) == (["2"] * 6, "", True)
    assert (texts_of(swapped), swapped.remark) == (["3?"] * 6, "the pages came in the order 2, 1")
    assert (texts_of(part), part.remark) == ([*"11111", "?"], "page 2 is missing")


def test_a_correction_on_a_later_page_is_carried_along(booklet, tmp_path):
    form, write = booklet
    scan, first, second = write("11111", "0"), tmp_path / "a.xlsx", tmp_path / "b.csv"
    assert read_batch(scan, Reader(form=form), out=first).failed_checks == 1
    book = openpyxl.load_workbook(first)
    book["Numbers"]["E2"], book["Numbers"]["J2"] = 2, 2
    book.save(first)
    summary = read_batch(scan, Reader(form=form), out=second, corrections=first)
    (row,) = rows_in(second)
    assert (row["meals"], row["status"], summary.pages, summary.unplaced) == ("2", "ok", 2, [])


@given(st.lists(st.permutations([1, 2, 3]), max_size=5))
def test_whole_copies_are_found_in_any_order_of_their_pages(copies):
    found = list(booklets(chain(*copies), 3, int))
    assert list(chain(*found)) == list(chain(*copies))
    assert all(len({*own}) == len(own) for own in found)
    is_silent = [own == [1, 2, 3] for own in found]
    starts = np.cumsum([0, *map(len, found)])[:-1]
    assert not any(silent and start % 3 for silent, start in zip(is_silent, starts, strict=True))


def test_one_lost_page_spoils_only_its_own_copy():
    assert list(booklets([1, 2, 2, 1, 2, 1, 2], 2, int)) == [[1, 2], [2], [1, 2], [1, 2]]


def test_an_option_may_be_a_word(draw, load):
    form = load()
    fields = {"Adults": replace(form.fields["Adults"], options=("Yes", "No", "Later"))}
    (cell,) = read(draw("1"), form=replace(form, fields=fields)).cells
    assert (cell.marked_text, cell.stored) == ("No", "No")
