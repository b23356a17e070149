"""The rules of a form's fields, for single columns of a plain table."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from inkdigit.errors import InkdigitError, naming, require
from inkdigit.reading.forms.constraints import Rule
from inkdigit.reading.results import Cell, Page, Table

EXAMPLE = '''"2: min=0, max=10, step=0.5" or "1: choices='class.csv'"'''


def parse_columns(options: Iterable[str]) -> dict[int, Rule]:
    """Each is a column's number, a colon, and the keys of a form's field, parted by commas."""
    columns: dict[int, Rule] = {}
    for option in options:
        with naming(f"--column {option!r}"):
            number, _, keys = option.partition(":")
            require(re.fullmatch(r"\s*[1-9]\d{0,3}\s*", number), f"must be like {EXAMPLE}")
            require(int(number) not in columns, "that column has its rules already")
            try:
                columns[int(number)] = Rule.of(tomllib.loads(f"keys = {{{keys}}}")["keys"])
            except (tomllib.TOMLDecodeError, RecursionError):
                raise InkdigitError(f"must be like {EXAMPLE}") from None
    return columns


def with_rules(page: Page, columns: Mapping[int, Rule]) -> Page:
    """Columns count from 1, in each table of the page. Headers are left alone."""
    if not page.tables or not columns:
        return page
    changed: dict[Cell, Cell] = {}

    def ruled(column: int, cell: Cell) -> Cell:
        if column in columns:
            changed[cell] = columns[column].judged(columns[column].chosen(cell))
        return changed.get(cell, cell)

    tables = []
    for table in page.tables:
        body = (
            tuple(map(ruled, range(1, len(row) + 1), row)) for row in table.rows[table.headers :]
        )
        tables.append(Table((*table.rows[: table.headers], *body)))
    lines = [list(line) for line in page.lines]
    for line in lines:  # hold the same numbers, and must go on agreeing with the cells
        for index, number in enumerate(line):
            for old, new in changed.items():
                if old.text == number.text and old.box.holds(number.box):
                    line[index] = replace(number, text=new.text, confidence=new.confidence)
    return replace(page, lines=tuple(map(tuple, lines)), tables=tuple(tables))
