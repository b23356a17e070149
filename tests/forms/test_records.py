import csv
import io
from dataclasses import replace

import openpyxl
import pytest
from PIL import Image

from inkdigit.batches import BatchObserver, read_batch
from inkdigit.errors import InkdigitError
from inkdigit.reading import Box, Cell, Form, Page, Reader, Rule, Table
from inkdigit.reading.decision.checks import Check
from inkdigit.reading.forms import Field
from inkdigit.reading.results import Verdict
from inkdigit.reading.words import with_words
from inkdigit.spreadsheets import Entry, write_csv, write_xlsx
from inkdigit.spreadsheets.checked import Checked

CHECK = "q1 + q2 + q3 + q4 == total"


def sheet(form, checks=(), **texts):
    """A ? makes a cell doubtful."""
    boxes = (Box(9 * n, 0, 9, 9) for n in range(99))

    def cell(name, text):
        read = Cell(text.strip("?"), 0.5 if "?" in text else 1, next(boxes))
        return form.fields[name].rule.judged(read)

    fields = {name: tuple(cell(name, t) for t in own.split("|")) for name, own in texts.items()}
    return Entry(Page((), file="a.jpg", fields=fields, checks=checks))


def values_in(file):
    return list(openpyxl.load_workbook(file, data_only=True)["Numbers"].values)


def test_a_folder_becomes_one_row_a_sheet(quiz, inkdigit):
    (quiz / "photos" / "4.jpg").unlink()
    Image.new("L", (300, 300), 200).save(quiz / "photos" / "6.jpg")
    done = inkdigit(
        "read",
        "photos",
        "--form",
        "quiz.toml",
        "--out",
        "a.xlsx",
        "--overlay",
        "seen",
        "--workers",
        1,
    )
    assert done.returncode == 1
    assert "6.jpg: is not a sheet of this form" in done.stderr
    header, *rows = values_in(quiz / "a.xlsx")
    assert header[2:8] == ("status", "failed checks", "student", "name", "group", "q1")
    assert rows[1][2:] == ("ok", None, "041774", "Student 2", "A", 5, 7, 8, 4, 24)
    assert rows[2][2:4] == ("check", CHECK)
    assert rows[3][2].endswith("same sheet as photos/1.jpg")
    assert not any(rows[3][3:])
    assert rows[4][2].startswith("not read")
    assert len(list((quiz / "seen").iterdir())) == 5  # the refused sheet has one too


def test_a_stack_resumes_unless_its_form_has_changed(quiz, form):
    class Stopper(BatchObserver):
        def on_page(self, entry, title):
            raise KeyboardInterrupt

    photos, out = [quiz / "photos" / "1.jpg", quiz / "photos" / "5.jpg"], quiz / "a.csv"
    with pytest.raises(KeyboardInterrupt):
        read_batch(photos, Reader(form=form), out=out, observer=Stopper())
    with pytest.raises(InkdigitError, match="different --form"):
        read_batch(photos, Reader(form=replace(form, checks=())), out=out)
    assert read_batch(photos, Reader(form=form), out=out).duplicates == 1
    first, second = csv.DictReader(io.StringIO(out.read_text("utf-8-sig")))
    assert (first["name"], first["total"], first["status"]) == ("Student 1", "32", "ok")
    assert second["status"].startswith("same sheet as")


def test_a_form_with_rows_repeats_its_id_but_not_its_total(form):
    box = Box(0, 0, 9, 9)
    fields = {"unit": Field(box, 1, Rule("id")), "votes": Field(box, 2), "status": Field(box)}
    form = Form(form.picture, fields)
    entry = sheet(form, (Verdict("votes < 9", False, (2,)),), unit="12", votes="03|9?", status="12")
    write_xlsx([entry], file := io.BytesIO(), form)
    assert [row[2:] for row in values_in(file)] == [
        ("row", "sheet status", "failed checks", "unit", "votes", "status"),
        (1, "ok", None, "12", 3, 12),
        (2, "check", "votes < 9", "12", 9, None),
    ]


