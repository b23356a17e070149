"""Checking sheets in headless Chromium."""

import io
import re
import zipfile

import numpy as np
import openpyxl
from PIL import Image
from web_driving import NOISE, Desk, download, expect, line_of, saved

from inkdigit.reading import Box, Cell

MARKUP = "<img src=x onerror=alert(1)>"
A = {"lines": [line_of(("1", 0.6), ("2", 1), ("3", 0.2))]}
B = {"lines": [line_of(("4", 0.4), ("5", 0.8), ("6", 1))]}


def test_upload_correct_reload_and_download(desk, sheet):
    desk.add({f"{MARKUP}.png": saved(sheet)})
    desk.cells.nth(0).click()
    desk.page.keyboard.type("09")
    desk.cells.nth(1).click()  # with no Enter
    desk.enter(MARKUP)
    desk.press("Enter")
    desk.page.click("#add-number")
    desk.trace((360, 480), (440, 540))
    expect(desk.field).to_be_focused()
    desk.page.keyboard.type("31")
    desk.page.reload()

    expect(desk.cells.nth(1)).to_contain_text(MARKUP)
    rows = desk.rows()
    assert rows[0][0] == f"{MARKUP}.png"
    assert rows[0][5:7] == ["09", MARKUP]
    assert rows[-1][5] == "31?"  # it may have been cut short
    workbook = openpyxl.load_workbook(
        io.BytesIO(download(desk.page, "#download-xlsx").read_bytes())
    )
    assert workbook["Numbers"]["G2"].value == MARKUP

    desk.cells.nth(0).click()
    desk.enter("7")
    ((text, crop),) = desk.labels()
    ink = np.asarray(Image.open(io.BytesIO(crop)).convert("L")) < 128
    assert text == "7"
    assert 0.55 < ink.any(axis=1).mean() < 0.8  # the first number, with a margin round it

    desk.page.click("#remove-sheet")
    desk.page.get_by_role("button", name="Remove", exact=True).click()
    expect(desk.page.locator("#drop-zone")).to_be_visible()
    count = """() => new Promise((done) => indexedDB.open("inkdigit").onsuccess = ({ target }) =>
        target.result.transaction("records").objectStore("records").count().onsuccess =
            ({ target }) => done(target.result))"""
    assert desk.page.evaluate(count) == 0


def test_one_queue_has_the_likeliest_errors_first_and_every_edit_can_be_undone(desk):
    desk.add_as_read(a=A, b=B)
    expect(desk.field).to_be_focused()
    expect(desk.field).to_have_value("3")
    expect(desk.page.locator("#crop-frame canvas")).to_be_visible()
    expect(desk.page.locator("#upcoming b")).to_have_text(["4", "1", "5"])
    desk.press("Enter", "8", "h", "Enter", "Backspace", "Enter", "9", "Escape")
    expect(desk.count).to_have_text("1 doubt to check")
    assert desk.values() == [["", "2", "3"], ["8.5", "5?", "6"]]  # each keeps its column
    with zipfile.ZipFile(download(desk.page, "#download-xlsx")) as workbook:
        assert sum("media/" in name for name in workbook.namelist()) == 1

    desk.press(*["Control+z"] * 4)
    expect(desk.field).to_have_value("4")
    assert desk.values() == [["1?", "2", "3"], ["4?", "5?", "6"]]
    desk.press("Control+Shift+z")
    assert desk.values()[1][0] == "8.5"
    desk.page.click("#undo", click_count=3)
    expect(desk.page.locator("#drop-zone")).to_be_visible()
    desk.page.click("#redo", click_count=4)
    assert desk.values() == [["", "2", "3"], ["8.5", "5?", "6"]]


def test_the_next_doubts_are_confirmed_together_but_only_those_in_view(desk):
    desk.add_as_read(a=A, b=B, c=A)
    cards = desk.page.locator("#upcoming canvas")
    expect(cards).to_have_count(4)
    desk.press("9", "Shift+Enter")
    assert desk.values() == [["1", "2", "9"], ["4", "5?", "6"], ["1", "2", "3"]]
    desk.press("Control+z")
    expect(desk.count).to_have_text("6 doubts to check")
    expect(cards).to_have_count(4)
    desk.page.set_viewport_size({"width": 1366, "height": 400})
    desk.press("Shift+Enter")
    expect(desk.count).to_have_text("5 doubts to check")


def test_a_double_click_or_a_held_key_acts_once(desk):
    desk.add_as_read(a=A, b=B, c=A)
    desk.page.dblclick("#confirm-item")
    expect(desk.count).to_have_text("5 doubts to check")
    desk.page.dblclick("#delete-item")
    expect(desk.count).to_have_text("4 doubts to check")
    for _ in range(3):
        desk.page.keyboard.down("Enter")
    desk.page.keyboard.up("Enter")
    expect(desk.count).to_have_text("3 doubts to check")
    desk.page.click("#undo")
    desk.page.dblclick("#remove-sheet")
    assert desk.values() == [["1?", "2", "3"], ["1?", "2", ""]]


