"""Tick boxes and bubbles. A mark is ink that the form's picture does not have."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision import Decision
from inkdigit.reading.forms.fit import LaidSheet
from inkdigit.reading.forms.ink import DIMMEST, TOLERANCE, best_match, grown, opened, slices
from inkdigit.reading.results import Box

TICKED = "1"  # so that a column of ticks adds up

# Darkness, as a share of the paper's brightness
PALE, PLAIN = 0.12, 0.25  # between these, it may be a mark that was rubbed out
PRINT_GAIN = 1.5  # print may come out this much darker on a sheet than in the form's picture
# Shares of a box's shorter side
SPECK, STROKE = 0.15, 0.3  # the length of a mark: under the first it is dirt, from the second clear
SOLID = 0.3  # no print is as thick, so that is a bubble which was filled in
# Shares of a mark's ink
STRAY, OWN = 0.2, 0.55  # in a box: under the first it is a neighbour's, from the second its own

UNCLEAR_MARK = "has a mark that is faint, small or partly outside its box"
SEVERAL_MARKS = "has more than one box marked"
MAYBE_PRINT = "has a mark that the form's picture has too"


def decide_ticks(sheet: LaidSheet, boxes: list[Box], options: tuple[str, ...]) -> Decision:
    """The option that is marked. A lone box has none, and is TICKED or empty."""
    marks = dict(zip(options or [TICKED], (mark_in(box, sheet) for box in boxes), strict=True))
    best, marked = max(marks, key=marks.__getitem__), [own for own in marks.values() if own]
    doubts = (UNCLEAR_MARK,) * (min(marked, default=1) < 1) + (SEVERAL_MARKS,) * (len(marked) > 1)
    hypotheses = {text: own / sum(marked) for text, own in marks.items() if own}
    return Decision(best if marked else "", 1.0, doubts, hypotheses)


def mark_in(box: Box, sheet: LaidSheet) -> float:
    """0 for none, and otherwise its darkness, which is 1 or more for a clear one."""
    side = min(box.width, box.height)
    near, template = slices(box, side // 2), sheet.template
    seen, printed = shade_of(sheet.grey[near]), shade_of(template.frame[template.window][near])
    solid = grown(opened(printed, *[round(SOLID * side)] * 2), 1, 1)
    _, x, y = best_match(np.pad(seen, TOLERANCE), printed)
    printed = np.roll(printed * (solid < 2 * PLAIN), (y - TOLERANCE, x - TOLERANCE), (0, 1))
    new = cv2.blur(seen - PRINT_GAIN * grown(printed, 2, 2), (3, 3))
    inside = np.zeros(new.shape, bool)
    inside[slices(box._replace(x=box.x - near[1].start, y=box.y - near[0].start))] = True
    # A stroke that crosses the printed box is still one stroke.
    count, strokes = cv2.connectedComponents(grown((new > PALE).astype(np.uint8), 4, 4))
    found = [0.0]
    for is_own in ((strokes == n) & (new > PALE) for n in range(1, count)):
        length = max(cv2.boundingRect((is_own & inside).astype(np.uint8))[2:]) / side
        if (share := inside[is_own].mean()) > STRAY and length > SPECK:
            strength = np.percentile(new[is_own], 75) / PLAIN
            is_clear = share >= OWN and length >= STROKE
            found.append(float(strength if is_clear else min(strength, 1) / 2))
    return max(found)


def may_hide_mark(box: Box, sheet: LaidSheet) -> bool:
    """Whether the form's picture has ink in the middle of this box."""
    shade = shade_of(sheet.template.frame[sheet.template.window][slices(box)])
    down, across = (round(0.4 * side) for side in shade.shape)
    return bool(shade[down:-down, across:-across].max(initial=0) > PLAIN)


def shade_of(grey: Array) -> Array:
    """Against the paper of the whole patch, as a filled bubble is as wide as a shadow."""
    return (1 - grey.astype("f4") / max(float(np.percentile(grey, 75)), DIMMEST)).clip(0)
