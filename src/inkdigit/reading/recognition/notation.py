"""The recogniser's symbols, and what a string of them means."""

import re
from functools import lru_cache
from typing import NamedTuple

from inkdigit.reading.recognition.thresholds import (
    FEWEST_DIGITS,
    LONGEST_UNIT,
    ODD_PRIOR,
    RARE_PRIOR,
)
from inkdigit.reading.results import NOT_A_NUMBER

END = " "  # closes every number and word
LETTER = "?"  # or a letter's width of scribble
SIGN = "%"  # a percent, currency or degree sign
MARK = "*"  # a tick, cross, ditto mark, tally or blot, or a character that is struck out
RAISED = "^"  # comes before digits that are small and high, as a power or cents are
ALPHABET = f"_0123456789-.,{END}{LETTER}/:+½{SIGN}{MARK}()<>±{RAISED}"  # the blank comes first

DIGIT = re.compile(r"[\d½]")
DECIMAL = r"(\d+|\d*[.,]\d+)"
WELL_FORMED = re.compile(
    rf"""[<>]?[-+]?( {DECIMAL} | \d*½ | [1-9]\d{{0,2}}([.,]\d{{3}})+([.,]\d+)? ) (±{DECIMAL})?
      | (-?{DECIMAL}x)? 10\^-?\d\d?                                # a power of ten
      | (\d{{1,3}}([.,]\d+|½)?|½) / [1-9]\d{{0,3}}                    # a mark out of so many
      | \d\d? (:[0-5]\d){{1,2}}                                     # a time
      | [0-3]?\d (?P<a>[-./]) [0-3]?\d (?P=a) (19|20)?\d\d          # a date
      | (19|20)\d\d (?P<b>[-./]) [01]?\d (?P=b) [0-3]?\d""",
    re.VERBOSE,
)
BESIDE_WORDS = "has letters in or beside it"
RARE = re.compile(rf"^\+|[/:()<>±{RAISED}{MARK}{SIGN}]")


class Meaning(NamedTuple):
    text: str
    prior: float = 1.0
    doubt: str = ""  # why the text is only a guess at what was meant


@lru_cache(2**14)
def meaning(spelling: str) -> Meaning:
    if not DIGIT.search(spelling):
        return Meaning(NOT_A_NUMBER if spelling.strip(".,") else "")
    text = tidied(spelling)
    if WELL_FORMED.fullmatch(text):
        return Meaning(text, RARE_PRIOR if RARE.search(spelling) else 1)
    letters, digits = text.count(LETTER), len(DIGIT.findall(text))
    has_unit = letters <= LONGEST_UNIT and not text.startswith(LETTER)
    if letters > digits and digits < FEWEST_DIGITS and not has_unit:
        return Meaning(NOT_A_NUMBER)
    bare = re.sub(rf"[{LETTER}{SIGN}{MARK}()]", "", re.sub(rf"^\D*[{LETTER}]\D*", "", text))
    return Meaning(
        tidied(bare), ODD_PRIOR, BESIDE_WORDS if letters else "is not written as numbers are"
    )


def tidied(spelling: str) -> str:
    """What the writer meant: without the marks and signs around it, or the dots that close it."""
    text = spelling.rstrip(f".,-/:+({SIGN}{MARK}{RAISED}")
    text = re.sub(rf"^[^\d½{LETTER}]*{re.escape(MARK)}|^[.,:/-]+(?=-)|^--+|^\^", "", text)
    text = re.sub(rf"^([-+(]?){SIGN}+", r"\1", text)
    text = re.sub(r"^-(?=0\d\d+$|0+$)", "", text)  # before 007 or 0, a dash is a filler
    text = re.sub(r"^\(-?([\d.,]+)\)$", r"-\1", text).removesuffix(")")  # 3) numbers a list
    text = re.sub(rf"(?<=\d)[{LETTER}{MARK}](?=10\^)", "x", text)
    text = re.sub(r"^(-?[\d.,]*\d)[.,]?\^(\d\d)$", r"\1.\2", text)  # raised cents
    return re.sub(r"^([-+]?\d*)1/2$", r"\1½", text)


def spelling_of(text: str) -> str:
    """The symbols for a label as people write it, such as "12·5%"."""
    return re.sub(r"[%$€£°]", SIGN, text.replace("·", ".").replace("x", MARK))
