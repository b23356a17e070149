"""A step of a calculation, set out so that it can be followed with a calculator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from inkdigit.display import Displayed


class Equation(NamedTuple):
    formula: str
    code: str  # the line that computes it
    place: str  # that line's file and number


class Working(NamedTuple):
    symbol: str
    arithmetic: str  # with the numbers put in; or, for a number that is given, what it is
    value: str


@dataclass(frozen=True)
class Step(Displayed):
    title: str
    text: str
    equations: Sequence[Equation]
    workings: Sequence[Working]
    diagram: str = field(repr=False)  # SVG

    def __str__(self) -> str:
        equations = (f"  {e.formula:<34}{e.code}  ({e.place})" for e in self.equations)
        workings = (f"  {w.symbol:<5} {w.value:>7}  {w.arithmetic}" for w in self.workings)
        return "\n".join([self.title, self.text, *equations, *workings, ""])
