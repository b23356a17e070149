"""A form's sheets as records: one row a sheet, or one for each row of a form that has rows."""

from collections.abc import Iterator
from typing import NamedTuple

from inkdigit.reading import Cell
from inkdigit.reading.forms import Form
from inkdigit.reading.results.columns import valued
from inkdigit.spreadsheets.entries import Entry


class Record(NamedTuple):
    row: int  # from 1
    status: str
    failed: str
    cells: dict[str, Cell]  # by field


def has_rows(form: Form) -> bool:
    return any(field.rows > 1 for field in form.fields.values())


def headings_of(form: Form) -> list[str]:
    """The record's own columns, and then each field with the other columns of its list."""
    own = ["file", "page", *["row"] * has_rows(form), "status", "failed checks"]
    taken = {name.casefold() for name in form.fields}
    headings = [f"sheet {heading}" if heading in taken else heading for heading in own]
    for name, field in form.fields.items():
        listed = field.rule.headings
        taken |= {heading.casefold() for heading in headings}
        headings += [
            name,
            *(f"{name} {each}" if each.casefold() in taken else each for each in listed),
        ]
    return headings


def records_of(entry: Entry, form: Form) -> Iterator[Record]:
    """A sheet's id is on all its rows. Its totals are on the first alone, for sums."""
    fields = {name: valued(own) for name, own in (entry.page.fields or {}).items() if entry.blocks}
    checks = entry.page.checks if fields else ()
    for row in range(1, max(map(len, fields.values()), default=1) + 1):
        cells = {
            name: own[min(row, len(own)) - 1]
            for name, own in fields.items()
            if row <= len(own) or (len(own) == 1 and form.fields[name].rule.kind == "id")
        }
        failed = [v.check for v in checks if not v.passed and row in (v.rows or [row])]
        needs_look = failed or not all(cell.sure for cell in cells.values())
        status = entry.remark or ("check" if needs_look else "ok")
        yield Record(row, status, "; ".join(failed), cells)
