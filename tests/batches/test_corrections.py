"""Carrying a checked workbook's corrections along, with a reader that gives what it is told to."""

import csv
import datetime
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit.batches import batch, read_batch
from inkdigit.errors import InkdigitError
from inkdigit.reading import Box, Cell, Form, Page, Reader, Table
from inkdigit.reading.decision.checks import Check
from inkdigit.reading.decision.column_options import parse_columns
from inkdigit.reading.forms import Field
from inkdigit.reading.training.fine_tuning import load_crops
from inkdigit.spreadsheets import Entry, write_xlsx
from inkdigit.spreadsheets.checked import Checked
from inkdigit.spreadsheets.examples import write_crops

OLD = Path(__file__).parents[1] / "fixtures" / "0.3.0"
ROWS = "# # #|11 2? 3,5|14 5 07?|17 8 9"


def cells_of(rows, shift=0):
    """A ? makes a cell doubtful."""
    return tuple(
        tuple(
            Cell(text.strip("?"), 0.5 if "?" in text else 1, Box(100 * c + shift, 50 * r, 100, 50))
            for c, text in enumerate(row.split())
        )
        for r, row in enumerate(rows.split("|"))
    )


@dataclass(frozen=True)
class Told(Reader):
    rows: str = ROWS
    shift: int = 0

    def read_sheets(self, image):
        return [self.read_page(image)]

    def read_page(self, image):
        cells = cells_of(self.rows, self.shift)
        if self.form:
            return self.finished(
                Page((), fields=dict(zip(self.form.fields, cells, strict=True))), image
            )
        return self.finished(Page((), (Table(cells),)), image)


@pytest.fixture(scope="module")
def told():
    return Told(table=True)


@pytest.fixture
def adder(told):
    fields = {name: Field(Box(0, 0, 9, 9)) for name in ("a", "b", "total")}
    form = Form(
        np.zeros((9, 9)), fields, (Check.parse("a + b == total", dict.fromkeys(fields, 1)),)
    )
    return replace(told, table=False, form=form, rows="1?|2|9")


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "FEW_PAGES", 9)
    Path("in").mkdir()
    photo("a", 10)


def photo(name, grey):
    Image.new("L", (400, 400), grey).save(f"in/{name}.png")


def type_in(path, numbers=(), to_check=()):
    book = openpyxl.load_workbook(path)
    for title, typed in ("Numbers", numbers), ("To check", to_check):
        for address, value in dict(typed).items():
            book[title][address] = value
    book.save(path)


def carried(reader, corrections="one.xlsx"):
    """Each row of the CSV file from its note on, and what found no place."""
    summary = read_batch("in", reader, corrections=corrections, out="out.csv", overwrite=True)
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        rows = [row[2 if reader.form else 5 :] for row in csv.reader(file)]
    return rows[1:], summary.unplaced


def test_corrections_last_through_more_photos_another_reading_and_another_workbook(told):
    read_batch("in", told, out="one.xlsx")
    type_in("one.xlsx", {"F4": 71}, {"B2": "7/10", "C3": "x"})
    before = Path("one.xlsx").read_bytes()
    Path("in/a.png").rename("in/b.png")
    photo("a", 20)  # a namesake
    read_batch("in", replace(told, shift=7), corrections="one.xlsx", out="two.xlsx")
    type_in("two.xlsx", {"G7": 80})
    rows, unplaced = carried(replace(told, rows=ROWS.replace("07?", "1")), "two.xlsx")
    assert rows[0] == ["11", "2", "3.5", "2: is not written clearly"]
    assert rows[3:] == [["11", "7/10", "3.5", ""], ["14", "5", "07", ""], ["71", "80", "9", ""]]
    assert (unplaced, Path("one.xlsx").read_bytes()) == ([], before)