def test_a_click_on_a_tilted_table_finds_that_cell(desk):
    def corner(row, column):
        return 100 + 300 * column, 100 + 40 * row + 120 * column

    def cell(row):
        corners = corner(row, 0), corner(row, 1), corner(row + 1, 1), corner(row + 1, 0)
        return [Cell(str(row), 1, Box.around(corners), corners)]

    desk.add_as_read(a={"tables": [[cell(row) for row in range(6)]]})
    desk.trace((120, 248))  # in the upright boxes of four cells
    expect(desk.field).to_have_value("3")
    desk.page.click("#add-number")
    desk.trace((360, 262), (390, 282))
    expect(desk.field).to_have_value("1")
    desk.enter("77")
    assert desk.values() == [["0"], ["77"], ["2"], ["3"], ["4"], ["5"]]


def test_an_abandoned_box_is_nowhere_and_the_crops_are_as_many_as_promised(desk):
    desk.add_as_read(a=A)
    desk.enter("13/20")
    desk.press("Backspace", "Enter")
    for keys in ["6", "Enter"], ["7", "Backspace"], []:
        desk.page.locator("#add-number").press("Enter")
        desk.press(*["ArrowDown"] * (8 * len(keys[:1]) + 8 * ("7" in keys)), "Enter")
        expect(desk.field).to_be_focused()
        desk.press(*keys)
    expect(desk.page.locator("#download-crops")).to_have_text("Checked crops (3)")
    assert [text for text, _ in desk.labels()] == ["", "13/20", "6"]
    assert desk.values() == [["", "2", "13/20"], ["6", "", ""]]


def test_a_slip_of_the_hand_and_a_second_copy_are_questioned(desk):
    desk.add_as_read(a=A)
    desk.enter("l2o")
    expect(desk.page.locator("#item-note")).to_contain_text("“l2o” is not a number")
    assert desk.values() == [["1?", "2", "l2o?"]]
    desk.field.press("Enter")
    assert desk.values() == [["1?", "2", "l2o"]]

    desk.choose({"copy": NOISE + b"a"})
    expect(desk.page.get_by_role("alertdialog")).to_contain_text("in the list already, as a")
    desk.press("Enter")
    desk.settle()
    assert len(desk.rows()) == 1


def test_files_that_give_nothing_stay_in_the_list_with_a_reason(desk, sheet):
    photo, pdf = saved(sheet, "JPEG"), saved(sheet, "PDF")
    blank = saved(Image.new("L", (400, 300), 240))
    desk.add({"1.png": blank, "2.jpg": photo[:2000], "3.pdf": pdf[:2000], "4.png": b""})
    desk.page.reload()
    desk.page.click("#views [value=sheets]")
    cut = "not read: is damaged or cut short"
    reasons = ["no numbers found", cut, cut, "not read: is empty"]
    expect(desk.page.locator("#sheet-rows .status")).to_have_text(reasons)
    assert [row[4] for row in desk.rows()] == reasons


def test_files_wait_out_a_reload_and_a_server_that_is_gone(desk, sheet):
    desk.page.route("**/file?*", lambda route: route.abort())
    desk.choose({"a.png": saved(sheet)})
    expect(desk.page.locator("#messages")).to_contain_text("not answering")
    desk.page.reload()
    expect(desk.page.locator("#messages")).to_contain_text("not answering")
    desk.page.unroute("**/file?*")
    desk.settle()
    expect(desk.cells).to_have_count(4)


def test_two_tabs_agree_and_neither_loses_the_others_edit(desk):
    desk.add_as_read(a=A)
    other = Desk(desk.page.context.new_page())
    other.page.goto(desk.page.url)
    desk.enter("30")
    expect(other.cells.nth(2)).to_have_text("30✓")
    other.cells.nth(2).click()
    other.enter("33")
    other.enter("10")
    expect(desk.cells).to_have_text(["10✓", "2", "33✓"])
    expect(desk.page.locator("#undo")).to_be_disabled()  # it would take the other's edits back
    other.add_as_read(b=B)
    expect(desk.page.locator("#sheet option")).to_have_count(2)
    assert desk.values() == other.values() == [["10", "2", "33"], ["4?", "5?", "6"]]


def test_crops_of_one_value_stand_together(desk):
    sevens = {"lines": [line_of(("7", 1), ("7", 0.5), ("1", 0.3))]}
    desk.add_as_read(a=sevens, b=sevens)
    desk.page.click("#views [value=values]")
    expect(desk.page.locator("#value-choices button")).to_have_text(["1 ×2", "7 ×4"])  # noqa: RUF001
    expect(desk.page.locator("#value-crops canvas")).to_have_count(4)
    desk.page.locator("#value-crops button").nth(2).click()
    desk.enter("9")
    desk.page.click("#confirm-crops")
    assert desk.values() == [["7", "7", "1?"], ["9", "7", "1?"]]


