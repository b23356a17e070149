"""Detection and layout with fake networks. Writing is a grey bar, whose shade is its number."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit.reading import Box, Reader, detection
from inkdigit.reading.decision import Confidence
from inkdigit.reading.detection import RulingLine, Sheet, TextBox, detect, orientation, pyramid
from inkdigit.reading.detection.dewarping import Straightening
from inkdigit.reading.detection.links import Link
from inkdigit.reading.detection.maps import STRIDE, WORKING_HEIGHT, Map, core_of, from_height
from inkdigit.reading.detection.pyramid import Survey
from inkdigit.reading.detection.text import WORDS, around, suppressed
from inkdigit.reading.detection.thresholds import PAPER_WEIGHT
from inkdigit.reading.layout import Grid, lay_out
from inkdigit.reading.layout.aligned import aligned_grids
from inkdigit.reading.layout.crossings import without_false_rules
from inkdigit.reading.layout.fields import lay_out_fields
from inkdigit.reading.layout.parts import with_parts_joined
from inkdigit.reading.layout.regions import regions_of
from inkdigit.reading.layout.ruled import Frame
from inkdigit.reading.layout.structure import with_columns_split
from inkdigit.reading.recognition import Reading

PAPER, SHADES = 250, range(10, 100, 10)


class BarFinder:
    """Like the real one, it sees only what is from 7 to 58 pixels tall."""

    def maps(self, grey):
        maps = np.zeros((len(Map), *(-(-side // STRIDE) for side in grey.shape)), np.uint8)
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(np.uint8(grey < 150))[2][1:]:
            if 7 <= height <= 58:
                core = core_of(np.array([x, y, x + width, y + height])) / STRIDE
                left, top, right, bottom = core.round().astype(int)
                values = {Map.TEXT: 1, Map.NUMBER: 1, Map.HEIGHT: from_height(height)}
                for name, value in values.items():
                    maps[name, top:bottom, left:right] = round(255 * value)
        return maps


class ShadeRecogniser:
    def read(self, crops):
        texts = (
            str(round(crop[len(crop) // 2, crop.shape[1] // 2] / 10)) for crop in map(core, crops)
        )
        return [Reading({text: 1.0}, text) for text in texts]

    read_once = read

    def legibility(self, crops):
        return 1.0


def core(crop):
    x, y, width, height = cv2.boundingRect(np.uint8(crop < 150))
    return crop[y : y + height, x : x + width] if width else crop


def picture_of(bars, size):
    grey = np.full(size[::-1], PAPER, np.uint8)
    for x, y, height, shade in bars:
        grey[y : y + height, x : x + 2 * height] = shade
    return grey


def read(grey, finder=None, recogniser=None):
    believing = Confidence({"recogniser": 1.0}, {"margin": 1.0})
    finder, recogniser = finder or BarFinder(), recogniser or ShadeRecogniser()
    reader = Reader(recogniser, table=True, finder=finder, confidence=believing)
    return reader.read_page(Image.fromarray(grey))


@pytest.mark.parametrize(
    ("height", "side"), [(12, 40), (9, 900), (60, 300), (900, 2500), (20, 4000)]
)
def test_one_number_is_found_at_any_scale(height, side):
    x = y = side // 8
    (number,) = read(picture_of([(x, y, height, 70)], (side, side))).numbers
    assert number.text == "7"
    assert number.box.holds(bar := Box(x, y, 2 * height, height)) and bar.holds(number.box)
    assert number.box.height == pytest.approx(height, rel=0.3, abs=4)


def test_huge_and_small_writing_are_found_together():
    small = [(60 + 90 * column, 700, 14, 30) for column in range(4)]
    assert read(picture_of([(100, 100, 300, 70), *small], (1000, 800))).text == "7\n3 3 3 3"


def test_writing_whose_size_is_misjudged_is_looked_at_again():
    grey = picture_of([(60 + 90 * column, 100, 9, 30) for column in range(4)], (500, 200))
    sheet = detection.sheet.sheet_of(BarFinder(), grey, Survey([], zoom=1.0))
    assert len(sheet.boxes) == 4 and sheet.height == pytest.approx(WORKING_HEIGHT, rel=0.1)


def test_dark_writing_that_the_finder_takes_for_light_is_read():
    class Mistaken(BarFinder):
        def maps(self, grey):
            maps = super().maps(grey)
            maps[Map.LIGHT] = 255
            return maps

    class DarkOnly(ShadeRecogniser):
        def read(self, crops):
            pairs = zip(crops, super().read(crops), strict=True)
            return [r if crop[0, 0] == PAPER else Reading({"#": 1.0}, "??") for crop, r in pairs]

    grey = picture_of([(60 + 90 * column, 100, 17, 30) for column in range(3)], (500, 200))
    assert read(grey, Mistaken(), DarkOnly()).text == "3 3 3"


@pytest.mark.parametrize(
    "bars",
    [
        [(150 + 90 * column, 150 + 60 * row, 9, 30) for row, column in np.ndindex(3, 3)],
        [(25 + 290 * column, 50 + 180 * row, 130, 30) for row, column in np.ndindex(3, 2)],
    ],
    ids=["small", "large"],
)
def test_a_sheet_that_looks_like_one_shape_from_far_off_does_not_hide_its_writing(bars):
    class Fooled(BarFinder):
        def maps(self, grey):
            if len(grey) < 40:
                grey = np.pad(np.full_like(grey[2:-2, 2:-2], 10), 2, constant_values=PAPER)
                return super().maps(grey)
            maps = super().maps(grey)
            maps[Map.TEXT] = 0.9 * maps[Map.TEXT]
            return maps

    sheet = detect(picture_of(bars, (600, 600)), Fooled(), ShadeRecogniser())
    assert len(sheet.boxes) == len(bars)


def test_a_tilt_that_shows_only_on_a_finer_level_is_found(monkeypatch):
    monkeypatch.setattr(pyramid, "tilt_of", lambda maps: 8.0 * (maps.shape[2] > 200))
    grey = picture_of([(60 + 150 * column, 100, 34, 30) for column in range(3)], (600, 300))
    seen = pyramid.survey(BarFinder(), ShadeRecogniser(), grey)
    assert (seen.zoom, seen.tilt) == (pytest.approx(0.5, rel=0.1), 8)


def test_a_lone_light_number_stays_light_when_it_is_looked_at_again():
    seen = Survey([TextBox(60, 100, 94, 117, strength=0.7, is_light=True)])
    sheet = detection.sheet.sheet_of(BarFinder(), picture_of([(60, 100, 17, 30)], (200, 200)), seen)
    assert [box.is_light for box in sheet.boxes] == [True]


@pytest.mark.parametrize(("inked_rows", "count"), [(slice(2, 20), 1), (slice(2, 34), 2)])
def test_a_box_with_no_ink_of_its_own_is_suppressed(inked_rows, count):
    weights = np.full((40, 20), PAPER_WEIGHT)
    weights[inked_rows, 4:16] += 1
    boxes = [TextBox(2, 2, 18, 20), TextBox(2, 14, 18, 34)]
    assert suppressed(boxes, weights, 1) == boxes[:count]


@pytest.mark.parametrize("fold", [150, 250, 330])
def test_rules_that_kink_at_a_fold_come_out_level(fold):
    x = np.arange(0, 500, 10.0)
    curves = [np.column_stack([x, y + 0.25 * abs(x - fold)]) for y in range(0, 300, 25)]
    straightening = Straightening.of([(curve, 1.0) for curve in curves], 17)
    assert max(np.ptp(curve[:, 1] + straightening.shift(curve)) for curve in curves) < 17 / 3


def test_a_stray_box_does_not_turn_a_page_upside_down(monkeypatch):
    def turned(grey, finder, recogniser, turns):
        return Sheet(grey, grey, [TextBox(0, 0, 9, 1)], turns=turns)

    scores = {0: (4, 3), 1: (2, 2), 2: (15, 25), 3: (2, 2)}  # the stray box is in the first sheet
    monkeypatch.setattr(orientation, "turned", turned)
    monkeypatch.setattr(orientation, "both_ways_up", lambda sheet, *_: scores[sheet.turns])
    grey = picture_of([(60 + 90 * column, 100, 17, 30) for column in range(5)], (600, 200))
    assert detect(grey, BarFinder(), ShadeRecogniser()).turns == 0


def test_a_blank_picture_is_an_empty_sheet():
    assert detect(picture_of([], (500, 400)), BarFinder(), ShadeRecogniser()).boxes == []


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_all_ink_is_accounted_for_once(seed):
    """Bars stand in rows and columns, some of them askew, with gaps and strays."""
    rng = np.random.default_rng(seed)
    places = np.argwhere(rng.random(rng.integers(1, 7, 2)) < rng.uniform(0.3, 1))
    corners = 60 + places * (130, 60) + rng.integers(0, rng.choice([2, 20]), places.shape)
    bars = [(x, y, 20, rng.choice(SHADES)) for x, y in corners.tolist()]
    page = read(picture_of(bars, (900, 480)))
    in_cells = [
        text for table in page.tables for row in table.texts for c in row for text in c.split()
    ]
    loose = [number.text for line in page.outside_tables for number in line]
    written = sorted(str(shade // 10) for *_, shade in bars)
    assert sorted(in_cells + loose) == sorted(number.text for number in page.numbers) == written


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


@pytest.mark.parametrize(("line", "is_kept"), [(20, True), (90, False)])
def test_writing_keeps_its_ink_where_it_lies_over_a_pale_line(line, is_kept):
    maps = np.zeros((len(Map) + 1, 50, 50), np.uint8)
    maps[Map.VERTICAL, :, 20:22], maps[-1, :, 20:22] = 255, line
    maps[-1, 20:28, 19:23] = 90
    ink = detection.sheet.without_lines(maps, WORKING_HEIGHT)
    assert not ink[:15].any() and ink[24, 20] == 90 * is_kept


def test_pale_print_between_dark_bands_is_a_stroke_and_the_bands_are_not():
    grey = np.full((120, 120), 30, np.uint8)
    grey[50:70], grey[55:65, 58:62] = 240, 130
    sheet = Sheet(grey, detection.sheet.ink_of(grey))
    assert sheet.strokes[30, 29] > 20 > sheet.strokes[:, 10].max()


def test_the_parts_of_a_number_are_spelled_from_the_left():
    assert around([TextBox(20, 0, 30, 9, text="4"), TextBox(0, 0, 10, 9, text="0")]).text == "04"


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
