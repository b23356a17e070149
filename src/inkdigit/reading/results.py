"""What reading gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import count, islice, takewhile, zip_longest
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from inkdigit.errors import needs_extra
from inkdigit.reading.quantities import decimal_marks, value_of, values_of

if TYPE_CHECKING:
    from pandas import DataFrame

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

    @staticmethod
    def around(points: Iterable[tuple[int, int]]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))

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
    read_as: str | None = None  # the reader's text, once a person has said what it holds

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

    @property
    def stored(self) -> float | str:
        """For a spreadsheet: a quantity is a number, and an id or a date stays text."""
        return value_of(self.text)

    def frame(self, turned: int) -> Corners:
        """Its corners, on a page that had to be turned by so many degrees."""
        first = -turned // 90 % 4
        return self.box.corners[first:] + self.box.corners[:first]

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

    @property
    def stored(self) -> float | str:
        return value_of(self.text, self.value)

    def frame(self, turned: int) -> Corners:
        return self.corners or super().frame(turned)

    def as_json(self) -> dict[str, Any]:
        corners = [list(corner) for corner in self.corners or self.box.corners]
        extras = {"note": self.note, "details": dict(self.details)}
        found = super().as_json() | {"kind": self.kind, "corners": corners}
        return found | {key: extra for key, extra in extras.items() if extra}


def valued(column: Sequence[Cell]) -> list[Cell]:
    """The rest of its column says whether the mark in 2.398 is for thousands."""
    marks = decimal_marks(cell.text for cell in column)

    def settled(cell: Cell) -> Cell:
        if cell.value is not None or len(values := values_of(cell.text)) < 2:
            return cell
        is_decimal = bool(marks & {*cell.text})
        if is_decimal or marks == {","} or (marks and any("." in c.text for c in column)):
            return replace(cell, value=values[is_decimal])
        return replace(cell, value=cell.text)

    return list(map(settled, column))


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A name that is in use gets a number."""
    used, found = {name.casefold() for name in taken}, []
    for name in names:
        tried = (f"{name} {n}" if n > 1 else name for n in count(1))
        found.append(next(each for each in tried if each.casefold() not in used))
        used.add(found[-1].casefold())
    return found


def doubts_of(cells: Iterable[tuple[str, Number]]) -> str:
    """Of a row, each after its column's heading."""
    return "; ".join(f"{name}: {', and '.join(c.doubts)}" for name, c in cells if c.doubts)


def data_frame(headings: Sequence[str], rows: Iterable[Sequence[Number | None]]) -> "DataFrame":
    with needs_extra("pandas", "to_pandas"):
        import pandas

    def record(row: Sequence[Number | None]) -> list[float | str | None]:
        cells = list(zip_longest(headings, row))
        values = [cell.stored if cell and is_number(cell.text) else None for _, cell in cells]
        return [*values, doubts_of((name, cell) for name, cell in cells if cell)]

    return pandas.DataFrame(map(record, rows), columns=distinct([*headings, "doubts"]))


@dataclass(frozen=True)
class Verdict:
    """Whether a sheet passed one of its form's checks."""

    check: str
    passed: bool
    rows: tuple[int, ...] = ()  # that failed, from 1, for a check that is made on each row
    outcome: str = ""  # where it first fails, such as "comes to 30, not 31"

    def as_json(self) -> dict[str, Any]:
        found = {"check": self.check, "passed": self.passed}
        found |= {"outcome": self.outcome} if self.outcome else {}
        return found | {"rows": list(self.rows)} if self.rows else found


