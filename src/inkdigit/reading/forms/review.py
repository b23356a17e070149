"""Holding a sheet to its checks again, once a person has said what some of its cells hold."""

from collections.abc import Mapping
from dataclasses import replace

from inkdigit.reading.decision.checks import Place
from inkdigit.reading.forms.form import Form
from inkdigit.reading.forms.sheets import checked
from inkdigit.reading.results import NOT_A_NUMBER, Cell, Page

FOLLOWS_TYPING = "was changed only to agree with what was typed"


def reviewed(form: Form, cells: Mapping[Place, Cell], said: Mapping[Place, str]) -> Page:
    """`cells` are as `fields_of` gave them, with any words. What was said is taken as sure.

    So a correction that makes a sum hold lifts the doubt from the rest of that sum. But people
    mistype, so it changes no cell that was sure, and one that it does change stays in doubt.
    """
    form = form.part_with({name for name, _ in cells})
    before = held(form, cells)
    if not said:
        return before
    old = {(n, row): c for n, own in (before.fields or {}).items() for row, c in enumerate(own)}

    def given(place: Place) -> Cell:
        cell = old[place] if old[place].sure else cells[place]
        if place not in said:
            return cell
        takes_words = cell.is_words or form.fields[place[0]].rule.kind in ("words", "tick")
        is_words = takes_words and any(map(str.isalpha, said[place]))
        return Cell(said[place], 1.0, cell.box, cell.corners, is_words=is_words)

    def flagged(place: Place, cell: Cell) -> Cell:
        is_changed = place not in said and cell.text not in (old[place].text, cells[place].text)
        return cell.doubted(FOLLOWS_TYPING) if is_changed else cell

    page = held(form, {place: given(place) for place in cells})
    found = (page.fields or {}).items()
    return page.with_fields(
        {n: tuple(flagged((n, row), c) for row, c in enumerate(own)) for n, own in found}
    )


def held(form: Form, cells: Mapping[Place, Cell]) -> Page:
    def is_masked(place: Place) -> bool:
        """The rules of a number know words only as NOT_A_NUMBER."""
        return cells[place].is_words and form.fields[place[0]].rule.kind not in ("words", "tick")

    def masked(place: Place) -> Cell:
        return replace(cells[place], text=NOT_A_NUMBER) if is_masked(place) else cells[place]

    def restored(place: Place, cell: Cell) -> Cell:
        if not is_masked(place):
            return cell
        is_words = cell.text == NOT_A_NUMBER
        return replace(cell, text=cells[place].text if is_words else cell.text, is_words=is_words)

    fields = {n: tuple(masked((n, row)) for row in range(f.rows)) for n, f in form.fields.items()}
    page = checked(form, Page((), fields=fields))
    found = (page.fields or {}).items()
    return page.with_fields(
        {n: tuple(restored((n, row), c) for row, c in enumerate(own)) for n, own in found}
    )
