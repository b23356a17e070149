"""What the user knows of the numbers: of all of them, of a table's column, or of a form's field."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import regex

from inkdigit.errors import InkdigitError, require
from inkdigit.reading.decision.patterns import compiled, fits
from inkdigit.reading.decision.thresholds import ROUNDING, VIOLATION_PRIOR
from inkdigit.reading.lists import Roster, read_names, read_roster
from inkdigit.reading.quantities import NUMBER, canonical, values_of
from inkdigit.reading.results import NOT_A_NUMBER, Cell, is_number

KINDS = "number", "id", "words", "tick"
KEYS = "kind", "min", "max", "step", "pattern", "choices", "choices_column", "required"


@dataclass(frozen=True)
class Rule:
    kind: str | None = None  # one of KINDS, if it is known
    min: float | None = None
    max: float | None = None
    step: float | None = None
    patterns: tuple[str, ...] = ()
    choices: Roster | None = None
    required: bool = False
    is_either: bool = False  # a pattern or the list will do, where a field must keep to both
    digits: int | None = None  # the most that there are boxes for

    def __post_init__(self) -> None:
        _ = self.compiled  # to report a bad pattern now

    @staticmethod
    def expecting(patterns: Iterable[str] = (), choices: Iterable[str] = ()) -> "Rule":
        """For a whole page, which may hold numbers of several kinds."""
        patterns, listed = tuple(patterns), dict.fromkeys(choices, tuple[str, ...]())
        require(patterns or listed, "there is no pattern and nothing to choose from")
        return Rule(
            patterns=patterns, choices=Roster((), listed) if listed else None, is_either=True
        )

    @staticmethod
    def of(keys: Mapping[str, Any], folder: Path = Path()) -> "Rule":
        """From the keys of a form file, in which a list's path is relative to `folder`."""
        check_keys(keys, KEYS)
        low, high, step = (number_at(keys, key) for key in ("min", "max", "step"))
        require(low is None or high is None or low <= high, "min is more than max")
        require(step is None or step > 0, "step must be more than 0")
        required, choices = keys.get("required", False), choices_at(keys, folder)
        has_names = choices and not all(map(NUMBER.fullmatch, choices.rows))
        require(isinstance(required, bool), "required must be true or false, without quotes")
        patterns = keys.get("pattern", [])
        patterns = patterns if isinstance(patterns, list) else [patterns]
        require(all(isinstance(each, str) for each in patterns), "pattern must be in quotes")
        kind = keys.get(
            "kind", "words" if has_names else "id" if choices and choices.headings else None
        )
        kind = kind or (None if low is high is step is None else "number")
        require(kind is None or kind in KINDS, f"kind must be one of {', '.join(KINDS)}")
        return Rule(kind, low, high, step, tuple(patterns), choices, required)

    @cached_property
    def listed(self) -> dict[str, tuple[str, ...]]:
        rows = self.choices.rows if self.choices else {}
        return {self.key_of(choice): details for choice, details in rows.items()}

    @cached_property
    def compiled(self) -> tuple[regex.Pattern, ...]:
        return tuple(map(compiled, self.patterns))

    @property
    def headings(self) -> tuple[str, ...]:
        """Of the other columns that its list brings along."""
        return self.choices.headings if self.choices else ()

    @property
    def limits_numbers(self) -> bool:
        return self.has_range or bool(self.patterns or self.choices or self.digits)

    @property
    def has_range(self) -> bool:
        return not (self.min is self.max is self.step is None)

    def key_of(self, text: str) -> str:
        """Zeros in front are left out, as spreadsheets drop them from lists."""
        return re.sub(r"^0+(?=\d)", "", canonical(text))

    def objection(self, text: str) -> str:
        """Why the field may not hold this, or else ""."""
        if text in ("", NOT_A_NUMBER):
            if not self.required or (text and self.kind in ("words", "tick")):
                return ""
            return "has no box marked" if self.kind == "tick" else "is required"
        if self.digits and not self.patterns and not re.fullmatch(rf"\d{{1,{self.digits}}}", text):
            return f"does not fit its {self.digits} boxes of one digit each"
        is_listed, has_pattern = self.key_of(text) in self.listed, fits(self.compiled, text)
        if self.is_either and (is_listed or has_pattern):
            return ""
        if self.patterns and not has_pattern:
            return f"does not fit {' or '.join(self.patterns)}"
        if self.choices and not is_listed:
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

    def held(self, cell: Cell) -> Cell:
        return self.judged(self.chosen(cell))

    def chosen(self, cell: Cell) -> Cell:
        """With the likeliest reading that is allowed, if the ink leaves any choice.

        It rules out only the readings that it can see to be wrong. Those that the recogniser
        could not name may fit a pattern as well as any, though few of them can be on a list.
        """
        if not self.limits_numbers or cell.kind != "number" or cell.sure:
            return cell
        hypotheses = dict(cell.hypotheses) or {cell.text: cell.confidence}
        numbers = {text: p for text, p in hypotheses.items() if is_number(text)}
        weights = {t: p * (1 if self.allows(t) else VIOLATION_PRIOR) for t, p in numbers.items()}
        text = max(weights, key=weights.__getitem__)
        unnamed = max(1 - sum(hypotheses.values()), 0)
        if self.choices and not (self.is_either and self.patterns):
            unnamed *= min(max(len(self.listed) / 10 ** len(text), VIOLATION_PRIOR), 1)
        others = {each: p for each, p in hypotheses.items() if each not in numbers}
        total = sum(weights.values()) + sum(others.values()) + unnamed
        posterior = {each: p / total for each, p in (weights | others).items()}
        return replace(
            cell, text=text, confidence=posterior[text], hypotheses=(*posterior.items(),)
        )

    def judged(self, cell: Cell) -> Cell:
        """Flagged if it breaks the rule, and with what the rule knows of it."""
        if objection := self.objection(cell.text):
            cell = cell.doubted(objection)
        if self.headings:
            unknown = ("",) * len(self.headings)
            details = self.listed.get(self.key_of(cell.text), unknown) if cell.text else unknown
            cell = replace(cell, details=tuple(zip(self.headings, details, strict=True)))
        if self.kind == "id" and cell.text != NOT_A_NUMBER:
            return replace(cell, value=cell.text)
        if self.kind == "number" and len(values := self.values(cell.text)) == 1:
            return replace(cell, value=values[0])
        return cell


