"""Detection with fake networks. Writing is a grey bar, whose shade is its number."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit.reading import Box, Reader, detection
from inkdigit.reading.decision import Confidence
from inkdigit.reading.detection import Sheet, TextBox, detect, orientation, pyramid
from inkdigit.reading.detection.dewarping import Straightening
from inkdigit.reading.detection.maps import STRIDE, WORKING_HEIGHT, Map, core_of, from_height
from inkdigit.reading.detection.pyramid import Survey
from inkdigit.reading.detection.text import around, suppressed
from inkdigit.reading.detection.thresholds import PAPER_WEIGHT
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
    sheet = Sheet(grey, detection.sheet.ink_map(grey))
    assert sheet.strokes[30, 29] > 20 > sheet.strokes[:, 10].max()


def test_the_parts_of_a_number_are_spelled_from_the_left():
    assert around([TextBox(20, 0, 30, 9, text="4"), TextBox(0, 0, 10, 9, text="0")]).text == "04"
