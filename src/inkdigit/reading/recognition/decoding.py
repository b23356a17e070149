"""From the recogniser's frames to hypotheses: the texts that may be written, by probability."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import itemgetter

import numpy as np

from inkdigit.nn import Array
from inkdigit.nn.sequences import BLANK
from inkdigit.reading.recognition.notation import ALPHABET, BESIDE_WORDS, END, LETTER, MARK, meaning
from inkdigit.reading.recognition.thresholds import (
    BEAM,
    LONGEST_RUN,
    PRUNING_THRESHOLD,
    WORD_LETTER_RATIO,
)
from inkdigit.reading.results import NOT_A_NUMBER, is_number

Hypotheses = dict[str, float]  # "" is nothing at all. What is short of 1 is spread too thin to name

# Still one number, though it has gaps: thousands, a loose point, or digits that stand alone.
GROUPED = re.compile(
    r"[-+]?\d{1,3}( \d{3})+([.,]\d+)?|\d+ ?[.,] ?\d+|([-+]?[\d.,] )*\S+( [\d½.,])*"
)
END_CLASS, LETTER_CLASS = ALPHABET.index(END), ALPHABET.index(LETTER)
DIGIT_CLASSES = [ALPHABET.index(digit) for digit in "0123456789½"]
PROBABILITY = itemgetter(1)
SEVERAL = "may be more than one number"


@dataclass(frozen=True, eq=False)
class Reading:
    hypotheses: Hypotheses  # for all of it as one number
    spelling: str = ""  # the likeliest, in the recogniser's symbols
    doubts: tuple[str, ...] = ()  # that hold however clear its digits are

    @cached_property
    def best(self) -> tuple[str, float]:
        return best_number(self.hypotheses)

    @property
    def no_number(self) -> float:
        return self.hypotheses.get(NOT_A_NUMBER, 0) + self.hypotheses.get("", 0)

    @property
    def certainty(self) -> float:
        return max(self.best[1], self.no_number)

    @property
    def has_letters(self) -> bool:
        return LETTER in self.spelling


def best_number(hypotheses: Hypotheses) -> tuple[str, float]:
    numbers = (pair for pair in hypotheses.items() if is_number(pair[0]))
    return max(numbers, key=PROBABILITY, default=("", 0.0))


def mixed(parts: Iterable[tuple[Hypotheses, float]]) -> Hypotheses:
    """The weighted sum. Either decimal mark gives the same text."""
    total: Hypotheses = defaultdict(float)
    spelled: dict[str, str] = {}
    for hypotheses, weight in parts:
        for text, p in hypotheses.items():
            total[spelled.setdefault(text.replace(",", "."), text)] += weight * p
    return dict(total)


def decode(frames: Array) -> Reading:
    """`frames` holds a probability for each symbol of the alphabet at each place.

    Marks give way to a number. Beside words or another number, a person must decide.
    """
    ends, frames = frames[:, END_CLASS], frames.copy()
    frames[:, BLANK] += ends
    frames[:, END_CLASS] = 0
    symbols = np.flatnonzero(frames[:, BLANK] < 0.5).tolist()
    cuts = [(a + b + 1) // 2 for a, b in pairwise(symbols) if ends[a:b].sum() > 0.5]
    if not cuts:
        return reading_of(frames)
    tokens = list(map(reading_of, np.split(frames, cuts)))
    numbers = [token for token in tokens if token.no_number < 0.5]
    spelling, apart = END.join(t.spelling for t in tokens), " ".join(n.best[0] for n in numbers)
    if any(token.spelling.count(LETTER) > 1 and token.no_number >= 0.5 for token in tokens):
        likeliest = min(tokens, key=lambda token: token.no_number)
        own = likeliest.hypotheses if len(numbers) < 2 else {apart: likeliest.best[1]}
        return Reading(own, spelling, (BESIDE_WORDS,))
    whole = reading_of(frames)
    is_one = len(numbers) < 2 or GROUPED.fullmatch(apart)
    return replace(whole, spelling=spelling, doubts=whole.doubts + (SEVERAL,) * (not is_one))


def reading_of(frames: Array) -> Reading:
    """Each spelling counts by its probability times its prior."""
    counts = frames.sum(axis=0)
    letters, digits = counts[LETTER_CLASS], counts[DIGIT_CLASSES].sum()
    if letters > WORD_LETTER_RATIO * max(digits, 0.5):
        return Reading({NOT_A_NUMBER: 1.0}, LETTER * round(letters))
    found = beam_search(frames)
    weighed = [({meaning(each).text: 1.0}, meaning(each).prior * p) for each, p in found]
    spelling, _ = found[max(range(len(found)), key=lambda index: weighed[index][1])]
    unexplored = max(1 - sum(p for _, p in found), 0)
    weighed.append(({NOT_A_NUMBER: 1.0} if letters > max(digits, 1) else {}, unexplored))
    total = sum(weight for _, weight in weighed)
    hypotheses = mixed((each, weight / total) for each, weight in weighed)
    meant = (meaning(each) for each, _ in found)
    doubt = next((m.doubt for m in meant if m.text == best_number(hypotheses)[0]), "")
    return Reading(hypotheses, spelling, (doubt,) if doubt else ())


def beam_search(frames: Array) -> list[tuple[str, float]]:
    """The likeliest spellings, best first. Paths that spell the same are added up."""
    is_open = frames[:, BLANK] < 1 - PRUNING_THRESHOLD
    is_open[1:] |= is_open[:-1]  # one blank frame parts twins; more of them change nothing
    beam = [(("", BLANK), float(frames[~is_open, BLANK].prod()))]  # by text, and the last class
    runs = LETTER * (LONGEST_RUN + 1), MARK * 2
    for frame in frames[is_open].tolist():
        grown: dict[tuple[str, int], float] = defaultdict(float)
        floor = PRUNING_THRESHOLD * beam[0][1]
        for k, probability in [pair for pair in enumerate(frame) if pair[1] > PRUNING_THRESHOLD]:
            for (text, last), so_far in beam:
                if (p := so_far * probability) < floor:
                    break
                if k not in (BLANK, last) and not (text + ALPHABET[k]).endswith(runs):
                    text += ALPHABET[k]
                grown[text, k] += p
        beam = sorted(grown.items(), key=PROBABILITY, reverse=True)[:BEAM]
    return [(text, p) for (text, _), p in beam]
