"""Decoding and weighing, on frames and hypotheses that are written out here."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inkdigit.reading.expectations import Expectation

from inkdigit.errors import InkdigitError
from inkdigit.reading.recognition import choose, in_column
from inkdigit.reading.recognition.decoding import decode
from inkdigit.reading.recognition.notation import ALPHABET
from inkdigit.reading.results import SURE

numbers = st.from_regex(r"(-[1-9]|[0-9])[0-9]{0,11}([.,][0-9]{1,3})?", fullmatch=True)


def line_of(*symbols):
    """A frame for each symbol, or for each dict of rivals, with blanks between."""
    frames = np.zeros((2 * len(symbols) + 1, len(ALPHABET)))
    frames[::2, 0] = 1
    for frame, rivals in zip(frames[1::2], symbols, strict=True):
        for symbol, p in (rivals if isinstance(rivals, dict) else {rivals: 1}).items():
            frame[ALPHABET.index(symbol)] = p
    return decode(frames)


def read(*symbols, expected=None):
    text, confidence = choose(line_of(*symbols).whole, expected and expected.allows)
    return text, pytest.approx(confidence)


def marked(hypotheses, allows=None):
    text, confidence = choose(hypotheses, allows)
    return text + "?" * (confidence < SURE)


@given(st.lists(numbers, max_size=4))
def test_clear_numbers_come_back_as_written(written):
    tokens = line_of(*"".join(f"{number} " for number in written)).tokens
    assert [marked(token.hypotheses) for token in tokens] == written


@pytest.mark.parametrize(
    "text", ["3½", "½", "13/20", "7,5/10", "18:53", "26/11/2022", "1.2.24", "+3", ".5", "1.234,50"]
)
def test_notation_is_sure(text):
    assert read(*text) == (text, 1)


@pytest.mark.parametrize(
    ("spelling", "text"),
    [
        *[(closed, "1500") for closed in ("1500.-", "1500-", "1500.", "1500/-")],
        *[("34%", "34"), ("%88.19", "88.19"), ("-%5", "-5")],
        *[("-007", "007"), ("-0", "0"), ("-0.5", "-0.5"), ("-07", "-07")],
        *[("** 74", "74"), ("74 **", "74"), ("**5", "5"), ("12*", "12")],
        *[("41/2", "4½"), ("1/2", "½"), ("4 ½", "4½"), ("29 627", "29627"), ("1 6 7", "167")],
        *[(mark, "#") for mark in ("*", "***", "/", "-", "--", "?", "????", "+", "?1??")],
    ],
)
def test_signs_marks_and_gaps_cost_no_sureness(spelling, text):
    assert read(*spelling) == (text, 1)


@pytest.mark.parametrize(
    "spelling", ["12?", "?12", "5??", "1-2", "1..2", "1.2.3", "1*5", "25:75", "12 15", "???? 37"]
)
def test_what_is_not_plainly_one_number_is_given_as_a_doubtful_one(spelling):
    text, confidence = choose(line_of(*spelling).whole)
    assert any(map(str.isdigit, text)) and confidence < SURE


def test_spellings_of_one_number_add_up():
    assert read("1", {",": 0.5, ".": 0.3, "_": 0.2}, "5", {".": 0.5, "_": 0.5}) == ("1,5", 0.8)


def test_a_shape_that_may_be_a_digit_is_not_lost_as_a_word():
    assert read({"5": 0.4, "?": 0.6}) == ("5", 0.4)
    assert marked(line_of({"5": 0.2, "?": 0.8}).whole) == "#?"
    assert marked(line_of(*"15", {"0": 0.2, "?": 0.8}, *"000").whole) == "150000?"


def test_a_stray_second_point_costs_little_confidence():
    assert read("1", ".", "2", {".": 0.3, "_": 0.7}, "5") == ("1.25", 0.7 / 0.73)


def test_a_doubtful_gap_casts_doubt_on_the_numbers_of_a_line():
    for end, expected in (0.4, ["12?"]), (0.6, ["1?", "2?"]):
        tokens = line_of("1", {" ": end, "_": 1 - end}, "2").tokens
        assert [marked(token.hypotheses) for token in tokens] == expected


@pytest.mark.parametrize("pattern", ["##.#", r"\d+\.\d", r"\d{2},\d"])
def test_a_pattern_finds_a_faint_point(pattern):
    written = line_of("1", "2", {".": 0.4, "_": 0.6}, "5").whole
    assert marked(written, Expectation([pattern]).allows) == "12.5"


def test_choices_settle_a_close_call_but_not_between_two_of_them():
    written = {"412": 0.55, "472": 0.45}
    assert marked(written, Expectation(choices=["472", "999"]).allows) == "472"
    assert marked(written, Expectation(choices=["472", "412"]).allows) == "412?"


@given(numbers, numbers, st.floats(SURE, 1))
def test_what_is_expected_never_rewrites_clear_ink(written, listed, probability):
    hypotheses = {listed + "0": 1 - probability, written + "1": probability}
    assert marked(hypotheses, Expectation(choices=[listed + "0"]).allows) == written + "1?"


def test_a_bad_pattern_is_named():
    with pytest.raises(InkdigitError, match=r"\(12: is not a pattern"):
        Expectation(["(12"])


@pytest.mark.parametrize(
    ("others", "cell", "expected"),
    [
        ("12.1 12.7 11.9 12.4", {"125": 0.6, "12.5": 0.4}, "12.5"),
        ("12.1 12.7 11.9 12.4", {"125": 0.93, "12.5": 0.07}, "12.5?"),
        ("12.1 12.7 11.9 12.4", {"125": 1.0}, "125?"),
        ("12.1 12.7 11.9 12.4", {"12": 1.0}, "12"),
        ("12.1 12.7 11.9 12.4", {"98.5": 1.0}, "98.5"),
        ("34 58 61 27", {"4.5": 1.0}, "4.5?"),
        ("3 5 6 2", {"4½": 1.0}, "4½"),
        ("34 58 61 27 45 80", {"#": 0.85, "11": 0.15}, "11?"),
        ("# # # # # # #", {"111": 0.99}, "111?"),
        ("# # # # # # #", {"#": 0.8, "7": 0.2}, "#"),
        ("# 0 # 0 # 0 # # # #", {"0": 0.99}, "0?"),  # the letter o, among other letters
        ("# 0 7 0 # 0 34 # 4 8", {"0": 0.99}, "0"),
        ("# # # # # # #", {"#": 0.45, "0.15": 0.3}, "0.15?"),
        ("# # 34 58 61", {"27": 0.95}, "27"),  # headings say nothing of what is under them
        ("12.1", {"125": 1.0}, "125"),
    ],
)
def test_a_column_settles_or_raises_a_doubt_and_never_overrules_clear_ink(others, cell, expected):
    assert marked(in_column([*({text: 1.0} for text in others.split()), cell])[-1]) == expected
