import cv2
import numpy as np
import pytest
from PIL import Image

from inkdigit import read
from inkdigit.errors import InkdigitError
from inkdigit.reading import Box, Form
from inkdigit.reading.forms import Duplicates, Field, strokes

FIRST = ["041737", "7", "9", "10", "6", "32"]


@pytest.fixture
def draw(benchmarks):
    """A blank quiz cover, with texts whose left edges and middles are given."""
    from form_sheets import blank
    from sheets import printed, stamp

    def draw(*texts, size=40):
        page = blank()
        for text, x, y in texts:
            stamp(page, 0.8 * printed(text, size), x, y)
        return (240 * (1 - page)).astype(np.uint8)

    return draw


def cells_of(page):
    return {name: cell for name, (cell,) in page.fields.items()}


@pytest.mark.parametrize("quarters", [1, 2])
def test_a_turned_sheet_is_read(quiz, form, quarters):
    photo = np.rot90(np.asarray(Image.open(quiz / "photos" / "1.jpg")), quarters)
    page = read(photo, form=form)
    assert [cell.marked_text for cell in cells_of(page).values()] == FIRST
    assert page.turned == 90 * quarters


def test_a_sheet_whose_own_sum_is_wrong_is_read_as_written(quiz, form):
    page = read(quiz / "photos" / "3.jpg", form=form)
    assert page.marked_text.split() == ["041811", "8?", "6?", "9?", "7?", "31?"]
    assert page.as_json()["checks"] == [
        {"check": "q1 + q2 + q3 + q4 == total", "passed": False, "outcome": "comes to 30, not 31"}
    ]


def test_other_forms_are_refused_even_with_the_same_heading(quiz, form, draw):
    other_boxes = draw()
    other_boxes[320:460] = cv2.resize(other_boxes[320:460, :620], (760, 140))
    assert not any(cell.sure for cell in read(other_boxes, form=form).cells)  # it fits in part
    other_boxes[160:240] = 240
    noise = np.random.default_rng(0).integers(0, 255, (300, 300), np.uint8)
    for picture in other_boxes, noise, np.fliplr(draw()), np.full((2, 2), 255, np.uint8):
        with pytest.raises(InkdigitError, match=r"not a sheet of this form|does not fit the form"):
            read(picture, form=form)


def test_a_field_that_is_cut_off_or_covered_is_doubtful(form, draw):
    sheet = draw()[:, :640].copy()
    cv2.circle(sheet, (110, 420), 85, 150, -1)
    cells = cells_of(read(sheet, form=Form(form.picture, form.fields)))
    assert "out of the photo" in cells["total"].note
    assert "hidden" in cells["q1"].note
    assert [cells[name].marked_text for name in ("q1", "q3", "total")] == ["?", "", "?"]


def test_writing_that_overflows_goes_where_most_of_it_lies(form, draw):
    sheet = draw(("25", 140, 405), ("7", 370, 372), ("4368", 650, 405))
    cells = cells_of(read(sheet, form=Form(form.picture, form.fields)))
    assert [cells[name].text for name in ("q1", "q2", "q3", "total")] == ["25", "", "7", "4368"]


def test_a_slash_is_no_number_and_a_faint_point_is_kept(form, draw):
    sheet = draw(("7", 215, 405), ("5", 255, 405))
    cv2.circle(sheet, (246, 427), 3, 150, -1)
    cv2.line(sheet, (90, 380), (135, 440), 40, 3)
    cells = cells_of(read(sheet, form=Form(form.picture, form.fields)))
    assert (cells["q1"].marked_text, cells["q2"].text) == ("#", "7.5")


@pytest.mark.parametrize("cell_height", [20, 30, 36, 48])
def test_a_tail_is_no_minus_and_an_empty_comb_is_empty(form, draw, monkeypatch, cell_height):
    """At any zoom. The quiz's `min = 0` is left out, as it counts against every minus."""
    monkeypatch.setattr(strokes, "CELL_HEIGHT", cell_height)
    sheet = draw(("2", 130, 405), ("6", 222, 405), ("-6", 360, 405))
    cv2.line(sheet, (150, 416), (214, 408), 50, 2)
    fields = {name: Field(field.box) for name, field in form.fields.items()}
    cells = cells_of(read(sheet, form=Form(form.picture, fields)))
    assert (cells["student"].marked_text, cells["q2"].text, cells["q3"].text) == ("", "6", "-6")


