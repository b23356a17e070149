"""The cells of a column tend to share their notation and their size.

That may settle a doubt or raise one, but it never overrules clear ink: people do write outliers,
and those are what a user most needs to see.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from inkdigit.reading.decision.thresholds import (
    DOMINANT_SHARE,
    FEWEST_PEERS,
    LENGTH_PSEUDOCOUNT,
    NOTATION_PSEUDOCOUNT,
)


def notation_of(text: str) -> str:
    """What follows the whole part, with zeros for its digits: ".0" for 12.5, and "" for 3½."""
    rest = re.sub(r"^[<>]?[-+]?\d*½?", "", text.replace(",", "."))
    return re.sub(r"([/±]|x?0*\^).*", lambda m: m[1][-1], re.sub(r"\d", "0", rest))


def length_of(text: str) -> int:
    """Of the whole part. That of .5 is 1, as it stands for 0.5."""
    return len(re.split(r"\D", text.lstrip("<>+-"))[0]) or 1


@dataclass(frozen=True)
class Peers:
    """The other numbers of a column. Each reading counts by its probability, so that cells which
    are all unclear in one way do not settle one another."""

    notations: Counter[str]
    lengths: Counter[int]

    @staticmethod
    def of(readings: Iterable[tuple[str, float]]) -> "Peers":
        peers = Peers(Counter(), Counter())
        for text, probability in readings:
            peers.notations[notation_of(text)] += probability  # type: ignore[assignment]
            peers.lengths[length_of(text)] += probability  # type: ignore[assignment]
        return peers

    def without(self, readings: Iterable[tuple[str, float]]) -> "Peers":
        own = Peers.of(readings)
        return Peers(self.notations - own.notations, self.lengths - own.lengths)

    def prior(self, text: str) -> float:
        if round(self.notations.total()) < FEWEST_PEERS:
            return 1.0
        prior = (self.notations[notation_of(text)] + NOTATION_PSEUDOCOUNT) / (
            most(self.notations) + NOTATION_PSEUDOCOUNT
        )
        return (
            prior
            * (self.lengths[length_of(text)] + LENGTH_PSEUDOCOUNT)
            / (most(self.lengths) + LENGTH_PSEUDOCOUNT)
        )

    def is_outlier(self, text: str) -> bool:
        """Whether a lost or a stray mark would explain it."""
        if (numbers := round(self.notations.total())) < FEWEST_PEERS:
            return False
        is_new_length = self.lengths[length_of(text)] < 0.5
        if notation_of(text):
            is_rare = self.notations[notation_of(text)] <= (1 - DOMINANT_SHARE) / 2 * numbers
            return is_rare and (is_new_length or most(self.notations) >= DOMINANT_SHARE * numbers)
        lacks_point = self.notations[""] <= (1 - DOMINANT_SHARE) * numbers
        usual = self.lengths.most_common(1)[0][0]
        return length_of(text) > usual and (lacks_point or is_new_length)


def most(counts: Counter) -> int:
    return max(counts.values(), default=0)
