"""The page itself, in headless Chromium."""

import csv
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pytest
from PIL import Image

from inkdigit import models
from inkdigit.reading.lists import read_labels

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "<img src=x onerror=alert(1)>"


def drag(page, selector, strokes):
    """Points are shares of the element."""
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    for stroke in strokes:
        first, *rest = [
            (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in stroke
        ]
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point, steps=4)
        page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def open_tab(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def download(page, selector):
    with page.expect_download() as started:
        page.click(selector)
    return started.value.path()


def upload(page, image, name="sheet.png"):
    image.save(file := io.BytesIO(), "PNG")
    open_tab(page, "Read")
    page.set_input_files("#sheet-files", {"name": name, "mimeType": "", "buffer": file.getvalue()})
    expect(page.locator("#desk")).to_be_visible()
    expect(page.locator("#reading")).to_be_hidden()


def csv_rows(page):
    with download(page, "#download-csv").open(encoding="utf-8-sig") as file:
        return list(csv.reader(file))[1:]


def test_draw_a_seven_and_look_inside(page, seven):
    expect(page.locator("#certainty")).to_have_text("Nothing written")
    drag(page, "#pad", seven)
    expect(page.locator("#answer")).to_have_text("7")
    page.get_by_label("Layer 2, channel 3", exact=True).hover()
    expect(page.locator("#unit-title")).to_contain_text("Layer 2, channel 3")
    expect(page.locator("#unit-weights canvas")).to_have_count(16)
    expect(page.locator("#unit-legend")).to_contain_text("+")
    page.click("#clear-pad")
    expect(page.locator("#certainty")).to_have_text("Nothing written")

    page.focus("#pad")
    press(page, "Space", *["ArrowDown"] * 10, "Space")
    expect(page.locator("#answer")).to_have_text("1")
    page.get_by_label("Layer 3, unit 1", exact=True).focus()
    press(page, "ArrowRight")
    expect(page.locator("#unit-title")).to_contain_text("Layer 3, unit 2")


def test_train_compare_and_try_the_result(page, seven):
    open_tab(page, "Train")
    page.select_option("[name=name]", "mlp")
    page.fill("[name=rate]", "1000")
    page.click("#start")
    expect(page.locator("#run-status")).to_contain_text("diverged")

    page.fill("[name=rate]", "")
    page.fill("[name=epochs]", "500")
    page.click("#start")
    expect(page.locator("#run-title")).to_contain_text("epochs 500")
    curve = page.locator("#loss-chart .test.chosen")
    expect(curve).to_have_attribute("d", re.compile("L"))
    longer = curve.get_attribute("d").count("L") + 3
    expect(curve).to_have_attribute("d", re.compile(f"(L[^L]+){{{longer}}}"))
    expect(page.locator("#first-weights canvas")).to_have_count(36)
    expect(page.locator("#confusion tr")).to_have_count(11)
    expect(page.locator("#loss-chart .earlier")).to_have_count(1)
    page.click("#stop")
    expect(page.locator("#run-status")).to_contain_text("Stopped early")

    page.click("#copy-command")
    command = page.evaluate("navigator.clipboard.readText()")
    assert command == "inkdigit train --model mlp --epochs 500 --threads 1"
    assert models.load(download(page, "#download-run")).training.settings["epochs"] == 500
    page.click("#try-run")
    expect(page.locator("#layers h3")).to_have_text([re.compile("Dense, ReLU 128 units")])
    drag(page, "#pad", seven)
    expect(page.locator("#certainty")).to_contain_text("sure")


def test_upload_correct_reload_and_download(page, sheet, tmp_path):
    upload(page, sheet, f"{MARKUP}.png")
    cells = page.locator("#numbers td")
    for index, text in (0, "0912,5"), (1, MARKUP):
        cells.nth(index).click()
        page.keyboard.type(text)
    page.click("#add-number")
    drag(page, "#picture", [[(0.45, 0.8), (0.55, 0.9)]])
    page.keyboard.type("31")  # with no Enter
    page.reload()

    expect(cells.nth(1)).to_contain_text(MARKUP)
    rows = csv_rows(page)
    assert rows[0][0] == f"{MARKUP}.png"
    assert rows[0][5:7] == ["0912,5", MARKUP]
    assert rows[-1][5] == "31"
    workbook = openpyxl.load_workbook(io.BytesIO(download(page, "#download-xlsx").read_bytes()))
    assert workbook["Numbers"]["C2"].value == "0912,5"

    zipfile.ZipFile(download(page, "#download-crops")).extractall(tmp_path)
    labels = read_labels(tmp_path / "checked-crops" / "labels.csv")
    assert [text for _, text in labels] == ["0912,5", "31"]
    ink = np.asarray(Image.open(labels[0][0]).convert("L")) < 128
    assert 0.55 < ink.any(axis=1).mean() < 0.8  # the first number, with a margin round it

    page.on("dialog", lambda question: question.accept())
    page.click("#remove-sheet")
    expect(page.locator("#drop-zone")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def test_step_through_the_doubts_by_keyboard(page, sheet, tmp_path):
    def with_known_doubts(route):
        def number(text, sure, x):
            box = [x, 90, 60, 60]
            return {
                "text": text,
                "confidence": 0.5 + sure / 2,
                "sure": sure,
                "box": box,
                "ink": box,
            }

        line = [number(str(n), n == 2, 100 * n) for n in (1, 2, 3, 4, 5)]
        found = route.fetch(post_data=picture.getvalue()).json() | {"tables": [], "lines": [line]}
        route.fulfill(body=json.dumps(found) + "\n")

    sheet.save(picture := io.BytesIO(), "PNG")
    page.route("**/api/read?*", with_known_doubts)
    upload(page, sheet)
    expect(page.locator("#to-check")).to_have_text("4 doubtful numbers to check")
    expect(page.locator("#crop")).to_be_visible()
    press(page, "Enter", "8", "Enter", "Backspace", "Enter", "9", "Escape")
    expect(page.locator("#to-check")).to_have_text("1 doubtful number to check")
    assert csv_rows(page)[0][4:] == ["check", "1", "2", "8", "5?"]
    with zipfile.ZipFile(download(page, "#download-xlsx")) as workbook:
        assert sum("media/" in name for name in workbook.namelist()) == 1

    page.locator("#add-number").press("Enter")
    press(page, *["ArrowDown"] * 3, "Enter", "6", "Enter", "Enter")
    expect(page.locator("#to-check")).to_have_text("Nothing doubtful is left")
    assert [row[5:] for row in csv_rows(page)] == [["1", "2", "8", "5"], ["6", "", "", ""]]
    zipfile.ZipFile(download(page, "#download-crops")).extractall(tmp_path)
    labels = read_labels(tmp_path / "checked-crops" / "labels.csv")
    assert [text for _, text in labels] == ["1", "8", "", "5", "6"]


def test_a_bad_upload_shows_a_message_and_every_tab_fits_a_phone(page, sheet):
    page.set_viewport_size({"width": 360, "height": 740})
    open_tab(page, "Read")
    page.set_input_files("#sheet-files", {"name": MARKUP, "mimeType": "", "buffer": b"words"})
    expect(page.locator("#messages")).to_contain_text(f"{MARKUP}: is damaged, or is not a picture")
    page.get_by_role("button", name="Dismiss").click()
    upload(page, sheet, "a-long-name" * 12 + ".png")
    for name in "Draw", "Train", "Read":
        open_tab(page, name)
        expect(page.get_by_role("region", name=name)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