def test_small_writing_in_large_boxes_is_read(benchmarks):
    from sheets import printed, stamp

    page, rng, texts = np.zeros((1600, 1200), np.float32), np.random.default_rng(0), []
    stamp(page, printed("Harvest of the week, in crates, by orchard and by day", 36), 100, 90)
    boxes = [Box(100 + 330 * column, 200 + 300 * row, 330, 300) for row, column in np.ndindex(3, 3)]
    for box in boxes:
        cv2.rectangle(page, box, 0.9, 2)
    form = Form((240 * (1 - page)).astype(np.uint8), {str(box): Field(box) for box in boxes})
    for box in boxes:
        texts.append(str(rng.integers(20, 900)))
        stamp(page, 0.8 * printed(texts[-1], 34), box.x + 120, box.y + 140)
    assert read((240 * (1 - page)).astype(np.uint8), form=form).text.split() == texts


def test_a_bare_upright_stroke_is_never_a_sure_blank(form, draw):
    sheet = draw()
    cv2.line(sheet, (250, 374), (250, 446), 30, 2)
    assert cells_of(read(sheet, form=Form(form.picture, form.fields)))["q2"].marked_text != ""


@pytest.mark.parametrize("margin", [0, 4, 9])
def test_digit_boxes_are_found_in_a_loosely_drawn_field(form, margin):
    box = Box(260 - margin, 170 - margin, 264 + 2 * margin, 60 + 2 * margin)
    assert Form(form.picture, {"a": Field(box)}).teeth == {("a", 0): 6}


def test_the_rows_of_a_bare_grid_do_not_slip(benchmarks):
    from sheets import photograph, printed, stamp

    page = np.zeros((1400, 1000), np.float32)
    stamp(page, printed("Daily counts", 40), 100, 80)
    for row, column in np.ndindex(20, 4):
        cv2.rectangle(page, (100 + 200 * column, 150 + 55 * row, 201, 56), 0.8, 2)
    form = Form((240 * (1 - page)).astype(np.uint8), {"a": Field(Box(300, 150, 200, 1100), 20)})
    for row in range(20):
        stamp(page, printed(str(20 + row), 36), 350, 172 + 55 * row)
    found = read(photograph(page, np.random.default_rng(1)), form=form)
    assert found.text.split() == [str(20 + row) for row in range(20)]


def test_the_print_in_a_box_is_not_read_but_a_printed_code_is(form, draw):
    prints = ("/20", 125, 410), ("5082", 340, 410)
    sheet = np.minimum(draw(*prints, size=28), draw(("13", 65, 405)))
    cells = cells_of(read(sheet, form=Form(draw(*prints, size=28), form.fields)))
    assert (cells["q1"].text, cells["q3"].text, cells["q3"].note[:12]) == (
        "13",
        "5082",
        "may be print",
    )


@pytest.mark.parametrize(("printed", "text"), [("/ 20", ""), ("/5", ""), ("170", "170")])
def test_a_printed_slash_is_told_from_a_printed_1(form, draw, printed, text):
    picture = draw((printed, 110, 410), size=28)
    sheet = np.minimum(picture, draw(("58", 220, 405)))
    assert cells_of(read(sheet, form=Form(picture, form.fields)))["q1"].text == text


def test_a_filled_picture_is_read_and_leaves_no_trace_on_other_sheets(form, draw):
    filled = Form(picture := draw(("58", 220, 405)), {"q2": Field(form.fields["q2"].box)})
    assert [read(sheet, form=filled).marked_text for sheet in (picture, draw())] == ["58", ""]


def test_the_same_numbers_in_other_strokes_are_no_duplicate(quiz, form, benchmarks):
    from form_sheets import filled

    twin = (240 * (1 - filled(FIRST, np.random.default_rng(5)))).astype(np.uint8)
    seen, pictures = Duplicates(), [quiz / "photos" / "1.jpg", twin, quiz / "photos" / "5.jpg"]
    pages = [seen.marked(read(each, form=form), str(n)) for n, each in enumerate(pictures)]
    assert [page.same_as for page in pages] == [None, None, "0"]


def test_the_boxes_of_real_forms_are_still_proposed(samples, benchmarks):
    from forms import score_proposal

    score = score_proposal(samples / "evaluate" / "forms" / "exam-cover")
    assert score["found"] >= 0.95 * score["boxes"]


def test_real_sheets_are_still_read_well(samples, benchmarks):
    from forms import STACKS, score_stack

    scores = [score_stack(samples / "evaluate" / "forms" / stack, first=1) for stack in STACKS]
    total = sum(scores[1:], scores[0])
    assert total["right"] >= 0.88 * total["numbers"]
    assert total["right and sure"] >= 0.65 * total["numbers"]
    assert total["sure"] - total["right and sure"] <= 1
