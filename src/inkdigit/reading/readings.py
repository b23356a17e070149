"""What was read in one place, and reasons to trust it less than the recogniser does."""

from dataclasses import dataclass, replace
from statistics import fmean

from inkdigit.nn import Array
from inkdigit.reading.results import SURE
from inkdigit.reading.recognition.notation import LETTER as OTHER


@dataclass(frozen=True)
class Reading:
    text: str  # a number, OTHER for a word, or "" for nothing
    confidence: float
    ink: Array  # points in the picture
    has_digits: bool = False  # a word that may have a number in it


def mean_confidence(readings: list[Reading]) -> float:
    return fmean([each.confidence for each in readings if each.text] or [0])


def doubted(reading: Reading) -> Reading:
    return replace(reading, confidence=reading.confidence / 2)


def amid_words(reading: Reading) -> Reading:
    """The gaps that it was cut at might lie within a number, so it is never sure."""
    return doubted(reading if reading.confidence > 0.7 else replace(reading, text=OTHER))


def with_suspicion(reading: Reading) -> Reading:
    """What may be no writing is given only if it reads well, and never as sure."""
    if reading.confidence >= SURE:
        return doubted(reading)
    return replace(reading, text="", confidence=1 - reading.confidence)