@dataclass(frozen=True)
class Table:
    rows: tuple[tuple[Cell, ...], ...]  # all of one length
    names: tuple[str, ...] = ()  # that the user gave its columns, or "" for each that has none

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

    @property
    def headings(self) -> list[str]:
        """For each column its name, or else the words over it, or else its number."""
        header = self.rows[: self.headers]
        words = (
            " ".join(row[c].text for row in header if row[c].is_words)
            for c in range(len(self.rows[0]))
        )
        pairs = enumerate(zip_longest(self.names, words), 1)
        return distinct(name or written or str(number) for number, (name, written) in pairs)

    @property
    def body(self) -> dict[int, tuple[Cell, ...]]:
        """Its rows by number, from 1. A header row stays if it may hold a number."""
        headers = self.headers
        rows = enumerate(zip(*map(valued, zip(*self.rows, strict=True)), strict=True), 1)
        return {
            number: row
            for number, row in rows
            if number > headers or any(cell.kind == "number" or not cell.sure for cell in row)
        }

    def to_pandas(self) -> "DataFrame":
        """Its body under its headings, with each row's doubts in a last column."""
        return data_frame(self.headings, self.body.values())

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
    sheet: int = 0  # from 1, if its picture shows several sheets of a form
    form_page: int = 1  # which page of its form it is
    remark: str = ""  # on the pages of its form, if one is missing or out of order

    @property
    def sheet_name(self) -> str:
        """To follow the name of its picture."""
        return f" (sheet {self.sheet})" if self.sheet else ""

    def with_fields(self, fields: Mapping[str, tuple[Cell, ...]]) -> "Page":
        lines = (tuple(cell for cell in own if cell.kind == "number") for own in fields.values())
        return replace(self, lines=tuple(filter(None, lines)), fields=fields)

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
    def blocks(self) -> list[tuple[tuple[Number, ...], ...]]:
        """A form's fields; or the rows of each table, and then the lines that are in none."""
        if self.fields:
            return [tuple(self.fields.values())]
        tables = [table.rows for table in self.tables or ()]
        return [rows for rows in (*tables, self.outside_tables) if rows]

    @property
    def cells(self) -> list[Number]:
        return [cell for rows in self.blocks for row in rows for cell in row]

    def with_cells(self, change: Callable[[Any], Any]) -> "Page":
        """With each of `cells` changed. A line that repeats a table's number follows it."""

        def changed(rows: Iterable[Iterable[Number]]) -> Any:
            return tuple(tuple(map(change, row)) for row in rows)

        old = [cell for table in self.tables or () for row in table.rows for cell in row]
        pairs = [(cell, new) for cell in old if (new := change(cell)) != cell]

        def repeated(number: Number) -> Number:
            if not (number.is_in_table and self.tables):
                return change(number)
            own = (new for c, new in pairs if c.text == number.text and c.box.holds(number.box))
            cell = next(own, number)
            return replace(number, text=cell.text, confidence=cell.confidence, doubts=cell.doubts)

        return replace(
            self,
            lines=tuple(tuple(map(repeated, line)) for line in self.lines),
            tables=self.tables and tuple(replace(t, rows=changed(t.rows)) for t in self.tables),
            fields=self.fields
            and dict(zip(self.fields, changed(self.fields.values()), strict=True)),
        )

    def to_pandas(self) -> "DataFrame":
        """A form's fields, or else the tables, numbered in a first column, or else the lines."""
        if self.fields:
            return data_frame(list(self.fields), zip_longest(*map(valued, self.fields.values())))
        if not self.tables:
            width = max(map(len, self.lines), default=0)
            return data_frame([str(column + 1) for column in range(width)], self.lines)
        frames = {number: table.to_pandas() for number, table in enumerate(self.tables, 1)}
        import pandas

        joined = pandas.concat(
            frames, names=distinct(["table"], (h for f in frames.values() for h in f))
        )
        return joined.reset_index(level=0).reset_index(drop=True)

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
            extras = {"sheet": self.sheet, "remark": self.remark}
            found |= {key: extra for key, extra in extras.items() if extra}
        if self.tables is None:
            return found
        found |= {"checks": [check.as_json() for check in self.checks]} if self.checks else {}
        cells = [[[cell.as_json() for cell in row] for row in table.rows] for table in self.tables]
        return found | {"tables": [table.texts for table in self.tables], "cells": cells}
