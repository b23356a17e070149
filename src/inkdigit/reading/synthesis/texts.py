"""What gets written."""

import re
import string

from inkdigit.reading.synthesis.chance import Chance

THIN_GAP, SCRIBBLE = "'", "~"
COMMON_LETTERS = "eeeeettaaaooiinnssrrhhlldcumfpgwybvkxjqzé"
UNLIKE_DIGITS = "ACEFHKMNRVWXYacdefhkmnruvwx%#&@+*"  # alone, an O or an l is anybody's guess
ENDINGS = [".", ".", ".", "-", ".-", ".-", "=", ".=", ","]
UNITS = ["kg", "cm", "mm", "m", "%", "x", "ml", "h"]


def digits(count: int, chance: Chance) -> str:
    repeats, zeros = chance.choice([0, 0, 0.25]), chance.choice([0, 0, 0.2])
    text = ""
    for _ in range(count):
        pool = "01" if chance.maybe(zeros) else string.digits
        text += text[-1] if text and chance.maybe(repeats) else chance.choice(pool)
    return text


def number(chance: Chance, longest: int) -> str:
    count = chance.randint(1, longest)
    text, mark = digits(count, chance), chance.choice(".,")
    if count > 2 and chance.maybe(0.2):  # a round sum
        zeros = chance.randint(2, min(count - 1, 5))
        text = text[:-zeros] + "0" * zeros
    if count > 3 and chance.maybe(0.4):
        text = re.sub(r"(?<=\d)(?=(\d{3})+$)", chance.choice([".", ".", ",", THIN_GAP]), text)
    elif count > 1 and chance.maybe(0.36):
        place = max(count - chance.choice([1, 1, 2, 3]), 1)
        text = text[:place] + mark + text[place:]
    sign = "-" if chance.maybe(0.04) else ""
    return sign + text + (chance.choice(ENDINGS) if chance.maybe(0.04 * min(count, 4)) else "")


def word(chance: Chance) -> str:
    if chance.maybe(0.15):
        return chance.choice(UNLIKE_DIGITS)
    if chance.maybe(0.2):
        return SCRIBBLE
    letters = "".join(chance.choices(COMMON_LETTERS, k=chance.randint(2, 7)))
    return chance.choice([letters, letters, letters.title(), letters.upper().replace("É", "E")])


def token(chance: Chance, longest: int, words: float) -> str:
    if chance.maybe(words):
        return word(chance)
    if chance.maybe(words / 8):
        core = digits(chance.randint(1, 3), chance)
        return chance.choice([core + chance.choice(UNITS), chance.choice("$#AN") + core])
    return number(chance, longest)
