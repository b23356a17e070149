"""The recogniser's symbols, and what a string of them means."""

import re
from functools import lru_cache

from inkdigit.reading.results import NOT_A_NUMBER

END = " "  # closes every number and word
LETTER = "?"  # or a letter's width of scribble
SIGN = "%"  # a percent, currency or degree sign
MARK = "*"  # a tick, cross, ditto mark, tally or blot, or a character that is struck out
ALPHABET = f"_0123456789-.,{END}{LETTER}/:+½{SIGN}{MARK}"  # the blank comes first

DIGIT = re.compile(r"[\d½]")
WELL_FORMED = re.compile(
    r"""[-+]?( \d+ | \d*[.,]\d+ | \d*½ | [1-9]\d{0,2}([.,]\d{3})+([.,]\d+)? )
      | (\d+([.,]\d+|½)?|½) / \d+                                # a mark out of so many
      | \d\d? (:[0-5]\d){1,2}                                    # a time
      | [0-3]?\d (?P<a>[-./]) [0-3]?\d (?P=a) (19|20)?\d\d       # a date
      | (19|20)\d\d (?P<b>[-./]) [01]?\d (?P=b) [0-3]?\d""",
    re.VERBOSE,
)
ODD_PRIOR = 0.1  # how much a spelling such as 1.2.3 counts against a well-formed one
MIXED_PRIOR = 0.3  # and one with both digits and letters
LONGEST_UNIT = 2  # letters; after one digit, more of them make a word
FEWEST_DIGITS = 3  # that are a number, however many letters go with them


@lru_cache(2**14)
def meanings(spelling: str) -> tuple[tuple[str, float], ...]:
    """The texts that a spelling stands for, with weights that add up to its prior.

    What is not plainly one number or no number is shared between the two, and so is never sure.
    """
    if not DIGIT.search(spelling):
        return ((NOT_A_NUMBER if spelling.strip(".,") else "", 1.0),)
    text = tidied(spelling)
    if WELL_FORMED.fullmatch(text):
        return ((text, 1.0),)
    letters, digits = text.count(LETTER), len(DIGIT.findall(text))
    prior = MIXED_PRIOR if letters else ODD_PRIOR
    has_unit = letters <= LONGEST_UNIT and not text.startswith(LETTER)
    if letters > digits and digits < FEWEST_DIGITS and not has_unit:
        return ((NOT_A_NUMBER, 1.0),)
    bare = re.sub(rf"[{LETTER}{SIGN}{MARK}]", "", re.sub(rf"^.*[{LETTER}]\D+(?=\d)", "", text))
    return (tidied(bare), 0.6 * prior), (NOT_A_NUMBER, 0.4 * prior)


def tidied(spelling: str) -> str:
    """Without the marks and signs around a number, or the dots and dashes that close it."""
    text = spelling.rstrip(f".,-/:+{SIGN}{MARK}")
    text = re.sub(rf"^[^\d½{LETTER}]*{re.escape(MARK)}|^[.,:/-]+(?=-)|^--+", "", text)
    text = re.sub(rf"^([-+]?){SIGN}+", r"\1", text)
    return re.sub(r"^([-+]?\d*)1/2$", r"\1½", text)


def spelling_of(text: str) -> str:
    """The symbols for a label as people write it, such as "12·5%"."""
    return re.sub(r"[%$€£°]", SIGN, text.replace("·", "."))
