"""What gets written."""

import re
import string

from inkdigit.reading.training.synthesis.rng import Rng

THIN_GAP, SCRIBBLE = "'", "~"
COMMON_LETTERS = "eeeeettaaaooiinnssrrhhlldcumfpgwybvkxjqzé"
UNLIKE_DIGITS = "ACEFHKMNRVWXYacdefhkmnruvwx%#&@+*"  # alone, an O or an l is anybody's guess
ENDINGS = [".", ".", ".", "-", ".-", ".-", "=", ".=", ","]
UNITS = ["kg", "cm", "mm", "m", "%", "x", "ml", "h"]


def digits(count: int, rng: Rng) -> str:
    repeats, zeros = rng.choice([0, 0, 0.25]), rng.choice([0, 0, 0.2])
    text = ""
    for _ in range(count):
        pool = "01" if rng.maybe(zeros) else string.digits
        text += text[-1] if text and rng.maybe(repeats) else rng.choice(pool)
    return text


def number(rng: Rng, longest: int) -> str:
    count = rng.randint(1, longest)
    text, mark = digits(count, rng), rng.choice(".,")
    if count > 2 and rng.maybe(0.2):  # a round sum
        zeros = rng.randint(2, min(count - 1, 5))
        text = text[:-zeros] + "0" * zeros
    if count > 3 and rng.maybe(0.4):
        text = re.sub(r"(?<=\d)(?=(\d{3})+$)", rng.choice([".", ".", ",", THIN_GAP]), text)
    elif count > 1 and rng.maybe(0.36):
        place = max(count - rng.choice([1, 1, 2, 3]), 1)
        text = text[:place] + mark + text[place:]
    sign = "-" if rng.maybe(0.04) else ""
    return sign + text + (rng.choice(ENDINGS) if rng.maybe(0.04 * min(count, 4)) else "")


def word(rng: Rng) -> str:
    if rng.maybe(0.15):
        return rng.choice(UNLIKE_DIGITS)
    if rng.maybe(0.2):
        return SCRIBBLE
    letters = "".join(rng.choices(COMMON_LETTERS, k=rng.randint(2, 7)))
    return rng.choice([letters, letters, letters.title(), letters.upper().replace("É", "E")])


def token(rng: Rng, longest: int, words: float) -> str:
    if rng.maybe(words):
        return word(rng)
    if rng.maybe(words / 8):
        core = digits(rng.randint(1, 3), rng)
        return rng.choice([core + rng.choice(UNITS), rng.choice("$#AN") + core])
    return number(rng, longest)
