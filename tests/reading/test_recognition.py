"""The third stage, on frames that are written out here."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit.reading.quantities import NUMBER, values_of
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.recognition.decoding import decode
from inkdigit.reading.recognition.notation import ALPHABET

numbers = st.from_regex(r"(-[1-9]|[0-9])[0-9]{0,11}([.,][0-9]{1,3})?", fullmatch=True)


def frames_of(*symbols):
    """A frame for each symbol, or for each dict of rivals, with blanks between."""
    frames = np.zeros((2 * len(symbols) + 1, len(ALPHABET)))
    frames[::2, 0] = 1
    for frame, rivals in zip(frames[1::2], symbols, strict=True):
        for symbol, p in (rivals if isinstance(rivals, dict) else {rivals: 1}).items():
            frame[ALPHABET.index(symbol)] = p
    return frames


def read(*symbols):
    reading = decode(frames_of(*symbols))
    text, probability = max(reading.hypotheses.items(), key=lambda pair: pair[1])
    return text + "?" * bool(reading.doubts), pytest.approx(probability)


@given(numbers)
def test_a_clear_number_comes_back_as_written(number):
    assert read(*f"{number} ") == (number, 1)


@pytest.mark.parametrize(
    "text",
    [
        *["3½", "½", "13/20", "7,5/10", "18:53", "26/11/2022", "1.2.24", "+3", ".5", "1.234,50"],
        *["<5", ">100", "<0.1", "12±1", "3.5±.2", "10^5", "10^-3"],
    ],
)
def test_notation_is_sure(text):
    assert read(*text) == (text, 1)
    assert NUMBER.fullmatch(text)


@pytest.mark.parametrize(
    ("spelling", "text"),
    [
        *[(closed, "1500") for closed in ("1500.-", "1500-", "1500.", "1500/-")],
        *[("34%", "34"), ("%88.19", "88.19"), ("-%5", "-5")],
        *[("-007", "007"), ("-0", "0"), ("-0.5", "-0.5"), ("-07", "-07")],
        *[("** 74", "74"), ("74 **", "74"), ("**5", "5"), ("12*", "12")],
        *[("41/2", "4½"), ("1/2", "½"), ("4 ½", "4½"), ("29 627", "29627"), ("1 6 7", "167")],
        *[("(28)", "-28"), ("(%1,200.50)", "-1,200.50"), ("3)", "3"), ("0 (", "0")],
        *[("5^51", "5.51"), ("10^70", "10.70"), ("3*10^4", "3x10^4"), ("2.5?10^-12", "2.5x10^-12")],
        *[(mark, "#") for mark in ("*", "***", "/", "-", "--", "?", "????", "+", "?1??", "(")],
    ],
)
def test_signs_marks_and_gaps_cost_no_sureness(spelling, text):
    assert read(*spelling) == (text, 1)


@pytest.mark.parametrize(
    "spelling",
    ["12?", "?12", "5??", "1-2", "1..2", "1.2.3", "1*5", "25:75", "12 15", "???? 37", "(28", "5^1"],
)
def test_what_is_not_plainly_one_number_is_given_with_a_doubt(spelling):
    reading = decode(frames_of(*spelling))
    assert any(map(str.isdigit, reading.best[0])) and reading.doubts


def test_a_power_has_its_value_and_a_bound_has_none():
    assert [values_of(text) for text in ("3x10^4", "10^-2", "<5", "12±1")] == [
        (3e4,),
        (0.01,),
        (),
        (),
    ]


def test_spellings_of_one_number_add_up():
    assert read("1", {",": 0.5, ".": 0.3, "_": 0.2}, "5", {".": 0.5, "_": 0.5}) == ("1,5", 0.8)


def test_a_shape_that_may_be_a_digit_is_not_lost_as_a_word():
    assert decode(frames_of({"5": 0.4, "?": 0.6})).best == ("5", pytest.approx(0.4))
    assert read(*"15", {"0": 0.2, "?": 0.8}, *"000")[0] == "150000"


def test_a_stray_second_point_costs_little_probability():
    assert decode(frames_of("1", ".", "2", {".": 0.3, "_": 0.7}, "5")).best[1] > 0.95


class Scripted(Recogniser):
    """Gives these frames in turn, whatever it is shown."""

    second = None

    def __init__(self, *views):
        self.views = list(views)

    def frames(self, crops):
        return [self.views.pop(0) for _ in crops]


def test_a_crop_is_read_in_more_views_the_less_clear_it_is():
    views = [frames_of({"1": p, "7": 1 - p}) for p in (0.96, 0.9, 0.92, 0.5, 0.4)]
    readings = Scripted(frames_of("4"), *views).read([np.zeros((9, 9), np.uint8)] * 3)
    assert [each.best[0] for each in readings] == ["4", "1", "1"]
    assert [each.best[1] for each in readings] == pytest.approx([1, 0.94, 0.6])