@pytest.mark.parametrize("doubt", ["", "?"])
def test_a_name_that_looks_like_a_formula_stays_text(quiz, form, doubt):
    (quiz / "class.csv").write_text('id,=A1\n7,"=HYPERLINK(""x"")"\n')
    rule = Rule.of({"choices": "class.csv"}, quiz)
    form = Form(form.picture, {"@id": Field(Box(0, 0, 9, 9), 1, rule)})
    entry = sheet(form, **{"@id": "7" + doubt})
    write_xlsx([entry], file := io.BytesIO(), form)
    cells = [cell for each in openpyxl.load_workbook(file) for row in each for cell in row]
    assert {
        cell.data_type for cell in cells if "HYPER" in str(cell.value) or cell.value == "=A1"
    } == {"s"}
    write_csv([entry], file := io.BytesIO(), form)
    header, row = csv.reader(io.StringIO(file.getvalue().decode("utf-8-sig")))
    assert (header[-3:-1], row[-2]) == (["'@id", "'=A1"], '\'=HYPERLINK("x")')


def test_the_workbook_follows_what_is_typed_and_gives_it_back(form, tmp_path, resave):
    """The list is sorted, a row of it is deleted, and LibreOffice works out the formulas."""
    failed = (Verdict(CHECK, False),)
    texts = {"student": "041737?", "q1": "1?", "q2": "2?", "q3": "3/4?", "q4": "4?", "total": "?"}
    same = {"student": "041737", "q1": "1", "q2": "2", "q3": "3"}
    sheets = {
        "typed": sheet(form, failed, **texts),
        "fraction": sheet(form, **same, q4="4?", total="10"),
        "confirmed": sheet(form, **same, q4="-05?", total="1"),
        "deleted": sheet(form, **same, q4="4?", total="10"),
        "overtyped": sheet(form, **same, q4="4", total="10"),
    }
    entries = [Entry(replace(each.page, file=name)) for name, each in sheets.items()]
    write_xlsx(entries, path := tmp_path / "a.xlsx", form)
    book = openpyxl.load_workbook(path)
    checks = book["To check"]
    typed = dict(zip(texts, ["041774", 7, "3½", "8,25", None, "18.75"], strict=True))
    for row in checks["A2:I7"]:
        row[1].value = typed[row[5].value]
    checks.move_range("A5:L5", 20, translate=True)  # as a sort moves it
    checks["B8"], checks["C9"], book["Numbers"]["H6"] = "7/10", "x", 9
    for cell in checks[10]:
        cell.value = None
    book.save(path)
    path = resave(path)
    rows = [[value or None for value in row[2:]] for row in values_in(path)[1:]]
    assert rows[0] == ["ok", None, "041774", "Student 2", "A", 7, 3.5, 8.25, None, 18.75]
    assert [(*row[:2], row[8]) for row in rows[1:]] == [
        ("check", CHECK, "7/10"),
        ("ok", None, -5),
        ("check", None, 4),
        ("check", CHECK, 4),
    ]
    checked = Checked.load(path)
    assert checked.strays == []
    assert {source.file: [c.text for c in own] for source, own in checked.pages.items()} == {
        "typed": ["041774", "7", "3½", "8,25", "", "18.75"],
        "fraction": ["7/10"],
        "confirmed": ["-05"],
        "overtyped": ["9"],
    }


def test_a_check_over_a_sheets_rows_follows_a_correction(form, tmp_path, resave):
    box, rows = Box(0, 0, 9, 9), {"votes": 2, "total": 1}
    checks = tuple(Check.parse(text, rows) for text in ("sum(votes) == total", "votes < total"))
    form = Form(form.picture, {"votes": Field(box, 2), "total": Field(box)}, checks)
    page = sheet(form, votes="3|4", total="7").page
    write_xlsx(
        [Entry(replace(page, file=name)) for name in ("a*", "ab")],
        path := tmp_path / "a.xlsx",
        form,
    )
    book = openpyxl.load_workbook(path)
    book["Numbers"]["F5"] = 8
    book.save(path)
    assert [row[3:5] for row in values_in(resave(path))[1:]] == [
        ("ok", None),
        ("ok", None),
        ("check", "sum(votes) == total"),
        ("check", "sum(votes) == total; votes < total"),
    ]


def test_words_are_read_as_text_and_numbers_are_left_alone(quiz):
    header, heading = Cell("#", 1, Box(54, 330, 124, 38)), Cell("12", 1, Box(186, 330, 124, 38))
    page = with_words(Page((), (Table(((header, heading),)),)), Image.open(quiz / "blank.png"))
    assert [(cell.text, cell.kind) for cell in page.tables[0].rows[0]] == [
        ("Question 1", "other"),
        ("12", "number"),
    ]
