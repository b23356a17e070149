import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit.errors import InkdigitError
from inkdigit.reading import Box, Cell, Rule, Table
from inkdigit.reading.decision.checks import Check
from inkdigit.reading.decision.column_options import parse_columns
from inkdigit.reading.decision.solving import apply_checks
from inkdigit.reading.pages import with_columns


def cell(reading):
    """From a clear text, or from texts with their probabilities."""
    hypotheses = reading if isinstance(reading, dict) else {reading: 0.999}
    text = max(hypotheses, key=hypotheses.get)
    return Cell(text, hypotheses[text], Box(0, 0, 9, 9), hypotheses=(*hypotheses.items(),))


def checked(check, **fields):
    """The marked texts in order, and the verdict. A list is a field with rows."""
    fields = {name: own if isinstance(own, list) else [own] for name, own in fields.items()}
    cells = {(name, i): cell(each) for name, own in fields.items() for i, each in enumerate(own)}
    parsed = Check.parse(check, {name: len(own) for name, own in fields.items()})
    cells, (verdict,) = apply_checks([parsed], cells, dict.fromkeys(fields, Rule()))
    return [each.marked_text for each in cells.values()], verdict


@given(st.lists(st.integers(1, 99), min_size=3, max_size=3), st.integers(-1, 1))
def test_arithmetic_has_the_usual_precedence(numbers, slip):
    a, b, c = numbers
    total = a - b - (c + 1) * 2 / 4 + -max(a, b) + slip
    texts = dict(zip("abct", map(str, (a, b, c, total)), strict=True))
    assert checked("a - b - (c + 1) * 2 / 4 + -max(a, b) == t", **texts)[1].passed == (not slip)


@pytest.mark.parametrize(
    ("check", "fields"),
    [
        ("a + b = t", {"a": "3½", "b": "0,5", "t": "04"}),
        ("a + b == t", {"a": ".1", "b": "+.2", "t": "0.3"}),
        ("a + b == t", {"a": "1,200", "b": "50", "t": "1250"}),
        ("a + b + c == t", {"a": "", "b": "#", "c": "2", "t": "2"}),
        ("0 < sum(v) <= 'in all'", {"v": ["1", "", "4"], "in all": "5"}),
        ("pass[2] == 4", {"pass": ["1", "4"]}),
        ("a < b", {"a": "", "b": ""}),
        ("round(a / 2) == t", {"a": ["5", "-5", "4.9"], "t": ["3", "-3", "2"]}),
        ("round(a, 2) == t", {"a": "1.005", "t": "1.01"}),
        ("ceil(a * 3) + floor(b) == abs(t)", {"a": "0.1", "b": "2.5", "t": "-3"}),
    ],
)
def test_checks_take_numbers_as_people_write_them(check, fields):
    assert checked(check, **fields)[1].passed


def test_a_sum_that_holds_settles_a_doubt():
    texts, verdict = checked("a + b == t", a={"1": 0.6, "7": 0.39}, b="2", t="9")
    assert (texts, verdict.passed) == (["7", "2", "9"], True)


def test_two_ways_to_add_up_settle_nothing():
    texts, _ = checked("a + b == t", a={"1": 0.6, "7": 0.4}, b={"1": 0.5, "7": 0.5}, t="8")
    assert texts == ["1?", "7?", "8"]


def test_an_inequality_that_every_reading_keeps_settles_nothing():
    assert checked("a <= t", a={"1": 0.6, "7": 0.01}, t="9")[0] == ["1?", "9"]


def test_a_wrong_sum_is_flagged_and_its_clear_ink_is_kept():
    texts, verdict = checked("a + b + c == t", a={"1": 0.95, "7": 0.05}, b="2", c="", t="9")
    assert (texts, verdict.passed) == (["1?", "2?", "", "9?"], False)


def test_a_failed_sum_flags_only_its_unclear_number_if_that_is_the_likely_cause():
    assert checked("a + b == t", a={"1": 0.4, "4": 0.3}, b="2", t="9")[0] == ["1?", "2", "9"]
    assert checked("a + b == t", a={"1": 0.8, "4": 0.2}, b="2", t="9")[0] == ["1?", "2?", "9?"]


