"""From the recogniser's frames to numbers, each with the probability that it is right."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import prod
from operator import itemgetter

import numpy as np

from inkdigit.nn import Array
from inkdigit.nn.sequences import BLANK
from inkdigit.reading.expectations import Expectation
from inkdigit.reading.recognition.notation import ALPHABET, END, LETTER as OTHER

BEAM, STEERED_BEAM = 10, 40
UNLIKELY = 1e-3  # a symbol less probable than this is not tried, nor a path this far behind
HOPELESS = 1e-6  # the same when steering; an expected reading this far behind is not offered
ODD = 0.1  # how much a reading such as 1?00 or 1.2.3 counts against a plain number or word
PLAIN = re.compile(r"-?(\d+|\d*[.,]\d+|\d{1,3}([.,]\d{3})+([.,]\d+)?)")
UNEXPECTED = 0.05  # how much an unexpected reading counts against an expected one
END_CLASS, OTHER_CLASS = ALPHABET.index(END), ALPHABET.index(OTHER)
CHANCE = itemgetter(1)


@dataclass(frozen=True)
class Token:
    """One number or word of a line."""

    text: str  # a number, or OTHER for anything else
    probability: float
    frames: tuple[int, int]  # the first and the last that hold one of its symbols
    has_digits: bool = False  # a word that may have a number in it


def decode(
    frames: Array, *, as_one: bool = False, expected: Expectation | None = None
) -> list[Token]:
    """`frames` holds probabilities. With `as_one` the line is one number, gaps and all."""
    tokens = []
    for start, piece, certainty in pieces(frames, as_one):
        text, probability = steered(piece, expected) if expected else plainest(readings(piece))
        if text:
            inked = np.flatnonzero(piece[:, BLANK] <= max(piece[:, BLANK].min(), 0.5))
            span = start + inked[0], start + inked[-1]
            tokens.append(word_if_lettered(token_of(text, probability * certainty, span), frames))
    if expected and len(tokens) > 1 and all(token.probability < 0.5 for token in tokens):
        joined = decode(frames, as_one=True, expected=expected)  # one id, written in groups?
        return joined if joined and joined[0].probability >= 0.5 else tokens
    return tokens


def plainest(chances: dict[str, float]) -> tuple[str, float]:
    """The likeliest reading, given that odd ones are seldom written. Letters still cast doubt."""
    odd = {t: p for t, p in chances.items() if t not in ("", OTHER) and not PLAIN.fullmatch(t)}
    text, probability = likeliest(chances | {text: ODD * p for text, p in odd.items()})
    if text in odd:
        return text, odd[text]
    discounted = sum(p for rival, p in odd.items() if OTHER not in rival)
    return text, probability / (1 - (1 - ODD) * discounted)


def likeliest(chances: dict[str, float]) -> tuple[str, float]:
    return max(chances.items(), key=CHANCE, default=("", 0.0))


def steered(frames: Array, expected: Expectation) -> tuple[str, float]:
    """The likeliest expected reading, weighed against the chance that none of them was written."""
    free = readings(frames)
    text, probability = likeliest(free)
    if probability < 0.99 or not expected.allows(text):
        free = readings(frames, expected)
    allowed = {reading: p for reading, p in free.items() if expected.allows(reading)}
    best, chance = likeliest(allowed)
    is_number = any(symbol.isdigit() for symbol in text)
    if chance < (HOPELESS if is_number else UNEXPECTED) * probability:
        return text, probability * UNEXPECTED
    total = sum(allowed.values())
    return best, chance / (total + UNEXPECTED * max(1 - total, 0))


def readings(frames: Array, expected: Expectation | None = None) -> dict[str, float]:
    """Each likely reading, and its probability. Either decimal mark gives the same reading."""
    chances: dict[str, float] = defaultdict(float)
    spelled: dict[str, str] = {}
    for spelling, probability in spellings(frames, expected):
        text = tidied(spelling)
        chances[spelled.setdefault(text.replace(",", "."), text)] += probability
    return chances


def pieces(frames: Array, as_one: bool) -> Iterator[tuple[int, Array, float]]:
    """Cut at each likely END: where a piece starts, its frames, and how sure its limits are."""
    ends, frames = frames[:, END_CLASS], frames.copy()
    frames[:, BLANK] += ends
    frames[:, END_CLASS] = 0
    symbols = [] if as_one else np.flatnonzero(frames[:, BLANK] < 0.5).tolist()
    start, certainty, unbroken = 0, 1.0, (1 - ends).tolist()
    for here, following in pairwise(symbols):
        parted = 1 - prod(unbroken[here:following])
        certainty *= max(parted, 1 - parted)
        if parted > 0.5:
            cut = (here + following + 1) // 2
            yield start, frames[start:cut], certainty
            start, certainty = cut, parted
    yield start, frames[start:], certainty


def spellings(frames: Array, expected: Expectation | None) -> list[tuple[str, float]]:
    """The likeliest texts, best first, by beam search. Paths that spell the same are added up."""
    width, unlikely = (STEERED_BEAM, HOPELESS) if expected else (BEAM, UNLIKELY)
    can_begin = cache(lambda text: not expected or expected.allows_start(tidied(text)))
    is_open = frames[:, BLANK] < 1 - unlikely
    is_open[1:] |= is_open[:-1]  # one blank frame parts twins; more of them change nothing
    beam = {("", BLANK): float(frames[~is_open, BLANK].prod())}  # by text, and the last class
    for frame in frames[is_open].tolist():
        grown: dict[tuple[str, int], float] = defaultdict(float)
        floor = unlikely * max(beam.values(), default=0) / (10 if expected else 1)
        for k, chance in enumerate(frame):
            if chance > unlikely:
                for (text, last), so_far in beam.items():
                    if (p := so_far * chance) > floor:
                        grown[text if k in (BLANK, last) else text + ALPHABET[k], k] += p
        beam = {path: p for path, p in grown.items() if can_begin(path[0])} if expected else grown
        if len(beam) > width:
            beam = dict(sorted(beam.items(), key=CHANCE, reverse=True)[:width])
    return sorted(((text, p) for (text, _), p in beam.items()), key=CHANCE, reverse=True)


def tidied(spelling: str) -> str:
    """Without the dots and dashes that close an amount, and with one OTHER for each run."""
    text = re.sub(rf"[{OTHER}][{OTHER}.,-]*", OTHER, spelling.rstrip(".,-"))
    return re.sub(r"^[.,-]+(?=[?-])", "", text)


def token_of(text: str, probability: float, frames: tuple[int, int]) -> Token:
    """Digits with letters or stray marks among them are still given, but never as likely."""
    if not re.search(r"\d", text):
        return Token(OTHER, probability, frames)
    if PLAIN.fullmatch(text):
        return Token(text, probability, frames)
    if text.count(OTHER) >= len(re.findall(r"\d", text)):
        return Token(OTHER, probability, frames)
    return Token(text.replace(OTHER, "").rstrip(".,-"), probability / 2, frames)


def word_if_lettered(token: Token, frames: Array) -> Token:
    """Unlikely digits amid signs of letters are a word, which no one spelling made likely."""
    first, last = token.frames
    count = float(frames[max(first - 1, 0) : last + 2, OTHER_CLASS].sum())
    letters = min(count / max(len(token.text) / 2, 1), 1)  # 1 if they are half of it
    if token.text != OTHER and letters > max(3 * token.probability, 0.6):
        return Token(OTHER, letters / 2, token.frames, has_digits=True)
    return token
