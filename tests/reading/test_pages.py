import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from inkdigit.errors import InkdigitError
from inkdigit.reading import Box, Number, Page, read, read_pages

ROWS = [["372", "45", "9086"], ["58", "2604", "73"], ["4925", "36", "807"]]
TEXT = "372 45 9086\n58 2604 73\n4925 36 807"


def test_numbers_come_in_reading_order_in_boxes_that_fit(paper):
    sheet = paper().write_rows(ROWS)
    page = read(sheet.image)
    assert page.text == TEXT
    corners = [(x, y, x + w, y + h) for x, y, w, h in (number.box for number in page.numbers)]
    assert np.abs(np.subtract(corners, sheet.boxes)).max() <= 3


@pytest.mark.parametrize("angle", [-30, -7, 0, 3, 18])
def test_a_tilted_sheet_on_a_dark_desk(paper, angle):
    assert read(paper().write_rows(ROWS).on_desk(angle)).text == TEXT


def test_light_on_dark(paper):
    assert read(ImageOps.invert(paper().write_rows(ROWS).image)).text == TEXT


@pytest.mark.parametrize("xs", [(), range(0, 901, 25)], ids=["ruled", "squared"])
def test_the_papers_lines_are_not_read(paper, xs):
    sheet = paper().rule(xs, range(0, 701, 25), grey=180, width=1).write_rows(ROWS)
    assert read(sheet.image).text == TEXT


def test_boxes_are_in_the_full_picture_however_large(paper):
    sheet = paper(4000, 3000).write("2749", 3000, 2200, size=120)
    (number,) = read(sheet.image).numbers
    x, y, width, height = number.box
    assert number.text == "2749"
    assert (x, y, x + width, y + height) == pytest.approx(sheet.boxes[0], abs=8)


def test_lines_that_touch_are_read_apart(paper):
    sheet = paper().write_rows([["37258"], ["94063"], ["52847"]], pitch=(0, 42))
    sheet.pen.line((190, 150, 190, 168), 30, 3)
    assert len(read(sheet.image).lines) == 3


def test_boxed_and_circled_numbers(paper):
    sheet = paper().write("372", 130, 112).write("58", 500, 112).rule((100, 330), (105, 175))
    sheet.pen.ellipse((465, 90, 585, 190), outline=30, width=3)
    assert read(sheet.image).text == "372 58"


def test_writing_of_different_sizes(paper):
    sheet = paper().write("47", 100, 50, size=130).write_rows(ROWS, y=300)
    assert read(sheet.image).text == "47\n" + TEXT


def test_a_long_number(paper):
    text = "0049372586420975386245"
    assert read(paper().write(text, 100, 300).image).text == text


def test_a_line_of_many_stretches_loses_and_repeats_nothing(paper):
    strip = paper(6000, 60)
    for x in range(20, 5800, 170):
        strip.write("372", x, 3)
    page = read(strip.image)
    assert page.text == " ".join(["372"] * 34)
    assert [n.box.x for n in page.numbers] == pytest.approx([b[0] for b in strip.boxes], abs=3)


@pytest.mark.parametrize("side", [28, 90, 700])
@pytest.mark.parametrize("invert", [False, True])
def test_lone_digits_at_any_size(mnist, side, invert):
    test = mnist.test[:20]
    images = (
        Image.fromarray(pixels.reshape(28, 28)).resize((side, side)) for pixels in test.inputs
    )
    texts = [read(ImageOps.invert(image) if invert else image).text for image in images]
    assert np.sum(np.array(texts) == test.labels.astype(str)) >= 19


def test_a_cropped_field_may_hold_two_numbers(paper):
    assert read(paper(260, 50).write("37", 10, -3).write("58", 180, -3).image).text == "37 58"


def test_two_lines_in_a_small_picture_are_both_read(paper):
    assert read(paper(160, 120).write("89", 40, 5).write("473", 30, 60).image).text == "89\n473"


