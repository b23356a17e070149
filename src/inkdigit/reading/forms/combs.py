"""What a row of digit boxes tells of its number."""

import re
from dataclasses import replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision import Evidence, Rule
from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.detection.sheet import placed
from inkdigit.reading.forms.fields import divided
from inkdigit.reading.forms.ink import slices
from inkdigit.reading.layout.thresholds import TOOTH_RIM
from inkdigit.reading.recognition.decoding import SEVERAL
from inkdigit.reading.recognition.notation import MARK
from inkdigit.reading.results import Box, Cell

PALEST = 0.38  # of the darkness of a number's darkest digit; a watermark is paler

MISCOUNTED = "does not have one digit for each box that is written in"
GAPPED = "has an empty box between its digits"


def ink_in_teeth(sheet: Sheet, comb: Box, count: int | None, pen: Array) -> list[TextBox | None]:
    """What each of a row of digit boxes holds, away from its rules."""
    teeth = divided(comb, count, is_across=True) if count else []
    insides = [slices(box, -round(TOOTH_RIM * min(box[2:]))) for box in teeth]
    peaks = [cv2.blur(pen[own], (3, 3)).max() if pen[own].size else 0 for own in insides]
    places = placed([TextBox(xs.start, ys.start, xs.stop, ys.stop) for ys, xs in insides], sheet)
    return [
        sheet.ink_in(place) if peak > PALEST * max(peaks) else None
        for place, peak in zip(places, peaks, strict=True)
    ]


def in_comb(evidence: Evidence) -> Evidence:
    """Its digits are one number, however far apart they stand."""
    doubts = tuple(why for why in evidence.reading.doubts if why != SEVERAL)
    return evidence._replace(reading=replace(evidence.reading, doubts=doubts))


def counted(cell: Cell, inks: list[TextBox | None], spelling: str) -> Cell:
    """Held to the boxes that have ink, so that no divider is a sure 1 and no digit is lost."""
    written = np.flatnonzero([ink is not None for ink in inks])
    if (count := len(written)) and np.ptp(written) >= count:
        return cell.doubted(GAPPED)
    if spelling.lstrip().startswith((MARK, "-")) and len(cell.text) < count:
        return cell  # people cross out the boxes that they do not need
    if count == 1 < len(re.findall("[02-9]", cell.text)):
        return cell  # or they cram all into one box, for no divider is read as one of these
    cell = Rule(patterns=(rf"\D?(\d\D?){{{min(count, 99)}}}",)).chosen(cell)
    return cell if len(re.findall(r"\d", cell.text)) == count else cell.doubted(MISCOUNTED)