@settings(max_examples=20)
@given(st.permutations(range(3)), st.integers(0, 8), st.integers(20, 999), st.integers(1, 9))
def test_a_correction_keeps_its_cell_however_rows_are_sorted_and_columns_put_in(
    tmp_path_factory, order, cell, value, inserted
):
    path, (row, column) = tmp_path_factory.getbasetemp() / "sorted.xlsx", divmod(cell, 3)
    cells = cells_of(ROWS)
    write_xlsx([Entry(Page((), (Table(cells),), "a"))], path)
    sheet = (book := openpyxl.load_workbook(path))["Numbers"]
    sheet.cell(row + 2, column + 6).value = value
    rows = list(sheet.values)[1:]
    sheet.delete_rows(2, 3)
    for index in order:
        sheet.append(rows[index])
    sheet.insert_cols(inserted)
    book.save(path)
    checked = Checked.load(path)
    ((only,),) = checked.pages.values()
    assert (only.text, only.corners) == (str(value), cells[row + 1][column].box.corners)
    assert checked.strays == []


def two_tables(path):
    """The second is wider than the sheet's first row, so its last columns have no heading there."""
    tables = Table(cells_of("1 2")), Table(cells_of("3 4 5 6", shift=200))
    write_xlsx([Entry(Page((), tables, "a"))], path)
    return openpyxl.load_workbook(path)


def typed_in(book):
    book.save("one.xlsx")
    checked = Checked.load(Path("one.xlsx"))
    return [(c.read, c.text) for own in checked.pages.values() for c in own], checked.strays


@pytest.mark.parametrize(
    ("deleted", "places"), [(5, "$E:$E $F:$F $G:$G $H:$H"), (8, "$F:$F $G:$G #REF! $H:$H")]
)
def test_a_deleted_column_makes_no_corrections_of_those_after_it(deleted, places):
    sheet = (book := two_tables("one.xlsx"))["Numbers"]
    sheet["I5"] = 60
    sheet.delete_cols(deleted)
    for number, place in enumerate(places.split(), 6):  # as a spreadsheet moves them
        book.defined_names[f"as_read_Numbers.{number}"].value = f"Numbers!{place}"
    assert typed_in(book) == ([("6", "60")], [])


def test_a_column_may_be_given_the_heading_that_another_had():
    sheet = (book := two_tables("one.xlsx"))["Numbers"]
    sheet["F1"], sheet["G1"], sheet["G2"] = "id", 1, 20
    assert typed_in(book) == ([("2", "20")], [])


@pytest.mark.parametrize(("column", "name"), [*enumerate(["file", "page", "table", "row"], 1)])
def test_a_workbook_whose_rows_cannot_be_told_apart_is_refused(column, name):
    (book := two_tables("one.xlsx"))["Numbers"].delete_cols(column)
    with pytest.raises(InkdigitError, match=f"Numbers has lost its column '{name}'"):
        typed_in(book)


def test_checks_and_statuses_are_worked_out_again(adder):
    read_batch("in", adder, out="one.xlsx")
    type_in("one.xlsx", {"E2": 6})
    assert carried(adder)[0][0][:3] == ["check", "a + b == total", "6"]
    type_in("one.xlsx", {"E2": 7})
    assert carried(adder) == ([["ok", "", "7", "2", "9", ""]], [])


def test_a_tables_rules_and_checks_judge_what_was_typed(told):
    columns = parse_columns(["1: name='a', max=10", "2: name='b'", "3: name='c'"])
    reader = replace(told, columns=columns, checks=["a + b == c"], rows="1 2 4|3 4 9")
    read_batch("in", reader, out="one.xlsx")
    type_in("one.xlsx", {"H2": 3, "F3": 11, "H3": 15})
    assert carried(reader)[0] == [["1", "2", "3", ""], ["11", "4", "15", "a: is over 10"]]


def test_what_finds_no_place_is_reported(told):
    photo("b", 20)
    read_batch("in", told, out="one.xlsx")
    type_in("one.xlsx", {"F2": 41, "F4": 42, "F5": 43, "J2": "late"})
    photo("b", 30)
    rows, unplaced = carried(replace(told, rows=ROWS.rpartition("|")[0]))
    assert [row[0] for row in rows] == ["41", "14", "11", "14"]
    assert [each.split("'")[1] for each in unplaced] == ["late", "43", "42"]


def test_a_slip_of_the_hand_is_doubted_until_it_is_confirmed(told):
    read_batch("in", reader := replace(told, rows="1? 2?"), out="one.xlsx")
    type_in("one.xlsx", to_check={"B2": "l2", "B3": "absent", "C3": "x"})
    assert carried(reader)[0] == [["l2", "absent", "1: is not a number"]]


