"""What gets written."""

import re
import string
from collections.abc import Callable
from typing import NamedTuple

from inkdigit.reading.recognition.notation import RAISED
from inkdigit.reading.training.synthesis import marks
from inkdigit.reading.training.synthesis.rng import Rng

THIN_GAP, SCRIBBLE = "'", "~"
COMMON_LETTERS = "eeeeettaaaooiinnssrrhhlldcumfpgwybvkxjqzé"
CAPITALS = "ABCDEFGHKLMNPRSTUVWXY"
# Letters that are like digits are rarer, so that a round shape alone is still most likely a 0.
LONE_LETTERS = "ABCDEFGHJKLMNPRSSTTUVWYabcdefhkmnprstuvwy#&@" * 2 + "OooZzgq"
# Some letters of other scripts, and the file of a font that has them.
SCRIPTS = {
    "กขคงจฉชซญดตถทธนบปผพฟภมยรลวศษสหฬอฮ": "FreeSerif.",
    "अआइएकखगघचछजझटडणतथदधनपफबभमयलवशषसह": "FreeSerif.",
    "بتثجحخذزسشصضطظعغفقكلمني": "DejaVuSans.",
    "джзилпфцчшщыюяДЖИЛПФЦШЮЯλμπφψωΔΣΩ": "DejaVuSans.",
    "日月年時分名前合計数量単価金額長度測定表実験"
    "あいうえおかきさすせたなはまやアカサタナ": "KleeOne-Regular.",
}
SHORT_WORDS = (
    "no NO No so is SO ok OK yes nil NIL Nil na NA n/a N/A abs AB Ab do to of in on off ZERO Zero "
    "zero ONE one TWO six SIX TEN ten lost Total SOS ISO oil log bog Sol los ll- II III IV VI ss "
    "cero uno dos tres seis ocho null nul NE NW SE SW SSW N.E. S.W. do. No. "
    "Sl. Qty Rs. kg cm (a) (b) THREE FOUR FIVE SEVEN EIGHT NINE NONE ABSENT TOTAL CERO"
)
ENDINGS = [".", ".", ".", ".", "-", ".-", ".-", "=", ".=", ",", "/-", "/=", "-"]
UNITS = ["kg", "cm", "cm", "mm", "m", "V", "mV", "ml", "h", "mA", "μA", "A", "Hz", "k", "ms"]
NOT_NUMBERS = [
    *marks.TICK * 4,
    *marks.CROSS * 3,
    *marks.DITTO * 2,
    *marks.TALLY * 3,
    *marks.FILLER * 2,
    *marks.QUERY * 3,
    *marks.VOID * 3,
    *(
        marks.BOX,
        marks.BLOT,
        marks.BLOT * 3,
        marks.CROSS * 3,
        "-",
        "-",
        "--",
        "/",
        "+",
        "=",
        "(",
        ")",
    ),
]


class Token(NamedTuple):
    text: str
    is_struck: bool = False
    is_ringed: bool = False
    is_underlined: bool = False


def digits(count: int, rng: Rng) -> str:
    repeats, zeros = rng.choice([0, 0, 0.25]), rng.choice([0, 0, 0.2])
    text = ""
    for _ in range(count):
        pool = "01" if rng.maybe(zeros) else string.digits
        text += text[-1] if text and rng.maybe(repeats) else rng.choice(pool)
    return text


def number(rng: Rng, longest: int) -> str:
    count = rng.randint(1, longest)
    text, point = digits(count, rng), rng.choice(".,")
    if count > 1 and rng.maybe(0.13):  # as Benford's law has it
        text = ("11" if rng.maybe(0.25) else "1") + text
        text = text[:count]
    if count > 2 and rng.maybe(0.2):  # a round sum
        zeros = rng.randint(2, min(count - 1, 5))
        text = text[:-zeros] + "0" * zeros
    if count > 3 and rng.maybe(0.4):
        text = re.sub(r"(?<=\d)(?=(\d{3})+$)", rng.choice([".", ".", ",", THIN_GAP]), text)
    elif count > 1 and rng.maybe(0.36):
        place = max(count - rng.choice([1, 1, 2, 3]), 1)
        text = text[:place] + point + text[place:]
    elif count < 3 and rng.maybe(0.05):
        text = "." + text
    sign = rng.choice("--+") if rng.maybe(0.3 if text[0] == "." else 0.06) else ""
    return sign + text + (rng.choice(ENDINGS) if rng.maybe(0.035 * min(count + 1, 4)) else "")


def half_mark(rng: Rng) -> str:
    return rng.choice(["", digits(1, rng), *rng.choices("11123456789", k=6), digits(2, rng)]) + "½"


def out_of(rng: Rng) -> str:
    most = rng.choice([5, 10, 15, 20, 25, 30, 40, 50, 100, rng.randint(3, 99)])
    return f"{rng.randint(0, most)}/{most}"


def time(rng: Rng) -> str:
    return f"{rng.randint(0, 23):0{rng.randint(1, 2)}}:{rng.randint(0, 59):02}"


def date(rng: Rng) -> str:
    width, year = rng.randint(1, 2), str(rng.randint(1950, 2049))[rng.choice([0, 2]) :]
    parts = f"{rng.randint(1, 31):0{width}}", f"{rng.randint(1, 12):0{width}}", year
    return rng.choice("///.-").join(parts)


