"""How well photographed ticks, crosses, rings, filled bubbles and corrections are read.

python benchmarks/tick_sheets.py [COUNT]
"""

import sys
from collections import Counter

import cv2
import numpy as np
from sheets import photograph, printed, stamp

from inkdigit import read
from inkdigit.reading import Box, Form, Rule
from inkdigit.reading.forms import Field

OPTIONS = tuple("ABCD")
STYLES = "box", "bubble", "lettered bubble", "letter"
# The paths of the pen, in sides of a box from its middle
STROKES = {
    "tick": [[(-0.35, 0), (-0.1, 0.35), (0.55, -0.55)]],
    "long tick": [[(-0.4, 0), (-0.1, 0.35), (1.2, -1)]],
    "cross": [[(-0.5, -0.5), (0.5, 0.5)], [(0.5, -0.5), (-0.5, 0.5)]],
    "ring": [[(0.75 * np.cos(turn), 0.75 * np.sin(turn)) for turn in np.linspace(0, 6.8, 14)]],
    "scribble": [[((-1) ** n * 0.4, n / 10 - 0.4) for n in range(9)]],
}
KINDS = (*STROKES, "filled", "none", "rubbed out", "struck out")


def draw_mark(pen, kind, middle, side, darkness, thickness, rng):
    middle = middle + rng.normal(0, side / 10, 2)
    if kind == "filled":
        cv2.circle(pen, middle.astype(int), side // 2, darkness, -1)
    for path in STROKES.get(kind, ()):
        points = middle + side * (path + rng.normal(0, 0.04, np.shape(path)))
        cv2.polylines(pen, [points.astype("i4")], False, darkness, thickness)


def draw_option(page, style, letter, middle, side):
    if style == "box":
        cv2.rectangle(page, middle - side // 2, middle + side // 2, 0.9, 2)
    if "bubble" in style:
        cv2.circle(page, middle, side // 2, 0.8, 2)
    if "letter" in style:
        glyph = printed(letter, side if style == "letter" else int(0.7 * side))
        stamp(page, glyph, middle[0] - glyph.shape[1] / 2, middle[1])


def made_up(seed):
    """A form with a row for each kind of mark, a photo of it, and the options that were meant."""
    rng, (page, pen) = np.random.default_rng(seed), np.zeros((2, 1000, 800), np.float32)
    side, thickness, darkness = *rng.integers((18, 1), (36, 4)).tolist(), rng.uniform(0.35, 0.85)
    pitch, fields, meant = int(side * rng.uniform(1.7, 2.2)), {}, {}
    stamp(page, printed("Customer survey, second part", 36), 50, 60)
    stamp(page, printed("Please mark one answer in each row of the table.", 22), 50, 110)
    stamp(page, printed("Thank you for helping us to improve the service.", 22), 50, 950)
    for row, kind in enumerate(KINDS):
        middles = np.array([(300 + pitch * n, 180 + pitch * row) for n in range(len(OPTIONS))])
        stamp(page, printed(f"Question {row + 1}", 20), 50, middles[0, 1])
        for letter, middle in zip(OPTIONS, middles, strict=True):
            draw_option(page, STYLES[seed % len(STYLES)], letter, middle, side)
        box = Box(*(middles[0] - pitch // 2).tolist(), len(OPTIONS) * pitch, pitch)
        fields[kind] = Field(box, 1, Rule("tick", required=True), OPTIONS)
        own, other = rng.permutation(len(OPTIONS))[:2]
        marks = {
            "rubbed out": [("filled", other, 0.07), ("filled", own, darkness)],
            "struck out": [("scribble", other, darkness), ("tick", own, darkness)],
        }
        for mark, index, strength in marks.get(kind, [(kind, own, darkness)]):
            draw_mark(pen, mark, middles[index], side, strength, thickness, rng)
        meant[kind] = OPTIONS[own] * (kind != "none")
    photo = photograph(1 - (1 - page) * (1 - cv2.GaussianBlur(pen, (0, 0), 0.6)), rng)
    return Form((245 * (1 - page)).astype(np.uint8), fields), photo, meant


def outcomes(seeds):
    """Counts of each kind of mark, by whether it was read right and whether it was sure."""
    counts = Counter()
    for form, photo, meant in map(made_up, seeds):
        fields = read(photo, form=form).fields.items()
        counts.update((kind, cell.text == meant[kind], cell.sure) for kind, (cell,) in fields)
    return counts


if __name__ == "__main__":
    found = outcomes(range(100, 100 + (int(sys.argv[1]) if len(sys.argv) > 1 else 24)))
    print("| Mark | Right and sure | Flagged | Wrong and sure |\n|---|---|---|---|")
    for name in KINDS:
        flagged = found[name, True, False] + found[name, False, False]
        print(f"| {name} | {found[name, True, True]} | {flagged} | {found[name, False, True]} |")
