"""The third stage: from a crop of one line to the texts that it may hold, by probability."""

from inkdigit.reading.recognition.decoding import Hypotheses, Reading
from inkdigit.reading.recognition.recogniser import Recogniser

__all__ = ["Hypotheses", "Reading", "Recogniser"]
