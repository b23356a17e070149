"""Weighing hypotheses by what else is known. That may settle a doubt or raise one, but it never
overrules clear ink: people do write outliers, and those are what a user most needs to see."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from inkdigit.reading.recognition.decoding import Hypotheses, is_number, likeliest, mixed
from inkdigit.reading.recognition.notation import DIGIT, FEWEST_DIGITS
from inkdigit.reading.results import MAX_HEADERS, NOT_A_NUMBER, SURE

UNEXPECTED = 0.05  # how much a text that the user does not expect counts against one that they do
DOUBTED = 0.5  # what is left of a confidence when there is a reason to doubt it
FEWEST_PEERS = 3  # other cells of a column, before it is evidence
CUSTOM = 0.8  # the share of a column from which a notation is its rule
LEGIBLE = 0.4  # the probability from which a cell is evidence for the others
CLEAR = 0.98  # ink this certain is not changed by its column
# Columns of words, of both and of numbers: the share of numbers in each, and how usual it is.
KINDS = {0.01: 0.3, 0.25: 0.1, 0.6: 0.1, 0.95: 0.5}
AMONG_WORDS = 0.1  # the share of numbers in a column, below which one is a surprise
MISREAD = 0.02  # how well any ink fits either kind, so that no one cell decides
UNREAD_LETTER = 0.3  # how well letters fit ink that reads badly as digits
LIKE_LETTERS = {"0": 0.7} | dict.fromkeys("12569", 0.1)  # how well an o, l, z, s, b or g fits


def choose(
    hypotheses: Hypotheses, allows: Callable[[str], bool] | None = None
) -> tuple[str, float]:
    """The text, and the confidence in it. A number that is not allowed is never sure."""
    text, probability = likeliest(hypotheses)
    if allows is None:
        return text, min(probability, 1.0)
    allowed = {each: p for each, p in hypotheses.items() if is_number(each) and allows(each)}
    best, its_probability = likeliest(allowed)
    if text not in allowed and (probability >= SURE or its_probability <= UNEXPECTED * probability):
        return text, min(probability, 1.0) * (DOUBTED if is_number(text) else 1)
    total = sum(allowed.values())
    return best, its_probability / (total + UNEXPECTED * max(1 - total, 0))


def doubted(hypotheses: Hypotheses) -> Hypotheses:
    return mixed([(hypotheses, DOUBTED)])


def notation_of(text: str) -> str:
    """What follows the whole part, with zeros for its digits: ".0" for 12.5, and "" for 3½."""
    rest = re.sub(r"^[-+]?\d*½?", "", text.replace(",", "."))
    return re.sub(r"/\d+", "/", re.sub(r"\d", "0", rest))


def length_of(text: str) -> int:
    return len(re.split(r"\D", text.lstrip("+-"))[0])


def in_column(cells: Sequence[Hypotheses]) -> list[Hypotheses]:
    """The cells of a column tend to share their kind, their notation and their size."""
    texts = [text if p > LEGIBLE else "" for text, p in map(likeliest, cells)]
    first = next((i for i, text in enumerate(texts[: MAX_HEADERS + 1]) if is_number(text)), 0)
    headings, cells, texts = cells[:first], cells[first:], texts[first:]
    numbers = list(filter(is_number, texts))
    notations, lengths = Counter(map(notation_of, numbers)), Counter(map(length_of, numbers))
    weighed = list(headings)
    for cell, text, share in zip(cells, texts, shares_of_numbers(cells), strict=True):
        own = [text] * is_number(text)
        peers = Column(
            notations - Counter(map(notation_of, own)),
            lengths - Counter(map(length_of, own)),
            share,
        )
        weighed.append(peers.weigh(cell) if len(cells) > FEWEST_PEERS else cell)
    return weighed


def shares_of_numbers(cells: Sequence[Hypotheses]) -> list[float]:
    """For each cell, the share of numbers that the others foretell, over the kinds of column."""
    shares, priors = np.array(list(KINDS.items())).T
    numbers, words = np.reshape(list(map(number_or_words, cells)), (-1, 2)).T + MISREAD
    fits = np.log(np.outer(numbers, shares) + np.outer(words, 1 - shares))
    others = fits.sum(axis=0) - fits
    kinds = priors * np.exp(others - others.max(axis=1, keepdims=True))
    return (kinds @ shares / kinds.sum(axis=1)).tolist()


def number_or_words(cell: Hypotheses) -> tuple[float, float]:
    """How well a cell's ink fits each."""
    text, probability = likeliest(cell)
    if not is_number(text):
        return 0.0, cell.get(NOT_A_NUMBER, 0)
    letter = probability * LIKE_LETTERS.get(text, 0) + (1 - probability) * UNREAD_LETTER
    return probability**2, cell.get(NOT_A_NUMBER, 0) + letter * (len(text) < FEWEST_DIGITS)


@dataclass(frozen=True)
class Column:
    """What the other cells of a column hold."""

    notations: Counter[str]
    lengths: Counter[int]
    share_of_numbers: float

    def weigh(self, cell: Hypotheses) -> Hypotheses:
        text, probability = likeliest(cell)
        weighed = {each: p * self.prior(each) for each, p in cell.items()}
        rest = max(1 - sum(cell.values()), 0) * self.share_of_numbers
        weighed = mixed([(weighed, 1 / (sum(weighed.values()) + rest))])
        best, _ = likeliest(weighed)
        if best != text and is_number(text) and probability >= SURE:
            return doubted(cell if probability >= CLEAR else weighed)
        if not is_number(best) and len(DIGIT.findall(text)) >= FEWEST_DIGITS:
            return doubted(cell)
        return doubted(weighed) if self.is_outlier(best) else weighed

    def prior(self, text: str) -> float:
        """Counts are smoothed, so that what the column has not yet shown stays possible."""
        if not is_number(text):
            return 1 - self.share_of_numbers
        prior = self.share_of_numbers
        prior *= (self.notations[notation_of(text)] + 0.3) / (most(self.notations) + 0.3)
        return prior * (self.lengths[length_of(text)] + 1.5) / (most(self.lengths) + 1.5)

    def is_outlier(self, text: str) -> bool:
        """A number among words, or one that a lost or stray mark would explain."""
        if not is_number(text):
            return False
        if self.share_of_numbers < AMONG_WORDS:
            return True
        if (numbers := self.notations.total()) < FEWEST_PEERS:
            return False
        is_new_length = not self.lengths[length_of(text)]
        if notation_of(text):
            is_rare = self.notations[notation_of(text)] <= (1 - CUSTOM) / 2 * numbers
            return is_rare and (is_new_length or most(self.notations) >= CUSTOM * numbers)
        lacks_point = self.notations[""] <= (1 - CUSTOM) * numbers
        usual = self.lengths.most_common(1)[0][0]
        return length_of(text) > usual and (lacks_point or is_new_length)


def most(counts: Counter) -> int:
    return max(counts.values(), default=0)