def test_a_phone_in_the_dark_has_a_keypad_and_fits_every_tab(visit):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
    desk = Desk(page := visit("read", color_scheme="dark", **phone))
    desk.add_as_read(**{"a-long-name" * 12: A})
    expect(desk.field).to_have_attribute("inputmode", "decimal")
    page.tap("#next-item")
    expect(desk.field).to_have_value("1")
    page.tap("#previous-item")
    expect(desk.field).to_have_value("3")
    desk.press("4")
    page.get_by_role("button", name="½").tap()
    expect(desk.field).to_be_focused()
    page.tap("#confirm-item")
    expect(desk.cells.nth(2)).to_have_text("4½✓")
    for name in "Draw", "Train", "Read":
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("region", name=name)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert (
            Image.open(io.BytesIO(page.screenshot())).convert("L").resize((1, 1)).getpixel((0, 0))
            < 90
        )


def test_a_keystroke_among_200_sheets_redraws_only_its_own(desk):
    lines = [line_of(*[("7", 0.5), *[("1", 1)] * 5], y=70 * row) for row in range(8)]
    desk.add_as_read(**{f"s{number}": {"lines": lines} for number in range(200)})
    desk.page.click("#views [value=sheets]")
    expect(desk.count).to_have_text("1,600 doubts to check")
    desk.field.select_text()
    desk.page.evaluate("""() => {
        window.added = 0;
        const count = (changes) => changes.forEach((c) => (window.added += c.addedNodes.length));
        new MutationObserver(count).observe(document.body, { childList: true, subtree: true });
    }""")
    desk.enter("8")
    expect(desk.count).to_have_text("1,599 doubts to check")
    assert 0 < desk.page.evaluate("window.added") < 60
    assert desk.page.locator("#sheet-rows tr").count() < 30
    desk.page.locator("#overview").evaluate("(list) => (list.scrollTop = 1e6)")
    expect(desk.page.get_by_role("button", name="s199", exact=True)).to_be_in_viewport()
    assert len(desk.rows()) == 1600


def test_what_storage_format_1_held_opens_whole(visit, sheet):
    def item(text, x, y, sure=True):
        box = [x, y, 90, 60]
        return {"text": text, "confidence": 0.5 + sure / 2, "sure": sure, "box": box, "ink": box}

    table = [
        [item("7", 140, 85), item("41", 200, 85, False)],
        [item("1", 140, 245), item("4", 470, 245, False)],
    ]
    lines = [[item("1", 100, 400), item("2", 300, 400, False)]]
    place = {"file": "a.pdf", "pages": 2}
    pages = [
        place | {"id": "1-a", "page": 1, "size": sheet.size, "tables": [table], "lines": lines},
        place | {"id": "2-b", "page": 2, "error": "a.pdf: is damaged (page 2)"},
    ]
    corrections = {
        "1-a/1": {"text": "47", "ink": [140, 85, 90, 60]},  # nearer to its neighbour's middle
        "1-a/2": {"text": "absent", "ink": None},
        "1-a/4": {"text": "", "ink": [100, 400, 90, 60]},
        "1-a/added-3-c": {"text": "5", "ink": [320, 405, 60, 50]},  # over another number
        "1-a/added-4-d": {"text": "", "ink": [600, 500, 60, 50]},
    }
    store = """async ([pages, corrections, bytes]) => {
        pages[0].picture = new Blob([new Uint8Array(bytes)], { type: "image/jpeg" });
        for (const [key, value] of Object.entries(corrections))
            localStorage.setItem(`correction/${key}`, JSON.stringify(value));
        const request = indexedDB.open("inkdigit", 1);
        request.onupgradeneeded = () => {
            const store = request.result.createObjectStore("pages", { keyPath: "id" });
            pages.forEach((page) => store.put(page));
        };
        await new Promise((done) => (request.onsuccess = done));
        request.result.close();
    }"""
    desk = Desk(page := visit("draw"))
    page.evaluate(store, [pages, corrections, list(saved(sheet, "JPEG"))])
    page.get_by_role("link", name="Read").click()
    for _ in range(2):
        expect(page.locator("#sheet option")).to_have_text(
            [re.compile("page 1"), re.compile("page 2")]
        )
        expect(page.locator("#crop-frame canvas")).to_be_visible()
        assert [row[4:] for row in desk.rows()] == [
            ["", "7", "47", ""],
            ["check", "absent", "4?", ""],
            ["check", "", "2?", "5"],
            ["not read: is damaged (page 2)", "", "", ""],
        ]
        page.reload()
