"""The recogniser's symbols, and what a string of them means."""

import re
from functools import lru_cache
from typing import NamedTuple

from inkdigit.reading.results import NOT_A_NUMBER

END = " "  # closes every number and word
LETTER = "?"  # or a letter's width of scribble
SIGN = "%"  # a percent, currency or degree sign
MARK = "*"  # a tick, cross, ditto mark, tally or blot, or a character that is struck out
RAISED = "^"  # comes before digits that are small and high, as a power or cents are
ALPHABET = f"_0123456789-.,{END}{LETTER}/:+½{SIGN}{MARK}()<>±{RAISED}"  # the blank comes first

DIGIT = re.compile(r"[\d½]")
WELL_FORMED = re.compile(
    r"""[-+]?( \d+ | \d*[.,]\d+ | \d*½ | [1-9]\d{0,2}([.,]\d{3})+([.,]\d+)? )
      | (\d{1,3}([.,]\d+|½)?|½) / [1-9]\d{0,3}                      # a mark out of so many
      | \d\d? (:[0-5]\d){1,2}                                    # a time
      | [0-3]?\d (?P<a>[-./]) [0-3]?\d (?P=a) (19|20)?\d\d       # a date
      | (19|20)\d\d (?P<b>[-./]) [01]?\d (?P=b) [0-3]?\d""",
    re.VERBOSE,
)
RARE = re.compile(r"^[+.,]|[½/:]")
RARE_PRIOR = 0.5  # against a plain number: training shows these more often than sheets do
ODD_PRIOR = 0.1  # of a spelling such as 1.2.3
MIXED_PRIOR = 0.15  # of one with both digits and letters
MARKED_PRIOR = 0.25  # of a number with a mark or a sign
LONGEST_UNIT = 2  # letters; after one digit, more of them make a word
FEWEST_DIGITS = 3  # that are a number, however many letters go with them


class Meaning(NamedTuple):
    text: str
    prior: float = 1.0
    is_plain: bool = True  # or else the text is only a guess at what was meant, and never sure
    letters: float = 0.0  # their share of such a spelling


@lru_cache(2**14)
def meaning(spelling: str) -> Meaning:
    if not DIGIT.search(spelling):
        return Meaning(NOT_A_NUMBER if spelling.strip(".,") else "")
    text = tidied(spelling)
    if WELL_FORMED.fullmatch(text):
        is_marked = MARK in spelling or SIGN in spelling
        return Meaning(text, MARKED_PRIOR if is_marked else RARE_PRIOR if RARE.search(text) else 1)
    letters, digits = text.count(LETTER), len(DIGIT.findall(text))
    has_unit = letters <= LONGEST_UNIT and not text.startswith(LETTER)
    if letters > digits and digits < FEWEST_DIGITS and not has_unit:
        return Meaning(NOT_A_NUMBER)
    bare = re.sub(rf"[{LETTER}{SIGN}{MARK}]", "", re.sub(rf"^\D*[{LETTER}]\D*", "", text))
    return Meaning(
        tidied(bare),
        MIXED_PRIOR if letters else ODD_PRIOR,
        False,
        min(letters / (letters + digits), 0.5),
    )


def tidied(spelling: str) -> str:
    """Without the marks and signs around a number, or the dots and dashes that close it."""
    text = spelling.rstrip(f".,-/:+{SIGN}{MARK}")
    text = re.sub(rf"^[^\d½{LETTER}]*{re.escape(MARK)}|^[.,:/-]+(?=-)|^--+", "", text)
    text = re.sub(rf"^([-+]?){SIGN}+", r"\1", text)
    text = re.sub(r"^-(?=0\d\d+$|0+$)", "", text)  # before 007 or 0, a dash is a filler
    return re.sub(r"^([-+]?\d*)1/2$", r"\1½", text)


def spelling_of(text: str) -> str:
    """The symbols for a label as people write it, such as "12·5%"."""
    return re.sub(r"[%$€£°]", SIGN, text.replace("·", "."))
