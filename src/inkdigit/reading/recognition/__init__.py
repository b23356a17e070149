"""From a crop of one line to the numbers that it may hold, each with its probability."""

from inkdigit.reading.recognition.crops import trimmed
from inkdigit.reading.recognition.decoding import Hypotheses, Line, Token
from inkdigit.reading.recognition.evidence import choose, in_column
from inkdigit.reading.recognition.recogniser import Recogniser

__all__ = ["Hypotheses", "Line", "Recogniser", "Token", "choose", "in_column", "trimmed"]
