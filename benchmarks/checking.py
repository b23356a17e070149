"""The keystrokes that bring real stacks of forms to the truth in the web app, against typing them.

    INKDIGIT_SAMPLES=FOLDER python benchmarks/checking.py [--stack 200]

A clerk who knows the labels works through the queue of doubts in Chromium. With --stack, it adds
that many sheets instead, and gives the processor time that the page takes to answer a key.
"""

import argparse
import csv
import os
import re
import shutil
import statistics
from collections import Counter
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from forms import STACKS
from playwright.sync_api import expect, sync_playwright
from web import connect, serving

PATIENCE = 1800  # seconds for a stack to be read
NO_NUMBER = "", "#"
UNSCORED = "?"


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


def check_stack(browser, link, folder):
    with (folder / "truth.csv").open(encoding="utf-8") as file:
        truths = {(t["file"], t["row"], t["field"]): t["text"] for t in csv.DictReader(file)}
    numbers = [text for text in truths.values() if text not in (*NO_NUMBER, UNSCORED)]
    score = Counter(numbers=len(numbers), typing=sum(len(text) + 1 for text in numbers))
    score["passing over"] = sum(text in NO_NUMBER for text in truths.values())
    with reading(browser, link, folder, sorted((folder / "sheets").iterdir())) as page:
        page.clock.set_fixed_time(0)  # the clerk waits for the checks, however busy the machine is
        while place := page.text_content("#item-place"):
            name, _, label = place.partition(" · ")
            field, _, row = label.removesuffix("]").partition("[")
            truth = truths.get((name, row or "1", field), UNSCORED)
            keys = [] if is_right(page.input_value("#item-text"), truth) else keys_for(truth)
            for key in *keys, "Enter":
                page.keyboard.press(key)
            score.update(keys=len(keys) + 1, doubts=1, corrected=bool(keys))
            settle(page)
        rows = downloaded(page)
    for (name, row, field), truth in truths.items():
        if not is_right(rows.get((name, row), {}).get(field, ""), truth):
            score.update(unflagged=1, keys=len(keys_for(truth)) + 2)  # with a click, and Enter
    return score


def report_keystrokes(browser, link, forms):
    scores = {name: check_stack(browser, link, forms / name) for name in STACKS}
    print(
        "| Stack | Numbers | Doubts met | Corrected | Errors not flagged | Keys to check ", end=""
    )
    print("| Keys to type | Share | Share, if empty cells take a Tab |\n" + "|---" * 9 + "|")
    for name, s in (scores | {"all": sum(scores.values(), Counter())}).items():
        counts = (
            s[key] for key in ("numbers", "doubts", "corrected", "unflagged", "keys", "typing")
        )
        shares = s["keys"] / s["typing"], s["keys"] / (s["typing"] + s["passing over"])
        print(f"| {name} | {' | '.join(map(str, counts))} | {shares[0]:.1%} | {shares[1]:.1%} |")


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
    options = parser.parse_args()
    if "INKDIGIT_SAMPLES" not in os.environ:
        parser.error("set INKDIGIT_SAMPLES to the folder of sample data")
    forms = Path(os.environ["INKDIGIT_SAMPLES"], "evaluate", "forms")
    expect.set_options(timeout=1000 * PATIENCE)
    with serving() as link, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        if options.stack:
            report_speed(browser, link, forms / "exam-cover", options.stack)
        else:
            report_keystrokes(browser, link, forms)


if __name__ == "__main__":
    main()
