import numpy as np
import pytest
from PIL import Image

from inkdigit import read
from inkdigit.cli.form import form as form_command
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
    ],
)
def test_a_mistake_is_named_with_its_field_and_cause(quiz, text, cause):
    (quiz / "bad.toml").write_text(text)
    with pytest.raises(InkdigitError, match=rf"bad\.toml: .*{cause}"):
        Form.load(quiz / "bad.toml")


def test_a_file_saved_by_notepad_opens(quiz):
    (quiz / "form.toml").write_text(f"# é\n{BOX}", encoding="utf-8-sig", newline="\r\n")
    assert list(Form.load(quiz / "form.toml").fields) == ["a"]


def test_the_fields_of_a_blank_sheet_are_proposed(quiz, form):
    form_command(quiz / "blank.png", quiz / "new.toml")
    proposed = list(Form.load(quiz / "new.toml").boxes.values())
    np.testing.assert_allclose(proposed, list(form.boxes.values()), atol=6)
    assert Image.open(quiz / "new-fields.png").size == (760, 620)
    with pytest.raises(InkdigitError, match="already exists"):
        write_form(quiz / "blank.png", quiz / "new.toml")


def test_a_form_made_from_a_tilted_picture_finds_the_fields_on_a_photo(quiz, form):
    tilted = Image.open(quiz / "blank.png").rotate(6, Image.Resampling.BICUBIC, True, fillcolor=245)
    tilted.save(quiz / "tilted.png")
    write_form(quiz / "tilted.png", quiz / "new.toml")
    pages = (read(quiz / "photos" / "1.jpg", form=each) for each in (quiz / "new.toml", form))
    proposed, true = ([cell.corners for (cell,) in page.fields.values()] for page in pages)
    np.testing.assert_allclose(proposed, true, atol=8)
    assert (quiz / "new-flat.png").exists()


def test_a_picture_with_no_boxes_is_refused(tmp_path):
    Image.new("L", (300, 200), 240).save(tmp_path / "white.png")
    with pytest.raises(InkdigitError, match=r"white\.png: has no boxes"):
        write_form(tmp_path / "white.png", tmp_path / "new.toml")
    assert not (tmp_path / "new.toml").exists()
