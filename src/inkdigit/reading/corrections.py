"""A page with its corrections laid over it, and its rules and checks worked out again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from inkdigit.reading.decision import Rule
from inkdigit.reading.forms.review import reviewed
from inkdigit.reading.placing import Correction, fitted, homes_of, with_number
from inkdigit.reading.quantities import NUMBER, is_same
from inkdigit.reading.reader import Reader
from inkdigit.reading.results import NOT_A_NUMBER, Box, Cell, Number, Page, is_number
from inkdigit.reading.table_checks import with_checks

UNCONFIRMED = "was typed, but not confirmed"
NO_NUMBER = "is not a number"

Rules = Mapping[Box, Sequence[Rule]]  # by cell


class Corrected(NamedTuple):
    page: Page
    placed: dict[Box, list[int]]  # by cell, the indices of the corrections that lie in it
    unplaced: list[int]
    objections: dict[Box, str]  # why a cell may not hold its text, until a person insists


def corrected(
    reader: Reader, page: Page, corrections: Sequence[Correction], *, keeps_all: bool = False
) -> Corrected:
    """`page` is from `reader.unchecked`.

    A number that a person added joins the lines. With `keeps_all`, so does one whose cell is gone.
    """
    page, placed, unplaced = located(page, corrections, keeps_all)
    cells, rules = {cell.box: cell for cell in page.cells}, rules_of(reader, page)
    said = {
        box: fitted([corrections[index] for index in own], cells[box], page.turned)
        for box, own in placed.items()
    }
    before = checked(reader, page, {}, rules)
    page = checked(reader, page, said, rules) if said else before
    read = {cell.box: cell for cell in before.cells}
    objections = {
        cell.box: objection_to(cell.text, read[cell.box], rules[cell.box])
        for cell in page.cells
        if (not said[cell.box].is_kept if cell.box in said else not cell.sure)
    }

    def marked(cell: Number) -> Number:
        """A failed check stays with the page, and no longer with a cell that was looked at."""
        if not (own := said.get(cell.box)):
            return cell
        doubts = objections.get(cell.box), *own.doubt.split("; "), UNCONFIRMED * own.is_draft
        was = read[cell.box].text
        return replace(cell, confidence=1.0, doubts=(*filter(None, doubts),), read_as=was)

    return Corrected(page.with_cells(marked), placed, unplaced, objections)


def located(
    page: Page, corrections: Sequence[Correction], keeps_all: bool
) -> tuple[Page, dict[Box, list[int]], list[int]]:
    """The page with an empty number wherever one was added, and which corrections lie where."""
    placed, unplaced = defaultdict[Box, list[int]](list), list[int]()
    details = {t for c in page.cells if isinstance(c, Cell) for pair in c.details for t in pair}
    homes = list(zip(corrections, homes_of(corrections, page), strict=True))
    exact = {c.box: own for own, c in homes[::-1] if c and own.corners == c.frame(page.turned)}
    for index, (own, cell) in enumerate(homes):
        if not own.corners:  # any value of an older workbook may be only what was read or listed
            is_listed = own.text in details or (own.field or " ")[0] in details
            if is_same(own.text, cell.text) if cell else is_listed:
                continue
        first = cell and (exact.get(cell.box) if own.corners else exact.setdefault(cell.box, own))
        if cell and (not first or first.text == own.text):
            placed[cell.box].append(index)
        elif own.corners and own.text and not page.fields and (keeps_all or own.read == ""):
            if (box := Box.around(own.corners)) not in placed:
                page = with_number(page, Number("", 1.0, box))
            placed[box].append(index)
        else:
            unplaced.append(index)
    return page, dict(placed), unplaced


def rules_of(reader: Reader, page: Page) -> Rules:
    rules = {cell.box: [reader.expected] if reader.expected else [] for cell in page.cells}
    for name, own in (page.fields or {}).items():
        rules |= {cell.box: [reader.form.fields[name].rule] for cell in own if reader.form}
    for row in (row for table in page.tables or () for row in table.rows[table.headers :]):
        for number, cell in enumerate(row, 1):
            rules[cell.box] += [reader.columns[number]] if number in reader.columns else []
    return rules


def checked(reader: Reader, page: Page, said: Mapping[Box, Correction], rules: Rules) -> Page:
    if reader.form and page.fields:
        cells = {(name, row): c for name, own in page.fields.items() for row, c in enumerate(own)}
        texts = {place: said[cell.box].text for place, cell in cells.items() if cell.box in said}
        found = reviewed(reader.form, cells, texts)
        return replace(page, lines=found.lines, fields=found.fields, checks=found.checks)
    page = page.with_cells(
        lambda c: as_said(c, said[c.box].text, rules[c.box]) if c.box in said else c
    )
    return with_checks(page, reader.columns, reader.checks)


def as_said(cell: Number, text: str, rules: Sequence[Rule]) -> Number:
    if not isinstance(cell, Cell):
        return Number(text, 1.0, cell.box)
    cell = Cell(text, 1.0, cell.box, cell.corners, is_words=are_words(text))
    for rule in rules:
        cell = rule.judged(cell)
    return cell


def are_words(text: str) -> bool:
    return any(map(str.isalpha, text)) and not NUMBER.fullmatch(text)


def takes_words(cell: Number, rules: Sequence[Rule]) -> bool:
    is_words = isinstance(cell, Cell) and cell.is_words
    return is_words or any(rule.kind in ("words", "tick") for rule in rules)


def objection_to(text: str, read: Number, rules: Sequence[Rule]) -> str:
    """Letters where a number was read are likelier a slip of the hand than a word."""
    is_label = read.text == NOT_A_NUMBER and not any(map(str.isdigit, text))
    if are_words(text) and (is_label or takes_words(read, rules)):
        return ""
    if is_number(text) and text != read.text and not NUMBER.fullmatch(text):
        return NO_NUMBER
    return next(filter(None, (rule.objection(text) for rule in rules)), "")
