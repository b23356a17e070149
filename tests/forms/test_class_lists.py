import io
from dataclasses import replace

import openpyxl
import pytest

from inkdigit.reading import Box, Cell, Page, Rule
from inkdigit.reading.detection import TextBox
from inkdigit.reading.forms.combs import counted
from inkdigit.reading.names import named
from inkdigit.spreadsheets import Entry, write_xlsx

BOX = Box(0, 0, 9, 9)
NAMES = Rule.of({"choices": ["Zoë van Dijk", "Ann Smith", "Ian Smith", "Mehmet Yilmaz"]})


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Mehmct Yi1maz", "Mehmet Yilmaz"),
        ("VAN DIJK, ZOE", "Zoë van Dijk"),
        ("an Smith", "Ian Smith?"),
        ("Mehmet", "Mehmet Yilmaz?"),
        ("Roberta Okoro", "#?"),
        ("", "#?"),
    ],
)
def test_a_name_is_sure_only_if_it_is_much_like_just_one(written, expected):
    assert named(Cell("#", 1.0, BOX), written, NAMES).marked_text == expected


def test_the_workbook_lists_who_is_absent_and_who_is_there_twice(form):
    form = form.part_with(["student"])
    ids = list(form.fields["student"].rule.choices.rows)
    pages = [
        Page((), file=f"{n}.jpg", fields={"student": (Cell(text, 1.0, BOX),)})
        for n, text in enumerate([*ids[1:], ids[1].lstrip("0")])
    ]
    write_xlsx(map(Entry, [*pages, replace(pages[3], same_as="3.jpg")]), file := io.BytesIO(), form)
    assert list(openpyxl.load_workbook(file)["Absent or repeated"].values)[1:] == [
        ("student", "041737, Student 1, B", "no sheet"),
        ("student", "041774, Student 2, A", "0.jpg, page 1; 7.jpg, page 1"),
    ]


@pytest.mark.parametrize(
    ("readings", "boxes", "expected"),
    [
        ({"317": 0.99}, " xx", "317?"),
        ({"317": 0.6, "37": 0.39}, " xx", "37"),
        ({"37": 0.99}, "xxx", "37?"),
        ({"37": 0.99}, "x x", "37?"),
        ({"37": 0.99}, "xx ", "37"),
        ({"37": 0.99}, "x  ", "37"),
        ({"31": 0.99}, "x  ", "31?"),
    ],
)
def test_a_number_has_a_digit_for_each_box_with_ink(readings, boxes, expected):
    text = max(readings, key=readings.get)
    cell = Cell(text, readings[text], BOX, hypotheses=(*readings.items(),))
    inks = [TextBox(*BOX) if box == "x" else None for box in boxes]
    assert counted(cell, inks, text).marked_text == expected
