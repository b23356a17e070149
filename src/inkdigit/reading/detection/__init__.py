"""Finding the writing and the rules on a page."""

from inkdigit.reading.detection.entries import Entry
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.pose import pose_of
from inkdigit.reading.detection.rules import Rule
from inkdigit.reading.detection.sheet import Sheet, sheet_of

__all__ = ["Entry", "Finder", "Rule", "Sheet", "pose_of", "sheet_of"]
