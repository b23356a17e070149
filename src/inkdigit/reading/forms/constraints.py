"""What a field of a form, or a column of a table, may hold."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

from inkdigit.errors import InkdigitError, require
from inkdigit.reading.expectations import Expectation
from inkdigit.reading.lists import Roster, read_roster
from inkdigit.reading.quantities import NUMBER, canonical, values_of
from inkdigit.reading.recognition import choose
from inkdigit.reading.results import NOT_A_NUMBER, Cell

KINDS = "number", "id", "words"
KEYS = "kind", "min", "max", "step", "pattern", "choices", "choices_column", "required"
FLAGGED = 0.5  # the most confidence that is left to a cell when there is a reason to doubt it
ROUNDING = 1e-6  # a smaller difference comes from binary fractions, not from the writer


@dataclass(frozen=True)
class Rule:
    kind: str | None = None  # one of KINDS, if it is known
    min: float | None = None
    max: float | None = None
    step: float | None = None
    patterns: tuple[str, ...] = ()
    choices: Roster | None = None
    required: bool = False

    @staticmethod
    def of(keys: Mapping[str, Any], folder: Path = Path()) -> "Rule":
        """From the keys of a form file, in which a list's path is relative to `folder`."""
        check_keys(keys, KEYS)
        low, high, step = (number_at(keys, key) for key in ("min", "max", "step"))
        require(low is None or high is None or low <= high, "min is more than max")
        require(step is None or step > 0, "step must be more than 0")
        required, choices = keys.get("required", False), choices_at(keys, folder)
        require(isinstance(required, bool), "required must be true or false, without quotes")
        patterns = keys.get("pattern", [])
        patterns = patterns if isinstance(patterns, list) else [patterns]
        require(all(isinstance(each, str) for each in patterns), "pattern must be in quotes")
        if patterns:
            Expectation(patterns)  # to report a bad one now
        kind = keys.get("kind", "id" if choices and choices.headings else None)
        kind = kind or (None if low is high is step is None else "number")
        require(kind is None or kind in KINDS, f"kind must be one of {', '.join(KINDS)}")
        return Rule(kind, low, high, step, tuple(patterns), choices, required)

    @cached_property
    def listed(self) -> dict[str, tuple[str, ...]]:
        rows = self.choices.rows if self.choices else {}
        return {self.key_of(choice): details for choice, details in rows.items()}

    @cached_property
    def expected(self) -> Expectation | None:
        return Expectation(self.patterns) if self.patterns else None

    @property
    def headings(self) -> tuple[str, ...]:
        """Of the other columns that its list brings along."""
        return self.choices.headings if self.choices else ()

    @property
    def limits_numbers(self) -> bool:
        return self.has_range or bool(self.patterns or self.choices)

    @property
    def has_range(self) -> bool:
        return not (self.min is self.max is self.step is None)

    def key_of(self, text: str) -> str:
        """Zeros in front are left out, as spreadsheets drop them from lists."""
        return canonical(text).lstrip("0")

    def objection(self, text: str) -> str:
        """Why the field may not hold this, or else ""."""
        if text in ("", NOT_A_NUMBER):
            is_missing = self.required and not (text and self.kind == "words")
            return "is required" if is_missing else ""
        if self.expected and not self.expected.allows(text):
            return f"does not fit {' or '.join(self.patterns)}"
        if self.choices and self.key_of(text) not in self.listed:
            return "is not on the list"
        if not self.has_range:
            return ""
        return min(map(self.objection_to_value, values_of(text)), default="is not a quantity")

    def objection_to_value(self, value: float) -> str:
        if self.min is not None and value < self.min:
            return f"is under {self.min:g}"
        if self.max is not None and value > self.max:
            return f"is over {self.max:g}"
        if self.step and abs(math.remainder(value - (self.min or 0), self.step)) > ROUNDING:
            return f"is not in steps of {self.step:g}"
        return ""

    def allows(self, text: str) -> bool:
        return not self.objection(text)

    def values(self, text: str) -> tuple[float, ...]:
        """A range may tell whether the mark in 1,234 is for thousands."""
        values = values_of(text)
        return tuple(value for value in values if not self.objection_to_value(value)) or values

    def chosen(self, cell: Cell) -> Cell:
        """With the likeliest reading that is allowed, if the ink leaves any choice."""
        hypotheses = dict(cell.alternatives)
        if not self.limits_numbers or not hypotheses:
            return cell
        if cell.kind != "number":  # a rule for numbers says nothing against an empty cell
            return cell
        text, confidence = choose(hypotheses, self.allows)
        # What was doubted for other reasons than its ink stays doubted.
        doubt = min(cell.confidence / max(hypotheses.get(cell.text, 0), ROUNDING), 1)
        return replace(cell, text=text, confidence=confidence * doubt)

    def judged(self, cell: Cell) -> Cell:
        """Flagged if it breaks the rule, and with what the rule knows of it."""
        if objection := self.objection(cell.text):
            cell = flagged(cell, objection)
        if self.headings:
            unknown = ("",) * len(self.headings)
            details = self.listed.get(self.key_of(cell.text), unknown) if cell.text else unknown
            cell = replace(cell, details=tuple(zip(self.headings, details, strict=True)))
        if self.kind == "id" and cell.text != NOT_A_NUMBER:
            return replace(cell, value=cell.text)
        if self.kind == "number" and len(values := self.values(cell.text)) == 1:
            return replace(cell, value=values[0])
        return cell


def flagged(cell: Cell, why: str) -> Cell:
    note = "; ".join(dict.fromkeys(filter(None, [*cell.note.split("; "), why])))
    return replace(
        cell, confidence=FLAGGED * cell.confidence if not cell.note else cell.confidence, note=note
    )


def check_keys(keys: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for key in keys:
        if key not in known:
            raise InkdigitError(f"there is no key {key!r}; {suggestion(key, known)}")


def suggestion(word: str, known: list[str]) -> str:
    if close := get_close_matches(word.lower(), known, 1, 0.55):
        return f"did you mean {close[0]}?"
    return f"there are {', '.join(known[:12])}{' and more' * (len(known) > 12)}"


def is_number(value: object) -> bool:
    return type(value) in (int, float) and abs(value) < 1e18  # type: ignore[arg-type]


def number_at(keys: Mapping[str, Any], key: str) -> float | None:
    require(key not in keys or is_number(keys[key]), f"{key} must be a number, without quotes")
    return keys.get(key)


def choices_at(keys: Mapping[str, Any], folder: Path) -> Roster | None:
    choices, column = keys.get("choices"), keys.get("choices_column")
    if isinstance(choices, str):
        return read_roster(folder / choices.replace("\\", "/"), column and str(column))
    require(column is None, "choices_column needs choices to name a file")
    if choices is None:
        return None
    require(isinstance(choices, list) and choices, "choices must be a list, or a file's name")
    for choice in choices:
        require(NUMBER.fullmatch(str(choice)), f"the choice {choice!r} is not a number")
    return Roster((), dict.fromkeys(map(str, choices), ()))
