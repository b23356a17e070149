"""Making a form and checking its stack, in headless Chromium with the real reader."""

import io
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest
from PIL import Image, ImageDraw, ImageFont
from web_driving import commands_rows, download, expect

from inkdigit.reading import Form, Reader, Rule

QUIZ = Path(__file__).parents[2] / "docs" / "quiz"


def test_a_form_is_made_without_a_text_editor(desk, tmp_path):
    page, names = desk.page, desk.page.locator("#field-names label")

    def trace(*points):
        desk.trace(*points, selector="#form-picture")

    def set_rule(name, text):
        page.fill(f"#field-rules [name={name}]", text)
        desk.press("Tab")

    page.click("#start-form")
    page.set_input_files("#form-sheet", QUIZ / "blank.png")
    expect(page.locator("#form-desk")).to_be_visible()
    trace((400, 200))
    set_rule("name", "student")
    page.set_input_files("#field-list", QUIZ / "class.csv")
    expect(page.locator("#field-list-file")).to_have_text("Remove list")
    page.click("#keep-fields")
    expect(names).to_have_text(["student"])

    trace((60, 380), (160, 440))  # drawn, then moved, and then sized by its corner
    trace((100, 400), (90, 390))
    trace((150, 430), (182, 450))
    set_rule("name", "q1")
    set_rule("max", "ten")
    expect(page.locator("#field-error")).to_contain_text("expected a number")
    set_rule("max", "10")
    page.fill("#repeat-times", "4")
    page.click("#repeat-right")
    page.click("#add-sum")
    trace((640, 410))
    set_rule("name", "the total")
    set_rule("max", "")
    expect(names).to_have_text(["student", "q1", "q2", "q3", "q4", "the total"])
    page.click("#delete-fields")
    expect(page.locator("#form-error")).to_contain_text("there is no field 'the total'")
    page.click("#undo")
    expect(page.locator("#form-error")).to_be_hidden()

    zipped = download(page, "#save-form")
    zipfile.ZipFile(zipped).extractall(tmp_path)
    form = Form.load(tmp_path / "form.toml")
    assert [check.text for check in form.checks] == ["q1 + q2 + q3 + q4 == 'the total'"]
    assert form.fields["q2"].box == pytest.approx((182, 370, 132, 80), abs=4)
    assert form.fields["q4"].rule == Rule("number", max=10)
    assert form.fields["student"].rule.headings == ("name", "group")

    page.click("#delete-fields")
    desk.choose({"form.zip": zipped.read_bytes()}, "#form-files")
    expect(names).to_have_count(6)


def test_a_stack_gives_a_row_a_sheet_and_its_checks_follow_corrections(desk, sheet):
    page, rows = desk.page, desk.page.locator("#sheet-rows tr")

    def correct(row, column, text):
        rows.nth(row).locator("td").nth(column).click()
        desk.enter(text)
        desk.settle()

    page.click("#start-form")
    page.set_input_files("#form-files", [QUIZ / "quiz.toml", QUIZ / "blank.png"])
    expect(page.locator("#form-status")).to_contain_text("also needs class.csv")
    page.set_input_files("#form-files", QUIZ / "class.csv")
    page.click("#use-form")
    expect(page.locator("#drop-zone")).to_be_visible()
    sheet.save(other := io.BytesIO(), "PNG")
    photos = {f"{n}.jpg": (QUIZ / "photos" / f"{n}.jpg").read_bytes() for n in (1, 3, 5)}
    desk.add(photos | {"6.png": other.getvalue()})
    expect(rows.nth(2)).to_contain_text("same sheet as 1.jpg")
    expect(rows.nth(3)).to_contain_text("not read: is not a sheet of this form")

    for column, text in (1, "041737"), (4, "8"), (5, "6"), (6, "9"), (7, "7"), (8, "31"):
        correct(1, column, text)
    expect(rows.nth(1).locator(".status")).to_contain_text("✗ q1 + q2 + q3 + q4 == total")
    expect(rows.nth(1).locator(".status")).to_contain_text("comes to 30, not 31")
    assert desk.rows()[1][2:6] == ["check", "q1 + q2 + q3 + q4 == total", "041737", "Student 1"]
    correct(1, 4, "11")
    expect(rows.nth(1).locator("td").nth(4)).to_have_text("11?")
    rows.nth(1).locator("td").nth(4).click()
    expect(page.locator("#item-note")).to_contain_text("is over 10")
    correct(1, 4, "9")
    expect(rows.nth(1).locator(".status")).to_have_text("ok")

    page.click("#open-form")
    page.get_by_label("total", exact=True).check()
    page.fill("#field-name", "sum")
    page.click("#use-form")
    expect(page.locator("#sheet-headings")).to_contain_text("sum")
    desk.settle()
    content = io.BytesIO(download(page, "#download-xlsx").read_bytes())
    workbook = openpyxl.load_workbook(content, data_only=True)
    row = [cell.value or None for cell in workbook["Numbers"][3]]
    assert row == ["3.jpg", 1, "ok", None, "041737", "Student 1", "B", 9, 6, 9, 7, 31]


