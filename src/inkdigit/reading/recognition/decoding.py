"""From the recogniser's frames to hypotheses: the texts that may be written, by probability."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from operator import itemgetter

import numpy as np

from inkdigit.nn import Array
from inkdigit.nn.sequences import BLANK
from inkdigit.reading.recognition.notation import ALPHABET, END, LETTER, MARK, Meaning, meaning
from inkdigit.reading.results import NOT_A_NUMBER

Hypotheses = dict[str, float]  # "" is nothing at all. What is short of 1 is spread too thin to name

BEAM = 16
UNLIKELY = 1e-3  # a symbol less probable than this is not tried, nor a path this far behind
LONGEST_RUN = 4  # of letters or marks; counting further would only crowd the beam
NO_NUMBER = 0.7  # the probability of words or of nothing, from which no number is given
GUESSED = 0.6  # the most confidence in a number that has letters or stray marks in it
PLAIN_WORD = 4  # letters for each digit, from which a word needs no search
WIDEST_GAP = 22  # frames between two symbols of one number: nearly twice a digit's height
GROUPED = re.compile(r"[-+]?\d{1,3}( \d{3})+([.,]\d+)?|\d+ ½|[-+]?[\d.,]( [\d.,])+|\d+ ?[.,] ?\d+")
END_CLASS, LETTER_CLASS = ALPHABET.index(END), ALPHABET.index(LETTER)
DIGIT_CLASSES = [ALPHABET.index(digit) for digit in "0123456789½"]
PROBABILITY = itemgetter(1)


@dataclass(frozen=True)
class Token:
    """One number, word or mark of a line."""

    hypotheses: Hypotheses
    span: tuple[int, int]  # the first and last frames that hold one of its symbols
    has_letters: bool

    @property
    def is_number(self) -> bool:
        return is_number(likeliest(self.hypotheses)[0])


@dataclass(frozen=True)
class Line:
    tokens: tuple[Token, ...]
    whole: Hypotheses  # for the line as one field, which is meant to hold one number


def is_number(text: str) -> bool:
    return text not in ("", NOT_A_NUMBER)


def likeliest(hypotheses: Hypotheses) -> tuple[str, float]:
    """A number is given unless no number is much likelier, since a lost one is the worse fault."""
    numbers = [pair for pair in hypotheses.items() if is_number(pair[0])]
    words, nothing = hypotheses.get(NOT_A_NUMBER, 0), hypotheses.get("", 0)
    if numbers and words + nothing < NO_NUMBER:
        return max(numbers, key=PROBABILITY)
    return NOT_A_NUMBER if words >= nothing else "", words + nothing


def mixed(parts: Sequence[tuple[Hypotheses, float]]) -> Hypotheses:
    """The weighted sum. Either decimal mark gives the same text."""
    total: Hypotheses = defaultdict(float)
    spelled: dict[str, str] = {}
    for hypotheses, weight in parts:
        for text, p in hypotheses.items():
            total[spelled.setdefault(text.replace(",", "."), text)] += weight * p
    return dict(total)


def decode(frames: Array) -> Line:
    """`frames` holds a probability for each symbol of the alphabet at each place."""
    ends, frames = frames[:, END_CLASS], frames.copy()
    frames[:, BLANK] += ends
    frames[:, END_CLASS] = 0
    pieces = list(split(frames, ends))
    found = [hypotheses_of(frames[start:end]) for start, end, _ in pieces]
    tokens = []
    for (start, end, certainty), hypotheses in zip(pieces, found, strict=True):
        blank = frames[start:end, BLANK]
        inked = start + np.flatnonzero(blank <= max(blank.min(), 0.5))
        has_letters = bool(frames[start:end, LETTER_CLASS].sum() > 0.5)
        if is_number(likeliest(hypotheses)[0]):
            hypotheses = mixed([(hypotheses, certainty)])
        tokens.append(Token(hypotheses, (int(inked[0]), int(inked[-1])), has_letters))
    written = tuple(token for token in tokens if likeliest(token.hypotheses)[0])
    return Line(written, found[0] if len(found) == 1 else as_one(frames, tokens))


def as_one(frames: Array, tokens: list[Token]) -> Hypotheses:
    """Marks give way to a number. Beside words or another number, a person must decide."""
    numbers = [token for token in tokens if token.is_number]
    if not numbers:
        no_number = prod(
            t.hypotheses.get(NOT_A_NUMBER, 0) + t.hypotheses.get("", 0) for t in tokens
        )
        return {NOT_A_NUMBER: no_number}
    apart = " ".join(likeliest(token.hypotheses)[0] for token in numbers)
    if any(token.has_letters for token in tokens if not token.is_number):
        own = numbers[0].hypotheses if len(numbers) == 1 else {apart: 1.0}
        return mixed([(own, GUESSED)])
    if any(b.span[0] - a.span[1] > WIDEST_GAP for a, b in pairwise(numbers)):
        return {apart: GUESSED}
    joined = hypotheses_of(frames)
    if len(numbers) == 1 or GROUPED.fullmatch(apart):
        return joined
    return mixed([(joined, GUESSED)])


def split(frames: Array, ends: Array) -> Iterator[tuple[int, int, float]]:
    """Cut at each likely END: a piece's first frame, its end, and how sure its limits are."""
    symbols = np.flatnonzero(frames[:, BLANK] < 0.5).tolist()
    start, certainty, unbroken = 0, 1.0, (1 - ends).tolist()
    for here, following in pairwise(symbols):
        parted = 1 - prod(unbroken[here:following])
        certainty *= max(parted, 1 - parted)
        if parted > 0.5:
            cut = (here + following + 1) // 2
            yield start, cut, certainty
            start, certainty = cut, parted
    yield start, len(frames), certainty


