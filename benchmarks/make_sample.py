"""Make docs/images/sample.jpg, a made-up photo of a logbook page, and its overlay."""

from pathlib import Path

import numpy as np
from PIL import Image
from sheets import handwritten, photograph, printed, rule, stamp

from inkdigit.reading import read
from inkdigit.reading.overlay import draw_overlay

FOLDER = Path(__file__).parents[1] / "docs" / "images"
HEADINGS = ["Crate", "Apples", "Weight", "Change"]
ROWS = [
    ["0417", "126", "18.5", "3"],
    ["0418", "98", "14.2", "-7"],
    ["0423", "", "20.6", "12"],
    ["0450", "305", "47.9", "-26"],
]


def sample(rng):
    page = np.zeros((640, 960), np.float32)
    xs, ys = np.arange(60, 901, 210), np.arange(120, 571, 90)
    stamp(page, 0.9 * printed("Harvest record", 40), xs[0], 65)
    for x, heading in zip(xs, HEADINGS, strict=False):
        stamp(page, 0.9 * printed(heading, 32), x + 30, ys[0] + 42)
    for (row, column), text in np.ndenumerate(ROWS):
        if text:
            x, y = xs[column] + rng.uniform(22, 40), ys[row + 1] + rng.uniform(48, 54)
            stamp(page, 0.8 * handwritten(text, 42, rng), x, y)
    for y in ys:
        rule(page, (xs[0], y), (xs[-1], y), 0.55, 0.8, rng)
    for x in xs:
        rule(page, (x, ys[0]), (x, ys[-1]), 0.55, 0.8, rng)
    ink, paper = np.array([14, 18, 42]), np.array([255, 252, 240])
    light = photograph(page, rng, tilt=4)[..., None] / 235
    return Image.fromarray((ink + light * (paper - ink)).clip(0, 255).astype(np.uint8))


if __name__ == "__main__":
    sample(np.random.default_rng(0)).save(FOLDER / "sample.jpg", quality=75)
    page = read(FOLDER / "sample.jpg", table=True)
    draw_overlay(Image.open(FOLDER / "sample.jpg"), page).save(
        FOLDER / "sample-read.jpg", quality=80
    )
    print(page)
