"""Tick boxes and bubbles. A mark is ink that the form's picture does not have."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision import Decision
from inkdigit.reading.decision.checks import Place
from inkdigit.reading.forms.fields import Field
from inkdigit.reading.forms.fit import LaidSheet
from inkdigit.reading.forms.ink import TOLERANCE, best_match, darkness, grown, opened, slices
from inkdigit.reading.results import Box

TICKED = "1"  # so that a column of ticks adds up

# Darkness, as a share of the paper's brightness
FAINT_MARK, CLEAR_MARK = 0.06, 0.25  # between these, it may be a mark that was rubbed out,
LEAST_DARKNESS_SHARE = 0.5  # unless it has this share of the darkness of the sheet's other marks
PRINT_GAIN = 1.3  # print may come out this much darker on a sheet than in the form's picture
THIN_STROKE = 15  # pixels of the frame; no thin stroke is as wide
# Shares of a box's shorter side
# The length of a mark: under the first it is dirt, from the second clear.
SPECK, STROKE = 0.15, 0.25
FILLED_THICKNESS = 0.3  # no print is as thick, so that is a bubble which was filled in
MIDDLE = 0.3  # from the middle of a box, where ink counts most; the tail of a tick goes anywhere
# Shares of a mark's ink
# In a box: under the first it is a neighbour's, from the second its own.
STRAY_SHARE, OWN_SHARE = 0.3, 0.6

UNCLEAR_MARK = "has a mark that is faint, small or partly outside its box"
SEVERAL_MARKS = "has more than one box marked"
MAYBE_PRINT = "has a mark that the form's picture has too"


class TickMark(NamedTuple):
    darkness: float = 0.0
    is_whole: bool = False  # it is long enough, and is no neighbour's


def decide_ticks(sheet: LaidSheet, fields: Mapping[str, Field]) -> dict[Place, Decision]:
    """For each of its cells, the option that is marked. A lone box is TICKED or empty."""
    found = {
        (name, row): {
            option: mark_in(part, sheet)
            for option, part in zip(field.options or [TICKED], field.parts_of(box), strict=True)
        }
        for (name, row), box in sheet.template.boxes.items()
        if (field := fields[name]).rule.kind == "tick"
    }
    whole = [mark.darkness for own in found.values() for mark in own.values() if mark.is_whole]
    plain = (
        np.clip(LEAST_DARKNESS_SHARE * np.median(whole), 1.5 * FAINT_MARK, CLEAR_MARK)
        if len(whole) > 2
        else CLEAR_MARK
    )
    return {place: decided(marks, float(plain)) for place, marks in found.items()}


def decided(marks: dict[str, TickMark], plain: float) -> Decision:
    marks = {text: mark for text, mark in marks.items() if mark.darkness}
    if not marks:
        return Decision()
    weights = {text: mark.darkness * (1 + mark.is_whole) for text, mark in marks.items()}
    is_clear = all(mark.is_whole and mark.darkness >= plain for mark in marks.values())
    doubts = (SEVERAL_MARKS,) if len(marks) > 1 else () if is_clear else (UNCLEAR_MARK,)
    hypotheses = {text: weight / sum(weights.values()) for text, weight in weights.items()}
    return Decision(max(weights, key=weights.__getitem__), 1.0, doubts, hypotheses)


def mark_in(box: Box, sheet: LaidSheet) -> TickMark:
    side = min(box.width, box.height)
    rows, columns = near = slices(box, side // 2)
    new = new_ink(sheet.grey[near], sheet.template.frame[sheet.template.window][near], side)
    is_fine = darkness(sheet.grey[near], THIN_STROKE) > 255 * FAINT_MARK
    by_print = grown(sheet.template.ink[near], TOLERANCE + 1, TOLERANCE + 1) > 255 * CLEAR_MARK
    # In boxes from this one's middle. Its neighbours' middles are at whole numbers.
    down, across = np.ogrid[: len(new), : new.shape[1]]
    y = (down + rows.start - box.y) / box.height - 0.5
    x = (across + columns.start - box.x) / box.width - 0.5
    inside = (abs(x) < 0.5) & (abs(y) < 0.5)
    weights = np.exp(-((x - x.round()) ** 2 + (y - y.round()) ** 2) / (2 * MIDDLE**2))
    # A stroke that crosses the printed box is still one stroke.
    count, strokes = cv2.connectedComponents(grown((new > FAINT_MARK).astype(np.uint8), 6, 6))
    found = [TickMark()]
    for is_own in ((strokes == n) & (new > FAINT_MARK) for n in range(1, count)):
        width, length = np.sort(cv2.boundingRect((is_own & inside).astype(np.uint8))[2:]) / side
        share = np.average(inside[is_own], weights=weights[is_own])
        dark = float(np.percentile(new[is_own], 90))
        # What is pale may be a shadow, or the edge of print that is a little out of place.
        is_edge = width < SPECK and by_print[is_own].mean() > OWN_SHARE
        is_mark = dark >= CLEAR_MARK or (is_fine[is_own].mean() > OWN_SHARE and not is_edge)
        if share > STRAY_SHARE and length > SPECK and is_mark:
            found.append(TickMark(dark, bool(share >= OWN_SHARE and length >= STROKE)))
    return max(found, key=lambda mark: (mark.is_whole, mark.darkness))


def new_ink(grey: Array, picture: Array, side: int) -> Array:
    """From 0 to 1. A filled bubble may be as wide as its box, and only a shadow is wider."""
    seen, printed = (
        cv2.blur(darkness(own, side | 1) / np.float32(255), (3, 3)) for own in (grey, picture)
    )
    solid = grown(opened(printed, *[round(FILLED_THICKNESS * side)] * 2), 2, 2)
    _, x, y = best_match(np.pad(seen, TOLERANCE), printed)
    printed = np.roll(printed * (solid < 2 * CLEAR_MARK), (y - TOLERANCE, x - TOLERANCE), (0, 1))
    blurred = np.maximum(grown(printed, 1, 1), cv2.GaussianBlur(printed, (0, 0), 3))
    return seen - np.percentile(seen, 30) - PRINT_GAIN * blurred


def may_hide_mark(box: Box, sheet: LaidSheet) -> bool:
    """Whether the form's picture has ink in the middle of this box."""
    picture = sheet.template.frame[sheet.template.window][slices(box)]
    down, across = (round(0.4 * side) for side in picture.shape)
    ink = darkness(picture, min(picture.shape) | 1)
    return bool(ink[down:-down, across:-across].max(initial=0) > 255 * CLEAR_MARK)
