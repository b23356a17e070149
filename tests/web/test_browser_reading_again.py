"""Editing tables, settings and learning, in headless Chromium with the real reader."""

import pytest
from PIL import Image, ImageDraw, ImageFont
from web_driving import download, expect, line_of, saved

from inkdigit.reading.recognition import Recogniser

TEXTS = [["24", "357", "72"], ["35", "243", "57"], ["47", "525", "23"], ["52", "734", "45"]]
LEFT, TOP, WIDTH, HEIGHT = 100, 100, 200, 80


def table(*headings):
    """In print, which no reader should be in doubt about."""
    image, font = Image.new("L", (800, 640), 245), ImageFont.load_default(40)
    pen = ImageDraw.Draw(image)
    for row, texts in enumerate([headings, *TEXTS] if headings else TEXTS):
        for column, text in enumerate(texts):
            x, y = LEFT + WIDTH * column, TOP + HEIGHT * row
            pen.rectangle((x - 1, y - 1, x + WIDTH, y + HEIGHT), outline=40, width=2)
            pen.text((x + WIDTH / 2, y + HEIGHT / 2), text, 20, font, "mm")
    return saved(image)


def texts(desk):
    desk.settle()
    rows = desk.page.locator("#numbers tr").all()
    return [row.locator("span").all_text_contents() for row in rows]


def mend(desk, axis, change, cell=None):
    if cell is not None:
        desk.cells.nth(cell).click()
    desk.page.click(f"[data-axis={axis}] [data-change={change}]")


def test_a_table_is_mended_and_read_again_and_keeps_its_corrections(desk):
    desk.add({"table.png": table()})
    desk.cells.nth(11).click()
    desk.enter("99")
    whole = [*TEXTS[:3], ["52", "734", "99"]]
    desk.page.click("#mend summary")

    mend(desk, "row", "merge", 0)
    assert texts(desk) == [["24 35", "357 243", "72 57"], *whole[2:]]
    mend(desk, "row", "split")
    desk.trace((LEFT + 20, TOP + HEIGHT))
    expect(desk.cells).to_have_count(12)
    assert texts(desk) == whole

    mend(desk, "column", "delete", 1)
    assert texts(desk) == [row[::2] for row in whole]
    mend(desk, "column", "after", 0)  # into the gap, where it finds the numbers again
    assert texts(desk) == whole
    mend(desk, "row", "before", 3)
    assert texts(desk) == [whole[0], [""] * 3, *whole[1:]]

    mend(desk, "column", "merge", 1)
    desk.settle()
    expect(desk.cells.last).to_have_text("99?")  # kept, but it may now be only half of its cell
    desk.page.click("#undo")
    expect(desk.cells.last).to_have_text("99✓")

    desk.page.click("#open-options")
    desk.page.fill("#patterns", "##")
    desk.page.click("#apply-options")
    expect(desk.cells.nth(1)).to_have_text("357?")
    assert texts(desk) == [whole[0], [""] * 3, *whole[1:]]

    desk.page.click("#mark-area")
    desk.trace((LEFT + WIDTH + 10, TOP + HEIGHT + 5), (750, 460))
    expect(desk.page.locator("#numbers h3")).to_have_text(["Table", "Other numbers"])
    assert texts(desk) == [*(row[1:] for row in whole[1:]), whole[0], ["35"], ["47"], ["52"]]

    for turn, frame in ("#turn-right", "0 0 640 800"), ("#turn-left", "0 0 800 640"):
        desk.page.click(turn)
        expect(desk.page.locator("#picture")).to_have_attribute("viewBox", frame)
    assert texts(desk) == whole


def test_choices_and_words_are_offered(desk):
    pytest.importorskip("rapidocr")
    desk.page.click("#open-options")
    desk.page.fill("#patterns", "(")
    desk.page.click("#apply-options")
    expect(desk.page.locator("#options-error")).to_contain_text("is not a pattern")
    desk.page.fill("#patterns", "")
    listed = "\n".join(text for row in TEXTS for text in row if text != "243")
    desk.choose({"list.csv": listed.encode()}, "#choices-file")
    expect(desk.page.locator("#choices-name")).to_have_text("list.csv")
    desk.page.check("#words")
    desk.page.click("#apply-options")
    expect(desk.page.locator("#options")).to_be_hidden()
    desk.add({"table.png": table("Apples", "Weight", "Change")})
    assert desk.table()[0][5:8] == ["Apples", "Weight", "Change"]
    assert desk.values()[:2] == [TEXTS[0], ["35", "243?", "57"]]


def test_learning_reads_again_what_is_not_confirmed(desk):
    def briefly(route):
        given = route.request.post_data_json
        route.continue_(post_data=given and given | {"epochs": 1})

    def as_kept(route):  # one epoch may do worse by chance, and then gives the original model
        news = route.fetch().json()
        route.fulfill(json=news | {"is_kept": True}) if news else route.fulfill(body="null")

    page = desk.page
    page.route("**/learning", lambda to: (as_kept if to.request.method == "GET" else briefly)(to))
    lines = [line_of(*[(str(n), 0.5) for n in range(7)], y=70 * row) for row in range(3)]
    desk.add_as_read(a={"lines": lines})
    desk.press(*["Enter"] * 19)
    page.click("#learn")
    expect(page.locator("#learning-text")).to_contain_text("there are 19 so far")
    desk.field.press("Enter")
    with page.expect_request("**/setups/*/file?*"):
        page.click("#learn")
    expect(page.locator("#learning-text")).to_contain_text("right before, and")
    # The picture is only noise, so the one number that was not confirmed goes.
    assert [len(row) for row in texts(desk)] == [7, 7, 6]
    page.click("#open-options")
    Recogniser.load(download(page, "#save-reader"))