def check_keys(keys: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for key in keys:
        if key not in known:
            raise InkdigitError(f"there is no key {key!r}; {suggestion(key, known)}")


def suggestion(word: str, known: list[str]) -> str:
    if close := get_close_matches(word.lower(), known, 1, 0.55):
        return f"did you mean {close[0]}?"
    return f"there are {', '.join(known[:12])}{' and more' * (len(known) > 12)}"


def is_finite(value: object) -> bool:
    return type(value) in (int, float) and abs(value) < 1e18  # type: ignore[arg-type]


def number_at(keys: Mapping[str, Any], key: str) -> float | None:
    is_plain = key not in keys or is_finite(keys[key])
    require(is_plain, f"{key} must be a number such as 0.5, without quotes")
    return keys.get(key)


def is_name(choice: object) -> bool:
    return isinstance(choice, str) and any(map(str.isalpha, choice))


def path_in(folder: Path, name: str) -> Path:
    """Between double quotes, TOML takes the start of \\new or \\tests for a control character."""
    require(min(name, default=" ") >= " ", f"{name!r}: write a path with / in place of \\")
    return folder / name.replace("\\", "/")


def choices_at(keys: Mapping[str, Any], folder: Path) -> Roster | None:
    choices, column = keys.get("choices"), keys.get("choices_column")
    if isinstance(choices, str):
        read = read_names if keys.get("kind") == "words" else read_roster
        return read(path_in(folder, choices), column and str(column))
    require(column is None, "choices_column needs choices to name a file")
    if choices is None:
        return None
    require(isinstance(choices, list) and choices, "choices must be a list, or a file's name")
    are_names = keys.get("kind", "words") == "words" and all(map(is_name, choices))
    for choice in () if are_names else choices:
        require(NUMBER.fullmatch(str(choice)), f"the choice {choice!r} is not a number")
    return Roster((), dict.fromkeys(map(str, choices), ()))
