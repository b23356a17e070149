"""The writing on a registered sheet. All ink but the form's print and rules is the pen's."""

from dataclasses import replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision import Evidence
from inkdigit.reading.detection import Finder, Sheet, TextBox
from inkdigit.reading.detection.pyramid import Survey, crop_of, scaled
from inkdigit.reading.detection.sheet import sheet_of
from inkdigit.reading.forms.fit import LaidSheet
from inkdigit.reading.forms.ink import EDGE_DARKNESS, INK_THRESHOLD, grown, paper_of, slices
from inkdigit.reading.geometry import corners_of
from inkdigit.reading.pages import Trace
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.recognition.decoding import mixed
from inkdigit.reading.recognition.recogniser import averaged
from inkdigit.reading.recognition.thresholds import ENOUGH_FOR_ONE_VIEW
from inkdigit.reading.results import Box

# Pixels, at which a usual cell is first shown to the finder. Too large costs less than too small.
CELL_HEIGHT = 42
TALLEST_CELL = 160  # pixels of the frame; people write no larger in a taller one
FAINTEST_PEN = 15  # out of 255; the grain of paper is paler
USUAL_DARKNESS = 120  # of writing, where there is none to measure
# The share of a stroke that lies in a text box, if it is a part of that text.
LEAST_STROKE_OVERLAP = 0.3
LEAST_HEIGHT_SHARE = 0.5  # of the box's height; lower strokes are only a scrap of its writing
# Of the darkness of a sheet's usual writing: the same pen, and a stamp.
PEN_DARKNESS, STAMP_DARKNESS = 0.5, 0.25
LEAST_ROW_SHARE = 0.6  # of the rows in the middle of a cell
TAIL_LENGTH = 10  # pixels of the frame, on each side of a cell's edge
# The probability that a stroke which starts so far outside its cell is a minus sign.
SIGN_PRIOR = 0.2
ABOVE, BESIDE = 0.15, 0.2  # heights of the strokes, around their crop


def writing_on(laid: LaidSheet, is_print: Array, pen: Array, finder: Finder) -> tuple[Sheet, float]:
    """What the finder sees in and beside the cells, less the form's words, and its darkness."""
    template = laid.template
    sides = [min(*box[2:], TALLEST_CELL) for box in template.boxes.values()]
    zoom = CELL_HEIGHT / float(np.median(sides or TALLEST_CELL))
    unprinted = np.where(is_print, paper_of(laid.grey), laid.grey)
    sheet = sheet_of(finder, unprinted, Survey([], zoom), is_flat=True)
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


def by_strokes(trace: Trace, pen: Array, recogniser: Recogniser) -> dict[TextBox, Evidence]:
    """What is unsettled is read again, in a crop that fits its strokes and not the finder's box."""
    sheet, crops = trace.sheet, {}
    for box, frame in trace.layout.segments:
        if trace.evidence[box].reading.certainty >= ENOUGH_FOR_ONE_VIEW:
            continue
        if strokes := strokes_of(scaled(box, sheet.to_picture[0, 0]), pen):
            (x, y, width, height), xs = strokes, sheet.in_picture(frame)[:, 0]
            left, right = min(*xs, x - BESIDE * height), max(*xs, x + width + BESIDE * height)
            corners = corners_of(left, y - ABOVE * height, right, y + (1 + ABOVE) * height)
            crops[box] = crop_of(sheet.grey, corners, box.is_light)
    again = zip(crops, recogniser.read_once(list(crops.values())), strict=True)
    return trace.evidence | {
        box: Evidence(box, averaged(trace.evidence[box].reading, own)) for box, own in again
    }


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


def strokes_of(box: TextBox, pen: Array) -> Box | None:
    """The bounds of the strokes that lie well within it."""
    inner = Box(*map(round, (box.left, box.top, box.width, box.height)))
    rows, columns = slices(inner, inner.height // 2)
    near = pen[rows, columns]
    inside = slices(inner._replace(x=inner.x - columns.start, y=inner.y - rows.start))
    if near[inside].max(initial=0) < INK_THRESHOLD:
        return None
    is_ink = near > EDGE_DARKNESS * np.percentile(near[inside], 98)
    count, strokes = cv2.connectedComponents(is_ink.view(np.uint8))
    within, whole = (
        np.bincount(own.ravel(), minlength=count) for own in (strokes[inside], strokes)
    )
    x, y, width, height = cv2.boundingRect(
        ((within > LEAST_STROKE_OVERLAP * whole)[strokes] & is_ink).view(np.uint8)
    )
    return (
        Box(columns.start + x, rows.start + y, width, height)
        if height > LEAST_HEIGHT_SHARE * box.height
        else None
    )
