"""The first stage: from a picture to a flat sheet, with its text boxes and its ruling lines."""

from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.orientation import detect
from inkdigit.reading.detection.ruling import RulingLine
from inkdigit.reading.detection.sheet import Sheet
from inkdigit.reading.detection.text import TextBox

__all__ = ["Finder", "RulingLine", "Sheet", "TextBox", "detect"]
