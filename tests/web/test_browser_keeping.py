"""What the checker offers, and that no work is lost, in headless Chromium."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

from PIL import Image
from web_driving import NOISE, Desk, commands_rows, download, expect, line_of

from inkdigit.reading import Box, Cell, Form, Reader
from inkdigit.spreadsheets.checked import Checked

QUIZ = Path(__file__).parents[2] / "docs" / "quiz"
FORM = [QUIZ / name for name in ("quiz.toml", "blank.png", "class.csv")]
A = {"lines": [line_of(("1", 0.6), ("2", 1), ("3", 0.2))]}
PAGE = "files/1-a/0001"
DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def drop(page, files):
    page.evaluate(DROP, [[name, list(content)] for name, content in files.items()])


def test_another_reading_is_one_key_and_a_broken_rule_is_said_at_once(desk):
    page, note = desk.page, desk.page.locator("#item-note")
    page.click("#open-options")
    page.fill("#columns", "2: name='mark', max=10")
    page.click("#apply-options")
    expect(page.locator("#in-force")).to_contain_text("column 2: name='mark', max=10")
    row = line_of(("1", 0.2), ("2", 0.5), kind=Cell)
    row[0] = replace(row[0], hypotheses=(("1", 0.2), ("7", 0.15), ("4", 0.1)))
    desk.add_as_read(a={"tables": [[row]]})
    expect(note).to_have_text("Read as 1. It is not written clearly.")
    desk.press("F2", "1", "1")
    expect(note).to_have_text("“11” is over 10.")
    desk.press("Enter")
    expect(note).to_contain_text("confirm to keep it")
    desk.press("Enter")
    assert [row[5:] for row in desk.table()] == [["1", "mark", "doubts"], ["4", "11", ""]]
    ((source, own),) = Checked.load(download(page, "#download-xlsx")).pages.items()
    assert [(each.read, each.text) for each in own] == [("1", "4"), ("2", "11")]
    assert len(source.digest) == 64


def test_rules_for_a_column_that_no_table_has_are_said_to_be_unused(desk):
    def give(rules):
        page.click("#open-options")
        page.fill("#columns", rules)
        page.click("#apply-options")

    def table(width):
        return {"tables": [[line_of(*[("1", 1)] * width, kind=Cell)]]}

    page, notice = desk.page, desk.page.locator("#stack-notes")
    unused = "No table has a column 3, so its rules were not used."
    give("2: max=10\n3: max=10")
    desk.add_as_read(a=table(2))
    expect(notice).to_have_text(unused)
    page.reload()
    expect(notice).to_have_text(unused)

    desk.add_as_read(b=table(3))  # one table that is wide enough will do
    expect(notice).to_be_hidden()
    page.click("#remove-sheet")
    expect(notice).to_have_text(unused)
    expect(notice).to_be_visible()
    give("")
    expect(notice).to_be_hidden()


def test_a_tables_check_follows_what_is_typed(desk):
    desk.page.click("#open-options")
    desk.page.fill("#columns", "1: name='a'\n2: name='b'")
    desk.page.fill("#checks", "a == b")
    desk.page.click("#apply-options")
    desk.add_as_read(a={"tables": [[line_of(("1", 1), ("7", 1), kind=Cell)]]})
    expect(desk.page.locator("#item-note")).to_contain_text("fails a == b, which comes to 1, not 7")
    desk.enter("7")
    expect(desk.cells).to_have_text(["7✓", "7"])


def test_the_form_editor_loses_nothing(desk):
    page = desk.page
    desk.add_as_read(a=A)
    desk.enter("30")
    page.click("#open-form")
    desk.press("Control+z")
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        for path in FORM:
            archive.write(path, path.name)
    page.route("**/file?*", lambda route: route.fulfill(body='{"page": 1, "error": "no"}\n'))
    drop(page, {"quiz.zip": zipped.getvalue(), "a": b"a namesake"})
    expect(page.locator("#form-status")).to_contain_text("1 other file")
    page.click("#close-form")
    expect(page.locator("#sheet option")).to_have_text(["a (1 to check)", "a (2) (not read: no)"])
    assert desk.values()[0] == ["1?", "2", "30"]

    page.click("#open-form")
    page.get_by_label("q1", exact=True).check()
    page.fill("#field-rules [name=max]", "4O")
    page.click("#use-form")
    expect(page.locator("#form-error")).to_contain_text("q1: Max: expected a number")
    page.fill("#field-rules [name=max]", "40")
    page.click("#use-form")
    page.click("#open-form:has-text('quiz')")
    proposal = {
        "name": "new",
        "fields": [],
        "checks": [],
        "files": [],
        "previews": [{"picture": "", "size": [9, 9]}],
    }
    page.route("**/proposal?*", lambda route: route.fulfill(json={"form": proposal, "misfits": []}))
    drop(page, {"b.jpg": NOISE})
    expect(page.locator("#form-name")).to_have_value("new")
    page.click("#edit-used")
    with zipfile.ZipFile(download(page, "#save-form")) as archive:
        assert b"max = 40" in archive.read("quiz.toml")


def test_a_phone_on_a_link_that_is_not_encrypted(visit):
    desk = Desk(page := visit("draw", has_touch=True, is_mobile=True))
    page.context.add_init_script("""
        for (const name of ["locks", "storage"]) delete Navigator.prototype[name];
        for (const name of ["subtle", "randomUUID"]) delete Crypto.prototype[name];""")
    page.reload()
    page.get_by_role("link", name="Read").click()
    expect(page.locator("#take-photo")).to_be_visible()
    desk.add_as_read(a=A)
    expect(page.locator("#not-lasting")).to_be_visible()
    page.evaluate("import('./read/storage/store.js').then((s) => s.write([['learning', true]]))")
    page.goto(page.url.partition("#")[0])  # the link opens Read, as there are doubts left
    expect(page.locator("#learning-text")).to_contain_text("cut short")
    desk.field.tap()
    desk.enter("8")
    assert desk.values() == [["1?", "2", "8"]]


def old_cell(text, confidence, box):
    found = {"text": text, "confidence": confidence, "sure": confidence >= 0.9}
    return found | {"corners": box.corners, "ink": box}


def opened_with_format_2(visit, records, cell, text):
    """The records are as 0.3.0 wrote them, with no original of the file, and one correction."""
    said = {"text": text, "corners": cell["corners"], "read": cell["text"], "is_draft": False}
    records |= {
        "files/1-a": {"name": "a.jpg", "digest": "0" * 64, "done": 1, "pages": 1},
        PAGE: {"page": 1, "pages": 1, "size": [800, 600], "picture": {"bytes": list(NOISE)}},
        f"{PAGE}/at-{','.join(str(x) for p in cell['corners'] for x in p)}": said,
    }
    store = """async (text) => {
        const revived = (_, own) => own?.bytes ? new Blob([new Uint8Array(own.bytes)]) : own;
        const request = indexedDB.open("inkdigit", 2);
        request.onupgradeneeded = () => {
            const store = request.result.createObjectStore("records");
            for (const [key, value] of Object.entries(JSON.parse(text, revived)))
                store.put(value, key);
        };
        await new Promise((done) => (request.onsuccess = done));
        request.result.close();
    }"""
    desk = Desk(page := visit("draw"))
    page.evaluate(store, json.dumps(records))
    page.get_by_role("link", name="Read").click()
    return desk


def test_a_form_and_its_sheet_in_storage_format_2_open_whole(visit):
    picture = {"bytes": list((QUIZ / "blank.png").read_bytes())}
    boxes = {"a": Box(50, 370, 132, 80), "b": Box(182, 370, 132, 80)}
    form = {"id": "4-d", "name": "old", "picture": "a.png", "page": 1, "checks": ["a == b"]}
    form |= {"fields": [{"name": name, "box": box} for name, box in boxes.items()]}
    form |= {"files": [{"name": "a.png", "content": picture}], "preview": picture}
    form |= {"size": Image.open(QUIZ / "blank.png").size}
    unchecked = {"alternatives": [], "is_words": False, "note": ""}
    cells = [old_cell(t, 1, box) | unchecked for t, box in zip("12", boxes.values(), strict=True)]
    records = {
        "settings": {"id": "2-f", "patterns": [], "words": False, "form": form},
        "draft": form,
        f"{PAGE}/form": {"id": "3-c", "setup": "2-f", "form": "4-d", "turned": 0, "fields": cells},
        f"{PAGE}/review": {"reading": "3-c", "cells": cells, "checks": []},
    }
    desk = opened_with_format_2(visit, records, cells[0], "2")
    desk.settle()
    assert desk.rows() == [["a.jpg", "1", "ok", "", "2", "2"]]
    desk.page.click("#open-form")
    expect(desk.page.locator("#form-picture .field")).to_have_count(2)


def test_what_storage_format_2_held_opens_whole(visit):
    line = [
        old_cell(n.text, n.confidence, n.box) for n in line_of(("1", 0.6), ("2", 0.5), ("3", 0.2))
    ]
    records = {
        "settings": {"id": "2-b", "patterns": ["#"], "words": False},
        f"{PAGE}/table": {"id": "3-c", "setup": "2-b", "turned": 0, "tables": [], "lines": [line]},
    }
    page = (desk := opened_with_format_2(visit, records, line[0], "7")).page
    desk.settle()
    assert desk.values() == [["7", "2?", "3?"]]
    page.click("#open-options")
    page.fill("#patterns", "")
    with page.expect_request("**/setups/*/page"):
        page.click("#apply-options")
    desk.settle()
    assert desk.values() == [["7"]]  # the picture is only noise


def test_the_whole_job_ends_with_the_truth_and_starts_with_the_commands_rows(desk, tmp_path):
    page = desk.page
    truth = {"3.jpg": ["8", "6", "9", "7", "31"], "4.jpg": ["10", "8.5", "6", "3", "27.5"]}
    truth |= {"1.jpg": ["7", "9", "10", "6", "32"], "2.jpg": ["5", "07", "8", "4", "24"]}

    def correct(row, texts):
        cells = page.locator("#sheet-rows tr").nth(row).locator("td")
        for column, text in enumerate(texts, 1):
            if cells.nth(column).text_content() != text:  # it is wrong, or has a ?
                cells.nth(column).click()
                desk.enter(text)
                desk.settle()

    stack = [QUIZ / "photos" / f"{number}.jpg" for number in (1, 2, 3)]
    desk.add({path.name: path.read_bytes() for path in stack})  # before there is a form
    page.click("#open-form")
    page.click("#form-from-stack")
    expect(page.locator("#form-desk")).to_be_visible()
    for tick in page.locator("#field-names input").all()[-5:]:  # the row of marks is the last
        tick.check()
    page.click("#keep-fields")
    page.fill("#field-name", "q1")
    page.click("#add-sum")
    page.click("#use-form")
    expect(page.locator("#sheet-headings")).to_contain_text("q5")
    desk.settle()

    page.click("#open-form")
    zipfile.ZipFile(download(page, "#save-form")).extractall(tmp_path)
    page.click("#close-form")
    reader = Reader(form=Form.load(tmp_path / "form.toml"))
    assert [row[1:] for row in desk.table()] == commands_rows(stack, reader, tmp_path)

    for row in range(3):
        correct(row, truth[f"{row + 1}.jpg"])
    desk.add({"4.jpg": (QUIZ / "photos" / "4.jpg").read_bytes()})
    correct(3, truth["4.jpg"])
    assert desk.table()[1:] == [
        ["1.jpg", "1", "ok", "", *truth["1.jpg"], ""],
        ["2.jpg", "1", "ok", "", *truth["2.jpg"], ""],
        ["3.jpg", "1", "check", "q1 + q2 + q3 + q4 == q5", *truth["3.jpg"], ""],
        ["4.jpg", "1", "ok", "", *truth["4.jpg"], ""],
    ]

    desk.add({"empty.jpg": b""})
    page.set_viewport_size({"width": 400, "height": 1600})
    assert page.locator("#overview").evaluate("(list) => (list.scrollLeft = 999, list.scrollLeft)")
    name, reason = (
        page.get_by_title("empty.jpg", exact=True),
        page.get_by_text("not read: is empty", exact=True),
    )
    expect(reason).to_be_in_viewport(ratio=1)
    assert reason.bounding_box()["x"] >= name.bounding_box()["x"] + name.bounding_box()["width"]
