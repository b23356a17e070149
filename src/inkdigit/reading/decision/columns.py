"""The cells of a column tend to share their notation and their size.

That may settle a doubt or raise one, but it never overrules clear ink: people do write outliers,
and those are what a user most needs to see.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from inkdigit.reading.decision.thresholds import (
    DOMINANT_SHARE,
    FEWEST_ALIKE,
    FEWEST_PEERS,
    HALF_A_CELL,
    LEAD_PSEUDOCOUNT,
    LENGTH_PSEUDOCOUNT,
    NOTATION_PSEUDOCOUNT,
)

Key = TypeVar("Key")


def notation_of(text: str) -> str:
    """What follows the whole part, with zeros for its digits: ".0" for 12.5, and "" for 3½."""
    rest = re.sub(r"^[<>]?[-+]?\d*½?", "", text.replace(",", "."))
    return re.sub(r"([/±]|x?0*\^).*", lambda m: m[1][-1], re.sub(r"\d", "0", rest))


def length_of(text: str) -> int:
    """Of the whole part. That of .5 is 1, as it stands for 0.5."""
    return len(re.split(r"\D", text.lstrip("<>+-"))[0]) or 1


def leading_digit(text: str) -> str:
    return re.sub(r"\D", "", text)[:1]


class Vote(NamedTuple):
    text: str
    probability: float
    is_whole: bool  # plainly one number, and all of it


@dataclass(frozen=True)
class Peers:
    """The other numbers of a column. Each reading counts by its probability, so that cells which
    are all unclear in one way do not settle one another."""

    notations: dict[str, float]
    lengths: dict[int, float]
    wholes: dict[tuple[str, int], float]  # by both
    leads: dict[str, float]  # by the first digit, which measurements of one thing tend to share

    @staticmethod
    def of(votes: Sequence[Vote]) -> "Peers":
        return Peers({}, {}, {}, {}).plus(votes)

    def plus(self, votes: Sequence[Vote]) -> "Peers":
        notations, lengths = defaultdict(float, self.notations), defaultdict(float, self.lengths)
        wholes, leads = defaultdict(float, self.wholes), defaultdict(float, self.leads)
        for text, probability, is_whole in votes:
            notation, length = notation_of(text), length_of(text)
            notations[notation] += probability
            lengths[length] += probability
            wholes[notation, length] += probability * is_whole
            leads[leading_digit(text)] += probability
        return Peers(notations, lengths, wholes, leads)

    def without(self, votes: Sequence[Vote]) -> "Peers":
        return self.plus([vote._replace(probability=-vote.probability) for vote in votes])

    @property
    def count(self) -> int:
        return round(sum(self.notations.values()))

    def prior(self, text: str) -> float:
        if self.count < FEWEST_PEERS:
            return 1.0
        own = notation_of(text)
        # A mark is missed more often than imagined, so one other cell with it is enough.
        is_shown = own and self.notations.get(own, 0) >= HALF_A_CELL
        notation = 1 if is_shown else against_most(self.notations, own, NOTATION_PSEUDOCOUNT)
        lead = against_most(self.leads, leading_digit(text), LEAD_PSEUDOCOUNT)
        return notation * lead * against_most(self.lengths, length_of(text), LENGTH_PSEUDOCOUNT)

    def shows_whole(self, text: str) -> bool:
        """A part of a number, or two in one, would not have the shape of the whole ones."""
        return round(self.wholes.get((notation_of(text), length_of(text)), 0)) >= FEWEST_ALIKE

    def is_outlier(self, text: str) -> bool:
        """Whether a lost or a stray mark would explain it."""
        if self.count < FEWEST_PEERS:
            return False
        is_new_length = self.lengths.get(length_of(text), 0) < HALF_A_CELL
        share = self.notations.get(notation_of(text), 0) / self.count
        if notation_of(text):
            has_rule = max(self.notations.values()) >= DOMINANT_SHARE * self.count
            return share <= (1 - DOMINANT_SHARE) / 2 and (is_new_length or has_rule)
        usual = max(self.lengths, key=self.lengths.__getitem__)
        return length_of(text) > usual and (share <= 1 - DOMINANT_SHARE or is_new_length)


def against_most(counts: dict[Key, float], key: Key, pseudocount: float) -> float:
    return (counts.get(key, 0) + pseudocount) / (max(counts.values()) + pseudocount)
