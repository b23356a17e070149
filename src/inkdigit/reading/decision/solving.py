"""Holding a sheet to its checks. One that holds may settle a doubt; one that fails flags its cells.

Neither changes clear ink, for writers do add wrongly, and the user must see it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision.checks import Check, Condition, Place
from inkdigit.reading.decision.constraints import Rule
from inkdigit.reading.decision.thresholds import (
    CHANCE_MATCH,
    GUESS_THRESHOLD,
    LEAST_HYPOTHESIS,
    LEAST_POSTERIOR,
    LEAST_TO_BE_SURE,
    MOST_WAYS,
    WRITER_ERROR_PRIOR,
)
from inkdigit.reading.results import FLAGGED, NOT_A_NUMBER, SURE, Cell, Verdict, is_number


class Option(NamedTuple):
    text: str
    value: float
    probability: float


def options_of(cell: Cell, rule: Rule) -> list[Option]:
    """The cell's own reading comes first. An empty cell counts as 0, and so does a sure mark.

    A number is never taken for one of those, as people do leave a number out of their sum.
    """
    own = dict(cell.hypotheses).get(cell.text, cell.confidence)
    readings = {cell.text: 1.0 if cell.sure else max(own, LEAST_HYPOTHESIS)}
    if not cell.sure and own < SURE:  # clear ink stays, whatever else it is doubted for
        others = {
            text: p for text, p in cell.hypotheses if is_number(text) and p >= LEAST_HYPOTHESIS
        }
        readings |= others
    options = []
    for text, p in readings.items():
        is_nothing = not text or (text == NOT_A_NUMBER and cell.sure)
        values = (0.0,) if is_nothing else rule.values(text) or (np.nan,)
        options += [Option(text, value, p / len(values)) for value in values]
    return options


def likeliest_ways(options: list[list[Option]]) -> tuple[Array, Array]:
    """Rows that pick an option for each cell, and their probabilities."""
    picks, probabilities = np.zeros((1, 0), np.int16), np.ones(1)
    for own in options:
        grown = np.outer(probabilities, [option.probability for option in own]).ravel()
        kept = np.argsort(-grown, kind="stable")[:MOST_WAYS]
        picks = np.column_stack([picks[kept // len(own)], (kept % len(own)).astype(np.int16)])
        probabilities = grown[kept]
    return picks, probabilities


def weigh(condition: Condition, options: dict[Place, list[Option]]) -> None:
    """Bayes's rule. Each cell's option in the likeliest way to read them all is put first."""
    places = condition.places
    picks, prior = likeliest_ways([options[place] for place in places])
    values = {
        place: np.array([option.value for option in options[place]])[pick]
        for place, pick in zip(places, picks.T, strict=True)
    }
    holds = condition.holds(values)
    weights = prior * np.where(holds, 1, WRITER_ERROR_PRIOR)
    # An inequality that most readings keep is no evidence for those that were tried.
    is_exact = set(condition.comparisons) == {"=="}
    total = weights.sum() + max(1 - prior.sum(), 0) * (CHANCE_MATCH if is_exact else 1)
    best = weights.argmax()
    if not holds[best] or (best and weights[best] < LEAST_POSTERIOR * total):
        return
    pairs = zip(places, picks[best], strict=True)
    guessed = [place for place, pick in pairs if options[place][pick].probability < GUESS_THRESHOLD]
    for place, pick in zip(places, picks.T, strict=True):
        own = options[place]
        shares = np.bincount(pick, weights, len(own)) / total
        if len(guessed) > 1 and place in guessed:  # two errors can cancel, above all in one hand
            shares = np.minimum(shares, GUESS_THRESHOLD)
        if holds.all():  # it tells no readings apart, so no cell is less likely than it was
            shares = np.maximum(shares, [option.probability for option in own])
        weighed = [each._replace(probability=p) for each, p in zip(own, shares, strict=True)]
        options[place] = [weighed.pop(pick[best]), *weighed]


def settled(cell: Cell, options: list[Option]) -> Cell:
    """A check answers only a doubt between numbers, and never makes an unlikely one sure."""
    best = options[0]
    if best.text not in ("", NOT_A_NUMBER) and np.isfinite(best.value):
        is_ambiguous = sum(option.text == best.text for option in options) > 1
        if not is_ambiguous or best.probability > 2 * options[1].probability:
            cell = replace(cell, value=best.value)
    if cell.sure or not is_number(best.text):
        return cell
    confidence = sum(option.probability for option in options if option.text == best.text)
    cell = replace(cell, text=best.text, confidence=min(float(confidence), 1.0))
    is_unlikely = dict(cell.hypotheses).get(best.text, 1) < LEAST_TO_BE_SURE
    return cell.doubted("was chosen only because it passes a check") if is_unlikely else cell


def outcome(condition: Condition, values: Mapping[Place, Any]) -> str:
    """Why it fails. The side that is worked out from more cells comes first."""
    if unread := [place[0] for place in condition.places if np.isnan(values[place])]:
        return f"needs a number in {unread[0]}"
    sides = condition.values(values)
    if np.isnan(sides).any():
        return "divides by zero"
    texts = [f"{round(float(side), 6) + 0:.15g}" for side in sides]
    if condition.comparisons != ("==",):
        return f"comes to {' against '.join(texts)}"
    left, right = (len(side.places) for side in condition.sides)
    return "comes to {}, not {}".format(*texts[:: 1 if left >= right else -1])


def blamed(
    condition: Condition, cells: Mapping[Place, Cell], values: Mapping[Place, Any]
) -> list[Place]:
    """Its doubtful cells if they are the likely cause, or else all but the blanks in a sum."""
    if condition.holds({place: np.nan_to_num(values[place]) for place in condition.places}):
        return [place for place in condition.places if np.isnan(values[place])]
    doubtful = [place for place in condition.places if not cells[place].sure]
    if prod(cells[place].confidence for place in doubtful) <= FLAGGED:
        return doubtful
    places = []
    for side in condition.sides:
        written = [place for place in side.places if cells[place].text]
        places += [p for p in side.places if p in written or not written or not cells[p].sure]
    return places


def apply_checks(
    checks: Iterable[Check], cells: Mapping[Place, Cell], rules: Mapping[str, Rule]
) -> tuple[dict[Place, Cell], tuple[Verdict, ...]]:
    def applies(condition: Condition) -> bool:
        return any(cells[place].text or not cells[place].sure for place in condition.places)

    conditions = [each for check in checks for each in check.conditions if applies(each)]
    places = {place for condition in conditions for place in condition.places}
    options = {place: options_of(cells[place], rules[place[0]]) for place in places}
    for condition in conditions:
        weigh(condition, options)
    read = {**cells, **{place: settled(cells[place], options[place]) for place in places}}
    checked = dict(read)
    values, verdicts = {place: np.float64(options[place][0].value) for place in places}, []
    for check in checks:
        failed = {
            row: condition
            for row, condition in enumerate(check.conditions, 1)
            if applies(condition) and not condition.holds(values)
        }
        outcomes = [outcome(condition, values) for condition in failed.values()]
        for condition, own in zip(failed.values(), outcomes, strict=True):
            why = f"fails {check.text}, which {own}"
            checked |= {p: checked[p].doubted(why) for p in blamed(condition, read, values)}
        rows = (*failed,) * (len(check.conditions) > 1)
        verdicts.append(Verdict(check.text, not failed, rows, "".join(outcomes[:1])))
    return checked, tuple(verdicts)