def hypotheses_of(frames: Array) -> Hypotheses:
    """Each spelling counts by its probability times its prior."""
    counts = frames.sum(axis=0)
    if counts[LETTER_CLASS] > PLAIN_WORD * max(counts[DIGIT_CLASSES].sum(), 0.5):
        return {NOT_A_NUMBER: 1.0}
    found = [(meaning(spelling), p) for spelling, p in beam_search(frames)]
    weighed = [(shares_of(each), each.prior * p) for each, p in found]
    unexplored = max(1 - sum(p for _, p in found), 0)
    if counts[LETTER_CLASS] > max(counts[DIGIT_CLASSES].sum(), 1):  # it is mostly more words
        weighed.append(({NOT_A_NUMBER: 1}, unexplored))
    else:
        weighed.append(({}, unexplored))
    total = sum(weight for _, weight in weighed)
    return mixed([(hypotheses, weight / total) for hypotheses, weight in weighed])


def shares_of(meant: Meaning) -> Hypotheses:
    if meant.is_plain:
        return {meant.text: 1.0}
    return {meant.text: min(GUESSED, 1 - meant.letters), NOT_A_NUMBER: meant.letters}


def beam_search(frames: Array) -> list[tuple[str, float]]:
    """The likeliest spellings, best first. Paths that spell the same are added up."""
    is_open = frames[:, BLANK] < 1 - UNLIKELY
    is_open[1:] |= is_open[:-1]  # one blank frame parts twins; more of them change nothing
    beam = [(("", BLANK), float(frames[~is_open, BLANK].prod()))]  # by text, and the last class
    runs = LETTER * (LONGEST_RUN + 1), MARK * 2
    for frame in frames[is_open].tolist():
        grown: dict[tuple[str, int], float] = defaultdict(float)
        floor = UNLIKELY * beam[0][1]
        for k, probability in [pair for pair in enumerate(frame) if pair[1] > UNLIKELY]:
            for (text, last), so_far in beam:
                if (p := so_far * probability) < floor:
                    break
                if k not in (BLANK, last) and not (text + ALPHABET[k]).endswith(runs):
                    text += ALPHABET[k]
                grown[text, k] += p
        beam = sorted(grown.items(), key=PROBABILITY, reverse=True)[:BEAM]
    return [(text, p) for (text, _), p in beam]