def signed(rng: Rng) -> str:
    core = quantity(rng, 4)
    return rng.choice([core + "%", core + "%", core + "°", core + "€", *(s + core for s in "$$€£")])


def with_unit(rng: Rng) -> str:
    core = quantity(rng)
    return rng.choice([*(core + rng.choice(UNITS) for _ in range(3)), rng.choice("#ANP") + core])


def quantity(rng: Rng, longest: int = 3) -> str:
    return number(rng, longest).strip("+-=/.,")


def bracketed(rng: Rng) -> str:
    return f"({quantity(rng, 4)})"


def bound(rng: Rng) -> str:
    return rng.choice("<>") + quantity(rng)


def with_error(rng: Rng) -> str:
    return f"{quantity(rng)}±{quantity(rng, 2)}"


def power(rng: Rng) -> str:
    factor = rng.choice(["", *(quantity(rng, 2) + sign for sign in ("x", marks.CROSS))])
    return f"{factor}10{RAISED}{'-' * rng.maybe(0.3)}{digits(1 + rng.maybe(0.1), rng)}"


def raised_cents(rng: Rng) -> str:
    return digits(rng.randint(1, 3), rng) + RAISED + digits(2, rng)


def with_sign(rng: Rng) -> str:
    whole = digits(rng.choice([0, 1, 1, 1, 2]), rng)
    return rng.choice(["-", "-", "+", ""]) + whole + "." + digits(rng.randint(1, 2), rng)


def with_small_marks(rng: Rng) -> str:
    """Marks that change a number's value though they are easily missed, and those that do not."""
    short, point = digits(rng.randint(1, 2), rng), rng.choice("..,")
    decimal = digits(rng.randint(1, 3), rng) + point + short
    closed = digits(rng.randint(1, 4), rng) + marks.FILLER
    return rng.choice([*["." + short] * 3, *[decimal] * 4, closed, closed, raised_cents(rng)])


def added(rng: Rng) -> str:
    return f"{quantity(rng, 2)}+{quantity(rng, 2)}"


def code(rng: Rng) -> str:
    """Letters and digits that name something, or a count times a size."""
    letters, count = "".join(rng.choices(CAPITALS, k=rng.randint(1, 3))), digits(1, rng)
    return rng.choice([letters, letters + "-", count + "x"]) + digits(rng.randint(1, 3), rng)


def with_mark(rng: Rng) -> str:
    """Ticked off, or after the filler that keeps others from adding digits."""
    core, filler = number(rng, 3), rng.choice([marks.CROSS, marks.BLOT]) * rng.randint(1, 2)
    return rng.choice([filler + core, core + marks.TICK, *[core + marks.CROSS] * 3])


def word(rng: Rng) -> str:
    kind = rng.weighted(letter=2.5, scribble=1.2, short=2.5, long=4, foreign=0.8)
    if kind == "foreign":
        return "".join(rng.choices(rng.choice(list(SCRIPTS)), k=rng.randint(1, 5)))
    if kind != "long":
        pools = {"letter": LONE_LETTERS, "scribble": SCRIBBLE, "short": SHORT_WORDS.split()}
        return rng.choice(pools[kind])
    letters = "".join(rng.choices(COMMON_LETTERS, k=rng.randint(2, 7)))
    return rng.choice([letters, letters.title(), letters.upper().replace("É", "E")])


def not_a_number(rng: Rng) -> str:
    return rng.choice(NOT_NUMBERS)


NOTATIONS: dict[Callable[[Rng], str], float] = {
    half_mark: 9,
    with_small_marks: 8,
    out_of: 2.5,
    time: 1.5,
    date: 2.6,
    signed: 2.5,
    with_unit: 3,
    with_mark: 3.5,
    not_a_number: 5,
    bracketed: 1.5,
    bound: 1.5,
    with_error: 0.9,
    power: 1.2,
    raised_cents: 1.3,
    with_sign: 3,
    added: 0.7,
    code: 0.6,
}


def notation(rng: Rng) -> Callable[[Rng], str]:
    return rng.choices(list(NOTATIONS), list(NOTATIONS.values()))[0]


def text(rng: Rng, longest: int, words: float, others: float) -> str:
    """`words` and `others` are the shares of words, and of all else that is no plain number."""
    if rng.maybe(words):
        return word(rng)
    return notation(rng)(rng) if rng.maybe(others) else number(rng, longest)


def ringed(written: str) -> list[Token]:
    return [Token(written, is_ringed=True)]


def entry(written: str, rng: Rng, decorated: float) -> list[Token]:
    """At times ringed, underlined or struck out, or written beside what it corrects."""
    if not written[0].isdigit() or not rng.maybe(decorated):
        return [Token(written)]
    wrong = Token(number(rng, min(len(written), 4)), is_struck=True)
    return rng.choice(
        [
            *[ringed(written)] * {1: 8, 2: 6, 3: 2}.get(len(written), 0),
            *[[Token(written, is_underlined=True)]] * 6,
            [Token(written, is_struck=True)],
            *[[wrong, Token(written)]] * 2,
            [wrong, Token(written)] if rng.maybe(0.6) else [Token(written), wrong],
        ]
    )
