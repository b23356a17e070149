"""The keystrokes that bring real stacks of forms to the truth in the web app, against typing them.

    INKDIGIT_SAMPLES=FOLDER python benchmarks/checking.py [--only NAME] [--singly] [--stack 200]

A clerk who knows the labels works through the queue of doubts in Chromium, and confirms the next
few together when all are right. Setting up is counted as the keys, clicks and drags that the editor
takes from the proposed form to the stack's own. With --stack, it adds that many sheets instead, and
gives the time that the page takes to answer a key.
"""

import argparse
import csv
import os
import re
import shutil
import statistics
import tempfile
import tomllib
from collections import Counter
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from forms import FOUND, SETS, overlap, stacks_in
from playwright.sync_api import expect, sync_playwright
from web import connect, serving

from inkdigit.reading import Form
from inkdigit.reading.forms.drafting import write_form
from inkdigit.reading.quantities import canonical

PATIENCE = 1800  # seconds for a stack to be read
NO_NUMBER = "", "#"
UNSCORED = "?"
CONFIRM_ALL = "Shift+Enter"  # which counts as two keys
IN_WORDS = {"empty": "", "words (#)": "#"}
OPENING = 5  # clicks: Set up a form, New from a sheet, its file, Delete all others, Use this form


@contextmanager
def reading(browser, link, folder, sheets, answer=None):
    """A new user's page, once it has read these sheets with the folder's form."""
    with browser.new_context(viewport={"width": 1366, "height": 860}) as context:
        page = context.new_page()
        if answer:
            page.route("**/file?*", answer)
        page.goto(f"{link}#read")
        page.click("#start-form")
        page.set_input_files("#form-files", [folder / "form.toml", folder / "form.jpg"])
        page.click("#use-form")
        expect(page.locator("#drop-zone")).to_be_visible()
        page.set_input_files("#sheet-files", sheets)
        expect(page.locator("#desk")).to_be_visible()
        settle(page)
        yield page


def settle(page):
    expect(page.locator("#desk[aria-busy]")).to_have_count(0)


def is_right(text, truth):
    return truth in (UNSCORED, text.replace(",", ".")) or {text, truth} <= {*NO_NUMBER}


def keys_for(truth):
    """In place of what was read. The app takes h for ½."""
    return ["Backspace"] if truth in NO_NUMBER else list(truth.replace("½", "h"))


def downloaded(page):
    with page.expect_download() as started:
        page.click("#download-csv")
    with started.value.path().open(encoding="utf-8-sig") as file:
        return {(row["file"], row.get("row") or "1"): row for row in csv.DictReader(file)}


def proposal_for(folder):
    with tempfile.TemporaryDirectory() as scratch:
        write_form([folder / "form.jpg"], out := Path(scratch, "form.toml"))
        return Form.load(out)


def keys_to_set_up(folder):
    """Names are not needed to read, and a typist would type them too, so they are left out."""
    form, proposed = Form.load(folder / "form.toml"), proposal_for(folder).fields.values()
    keys = OPENING
    for name, own in tomllib.loads((folder / "form.toml").read_text("utf-8"))["fields"].items():
        field = form.fields[name]
        found = [each for each in proposed if overlap(field.box, each.box) >= FOUND]
        keys += 1 if found else 2  # a click chooses it, once a drag has drawn any that is missing
        typed = {key: value for key, value in own.items() if key not in ("box", "rows")}
        if field.rows != (found[0].rows if found else 1):
            typed["rows"] = field.rows
        keys += sum(1 + len(str(value)) for value in typed.values())
    for check in form.checks:
        is_sum = re.fullmatch(r"\w+( \+ \w+)+ == \w+", check.text)  # a click each, and the button
        keys += 1 + (len(check.conditions[0].places) if is_sum else len(check.text))
    return keys


def keys_in_checker(page, truth, are_next_right):
    if is_right(page.input_value("#item-text"), truth):
        return [CONFIRM_ALL if are_next_right else "Enter"]
    for button in page.locator("#others button").all():
        if is_right(button.get_attribute("value"), truth):
            return [button.locator("kbd").text_content()]
    return [*keys_for(truth), "Enter"]


def upcoming(page):
    """The place and the text of each doubt that can be seen under the one in hand."""
    expect(page.locator("#upcoming .crop-card:not(:has(canvas))")).to_have_count(0)
    return [
        (card.get_attribute("title"), IN_WORDS.get(card.inner_text(), card.inner_text()))
        for card in page.locator("#upcoming .crop-card").all()
        if card.evaluate("(card) => card.getBoundingClientRect().bottom <= innerHeight")
    ]