def test_a_missing_total_or_a_division_by_zero_fails():
    assert checked("a == t", a="1", t="")[0] == ["1?", "?"]
    for check in "a / b > 0", "a / b != 1", "min(a / b, 1) == 1":
        verdict = checked(check, a="3", b="0")[1]
        assert (verdict.passed, verdict.outcome) == (False, "divides by zero")


def test_a_failed_check_says_what_its_sides_come_to():
    assert checked("t == a + b", a="1.5", b="2", t="4")[1].outcome == "comes to 3.5, not 4"
    assert checked("a <= t", a="7", t="4")[1].outcome == "comes to 7 against 4"


def test_writing_that_may_be_a_number_is_not_taken_for_zero():
    texts, verdict = checked("a + b == t", a={"#": 0.6, "4": 0.3}, b="2", t="2")
    assert (texts, verdict.outcome) == (["#?", "2", "2"], "needs a number in a")


def test_clear_ink_is_kept_though_it_is_doubted_for_another_cause():
    cells = {("a", 0): cell({"3": 0.97, "2": 0.03}).doubted("is covered"), ("t", 0): cell("2")}
    check = Check.parse("a == t", {"a": 1, "t": 1})
    found, (verdict,) = apply_checks([check], cells, dict.fromkeys("at", Rule()))
    assert (found["a", 0].text, verdict.passed) == ("3", False)


def test_a_check_on_rows_flags_only_the_row_that_fails():
    texts, verdict = checked("a * k == t", a=["1", "2"], t=["3", "7"], k="3")
    assert (texts, verdict.rows) == (["1", "2?", "3", "7?", "3?"], (2,))


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("a + == total", "has '==' where it needs a field"),
        ("a + totl == 3", "no field 'totl'; did you mean total"),
        ("a + total", "compares nothing"),
        ("(a == total", "needs \\)"),
        ("two == three", "2 and 3 rows"),
        ("two[3] == 1", "a row of two, from 1 to 2"),
        ("__import__('os') == 1", "no function"),
        ("a ** a == 1", "has '\\*'"),
        ("(" * 500 + "a", "deep"),
        ("1 == 1", "names no field"),
    ],
)
def test_a_bad_check_names_its_cause(check, cause):
    with pytest.raises(InkdigitError, match=cause):
        Check.parse(check, {"a": 1, "total": 1, "two": 2, "three": 3})


@given(st.text("at1 .+-*/()[]<=>,'sum", max_size=14))
def test_any_text_is_a_check_or_a_plain_error(text):
    try:
        checked(text, a="0", t=["1", "2"])
    except InkdigitError:
        return


@pytest.mark.parametrize(
    ("keys", "reading", "expected", "note"),
    [
        ({"max": 10}, {"70": 0.6, "10": 0.39}, "10", ""),
        ({"max": 10}, {"70": 0.97, "10": 0.03}, "70?", "is over 10"),
        ({"min": 1}, "0", "0?", "is under 1"),
        ({"max": 10}, {"": 0.6, "1": 0.3}, "?", ""),
        ({"step": 0.5}, "3½", "3½", ""),
        ({"step": 0.1}, "0.3", "0.3", ""),
        ({"step": 0.5}, "3.2", "3.2?", "is not in steps of 0.5"),
        ({"pattern": "##/##"}, "13/20", "13/20", ""),
        ({"pattern": ["#", "#½"]}, "22", "22?", "does not fit # or #½"),
        ({"choices": [1, 2.5]}, "2½", "2½", ""),
        ({"choices": [1, 2.5]}, "3", "3?", "is not on the list"),
        ({"required": True}, "", "?", "is required"),
    ],
)
def test_rules_pick_or_flag_and_never_rewrite(keys, reading, expected, note):
    rule = Rule.of(keys)
    found = rule.judged(rule.chosen(cell(reading)))
    assert (found.marked_text, found.note) == (expected, note)


def test_a_table_takes_rules_for_single_columns():
    rows = [["#", "#"], ["70", "70"], ["5", ""], ["6", {"70": 0.6, "10": 0.39}]]
    table = with_columns(
        Table(tuple(tuple(map(cell, row)) for row in rows)),
        parse_columns(["2: max=10, required=true"]),
    )
    texts = [[each.marked_text for each in row] for row in table.rows]
    assert texts == [["#", "#"], ["70", "70?"], ["5", "?"], ["6", "10"]]
    with pytest.raises(InkdigitError, match=r"--column '2: mx=1'.*did you mean max"):
        parse_columns(["2: mx=1"])