@pytest.mark.parametrize("turned", [90, 180, 270])
def test_a_turned_page_is_set_upright_and_its_boxes_are_not(paper, turned):
    sheet = paper().write_rows(ROWS)
    picture = np.rot90(sheet.image, turned // 90)
    page = read(picture)
    assert (page.text, page.turned) == (TEXT, turned)
    upright = [number.confidence for number in read(sheet.image).numbers]
    assert [number.confidence for number in page.numbers] == pytest.approx(upright, abs=0.01)
    x, y, width, height = page.numbers[0].box
    assert (
        read(np.rot90(picture[y - 6 : y + height + 6, x - 6 : x + width + 6], -turned // 90)).text
        == "372"
    )


def test_a_number_that_reads_both_ways_up_is_taken_as_it_comes(paper):
    assert [read(paper().write(n, 300, 300).image).text for n in ("0869", "6980")] == [
        "0869",
        "6980",
    ]


@pytest.mark.parametrize("turned", [0, 180])
def test_a_page_is_upright_though_most_of_its_numbers_read_both_ways(paper, turned):
    rows = [["0", "8", "0", "0"]] * 7 + [["votes", "34", "57", "total"]]
    sheet = paper().write_rows(rows, 20, 20)
    assert read(np.rot90(sheet.image, turned // 90)).turned == turned


def test_a_number_that_the_edge_of_the_picture_cuts_is_doubted(paper):
    sheet = paper().write_rows([["372", "18.5"], ["58", "14.2"], ["604", "20.6"]])
    left, _, right, _ = sheet.boxes[1]
    page = read(sheet.image.crop((0, 0, round((left + right) / 2) + 3, sheet.image.height)))
    assert [[number.sure for number in line] for line in page.lines] == [[True, False]] * 3


def test_light_writing_beside_dark_writing(paper):
    sheet = paper().write_rows(ROWS)
    sheet.pen.rectangle((60, 380, 840, 470), 30)
    assert read(sheet.write("6150", 130, 400, grey=235).image).text == TEXT + "\n6150"


@pytest.mark.parametrize("name", ["flower.jpg", "china.jpg"])
def test_a_photo_with_no_writing_gives_no_numbers(name):
    page = read(load_sample_image(name), table=True)
    assert (page.text, page.tables) == ("", ())


@pytest.mark.parametrize("text", ["13/20", "18:53", "26/11/2022", "+35", "-0.75", ".25"])
def test_notation_comes_as_written(paper, text):
    assert read(paper().write(text, 100, 100).write("372", 100, 300).image).text == f"{text}\n372"


@pytest.mark.parametrize("level", [128, 136, 140, 141])
def test_a_number_on_a_dotted_line_is_found_and_no_dot_is_a_sure_point(paper, level):
    sheet = paper().write("307", 200, 100).write("45", 200, 300)
    for x in range(100, 420, 9):
        sheet.pen.ellipse((x - 1, level - 1, x + 2, level + 2), 30)
    number, _ = read(sheet.image).numbers
    assert number.text.replace(".", "") == "307"
    assert number.text == "307" or not number.sure


def test_a_struck_out_number_gives_way(paper):
    sheet = paper().write("586", 100, 100).write("372", 215, 100).write("45", 100, 300)
    for y in 122, 132:
        sheet.pen.line((92, y + 3, 184, y - 3), 30, 4)
    assert read(sheet.image).text == "372\n45"


def test_blank_pages_give_no_numbers(paper):
    blanks = [
        paper().image,
        paper(60, 34).image,
        *map(paper().on_desk, (-30, -5, 5)),
        paper().rule(ys=range(50, 700, 50)).image,
        paper().rule(range(100, 801, 100), range(100, 601, 50)).image,
        np.zeros((300, 300), np.uint8),
        np.where(np.random.default_rng(0).random((600, 800)) < 0.04, 30, 245).astype(np.uint8),
        np.random.default_rng(0).normal(200, 6, (600, 800)).astype(np.uint8),
    ]
    assert [read(blank).text for blank in blanks] == [""] * len(blanks)


def test_a_blot_is_not_a_zero(paper):
    sheet = paper().write("372", 100, 100)
    sheet.pen.ellipse((500, 400, 534, 440), 30)
    assert read(sheet.image).text == "372"


@pytest.mark.parametrize(("width", "height"), [(20, 30), (60, 80), (150, 200)])
def test_a_lone_blot_is_not_a_zero(paper, width, height):
    sheet = paper()
    sheet.pen.ellipse((500, 400, 500 + width, 400 + height), 30)
    assert read(sheet.image).text == ""


def test_words_are_left_out(paper):
    sheet = paper().write("Average weight", 60, 100).write("375", 500, 100)
    page = read(sheet.write("Checked by the farmer", 60, 200).image)
    assert [number.text for number in page.numbers if number.sure] == ["375"]


@settings(max_examples=40)
@given(
    st.sampled_from([1, 2, 9, 41, 130, 420]), st.integers(1, 420), st.booleans(), st.integers(0, 99)
)
def test_any_picture_gives_boxes_inside_it(one, other, is_wide, seed):
    width, height = (other, one) if is_wide else (one, other)
    rng = np.random.default_rng(seed)
    blots = Image.fromarray(rng.random(rng.integers(1, 40, 2)) > 0.2).convert("L")
    for number in read(blots.resize((width, height)), table=True).numbers:
        x, y, wide, tall = number.box
        assert 0 <= x < x + wide <= width
        assert 0 <= y < y + tall <= height
        assert 0 <= number.confidence <= 1


def test_no_page_of_a_file_is_silently_dropped(paper, tmp_path):
    first, second = (paper(300, 200).write(text, 80, 60).image for text in ("372", "58"))
    first.save(tmp_path / "two.pdf", save_all=True, append_images=[second], resolution=200)
    pages = read_pages(tmp_path / "two.pdf")
    assert [(page.page, page.text) for page in pages] == [(1, "372"), (2, "58")]
    with pytest.raises(InkdigitError, match="2 pages; use read_pages"):
        read(tmp_path / "two.pdf")


def test_doubt_shows_in_print_but_not_in_the_text():
    box = Box(0, 0, 1, 1)
    page = Page(((Number("12", 0.999, box), Number("7", 0.4, box)),))
    assert (str(page), page.text) == ("12 7?", "12 7")


def test_reading_needs_no_compiler():
    script = (
        "import sys, numpy, inkdigit.reading as r; r.read(numpy.eye(50)); r.read(numpy.eye(900));"
        "assert not {'numba', 'scipy.linalg', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
