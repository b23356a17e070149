"""All that was read on a page. The journal and the web app store it field for field."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from inkdigit.reading.results.cells import Cell, Number
from inkdigit.reading.results.columns import valued
from inkdigit.reading.results.frames import data_frame, stacked
from inkdigit.reading.results.tables import Table

if TYPE_CHECKING:
    from pandas import DataFrame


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

    def with_tables(self, tables: Iterable[Table]) -> "Page":
        """The lines follow: a cell's numbers change with it, and go when it does."""
        tables = tuple(tables)
        old, new = (
            {cell.box: cell for table in own for row in table.rows for cell in row}
            for own in (self.tables or (), tables)
        )
        firsts = {number.cell_box: number for number in reversed(self.numbers)}

        def following(number: Number) -> Number | None:
            if number.cell_box is None:
                return number
            if not (cell := new.get(number.cell_box)):
                return None
            if cell.text != old.get(cell.box, cell).text:
                if cell.kind != "number" or number is not firsts[cell.box]:
                    return None
                number = replace(number, text=cell.text)
            return replace(number, confidence=cell.confidence, doubts=cell.doubts)

        lines = (tuple(filter(None, map(following, line))) for line in self.lines)
        return replace(self, lines=tuple(filter(None, lines)), tables=tables)

    def with_cells(self, change: Callable[[Any], Any]) -> "Page":
        """With each of `cells` changed."""

        def changed(rows: Iterable[Iterable[Number]]) -> Any:
            return tuple(tuple(map(change, row)) for row in rows)

        if self.fields:
            fields = zip(self.fields, changed(self.fields.values()), strict=True)
            return self.with_fields(dict(fields))
        if not self.tables:
            return replace(self, lines=changed(self.lines))
        page = self.with_tables(replace(each, rows=changed(each.rows)) for each in self.tables)
        lines = (tuple(n if n.is_in_table else change(n) for n in line) for line in page.lines)
        return replace(page, lines=tuple(lines))

    def to_pandas(self) -> "DataFrame":
        """A form's fields, or else the tables, numbered in a first column, or else the lines."""
        if self.fields:
            return data_frame(list(self.fields), zip_longest(*map(valued, self.fields.values())))
        if not self.tables:
            width = max(map(len, self.lines), default=0)
            return data_frame([str(column + 1) for column in range(width)], self.lines)
        return stacked([table.to_pandas() for table in self.tables])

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
