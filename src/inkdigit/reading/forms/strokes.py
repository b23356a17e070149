"""The writing on a registered sheet. All ink but the form's print and rules is the pen's."""

from dataclasses import replace

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision import Evidence
from inkdigit.reading.detection import Finder, Sheet, TextBox
from inkdigit.reading.detection.maps import WORKING_HEIGHT
from inkdigit.reading.detection.pyramid import Survey
from inkdigit.reading.detection.sheet import sheet_of
from inkdigit.reading.detection.thresholds import MOST_ZOOM
from inkdigit.reading.forms.fit import LaidSheet
from inkdigit.reading.forms.ink import EDGE_DARKNESS, grown, paper_of, slices
from inkdigit.reading.recognition.decoding import mixed
from inkdigit.reading.results import Box

# Pixels, at which a usual cell is first shown to the finder. Too large costs less than too small.
CELL_HEIGHT = 42
TALLEST_CELL = 160  # pixels of the frame; people write no larger in a taller one
MOST_SIZE_RATIO = 1.4  # of the writing there to what suits the finder, or it is shown again
FAINTEST_PEN = 15  # out of 255; the grain of paper is paler
USUAL_DARKNESS = 120  # of writing, where there is none to measure
# Of the darkness of a sheet's usual writing: the same pen, and a stamp.
PEN_DARKNESS, STAMP_DARKNESS = 0.5, 0.25
LEAST_ROW_SHARE = 0.6  # of the rows in the middle of a cell
TAIL_LENGTH = 10  # pixels of the frame, on each side of a cell's edge
# The probability that a stroke which starts so far outside its cell is a minus sign.
SIGN_PRIOR = 0.2


def writing_on(laid: LaidSheet, is_print: Array, pen: Array, finder: Finder) -> tuple[Sheet, float]:
    """What the finder sees in and beside the cells, less the form's words, and its darkness."""
    template = laid.template
    sides = [min(*box[2:], TALLEST_CELL) for box in template.boxes.values()]
    zoom = CELL_HEIGHT / float(np.median(sides or TALLEST_CELL))
    unprinted = np.where(is_print, paper_of(laid.grey), laid.grey)
    sheet = seen_to_scale(finder, unprinted, zoom)
    scale = 1 / sheet.to_picture[0, 0]

    def is_near(box: TextBox) -> bool:
        wider = replace(box, left=box.left - box.height, right=box.right + box.height)
        return bool(template.in_cells[wider.pixels(scale)].any())

    near = {box: pen[box.pixels(scale)].max(initial=0) for box in filter(is_near, sheet.boxes)}
    firm = [own for box, own in near.items() if not box.is_faint and own > FAINTEST_PEN]
    dark = float(np.median(firm or USUAL_DARKNESS))
    # The finder also sees text in stamps, and in the dividers of an empty comb.
    near = {box: own for box, own in near.items() if own > STAMP_DARKNESS * dark}
    links = [link for link in sheet.links if link.before in near and link.after in near]
    return replace(sheet, boxes=list(near), links=links), dark


def seen_to_scale(finder: Finder, frame: Array, zoom: float) -> Sheet:
    """At this zoom, or again at a better one if the writing proves much smaller or larger."""
    sheet = sheet_of(finder, frame, Survey([], zoom), is_flat=True)
    if 1 / MOST_SIZE_RATIO < (ratio := WORKING_HEIGHT / sheet.height) < MOST_SIZE_RATIO:
        return sheet
    return sheet_of(finder, frame, Survey([], min(ratio * zoom, MOST_ZOOM)), is_flat=True)


def has_stroke(cell: Box, pen: Array, usual: float) -> bool:
    """Whether ink of the usual darkness runs down through its middle, as a neighbour's does not."""
    rim = min(cell.width, cell.height) // 4
    return bool(
        (pen[slices(cell, -rim)].max(axis=1, initial=0) > PEN_DARKNESS * usual).mean()
        > LEAST_ROW_SHARE
    )


def has_tail(cell: Box, ink: Array, usual: float) -> bool:
    """Whether a stroke comes in across its left edge."""
    rim = min(cell.width, cell.height) // 4
    edge = ink[
        slices(Box(cell.x - TAIL_LENGTH, cell.y + rim, 2 * TAIL_LENGTH, cell.height - 2 * rim))
    ]
    return bool(grown(edge, TAIL_LENGTH // 3, 0).min(axis=1).max() > EDGE_DARKNESS * usual)


def unsigned(evidence: Evidence) -> Evidence:
    """For a number whose minus sign is more likely to be its neighbour's tail."""
    own = evidence.reading.hypotheses
    plain = (({text.removeprefix("-") or text: p}, 1 - SIGN_PRIOR) for text, p in own.items())
    return evidence._replace(
        reading=replace(evidence.reading, hypotheses=mixed([*plain, (own, SIGN_PRIOR)]))
    )
