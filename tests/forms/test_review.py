from inkdigit.reading import Box, Cell
from inkdigit.reading.forms.review import reviewed


def cells_of(**texts):
    def cell(text):
        return Cell(text.rstrip("?"), 0.8 if "?" in text else 1.0, Box(0, 0, 9, 9))

    return {(name, 0): cell(text) for name, text in texts.items()}


def test_a_correction_that_makes_a_sum_hold_lifts_the_doubt_from_the_rest(form):
    cells = cells_of(student="041737", q1="1?", q2="2", q3="3", q4="4", total="16")
    before, after = reviewed(form, cells, {}), reviewed(form, cells, {("q1", 0): "7"})
    assert (before.checks[0].passed, before.fields["q2"][0].sure) == (False, False)
    assert (after.checks[0].passed, after.fields["q2"][0].sure) == (True, True)


def test_a_slip_in_typing_makes_no_other_number_sure(form):
    texts = {"student": "041737", "q1": "3", "q2": "4", "q3": "1", "q4": "1", "total": "9"}
    cells = {(name, 0): Cell(text, 1.0, Box(0, 0, 9, 9)) for name, text in texts.items()}
    cells["q1", 0] = Cell("3", 0.85, Box(0, 0, 9, 9), hypotheses=(("3", 0.85), ("2", 0.15)))
    page = reviewed(form, cells, {("q2", 0): "5"})
    assert (page.fields["q1"][0].marked_text, page.checks[0].passed) == ("3?", False)