def test_a_date_and_a_shifted_column_are_doubted(told):
    reader = replace(told, rows="|".join(f"{n} 1" for n in range(6)))
    read_batch("in", reader, out="one.xlsx")
    type_in("one.xlsx", {f"F{n + 2}": 5 - n for n in range(6)} | {"G2": datetime.date(2026, 7, 10)})
    rows, _ = carried(reader)
    assert rows[0][:2] == ["5", "1"]
    assert "made a date" in rows[0][2]
    assert all("most of its column" in row[2] for row in rows)


def test_no_workbook_is_replaced_while_it_alone_holds_a_correction(told):
    for _ in range(2):
        read_batch("in", told, out="one.xlsx", overwrite=True)
    type_in("one.xlsx", {"F2": 41})
    for _ in range(2):
        read_batch("in", told, corrections="one.xlsx", out="two.xlsx", overwrite=True)
    for out in "one.xlsx", "two.xlsx":
        with pytest.raises(InkdigitError, match="holds corrections"):
            read_batch("in", told, out=out, overwrite=True)
    with pytest.raises(InkdigitError, match="is one of the inputs"):
        read_batch("in", told, corrections="one.xlsx", out="one.xlsx", overwrite=True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("in/a.png", "is damaged"), ("other.xlsx", "is not a workbook that"), ("none", "No such")],
)
def test_a_bad_workbook_is_named_with_the_cause(told, name, cause):
    openpyxl.Workbook().save("other.xlsx")
    with pytest.raises(InkdigitError, match=f"^{name}: {cause}"):
        carried(told, name)


def test_a_workbook_of_0_3_0_gives_its_corrections(told, adder):
    shutil.copy(OLD / "tables.xlsx", "one.xlsx")
    assert not Checked.load(Path("one.xlsx"))
    type_in("one.xlsx", {"C5": 71}, {"B2": 4})
    rows, unplaced = carried(replace(told, rows=ROWS.replace("|11", "|0 0 0|11")))
    assert [row[:3] for row in rows[1:]] == [
        ["11", "4", "3.5"],
        ["14", "5", "07"],
        ["71", "8", "9"],
    ]
    assert ("older workbook" in rows[3][3], unplaced) == (True, [])
    with pytest.raises(InkdigitError, match="holds corrections"):
        read_batch("in", told, out="one.xlsx", overwrite=True)

    shutil.copy(OLD / "form.xlsx", "one.xlsx")
    type_in("one.xlsx", to_check={"B2": 7})
    assert carried(adder)[0][0][1:5] == ["", "7", "2", "9"]


def test_fine_tuning_gets_the_checked_cells_from_their_photos(told):
    read_batch("in", replace(told, rows="|".join(["1? 2? 3? 4"] * 7)), out="one.xlsx")
    type_in("one.xlsx", to_check={f"C{row}": "x" for row in range(3, 22)})
    (folder := Path("crops")).mkdir()
    with pytest.raises(InkdigitError, match="has 19 numbers"):
        write_crops(Path("one.xlsx"), folder)
    type_in("one.xlsx", to_check={"B2": "77"})
    write_crops(Path("one.xlsx"), folder)
    crops = load_crops(folder)
    assert (len(crops), crops[0].text[:3]) == (20, "77" + crops[1].text[1:])
    photo("a", 99)
    with pytest.raises(InkdigitError, match="missing or has changed"):
        write_crops(Path("one.xlsx"), folder)


def test_an_id_whose_zero_the_spreadsheet_dropped_is_doubted(told):
    read_batch("in", reader := replace(told, rows="0417? 1"), out="one.xlsx")
    type_in("one.xlsx", {"F2": 418})
    assert carried(reader)[0] == [
        ["418", "1", "1: may have lost its zeros in front as it was typed"]
    ]


def test_a_sheet_that_was_photographed_twice_fails_its_check_once(adder):
    page, summary = adder.read_page(None), batch.Summary()
    for each in page, replace(page, same_as="a.png"):
        summary.count(Entry(each))
    assert (summary.failed_checks, summary.duplicates) == (1, 1)
