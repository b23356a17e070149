import cv2
import numpy as np
import pytest
from PIL import Image

from inkdigit import read
from inkdigit.cli.form import form as form_command
from inkdigit.cli.read import read as read_command
from inkdigit.errors import InkdigitError
from inkdigit.reading import Form
from inkdigit.reading.forms.drafting import write_form

START = 'picture = "blank.png"\n[fields.a]\n'
BOX = START + "box = [50, 370, 132, 80]\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("picture = blank.png", "TOML.*line 1"),
        ("version = 2\n" + BOX, "version 2"),
        ('picture = "gone.png"', "gone.png: No such file"),
        ('picture = "blank.png"', "has no fields"),
        (START + "box = [1, 2, 3]", "field a: needs box"),
        (START + "box = [700, 370, 132, 80]", "field a: .*leaves the picture, which is 760 by 620"),
        (BOX + "rows = 0", "field a: rows"),
        (BOX + "maximum = 3", "field a: .*did you mean max"),
        (BOX + 'max = "3"', "field a: max must be a number"),
        (BOX + "min = 5\nmax = 3", "field a: min is more than max"),
        (BOX + 'pattern = "(#"', "field a: .*not a pattern"),
        (BOX + 'choices = "gone.csv"', "field a: .*gone.csv"),
        (BOX + 'checks = ["a == 1"]', "field a: checks must stand above"),
        ('checks = ["a == b"]\n' + BOX, "check 'a == b': there is no field 'b'"),
        ('picture = "C:\\Users\\blank.png"', "line 1: write a path with /"),
        ('picture = "scans\\new.png"', "write a path with /"),
        (BOX + "kind = \u201cid\u201d", "line 4: type straight quotes"),
        (BOX + "required = True", "line 4: type true or false"),
        (BOX + "step = 0,5", "line 4: type a decimal point"),
        (BOX + "choices = [12, 007]", 'line 4: .*"007"'),
        (BOX + "kind = id", "line 4: put words in quotes"),
        (BOX + "digits = 0", "field a: digits must be"),
        (BOX + 'options = ["A", "A"]', "field a: each option"),
        (BOX + "page = 2", "field a: has no page 2"),
        (BOX + "[fields.b]\nbox = [60, 380, 40, 40]", "field b: its box lies inside that of a"),
        (BOX + "[fields.b]\nbox = [110, 370, 132, 80]", "field a: its box overlaps that of b"),
    ],
)
def test_a_mistake_is_named_with_its_field_and_cause(quiz, text, cause):
    (quiz / "bad.toml").write_text(text)
    with pytest.raises(InkdigitError, match=rf"bad\.toml: .*{cause}"):
        Form.load(quiz / "bad.toml")


def test_a_file_saved_by_notepad_opens(quiz):
    (quiz / "form.toml").write_text(f"# é\n{BOX}", encoding="utf-8-sig", newline="\r\n")
    assert list(Form.load(quiz / "form.toml").fields) == ["a"]


@pytest.mark.parametrize(
    ("box", "key"), [("[50, 370, 264, 80]", "digits"), ("[50, 290, 132, 160]", "rows")]
)
def test_a_box_that_spans_a_rule_is_named_and_its_value_flagged(quiz, box, key):
    (quiz / "wide.toml").write_text(f"{START}box = {box}\n[fields.b]\nbox = [260, 170, 264, 60]")
    with pytest.warns(UserWarning, match=f"field a: its box spans a printed rule.*{key}"):
        wide = Form.load(quiz / "wide.toml")
    assert len(wide.warnings) == 1  # the row of digit boxes is one number
    assert "spans a printed rule" in read(quiz / "photos" / "1.jpg", form=wide).fields["a"][0].note


def test_a_file_of_format_1_opens_whole(quiz):
    """With every key that 0.3.0 had."""
    (quiz / "old.toml").write_text(
        """version = 1
        picture = "blank.png"
        page = 1
        checks = ["sum(marks) <= 'the total'"]
        [fields.student]
        box = [260, 170, 264, 60]
        choices = "class.csv"
        choices_column = "id"
        pattern = "######"
        required = true
        [fields.marks]
        box = [50, 370, 138, 80]
        rows = 2
        min = 0
        max = 10
        step = 0.5
        choices = [0, 5, 10]
        [fields."the total"]
        box = [178, 370, 132, 80]
        [fields.name]
        box = [50, 500, 400, 40]
        kind = "words"
        """
    )
    old = Form.load(quiz / "old.toml")
    student, marks, total, name = (field.rule for field in old.fields.values())
    assert [rule.kind for rule in (student, marks, total, name)] == ["id", *["number"] * 2, "words"]
    assert (student.headings, student.required, student.patterns) == (
        ("name", "group"),
        True,
        ("######",),
    )
    assert (marks.min, marks.max, marks.step, len(marks.listed)) == (0, 10, 0.5, 3)
    assert (len(old.boxes), len(old.checks), old.warnings) == (5, 1, [])


