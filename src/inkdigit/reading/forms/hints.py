"""Print in a cell: a code that is a part of its number, or a hint such as "/20" that is not."""

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision.checks import Place
from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.detection.text import around
from inkdigit.reading.forms.ink import INK_THRESHOLD, slices, text_box
from inkdigit.reading.forms.template import Template
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.results import Box

SMALLEST_PRINT = 16  # pixels of the frame; smaller print is a hint to the writer, not a value
# Across for each pixel down; a slash has about 0.3, and an italic 1 at most 0.2.
LEAST_SLASH_SLANT = 0.24
# Of its height: how far a slash's ink strays from its line; a 7 has twice that.
MOST_SLASH_BEND = 0.07
AS_TALL = 0.95  # of the digit after it; no typeface has a shorter slash


def read_with_print(
    sheet: Sheet,
    template: Template,
    owned: dict[Place, list[TextBox]],
    is_print: Array,
    recogniser: Recogniser,
) -> dict[Place, str]:
    """Digits that the form's picture has too may be a code, or by chance the same handwriting."""
    boxes, is_hint = {}, is_print & hints_of(template, recogniser)
    for place, cell in template.boxes.items():
        x, y, width, height = cv2.boundingRect(is_print[slices(cell, -2)].astype(np.uint8))
        # The mask is 2 pixels larger than its ink on each side.
        if height > SMALLEST_PRINT + 4 and not is_hint[slices(cell)].any():
            printed = text_box(Box(cell.x + x + 2, cell.y + y + 2, width, height), sheet)
            boxes[place] = around([printed, *owned[place]])
    readings = zip(boxes, recogniser.read(sheet.crops(list(boxes.values()))), strict=True)
    return {at: each.best[0] for at, each in readings if each.spelling.replace(" ", "").isdecimal()}


@lru_cache(maxsize=32)
def hints_of(template: Template, recogniser: Recogniser) -> Array:
    """A mask of what the form's picture has in its cells that is not plainly digits."""
    words = [
        box
        for box, _ in template.words
        if box.height > SMALLEST_PRINT and template.in_cells[slices(box)].mean() > 0.5
    ]
    sheet = Sheet(template.frame[template.window], template.ink)
    crops = sheet.crops([TextBox(box.x, box.y, *box.corners[2]) for box in words])
    hints = np.zeros(template.ink.shape, bool)
    for box, reading in zip(words, recogniser.read(crops), strict=True):
        hints[slices(box)] |= not all(map(str.isdecimal, reading.spelling.split()))
    ink = template.ink * ~template.ruling.on_rules
    for cell in template.boxes.values():
        for slash in slashes_in(ink[slices(cell)]):
            hints[slices(cell)][slices(slash)] = True
    return hints


def slashes_in(ink: Array) -> Iterator[Box]:
    """The recogniser takes one for a 1. With no digit after it, it may well be someone's 1."""
    is_ink = ink > max(ink.max(initial=0) / 2, INK_THRESHOLD)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(is_ink.astype(np.uint8))
    boxes = enumerate(Box(*own) for own in stats[:, :4].tolist())
    signs = {n: box for n, box in boxes if n and box.height > SMALLEST_PRINT}
    strokes = [box for n, box in signs.items() if is_leaning_stroke(labels[slices(box)] == n)]
    others = [box for box in signs.values() if box not in strokes]
    for box in strokes:
        after = (each for each in others if 0 < each.x - box.x < box.width + box.height)
        if any(box.height >= AS_TALL * each.height for each in after):
            yield box


def is_leaning_stroke(mask: Array) -> bool:
    ys, xs = np.nonzero(mask)
    slope = np.polyfit(ys, xs, 1)[0]
    return bool(
        -slope > LEAST_SLASH_SLANT and np.std(xs - slope * ys) < MOST_SLASH_BEND * len(mask)
    )
