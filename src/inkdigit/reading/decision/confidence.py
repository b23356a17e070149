"""Two logistic regressions over measured signals: is it a number, and is that the number?"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from inkdigit.reading.detection import TextBox
from inkdigit.reading.recognition import Reading
from inkdigit.reading.recognition.notation import LETTER

SHIPPED = Path(__file__).with_name("confidence.json")
MOST_PROBABILITY = 0.999  # no network's probability is believed beyond this

Signals = dict[str, float]


class Evidence(NamedTuple):
    """All that is known of one piece of writing."""

    box: TextBox
    reading: Reading


def logit(probability: float) -> float:
    probability = min(max(probability, 1 - MOST_PROBABILITY), MOST_PROBABILITY)
    return math.log(probability / (1 - probability))


def kind_signals(evidence: Evidence, column: float) -> Signals:
    """`column` is the share of numbers among the other cells of its column, or a half."""
    box, reading = evidence
    letters = math.log1p(reading.spelling.count(LETTER))  # a unit has few, and a phrase many
    return {
        "bias": 1.0,
        "recogniser": logit(1 - reading.no_number),
        "legibility": math.log(max(reading.best[1], 1 - MOST_PROBABILITY)),
        "finder": logit(box.numeric),
        "strength": logit(box.strength),
        "letters": letters,
        "printed letters": box.printed * letters,
        "column": logit(column),
    }


def text_signals(evidence: Evidence, probability: float) -> Signals:
    """`probability` is that of its best number among all numbers, once its column has spoken."""
    box, reading = evidence
    numbers = max(1 - reading.no_number, 1 - MOST_PROBABILITY)
    return {
        "bias": 1.0,
        "margin": logit(probability),
        "recogniser": math.log(numbers),
        "strength": math.log(box.strength),
    }


@dataclass(frozen=True)
class Confidence:
    kind: Mapping[str, float]  # the weight of each signal
    text: Mapping[str, float]

    @staticmethod
    @cache
    def load(path: Path = SHIPPED) -> "Confidence":
        stored = json.loads(path.read_text())
        return Confidence(stored["kind"], stored["text"])

    def of_number(self, evidence: Evidence, column: float = 0.5) -> float:
        if not evidence.reading.best[0]:
            return 0.0
        return predicted(self.kind, kind_signals(evidence, column))

    def of_text(self, evidence: Evidence, probability: float) -> float:
        return predicted(self.text, text_signals(evidence, probability))


def predicted(weights: Mapping[str, float], signals: Signals) -> float:
    return (1 + math.tanh(sum(weight * signals[name] for name, weight in weights.items()) / 2)) / 2