def test_a_second_form_is_an_error(quiz):
    with pytest.raises(InkdigitError, match="--form is given twice"):
        read_command([str(quiz / "photos")], forms=[quiz / "quiz.toml"] * 2)


def test_a_stack_gives_the_places_that_are_written_in_and_a_blank(quiz, form):
    Image.new("L", (300, 300), 200).save(quiz / "photos" / "0.jpg")
    draft = write_form(sorted((quiz / "photos").iterdir())[:5], quiz / "new.toml")
    assert (draft.sheets, draft.misfits) == (4, [str(quiz / "photos" / "0.jpg")])
    assert [field.rule.digits for field in draft.fields.values()] == [6, *[None] * 5]
    proposed = Form.load(quiz / "new.toml")
    pages = (read(quiz / "photos" / "5.jpg", form=each) for each in (proposed, form))
    corners, true = ([cell.corners for (cell,) in page.fields.values()] for page in pages)
    np.testing.assert_allclose(corners, true, atol=8)
    for x, y, width, height in list(proposed.boxes.values())[1:]:
        assert np.ptp(proposed.picture[y + 8 : y + height - 8, x + 8 : x + width - 8]) < 80


def test_the_fields_of_a_blank_sheet_are_proposed(quiz, form):
    form_command([str(quiz / "blank.png")], quiz / "new.toml")
    proposed = list(Form.load(quiz / "new.toml").boxes.values())
    np.testing.assert_allclose(proposed, list(form.boxes.values()), atol=6)
    assert Image.open(quiz / "new-fields.png").size == (760, 620)
    with pytest.raises(InkdigitError, match="already exists"):
        write_form([quiz / "blank.png"], quiz / "new.toml")


def test_a_form_made_from_a_tilted_picture_finds_the_fields_on_a_photo(quiz, form):
    tilted = Image.open(quiz / "blank.png").rotate(6, Image.Resampling.BICUBIC, True, fillcolor=245)
    tilted.save(quiz / "tilted.png")
    write_form([quiz / "tilted.png"], quiz / "new.toml")
    pages = [read(quiz / "photos" / "1.jpg", form=each) for each in (quiz / "new.toml", form)]
    assert pages[0].text.split() == ["041737", "7", "9", "10", "6", "32"]
    proposed, true = ([cell.corners for (cell,) in page.fields.values()] for page in pages)
    np.testing.assert_allclose(proposed, true, atol=8)
    assert (quiz / "new-flat.png").exists()


def test_numbers_with_no_rules_between_them_are_fields_and_a_table_is_no_comb(quiz, benchmarks):
    from sheets import handwritten, printed, stamp

    page, rng = np.zeros((900, 700), np.float32), np.random.default_rng(0)
    stamp(page, printed("Scores of the evening, by table and by round", 28), 50, 60)
    cv2.rectangle(page, (400, 130, 160, 180), 0.9, 2)
    for row in range(3):
        stamp(page, printed(f"Table {'ABC'[row]}", 24), 50, 160 + 60 * row)
        stamp(page, 0.8 * handwritten(str(345 + row), 30, rng), 440, 160 + 60 * row)
    for row, column in np.ndindex(4, 3):
        cv2.rectangle(page, (200 + 90 * column, 450 + 60 * row, 91, 61), 0.9, 2)
        ink = handwritten(str(23 + 11 * row + column), 28, rng)
        stamp(page, 0.8 * ink, 220 + 90 * column, 480 + 60 * row)
    Image.fromarray((240 * (1 - page)).astype(np.uint8)).save(quiz / "one.png")
    fields = write_form([quiz / "one.png"], quiz / "new.toml").fields.values()
    assert [field.rule.digits for field in fields] == [None] * 15


def test_a_tall_digit_in_a_real_picture_is_no_rule(samples):
    assert not Form.load(samples / "evaluate/forms/creased-tally/form.toml").warnings


def test_a_picture_with_no_boxes_is_refused(tmp_path):
    Image.new("L", (300, 200), 240).save(tmp_path / "white.png")
    with pytest.raises(InkdigitError, match=r"white\.png: has no boxes"):
        write_form([tmp_path / "white.png"], tmp_path / "new.toml")
    assert not (tmp_path / "new.toml").exists()
