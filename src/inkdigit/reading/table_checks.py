"""Naming a table's columns, and holding it to checks such as `count * price == amount`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from inkdigit.errors import InkdigitError, naming, require
from inkdigit.reading.decision import Rule
from inkdigit.reading.decision.checks import Check, Place
from inkdigit.reading.decision.column_options import names_of
from inkdigit.reading.decision.solving import apply_checks
from inkdigit.reading.results import NOT_A_NUMBER, Cell, Page, Table, Verdict

TOTAL = "total_"  # before a column's name, for its cell in the last row that has numbers
TRIAL_ROWS = 200  # of the table that a check is tried on, before any page is read


def parsed(checks: Sequence[str], names: Sequence[str], rows: int) -> list[Check]:
    counts = {TOTAL + name: 1 for name in names} | dict.fromkeys(names, rows)
    found = []
    for text in checks:
        with naming(f"--check {text[:80]!r}"):
            require(names, '''needs named columns, as from --column "2: name='amount'"''')
            found.append(Check.parse(text, counts))
    return found


def names_in(checks: Sequence[str], columns: Mapping[int, Rule]) -> set[str]:
    """Raises an InkdigitError if a check is not well formed."""
    trials = parsed(checks, list(names_of(columns).values()), TRIAL_ROWS)
    return {name for check in trials for name in check.names}


def with_checks(page: Page, columns: Mapping[int, Rule], checks: Sequence[str]) -> Page:
    if not page.tables:
        return page
    tables = [named(table, columns) for table in page.tables]
    if not checks:
        return replace(page, tables=tuple(tables))
    found, verdicts = zip(*(checked(each, columns, checks) for each in tables), strict=True)
    return replace(page.with_tables(found), checks=sum(verdicts, ()))


def named(table: Table, columns: Mapping[int, Rule]) -> Table:
    names = names_of(columns)
    width = len(table.rows[0]) if names else 0
    return replace(table, names=tuple(names.get(number, "") for number in range(1, width + 1)))


def checked(
    table: Table, columns: Mapping[int, Rule], checks: Sequence[str]
) -> tuple[Table, tuple[Verdict, ...]]:
    """A table that lacks a column or a row that the checks name fails them."""
    rows = [list(row) for row in table.rows]
    indices = {name: index for index, name in enumerate(table.names) if name}
    body = list(range(table.headers, len(rows)))
    written = [r for r in body if any(rows[r][c].kind == "number" for c in indices.values())]
    places: dict[Place, tuple[int, int]] = {}
    if written and names_in(checks, columns) - {*names_of(columns).values()}:
        body = [row for row in body if row < written[-1]]
        places = {(TOTAL + name, 0): (written[-1], column) for name, column in indices.items()}
    places |= {(name, i): (r, c) for name, c in indices.items() for i, r in enumerate(body)}
    try:
        require(written and body, "has nothing to check")
        own = parsed(checks, list(indices), len(body))
    except InkdigitError:
        return table, tuple(Verdict(text, False) for text in checks)

    def masked(cell: Cell) -> Cell:
        return replace(cell, text=NOT_A_NUMBER) if cell.is_words else cell

    cells = {place: masked(rows[r][c]) for place, (r, c) in places.items()}
    rules = {name: columns[c + 1] for (name, _), (_, c) in places.items()}
    cells, verdicts = apply_checks(own, cells, rules)
    for place, (r, c) in places.items():
        if not rows[r][c].is_words:
            rows[r][c] = rules[place[0]].judged(cells[place])
    on_paper = (replace(v, rows=tuple(body[row - 1] + 1 for row in v.rows)) for v in verdicts)
    return replace(table, rows=tuple(map(tuple, rows))), tuple(on_paper)
