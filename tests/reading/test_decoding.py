"""Decoding, on frames that are written by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inkdigit.reading.decoding import decode

from inkdigit.errors import InkdigitError
from inkdigit.reading.expectations import Expectation
from inkdigit.reading.recognition.crops import ALPHABET
from inkdigit.reading.results import SURE


def frames_of(*symbols):
    """A frame for each symbol, or for each dict of rivals, with blanks between."""
    frames = np.zeros((2 * len(symbols) + 1, len(ALPHABET)))
    frames[::2, 0] = 1
    for frame, rivals in zip(frames[1::2], symbols, strict=True):
        for symbol, p in (rivals if isinstance(rivals, dict) else {rivals: 1}).items():
            frame[ALPHABET.index(symbol)] = p
    return frames


def read(*symbols, **options):
    return [(t.text, pytest.approx(t.probability)) for t in decode(frames_of(*symbols), **options)]


@given(st.lists(st.from_regex(r"-?[0-9]{1,12}([.,][0-9]{1,3})?", fullmatch=True), max_size=4))
def test_clear_numbers_come_back_as_written(numbers):
    assert read(*"".join(f"{number} " for number in numbers)) == [(n, 1) for n in numbers]


@pytest.mark.parametrize("written", ["1500.-", "1500-", "1500."])
def test_closing_marks_are_dropped(written):
    assert read(*written) == [("1500", 1)]


def test_spellings_of_one_number_add_up():
    assert read("1", {".": 0.3, ",": 0.5, "_": 0.2}, "5", {".": 0.5, "_": 0.5}) == [("1,5", 0.8)]


def test_a_shape_that_may_be_a_letter_is_a_digit_among_digits_but_in_doubt():
    assert read("1", {"5": 0.3, "?": 0.7}, "0") == [("150", 0.3)]
    assert read({"5": 0.3, "?": 0.7}) == [("?", 0.7)]


def test_one_odd_shape_does_not_make_a_long_number_a_word():
    assert read(*"15", {"0": 0.2, "?": 0.8}, *"000") == [("150000", 0.2)]


@pytest.mark.parametrize("written", ["12??", "?12"])
def test_a_number_with_a_unit_or_a_sign_is_given_as_doubtful(written):
    assert read(*written) == [("12", 0.5)]


def test_a_stray_second_point_costs_little_confidence():
    assert read("1", ".", "2", {".": 0.3, "_": 0.7}, "5") == [("1.25", 0.7 / 0.73)]


def test_a_doubtful_gap_casts_doubt_unless_the_field_holds_one_number():
    assert read("1", {" ": 0.4, "_": 0.6}, "2") == [("12", 0.6)]
    assert read("1", {" ": 0.6, "_": 0.4}, "2") == [("1", 0.6), ("2", 0.6)]
    assert read("1", " ", "2", as_one=True) == [("12", 1)]


@pytest.mark.parametrize("written", ["12?", "1-2", "1..2", "?", "?1?", "1.2.3"])
def test_what_is_not_a_plain_number_is_never_a_sure_one(written):
    (token,) = decode(frames_of(*written))
    assert token.text == "?" or token.probability < SURE


@pytest.mark.parametrize("pattern", ["##.#", r"\d+\.\d", r"\d{2},\d"])
def test_a_pattern_finds_a_faint_point(pattern):
    (token,) = decode(
        frames_of("1", "2", {".": 0.4, "_": 0.6}, "5"), expected=Expectation([pattern])
    )
    assert (token.text, token.probability >= SURE) == ("12.5", True)


def test_choices_settle_a_close_call_but_not_between_two_of_them():
    written = frames_of("4", {"1": 0.55, "7": 0.45}, "2")
    (settled,) = decode(written, expected=Expectation(choices=["472", "999"]))
    (unsettled,) = decode(written, expected=Expectation(choices=["472", "412"]))
    assert (settled.text, settled.probability >= SURE) == ("472", True)
    assert (unsettled.text, unsettled.probability) == ("412", pytest.approx(0.55))


@pytest.mark.parametrize(("rival", "text"), [(0.01, "472"), (0, "412")])
def test_a_number_off_the_list_is_never_sure(rival, text):
    written = frames_of("4", {"1": 1 - rival, "7": rival}, "2")
    (token,) = decode(written, expected=Expectation(choices=["472"]))
    assert (token.text, token.probability < 0.5) == (text, True)


def test_an_id_written_in_groups_is_joined():
    assert read(*"12 34 ", expected=Expectation(["####"])) == [("1234", 1)]


def test_a_bad_pattern_is_named():
    with pytest.raises(InkdigitError, match=r"\(12: is not a pattern"):
        Expectation(["(12"])
