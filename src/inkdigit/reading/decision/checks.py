"""Checks such as `q1 + q2 == total`. They are parsed into trees, and never run as code."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from inkdigit.errors import InkdigitError, require
from inkdigit.reading.decision.constraints import suggestion
from inkdigit.reading.decision.thresholds import ROUNDING

Place = tuple[str, int]  # a field's name, and a row from 0

MAX_LENGTH = 4000  # characters
MAX_DEPTH = 20  # of brackets
TOKEN = re.compile(r"""\d+\.\d+|\.\d+|\w+|'[^']*'|"[^"]*"|[<>=!]=|\S""")
COMPARISONS: dict[str, Callable[[Any], Any]] = {  # of the left side less the right
    "==": lambda difference: abs(difference) <= ROUNDING,
    "!=": lambda difference: abs(difference) > ROUNDING,
    "<=": lambda difference: difference <= ROUNDING,
    ">=": lambda difference: difference >= -ROUNDING,
    "<": lambda difference: difference < -ROUNDING,
    ">": lambda difference: difference > ROUNDING,
}
FOLDS: dict[str, Callable[..., Any]] = {
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}


def rounded(value: Any, decimals: Any = 0.0) -> Any:
    """A half goes away from zero, as at school and in a spreadsheet."""
    scale = np.power(10.0, decimals)
    return np.sign(value) * np.floor(abs(value) * scale + 0.5 + ROUNDING) / scale


FUNCTIONS: dict[str, Callable[..., Any]] = {  # of each row
    "round": rounded,
    "ceil": lambda value: np.ceil(value - ROUNDING),
    "floor": lambda value: np.floor(value + ROUNDING),
    "abs": np.abs,
}
INVERSES: dict[str, Callable[..., Any]] = {
    "-": operator.neg,
    "/": lambda value: 1 / np.where(abs(value) > ROUNDING**2, value, np.nan),
}


@dataclass(frozen=True)
class Term:
    """A constant, a cell, or an operation in FOLDS, FUNCTIONS or INVERSES on other terms."""

    head: float | Place | str
    terms: tuple["Term", ...] = ()

    @property
    def places(self) -> list[Place]:
        own = [self.head] if isinstance(self.head, tuple) else []
        return own + [place for term in self.terms for place in term.places]

    def value(self, cells: Mapping[Place, Any]) -> Any:
        if isinstance(self.head, tuple):
            return cells[self.head]
        if not isinstance(self.head, str):
            return self.head
        values = [term.value(cells) for term in self.terms]
        if self.head in FOLDS:
            return reduce(FOLDS[self.head], values)
        return (FUNCTIONS | INVERSES)[self.head](*values)


@dataclass(frozen=True)
class Condition:
    """A check as it applies to one row, or to the sheet."""

    sides: tuple[Term, ...]
    comparisons: tuple[str, ...]

    @property
    def places(self) -> list[Place]:
        return list(dict.fromkeys(place for side in self.sides for place in side.places))

    def values(self, cells: Mapping[Place, Any]) -> list[Any]:
        """What each side comes to. One that divides by zero is NaN."""
        with np.errstate(all="ignore"):
            return [side.value(cells) for side in self.sides]

    def holds(self, cells: Mapping[Place, Any]) -> Any:
        """The cells may be arrays, to try many readings at once. NaN passes nothing."""
        sides = self.values(cells)
        with np.errstate(all="ignore"):
            pairs = zip(self.comparisons, sides, sides[1:], strict=False)
            return reduce(np.logical_and, (COMPARISONS[sign](a - b) for sign, a, b in pairs))


