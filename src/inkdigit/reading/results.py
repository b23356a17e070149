"""What reading gives back."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import islice, takewhile
from typing import Any, Literal, NamedTuple, Self

SURE = 0.9  # the confidence from which a reading needs no second look
FLAGGED = 0.5  # the most confidence that is left when there is a reason to doubt
UNCLEAR = "is not written clearly"  # the one doubt that a rule or a check may settle
MOST_OFFERED, OFFERED = 3, 0.001  # alternatives, and the least probability of each
DOUBT_MARK = "?"
NOT_A_NUMBER = "#"  # the text of a cell that holds words
MAX_HEADERS = 3  # rows

Corners = tuple[tuple[int, int], ...]  # clockwise, from the top left as it is read


class Box(NamedTuple):
    """In pixels of the picture as given, from its top left corner."""

    x: int
    y: int
    width: int
    height: int

    @property
    def corners(self) -> Corners:
        right, bottom = self.x + self.width, self.y + self.height
        return (self.x, self.y), (right, self.y), (right, bottom), (self.x, bottom)

    def holds(self, other: "Box") -> bool:
        """Whether the other box's centre lies in this one."""
        x, y = other.x + other.width / 2 - self.x, other.y + other.height / 2 - self.y
        return 0 <= x <= self.width and 0 <= y <= self.height


class Alternative(NamedTuple):
    text: str
    confidence: float


def is_number(text: str) -> bool:
    return text not in ("", NOT_A_NUMBER)


@dataclass(frozen=True)
class Number:
    """It has doubts exactly when its confidence is under SURE."""

    text: str
    confidence: float
    box: Box
    _: KW_ONLY
    doubts: tuple[str, ...] = ()  # in plain words
    hypotheses: tuple[tuple[str, float], ...] = field(default=(), compare=False, repr=False)
    is_in_table: bool = False

    def __post_init__(self) -> None:
        """Only UNCLEAR follows from the confidence, so no other doubt can be outweighed."""
        causes = tuple(why for why in dict.fromkeys(self.doubts) if why != UNCLEAR)
        confidence = min(self.confidence, FLAGGED) if causes else self.confidence
        object.__setattr__(self, "confidence", confidence)
        object.__setattr__(self, "doubts", causes or (UNCLEAR,) * (confidence < SURE))

    @property
    def sure(self) -> bool:
        return not self.doubts

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        """The next likeliest readings, the best first."""
        ranked = sorted(self.hypotheses, key=lambda pair: -pair[1])
        others = (Alternative(t, round(p, 4)) for t, p in ranked if t != self.text and p >= OFFERED)
        return tuple(islice(others, MOST_OFFERED))

    @property
    def note(self) -> str:
        """Why it is doubtful, if that is not the ink."""
        return "; ".join(why for why in self.doubts if why != UNCLEAR)

    def doubted(self, why: str) -> Self:
        return replace(self, doubts=(*self.doubts, why))

    @property
    def marked_text(self) -> str:
        return self.text if self.sure else self.text + DOUBT_MARK

    def as_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "confidence": self.confidence,
            "sure": self.sure,
            "doubts": list(self.doubts),
            "alternatives": [each._asdict() for each in self.alternatives],
            "box": list(self.box),
        }


@dataclass(frozen=True)
class Cell(Number):
    """Its text is a number, "", NOT_A_NUMBER or words, and its box is the whole cell."""

    corners: Corners = ()  # in the picture as given; if there are none, those of the box
    _: KW_ONLY
    is_words: bool = False  # the text is words, as read by `--words`
    value: float | str | None = None  # for a spreadsheet, where a rule says more than the text does
    details: tuple[tuple[str, str], ...] = ()  # its other columns in a list of choices, by heading

    @property
    def kind(self) -> Literal["number", "empty", "other"]:
        if self.is_words or self.text == NOT_A_NUMBER:
            return "other"
        return "number" if self.text else "empty"

    def as_json(self) -> dict[str, Any]:
        corners = [list(corner) for corner in self.corners or self.box.corners]
        extras = {"note": self.note, "details": dict(self.details)}
        found = super().as_json() | {"kind": self.kind, "corners": corners}
        return found | {key: extra for key, extra in extras.items() if extra}


@dataclass(frozen=True)
class Verdict:
    """Whether a sheet passed one of its form's checks."""

    check: str
    passed: bool
    rows: tuple[int, ...] = ()  # that failed, from 1, for a check that is made on each row

    def as_json(self) -> dict[str, Any]:
        found = {"check": self.check, "passed": self.passed}
        return found | {"rows": list(self.rows)} if self.rows else found


@dataclass(frozen=True)
class Table:
    rows: tuple[tuple[Cell, ...], ...]  # all of one length

    @property
    def texts(self) -> list[list[str]]:
        return [[cell.text for cell in row] for row in self.rows]

    @property
    def headers(self) -> int:
        """How many rows at the top are headings: they have words where the rest have numbers."""

        counts = [
            sum(c.kind == "number" for c in column) for column in zip(*self.rows, strict=True)
        ]

        def is_header(row: tuple[Cell, ...]) -> bool:
            kinds = [cell.kind for cell, n in zip(row, counts, strict=True) if 2 * n >= max(counts)]
            return kinds.count("other") > kinds.count("number") / 2

        return len(list(takewhile(is_header, self.rows[: min(MAX_HEADERS, len(self.rows) - 1)])))

    def __str__(self) -> str:
        rows = [[cell.marked_text for cell in row] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(f"| {' | '.join(map(str.rjust, row, widths))} |" for row in rows)


@dataclass(frozen=True)
class Page:
    lines: tuple[tuple[Number, ...], ...]
    tables: tuple[Table, ...] | None = None  # None unless tables were looked for
    file: str | None = None
    page: int = 1
    turned: int = 0  # degrees clockwise by which the picture had to be turned to stand upright
    fields: Mapping[str, tuple[Cell, ...]] | None = None  # of a form: a cell for each row
    checks: tuple[Verdict, ...] = ()
    same_as: str | None = None  # an earlier picture of this very sheet
    fingerprint: str = field(default="", compare=False, repr=False)  # of a form's handwriting

    @property
    def numbers(self) -> list[Number]:
        """In reading order."""
        return [number for line in self.lines for number in line]

    @property
    def outside_tables(self) -> tuple[tuple[Number, ...], ...]:
        """The lines, less the numbers that a table has: what is left is an id above it, say."""
        lines = (
            tuple(n for n in line if not (n.is_in_table and self.tables)) for line in self.lines
        )
        return tuple(filter(None, lines))

    @property
    def text(self) -> str:
        return "\n".join(" ".join(number.text for number in line) for line in self.lines)

    @property
    def marked_text(self) -> str:
        """The text, with DOUBT_MARK after each number that is not sure."""
        return "\n".join(" ".join(number.marked_text for number in line) for line in self.lines)

    def __str__(self) -> str:
        return self.marked_text

    def as_json(self) -> dict[str, Any]:
        numbers = [number.as_json() for number in self.numbers]
        found: dict[str, Any] = {"file": self.file, "page": self.page, "turned": self.turned}
        found |= {"text": self.text, "numbers": numbers}
        if self.fields is not None:
            fields = {name: [c.as_json() for c in cells] for name, cells in self.fields.items()}
            checks = [check.as_json() for check in self.checks]
            found |= {"fields": fields, "checks": checks, "same_as": self.same_as}
        if self.tables is None:
            return found
        cells = [[[cell.as_json() for cell in row] for row in table.rows] for table in self.tables]
        return found | {"tables": [table.texts for table in self.tables], "cells": cells}
