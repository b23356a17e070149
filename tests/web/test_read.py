import io
import json
from base64 import b64decode

import openpyxl
import pytest
from PIL import Image

from inkdigit.reading import Box, Cell, Number, Page, Table, read
from inkdigit.web import sheets


def upload(client, content, name="sheet"):
    answer = client.post("api/read", params={"name": name}, content=content)
    return [json.loads(line) for line in answer.text.splitlines()]


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def texts(found):
    rows = [row for table in found["tables"] for row in table] + found["lines"]
    return sorted(text for row in rows for item in row for text in item["text"].split())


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


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"words", "is not a picture"), (b"%PDF-1.4", "is damaged")],
)
def test_a_bad_file_is_named_with_the_cause(client, content, cause):
    (found,) = upload(client, content, "../a.png")
    assert found["error"].startswith("../a.png: ")
    assert cause in found["error"]


def test_too_many_pages_are_refused_at_once(client):
    dot = Image.new("L", (1, 1))
    (found,) = upload(client, saved(dot, "TIFF", save_all=True, append_images=[dot] * 200))
    assert "limit of 200 pages" in found["error"]


def test_each_number_is_set_out_once():
    inside, outside = Number("5", 1, Box(10, 10, 8, 9)), Number("5", 1, Box(10, 90, 8, 9))
    row = Cell("5", 1, Box(0, 0, 50, 30)), Cell("", 1, Box(50, 0, 50, 30))
    found = sheets.set_out(Page(((inside,), (outside,)), (Table((row,)),)))
    assert [cell["ink"] for cell in found["tables"][0][0]] == [inside.box, None]
    assert [[number["ink"] for number in line] for line in found["lines"]] == [[outside.box]]


def test_a_workbook_holds_numbers_outside_tables_and_failed_pages_and_no_formula(client):
    def item(text):
        return {"text": text, "confidence": 1, "box": [0, 0, 9, 9]}

    good = {"file": "=a", "page": 1, "tables": [[[item("=1+1")]]], "lines": [[item("0007")]]}
    failed = {"file": "b.pdf", "page": 2, "error": "b.pdf: is damaged"}
    answer = client.post("api/downloads/numbers.xlsx", json=[good, failed])
    rows = openpyxl.load_workbook(io.BytesIO(answer.content))["Numbers"]
    words = {cell.value for row in rows for cell in row if cell.data_type == "s"}
    assert {"=a", "=1+1", "0007", "not read: is damaged"} <= words


def test_crops_need_a_checked_number(client):
    answer = client.post("api/downloads/checked-crops.zip", json=[{"text": "ten", "crop": ""}])
    assert "no numbers are checked" in answer.json()["error"]
