"""What a spreadsheet's columns need: values that agree, distinct headings, and doubts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from inkdigit.reading.quantities import decimal_marks, values_of
from inkdigit.reading.results.cells import Cell, Number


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