def write_booklet(folder):
    """A form of two pages, and a scan of both with the front of a second copy after them."""
    font, back = ImageFont.load_default(30), Image.new("L", (760, 520), 250)
    pen = ImageDraw.Draw(back)
    lines = (
        "Remarks of the second marker",
        "Moderated by the board",
        "Quote the paper in any appeal",
    )
    for row, text in enumerate((*lines, "Marks agreed", "Keep this page with its cover")):
        pen.text((40 + 25 * row, 30 + 95 * row), text, 20, font)
    pen.rectangle((420, 290, 600, 370), outline=20, width=2)
    back.copy().save(folder / "back.png")
    pen.text((480, 308), "35", 20, ImageFont.load_default(44))
    for name in "blank.png", "class.csv":
        shutil.copy(QUIZ / name, folder)
    text = (QUIZ / "quiz.toml").read_text().replace('"blank.png"', '["blank.png", "back.png"]')
    text = text.replace('total"]', 'total", "total == agreed"]')
    (folder / "two.toml").write_text(f"{text}[fields.agreed]\npage = 2\nbox = [420, 290, 180, 80]")
    front, other = (Image.open(QUIZ / "photos" / f"{n}.jpg").convert("L") for n in (1, 4))
    front.save(folder / "scan.tif", save_all=True, append_images=[back, other])


def test_the_pages_of_a_form_are_one_row_as_the_command_gives_it(desk, tmp_path):
    page, rows = desk.page, desk.page.locator("#sheet-rows tr")
    write_booklet(tmp_path)
    page.click("#start-form")
    names = "two.toml", "blank.png", "back.png", "class.csv"
    page.set_input_files("#form-files", [tmp_path / name for name in names])
    expect(page.locator("#form-picture .field")).to_have_count(6)
    page.select_option("#form-page", "Page 2")
    expect(page.locator("#form-picture .field")).to_have_text(["agreed"])
    page.click("#use-form")
    expect(page.locator("#drop-zone")).to_be_visible()
    desk.add({"scan.tif": (scan := tmp_path / "scan.tif").read_bytes()})
    expect(rows).to_contain_text(["✗ total == agreed", "page 2 is missing"])
    reader = Reader(form=Form.load(tmp_path / "two.toml"))
    assert [row[1:] for row in desk.table()] == commands_rows(scan, reader, tmp_path)

    rows.first.locator("td").last.click()
    expect(page.locator("#item-place")).to_have_text("scan.tif, page 2 · agreed")
    desk.enter("32")
    expect(rows.first).not_to_contain_text("✗")
    checked = shutil.copy(download(page, "#download-xlsx"), tmp_path / "checked.xlsx")
    carried = commands_rows(scan, reader, tmp_path, corrections=checked)
    assert ([row[1:] for row in desk.table()], carried[1][-2]) == (carried, "32")


def test_two_sheets_on_one_scan_are_two_rows(desk, tmp_path):
    page, rows = desk.page, desk.page.locator("#sheet-rows tr")
    left, right = (Image.open(QUIZ / "photos" / f"{number}.jpg") for number in (1, 4))
    both = Image.new("RGB", (left.width + right.width, max(left.height, right.height)), "grey")
    both.paste(left)
    both.paste(right, (left.width, 0))
    both.save(scan := tmp_path / "scan.png")
    page.click("#start-form")
    page.set_input_files("#form-files", [QUIZ / n for n in ("quiz.toml", "blank.png", "class.csv")])
    page.click("#use-form")
    expect(page.locator("#drop-zone")).to_be_visible()
    desk.add({scan.name: scan.read_bytes()})
    expect(rows).to_contain_text(["scan.png (sheet 1)", "scan.png (sheet 2)"])
    first, second = desk.rows()
    rows.last.locator("td").last.click()
    desk.enter("99")
    assert [row[-1] for row in desk.rows()] == [first[-1], "99"] != [first[-1], second[-1]]
    page.get_by_label("Remove scan.png (sheet 1)").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("1 checked number and 1 other sheet")
