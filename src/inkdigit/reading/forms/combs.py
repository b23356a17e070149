"""What a row of digit boxes tells of its number."""

import re
from dataclasses import replace

import numpy as np

from inkdigit.reading.decision import Constraint, Evidence
from inkdigit.reading.detection import TextBox
from inkdigit.reading.recognition.decoding import SEVERAL
from inkdigit.reading.recognition.notation import MARK
from inkdigit.reading.results import Cell

MISCOUNTED = "does not have one digit for each box that is written in"
GAPPED = "has an empty box between its digits"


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
    cell = Constraint(patterns=(rf"\D?(\d\D?){{{min(count, 99)}}}",)).chosen(cell)
    return cell if len(re.findall(r"\d", cell.text)) == count else cell.doubted(MISCOUNTED)
