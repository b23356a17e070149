"""Finding the writing and the rules on a page."""

from inkdigit.reading.detection.entries import Entry
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.rules import Rule
from inkdigit.reading.detection.sheet import Sheet, detect

__all__ = ["Entry", "Finder", "Rule", "Sheet", "detect"]
