import io
import json
from base64 import b64decode, b64encode

import openpyxl
import pytest
from PIL import Image
from web_driving import saved

from inkdigit.reading import Box, Cell, Number, Page, Table, read
from inkdigit.web import sheets
from inkdigit.web.records import record_of


def upload(client, content, name="sheet", **more):
    answer = client.post("api/setups/default/file", params={"name": name} | more, content=content)
    return [json.loads(line) for line in answer.text.splitlines()]


def texts(found):
    (page,) = found["reading"]["pages"]
    return sorted(number["text"] for line in page["lines"] for number in line)


def test_a_photo_comes_back_upright_and_read_as_the_command_reads_it(client, sheet):
    (exif := Image.Exif())[0x0112] = 6  # it is stored on its side
    (found,) = upload(client, saved(sheet.rotate(90, expand=True), "PNG", exif=exif))
    assert Image.open(io.BytesIO(b64decode(found["picture"]))).size == sheet.size
    assert texts(found) == sorted(read(sheet).text.split()) != []


def test_each_page_of_a_pdf_is_a_sheet(client, sheet):
    blank = Image.new("L", sheet.size, 255)
    pdf = saved(blank, "PDF", save_all=True, append_images=[sheet], resolution=200)
    found = upload(client, pdf)
    assert [(each["page"], bool(texts(each))) for each in found] == [(1, False), (2, True)]
    assert [each["page"] for each in upload(client, pdf, first=2)] == [2]
    assert [each["page"] for each in upload(client, pdf, last=1)] == [1]
    (cut,) = upload(client, pdf[: len(pdf) // 2], "cut.pdf")
    assert cut["error"] == "cut.pdf: is damaged or cut short"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"words", "is not a picture"), (b"%PDF-1.4", "is damaged")],
)
def test_a_bad_file_is_named_with_the_cause(client, content, cause):
    (found,) = upload(client, content, "../a.png")
    assert found["error"].startswith("../a.png: ")
    assert cause in found["error"]


def test_a_fault_on_one_page_does_not_hold_up_the_next(sheet, monkeypatch):
    answers = iter([{"lines": []}])
    monkeypatch.setattr(sheets, "read", lambda *_: next(answers))
    tiff = saved(sheet, "TIFF", save_all=True, append_images=[sheet, sheet])
    found = sheets.read_upload(None, tiff, "a.tiff")
    assert ["a fault" in page.get("error", "") for page in found] == [False, True, True]


def test_too_many_pages_are_refused_at_once(client):
    dot = Image.new("L", (1, 1))
    (found,) = upload(client, saved(dot, "TIFF", save_all=True, append_images=[dot] * 200))
    assert "limit of 200 pages" in found["error"]


def view_of(client, page, *corrections):
    sheet = {"page": record_of(page), "corrections": corrections}
    return client.post("api/setups/default/view", json=[sheet]).json()


def test_each_number_is_shown_once(client):
    row = Cell("5", 1, Box(0, 0, 50, 30)), Cell("", 1, Box(50, 0, 50, 30))
    inside = Number("5", 1, Box(10, 10, 8, 9), cell_box=row[0].box)
    outside = Number("5", 1, Box(10, 90, 8, 9))
    found = view_of(client, Page(((inside,), (outside,)), (Table((row,)),)))
    assert [cell.get("ink") for cell in found["tables"][0][0]] == [[*inside.box], None]
    assert [[number["ink"] for number in line] for line in found["lines"]] == [[[*outside.box]]]


def test_a_page_that_is_not_sound_is_refused(client):
    cell = Cell("5", 1, Box(0, 0, 50, 30))
    assert "uneven rows" in view_of(client, Page((), (Table(((cell,), ())),)))["error"]
    assert "no place" in view_of(client, Page(((cell,),)), {"text": "1"})["error"]
    assert "another form" in view_of(client, Page((), fields={"a": (cell,)}))["error"]


def test_a_workbook_holds_numbers_outside_tables_and_failed_pages_and_no_formula(client):
    table = Table(((Cell("=1+1", 1, Box(0, 0, 9, 9)),),))
    good = {"page": record_of(Page(((Number("0007", 1, Box(0, 50, 9, 9)),),), (table,), "=a"))}
    failed = {"page": record_of(Page((), file="b.pdf", page=2)), "error": "b.pdf: is damaged"}
    answer = client.post("api/setups/default/numbers.xlsx", json=[good, failed])
    book = openpyxl.load_workbook(io.BytesIO(answer.content))
    rows = [*book["Numbers"], *book["Other numbers"]]
    words = {cell.value for row in rows for cell in row if cell.data_type == "s"}
    assert {"=a", "=1+1", "0007", "not read: is damaged"} <= words


def test_crops_need_a_checked_number(client):
    answer = client.post("api/checked-crops.zip", json=[])
    assert "no numbers are checked" in answer.json()["error"]


def sent(name, content):
    return {"name": name, "content": b64encode(content).decode()}


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ({"patterns": ["("]}, "(: is not a pattern"),
        ({"choices": sent("list.csv", b"names\nonly\n")}, "list.csv: holds no numbers"),
        (
            {"columns": ["1: choices='server.log'"]},
            "--column \"1: choices='server.log'\": server.log is not",
        ),
        ({"model": b64encode(b"not a model").decode()}, "the learned model: is not a model"),
    ],
)
def test_bad_settings_are_refused_by_the_names_that_the_user_knows(client, setup, cause):
    assert client.post("api/setups/bad", json=setup).json()["error"].startswith(cause)
    assert client.post("api/setups/bad/file?name=a").status_code == 409


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", b"= 1", "a.toml: is not a form file in TOML"),
        ("a.toml", b"fields = 3", "a.toml: needs a line such as picture"),
        ("a.zip", b"PK", "a.zip: is damaged or cut short"),
        ("a.jpg", b"", "choose one form's .toml file"),
    ],
)
def test_a_bad_form_is_named_with_the_cause(client, name, content, cause):
    answer = client.post("api/forms/opened", json=[sent(name, content)])
    assert answer.json()["error"].startswith(cause)