@dataclass(frozen=True)
class Check:
    text: str
    conditions: tuple[Condition, ...]  # one for each row, if it names a field with rows

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.conditions[0].places}

    @staticmethod
    def parse(text: str, rows: Mapping[str, int]) -> "Check":
        """`rows` gives each field's count of rows."""
        require(len(text) <= MAX_LENGTH, f"is over the limit of {MAX_LENGTH:,} characters")
        parser = Parser(text, rows)
        sides, comparisons = [parser.sum()], []
        while sign := parser.take("=", *COMPARISONS):
            comparisons.append("==" if sign == "=" else sign)
            sides.append(parser.sum())
        if parser.tokens:
            raise parser.surprise("+, -, *, / or a comparison")
        require(comparisons, "compares nothing; it needs ==, <= or the like")
        conditions = tuple(Condition(row, tuple(comparisons)) for row in by_row(sides))
        require(conditions[0].places, "names no field; put a name that is a number in quotes")
        return Check(text, conditions)


def by_row(columns: list[list[Term]]) -> list[tuple[Term, ...]]:
    """A single term goes with every row of the others."""
    counts = sorted({len(column) for column in columns} - {1}) or [1]
    require(len(counts) == 1, f"mixes fields of {counts[0]} and {counts[-1]} rows; use sum()")
    return list(zip(*(column * (counts[0] // len(column)) for column in columns), strict=True))


class Parser:
    """Recursive descent. Each method gives a term for each row of what it read."""

    def __init__(self, text: str, rows: Mapping[str, int]) -> None:
        self.tokens: list[str] = TOKEN.findall(text.replace("≤", "<=").replace("≥", ">="))[::-1]
        self.rows, self.depth = rows, 0

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else None

    def expect(self, wanted: str) -> None:
        if not self.take(wanted):
            raise self.surprise(wanted)

    def surprise(self, wanted: str) -> InkdigitError:
        found = f"has {self.tokens[-1]!r}" if self.tokens else "ends"
        return InkdigitError(f"{found} where it needs {wanted}")

    def chain(
        self, fold: str, sign: str, inverse: str, part: Callable[[], list[Term]]
    ) -> list[Term]:
        parts = [part()]
        while taken := self.take(sign, inverse):
            parts.append([Term(inverse, (term,)) if taken == inverse else term for term in part()])
        return [Term(fold, row) for row in by_row(parts)] if len(parts) > 1 else parts[0]

    def sum(self) -> list[Term]:
        return self.chain("sum", "+", "-", lambda: self.chain("product", "*", "/", self.factor))

    def factor(self) -> list[Term]:
        return [Term("-", (term,)) for term in self.atom()] if self.take("-") else self.atom()

    def atom(self) -> list[Term]:
        if self.take("("):
            return self.bracketed(most=1)[0]
        if not self.tokens or not re.match(r"""\w|[.'"].""", self.tokens[-1]):
            raise self.surprise("a field or a number")
        token = self.tokens.pop()
        if re.fullmatch(r"\d*\.?\d+", token):
            return [Term(float(token))]
        if self.take("("):
            return self.call(token.lower())
        return self.cells(token.strip("'\""))

    def call(self, name: str) -> list[Term]:
        if name in FOLDS:
            return [Term(name, tuple(term for own in self.bracketed(MAX_LENGTH) for term in own))]
        require(name in FUNCTIONS, f"has no function {name}; use {', '.join(FOLDS | FUNCTIONS)}")
        return [Term(name, row) for row in by_row(self.bracketed(most=1 + (name == "round")))]

    def bracketed(self, most: int) -> list[list[Term]]:
        self.depth += 1
        require(self.depth <= MAX_DEPTH, f"has brackets more than {MAX_DEPTH} deep")
        arguments = [self.sum()]
        while len(arguments) < most and self.take(","):
            arguments.append(self.sum())
        self.expect(")")
        self.depth -= 1
        return arguments

    def cells(self, name: str) -> list[Term]:
        if name not in self.rows:
            raise InkdigitError(f"there is no field {name!r}; {suggestion(name, list(self.rows))}")
        terms = [Term((name, row)) for row in range(self.rows[name])]
        if not self.take("["):
            return terms
        if not (row := self.take(*map(str, range(1, len(terms) + 1)))):
            raise self.surprise(f"a row of {name}, from 1 to {len(terms)}")
        self.expect("]")
        return [terms[int(row) - 1]]
