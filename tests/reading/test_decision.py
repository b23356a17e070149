"""The last stage, on hypotheses that are written out here."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit.errors import InkdigitError
from inkdigit.reading import SURE, Box, Cell, Form, Reader, Rule
from inkdigit.reading.decision import Confidence, Evidence, decide_column
from inkdigit.reading.decision.checks import Check
from inkdigit.reading.decision.solving import apply_checks
from inkdigit.reading.detection import TextBox
from inkdigit.reading.recognition import Reading
from inkdigit.reading.results import UNCLEAR

BELIEVING = Confidence({"recogniser": 1.0, "column": 1.0}, {"margin": 1.0})
BOX = Box(0, 0, 9, 9)
numbers = st.from_regex(r"[1-9][0-9]{0,5}([.][0-9]{1,2})?", fullmatch=True)


def evidence(hypotheses, x=0, spelling=None, **box):
    hypotheses = hypotheses if isinstance(hypotheses, dict) else {hypotheses: 1.0}
    spelling = spelling or max(hypotheses, key=hypotheses.get).replace("#", "??")
    return Evidence(TextBox(x, 0, x + 9, 9, **box), Reading(hypotheses, spelling))


def marked(decision):
    return Cell(decision.text, decision.confidence, BOX, doubts=decision.doubts).marked_text


def cell(hypotheses, doubts=()):
    text = max(hypotheses, key=hypotheses.get)
    return Cell(text, hypotheses[text], BOX, doubts=doubts, hypotheses=(*hypotheses.items(),))


@pytest.mark.parametrize(
    ("others", "own", "expected"),
    [
        ("12.1 12.7 11.9 12.4", {"125": 0.6, "12.5": 0.4}, "12.5"),
        ("12.1 12.7 11.9 12.4", {"125": 0.93, "12.5": 0.07}, "12.5?"),
        ("12.1 12.7 11.9 12.4", {"125": 1.0}, "125?"),
        ("12.1 12.7 11.9 12.4", {"12": 1.0}, "12"),
        ("12.1 12.7 11.9 12.4", {"98.5": 1.0}, "98.5"),
        ("34 58 61 27", {"4.5": 1.0}, "4.5?"),
        ("3 5 6 2", {"4½": 1.0}, "4½"),
        ("34 58 61 27 45 80", {"#": 0.85, "11": 0.15}, "11?"),
        ("# # # # # # #", {"111": 0.98, "#": 0.02}, "111?"),
        ("# # # # # # #", {"#": 0.8, "7": 0.2}, "#"),
        ("# 0 7 0 # 0 34 # 4 8", {"0": 0.99}, "0"),
        ("0 # 0 6 # 0", {"0": 1.0}, "0?"),  # o, b and other letters
        ("# #", {"37": 1.0}, "37?"),
        ("# # 34 58 61", {"27": 0.95}, "27"),  # headings say nothing of what is under them
        ("12.1", {"125": 1.0}, "125"),
        (".26 .98 .15 .82", {"58": 0.6, ".58": 0.4}, ".58"),
        (".26 .98 .15 .82", {"58": 1.0}, "58?"),
        ("9 56 .15 65", {"58": 0.75, ".58": 0.25}, "58?"),
        ("759 761 748 755 760", {"153": 0.6, "753": 0.4}, "753?"),
        ("759 761 748 755 760", {"153": 0.2, "753": 0.8}, "753"),
        ("759 761 748 755 760", {"153": 0.99, "753": 0.01}, "153"),
    ],
)
def test_a_column_settles_or_raises_a_doubt_and_never_overrules_clear_ink(others, own, expected):
    column = [[evidence(each)] for each in (*others.split(), own)]
    assert marked(decide_column(column, BELIEVING)[-1]) == expected


@pytest.mark.parametrize(("numeric", "expected"), [(0.9, "#?"), (0.1, "#")])
def test_letters_are_doubted_where_the_finder_sees_a_number(numeric, expected):
    column = [[evidence(each)] for each in ("12", "#", "34", "#")]
    column.append([evidence("#", numeric=numeric)])
    assert marked(decide_column(column, BELIEVING)[-1]) == expected


@pytest.mark.parametrize(
    ("others", "whole", "expected"),
    [("312 587", 1.0, "460"), ("31 58 27", 1.0, "460?"), ("312 587 274", 0.6, "460?")],
)
def test_only_whole_numbers_of_its_shape_show_that_a_number_is_whole(others, whole, expected):
    column = [[evidence(text, whole=whole)] for text in others.split()]
    *_, last = decide_column([*column, [evidence("460", whole=0.6)]], BELIEVING)
    assert marked(last) == expected


def test_a_column_of_numbers_does_not_make_a_stray_mark_a_second_number():
    column = [[evidence(each)] for each in ("12", "34", "58", "27", "61", "45")]
    column.append([evidence("30"), evidence({"#": 0.7, "1": 0.3}, 50, spelling="*")])
    assert marked(decide_column(column, BELIEVING)[-1]) == "30?"


def test_cells_that_are_all_unclear_in_one_way_do_not_settle_one_another():
    column = [[evidence({text: 0.6, f".{text}": 0.4})] for text in ("26", "98", "15", "82", "58")]
    assert all(marked(each).endswith("?") for each in decide_column(column, BELIEVING))


@pytest.mark.parametrize(
    ("written", "expected", "reason"),
    [
        ([], "", None),
        ([evidence("4"), evidence("7", 50)], "4 7?", "more than one number"),
        ([evidence("#", spelling="-"), evidence("7", 50)], "7?", "minus sign"),
        ([evidence("7"), evidence("#", 50, spelling="-")], "7", None),
        ([evidence("7"), evidence("#", 50)], "7?", "letters"),
        ([evidence("7"), evidence("#", 50, printed=1)], "7", None),
        ([evidence("7", whole=0.6)], "7?", "part of a longer number"),
        ([evidence({"#": 0.8, "7": 0.2})], "#?", "may hold a number"),
        ([evidence("#", text="630")], "630?", "letters"),
        ([evidence({"#": 0.6, "1": 0.4}, spelling="*", text="1")], "1?", None),
    ],
)
def test_a_doubt_has_its_reason(written, expected, reason):
    (decision,) = decide_column([written], BELIEVING)
    assert marked(decision) == expected
    assert [reason in why for why in decision.doubts] == [True] * bool(reason)


@pytest.mark.parametrize(("probability", "expected"), [(0.98, "?"), (0.5, "")])
def test_a_clear_digit_that_the_finder_passed_over_is_not_surely_nothing(probability, expected):
    ink = evidence({"2": probability, "": 1 - probability}, spelling="2", strength=0.16)
    (decision,) = decide_column([[ink]], Confidence({"bias": -9.0}, {"margin": 1.0}))
    assert marked(decision) == expected


@given(st.floats(0, 1), st.lists(st.sampled_from([UNCLEAR, "runs across a line"]), max_size=3))
def test_a_cell_has_doubts_exactly_when_it_is_not_sure(confidence, doubts):
    found = Cell("7", confidence, BOX, doubts=tuple(doubts)).as_json()
    assert found["sure"] == (not found["doubts"]) == (found["confidence"] >= SURE)
    assert ("runs across a line" in found["doubts"]) == ("runs across a line" in doubts)


def test_alternatives_are_the_next_likeliest_readings():
    found = cell({"17": 0.05, "11": 0.6, "77": 0.0001, "71": 0.3}).as_json()["alternatives"]
    assert found == [{"text": "71", "confidence": 0.3}, {"text": "17", "confidence": 0.05}]


@pytest.mark.parametrize("pattern", ["##.#", r"\d+\.\d", r"\d{2},\d"])
def test_a_pattern_finds_a_faint_point(pattern):
    assert Rule.expecting([pattern]).held(cell({"125": 0.6, "12.5": 0.4})).marked_text == "12.5"


def test_a_pattern_that_every_reading_fits_settles_nothing():
    assert Rule.expecting(["##"]).held(cell({"58": 0.7, "53": 0.02})).marked_text == "58?"


def test_choices_settle_a_close_call_but_not_between_two_of_them():
    written = cell({"412": 0.55, "472": 0.45})
    assert Rule.expecting(choices=["472", "999"]).held(written).marked_text == "472"
    assert Rule.expecting(choices=["472", "412"]).held(written).marked_text == "412?"


@pytest.mark.parametrize(("listed", "written"), [("417", "0417"), ("0417", "417"), ("0", "00")])
def test_every_list_passes_over_leading_zeros(listed, written):
    for constraint in Rule.expecting(choices=[listed]), Rule.of({"choices": [listed]}):
        assert constraint.held(cell({written: 0.99})).marked_text == written


@given(numbers, numbers, st.floats(SURE, 1))
def test_what_is_expected_never_rewrites_clear_ink(written, listed, probability):
    clear = cell({listed + "0": 1 - probability, written + "1": probability})
    assert Rule.expecting(choices=[listed + "0"]).held(clear).marked_text == written + "1?"


@st.composite
def unclear_cells(draw):
    texts = draw(st.lists(st.sampled_from([*"1279", "2½", "11", "#", ""]), min_size=1, unique=True))
    weights = [draw(st.floats(0.001, 1)) ** 3 for _ in range(len(texts) + 1)]
    doubts = draw(st.sampled_from([(), (), ("runs across a line",)]))
    return cell({text: w / sum(weights) for text, w in zip(texts, weights, strict=False)}, doubts)


def assert_no_doubt_is_hidden(before, after):
    assert {*before.doubts} - {UNCLEAR} <= {*after.doubts}
    assert after.text == before.text or not before.sure
    if after.sure and not before.sure:
        assert after.kind == "number"
        assert dict(before.hypotheses)[after.text] >= 0.1


@given(
    unclear_cells(),
    st.sampled_from(
        [{"pattern": "#"}, {"max": 5}, {"choices": [2, 9]}, {"choices": [11]}, {"step": 1}]
    ),
)
def test_a_constraint_never_hides_a_doubt(written, keys):
    assert_no_doubt_is_hidden(written, Rule.of(keys).held(written))


@given(st.lists(unclear_cells(), min_size=3, max_size=3))
def test_a_check_never_hides_a_doubt_and_passes_only_on_what_is_given(written):
    cells = {(name, 0): each for name, each in zip("abt", written, strict=True)}
    check = Check.parse("a + b == t", dict.fromkeys("abt", 1))
    checked, (verdict,) = apply_checks([check], cells, dict.fromkeys("abt", Rule()))
    for place, before in cells.items():
        assert_no_doubt_is_hidden(before, checked[place])
    a, b, total = (float(c.text.replace("½", ".5").strip("#") or 0) for c in checked.values())
    is_unread = any(cell.text == "#" and not cells[place].sure for place, cell in checked.items())
    assert verdict.passed == (a + b == total and not is_unread)


def test_a_mark_that_was_left_out_of_a_sum_stays_a_doubtful_number():
    written = {"a": cell({"2½": 0.6, "#": 0.4}), "b": cell({"7": 1.0}), "t": cell({"7": 1.0})}
    check = Check.parse("a + b == t", dict.fromkeys(written, 1))
    cells = {(name, 0): each for name, each in written.items()}
    checked, (verdict,) = apply_checks([check], cells, dict.fromkeys(written, Rule()))
    assert (checked["a", 0].marked_text, verdict.passed) == ("2½?", False)


def test_a_bad_pattern_is_named():
    with pytest.raises(InkdigitError, match=r"\(12: is not a pattern"):
        Rule.expecting(["(12"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"form": Form(None, {}), "table": True}, "a form has its own fields"),
        ({"form": Form(None, {}), "expected": Rule(max=5)}, "in the form's file"),
        ({"columns": {1: Rule(max=5)}}, "--column needs --table"),
        ({"words": True}, "--words needs"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, cause):
    with pytest.raises(InkdigitError, match=cause):
        Reader(**options)