def check_stack(browser, link, folder, in_groups):
    with (folder / "truth.csv").open(encoding="utf-8") as file:
        truths = {(t["file"], t["row"], t["field"]): t["text"] for t in csv.DictReader(file)}
    numbers = [text for text in truths.values() if text not in (*NO_NUMBER, UNSCORED)]
    score = Counter(numbers=len(numbers), typing=sum(len(text) + 1 for text in numbers))
    score["passing over"] = sum(text in NO_NUMBER for text in truths.values())
    score["setting up"] = keys_to_set_up(folder)

    def truth_at(place):
        name, _, label = place.partition(" · ")
        field, _, row = label.removesuffix("]").partition("[")
        return truths.get((name, row or "1", field), UNSCORED)

    with reading(browser, link, folder, sorted((folder / "sheets").iterdir())) as page:
        page.clock.set_fixed_time(0)  # the clerk waits for the checks, however busy the machine is
        while place := page.text_content("#item-place"):
            shown = upcoming(page) if in_groups else []
            are_next_right = len(shown) > 1 and all(is_right(t, truth_at(at)) for at, t in shown)
            for key in (keys := keys_in_checker(page, truth_at(place), are_next_right)):
                page.keyboard.press(key)
            if keys == [CONFIRM_ALL]:
                score.update(keys=2, doubts=1 + len(shown))
            else:
                score.update(keys=len(keys), doubts=1, corrected=keys != ["Enter"])
            settle(page)
        rows = downloaded(page)
    for (name, row, field), truth in truths.items():
        text = rows.get((name, row), {}).get(field, "")
        if not is_right(text, truth) and text != canonical(truth):  # the file has 3.5 for 3½
            score.update(unflagged=1, keys=len(keys_for(truth)) + 2)  # with a click, and Enter
    return score


def report_keystrokes(browser, link, folders, in_groups):
    scores = {folder.name: check_stack(browser, link, folder, in_groups) for folder in folders}
    counts = {
        "Numbers": "numbers",
        "Doubts met": "doubts",
        "Corrected": "corrected",
        "Errors not flagged": "unflagged",
        "Keys to set up": "setting up",
        "Keys to check": "keys",
        "Keys to type": "typing",
    }
    headings = [
        "Stack",
        *counts,
        "Share",
        "Share, with setting up",
        "That, if empty cells take a Tab",
    ]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for name, s in (scores | {"all": sum(scores.values(), Counter())}).items():
        both = s["keys"] + s["setting up"]
        shares = (
            s["keys"] / s["typing"],
            both / s["typing"],
            both / (s["typing"] + s["passing over"]),
        )
        cells = [
            name,
            *(str(s[key]) for key in counts.values()),
            *(f"{each:.1%}" for each in shares),
        ]
        print(f"| {' | '.join(cells)} |")


def report_speed(browser, link, folder, count):
    """The sheets are copies of a few, and the server reads each of those only once."""
    photos = sorted((folder / "sheets").iterdir())

    @cache
    def answer_for(address, photo):
        with connect(link) as client:
            answer = client.post(address, params={"name": photo.name}, content=photo.read_bytes())
        return answer.raise_for_status().text

    def answer(route):
        address, number = re.match(r"(.*)\?name=(\d+)", route.request.url).groups()
        route.fulfill(body=answer_for(address, photos[int(number) % len(photos)]))

    sheets = [{"name": f"{n}.jpg", "mimeType": "", "buffer": b"%d" % n} for n in range(count)]
    with reading(browser, link, folder, sheets, answer) as page:
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def milliseconds():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(1000 * m["value"] for m in metrics if m["name"] == "TaskDuration")

        def cost(key):
            start = milliseconds()
            page.keyboard.press(key)
            page.wait_for_timeout(1000)  # for the checks, the crops and the painting
            return milliseconds() - start

        print(f"{count} sheets, {page.text_content('#to-check')}")
        for view in "sheets", "page":
            page.click(f"#views [value={view}]")
            page.locator("#item-text").select_text()
            costs = [(cost("1"), cost("Enter")) for _ in range(9)]
            digit, enter = map(statistics.median, zip(*costs, strict=True))
            print(f"In the view {view}, a digit takes {digit:.0f} ms and Enter {enter:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--stack", type=int, metavar="N", help="time the page with N sheets")
    parser.add_argument("--only", metavar="NAME", help="check this stack alone")
    parser.add_argument("--singly", action="store_true", help=f"never press {CONFIRM_ALL}")
    options = parser.parse_args()
    if "INKDIGIT_SAMPLES" not in os.environ:
        parser.error("set INKDIGIT_SAMPLES to the folder of sample data")
    root = Path(os.environ["INKDIGIT_SAMPLES"], "evaluate")
    stacks = {each.name: each for name in SETS for each in stacks_in(root / name)}
    expect.set_options(timeout=1000 * PATIENCE)
    with serving() as link, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        if options.stack:
            report_speed(browser, link, stacks["exam-cover"], options.stack)
        else:
            folders = [stacks[options.only]] if options.only else stacks.values()
            report_keystrokes(browser, link, folders, not options.singly)


if __name__ == "__main__":
    main()
