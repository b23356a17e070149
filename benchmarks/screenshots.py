"""Make the pictures of the web app in docs/images, with Chromium and the manual's quiz covers.

python benchmarks/screenshots.py
"""

import shutil
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright
from web import serving

DOCS = Path(__file__).parents[1] / "docs"
QUIZ = DOCS / "quiz"
PATIENCE = 300  # seconds
PAINTING = 1500  # milliseconds, for the crops to be cut and the last answer to come


def arc(centre, radii, start, end):
    """Clockwise, in degrees from the right, and in shares of the pad."""
    angles = np.radians(np.linspace(start, end, 24))
    return centre + np.column_stack([np.cos(angles), np.sin(angles)]) * radii


THREE = np.r_[arc((0.52, 0.33), (0.2, 0.16), -160, 100), arc((0.47, 0.66), (0.22, 0.17), -85, 155)]


def save(page, name):
    page.wait_for_timeout(PAINTING)
    page.screenshot(path=DOCS / "images" / name)
    print(f"Saved {DOCS / 'images' / name}")


def show_draw(page):
    expect(page.locator("#layers canvas").first).to_be_visible()
    pad = page.locator("#pad").bounding_box()
    first, *rest = THREE * (pad["width"], pad["height"]) + (pad["x"], pad["y"])
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()
    page.get_by_label("Layer 2, channel 1", exact=True).hover()
    save(page, "web.png")


def show_read(page):
    page.click("#start-form")
    page.set_input_files("#form-files", [QUIZ / n for n in ("quiz.toml", "blank.png", "class.csv")])
    expect(page.locator("#form-desk")).to_be_visible()
    for name in "q1", "q2", "q3", "q4":
        page.get_by_label(name, exact=True).check()
    save(page, "web-form.png")
    page.click("#use-form")
    expect(page.locator("#drop-zone")).to_be_visible()
    page.set_input_files("#sheet-files", sorted((QUIZ / "photos").iterdir()))
    expect(page.locator("#desk")).to_be_visible()
    expect(page.locator("#desk[aria-busy]")).to_have_count(0)
    page.mouse.move(0, 0)
    save(page, "web-read.png")


def main():
    expect.set_options(timeout=1000 * PATIENCE)
    with serving() as link, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for tab, show, height in ("draw", show_draw, 830), ("read", show_read, 720):
            page = browser.new_page(viewport={"width": 1366, "height": height})
            page.add_init_script("sessionStorage.setItem('warned', true)")  # of its passing storage
            page.goto(f"{link}#{tab}")
            show(page)


if __name__ == "__main__":
    main()
