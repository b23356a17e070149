"""Holding a sheet to its checks again, once a person has said what some of its cells hold."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from inkdigit.reading.decision.checks import Check, Place
from inkdigit.reading.decision.solving import options_of
from inkdigit.reading.forms.form import Form
from inkdigit.reading.forms.sheets import checked
from inkdigit.reading.results import NOT_A_NUMBER, Cell, Page


def reviewed(form: Form, cells: Mapping[Place, Cell], said: Mapping[Place, str]) -> Page:
    """`cells` are as `fields_of` gave them, with any words. What was said is taken as sure.

    So a correction that makes a sum hold lifts the doubt from the rest of that sum.
    """

    def given(place: Place) -> Cell:
        cell = cells[place]
        if place in said:
            has_letters = any(map(str.isalpha, said[place]))
            is_words = has_letters and (cell.is_words or form.fields[place[0]].rule.kind == "words")
            return Cell(said[place], 1.0, cell.box, cell.corners, is_words=is_words)
        return cell

    def masked(cell: Cell) -> Cell:
        """Rules and checks know words only as NOT_A_NUMBER."""
        return replace(cell, text=NOT_A_NUMBER) if cell.is_words else cell

    def restored(cell: Cell, old: Cell) -> Cell:
        is_words = old.is_words and cell.text == NOT_A_NUMBER
        return replace(cell, text=old.text if is_words else cell.text, is_words=is_words)

    fields = {
        name: [given((name, row)) for row in range(field.rows)]
        for name, field in form.fields.items()
    }
    page = checked(form, Page((), fields={n: (*map(masked, own),) for n, own in fields.items()}))
    found = (page.fields or {}).items()
    return replace(page, fields={n: (*map(restored, own, fields[n]),) for n, own in found})


def outcome_of(form: Form, page: Page, check: Check) -> str:
    """What the sides of a check come to where it first fails, as "comes to 31, not 30"."""
    values = {
        (name, row): np.float64(
            cell.value
            if isinstance(cell.value, float)
            else options_of(cell, form.fields[name].rule)[0].value
        )
        for name, own in (page.fields or {}).items()
        for row, cell in enumerate(own)
    }
    for condition in check.conditions:
        if condition.comparisons == ("==",) and not condition.holds(values):
            with np.errstate(all="ignore"):
                sides = sorted(condition.sides, key=lambda side: -len(side.places))
                worked, written = (side.value(values) for side in sides)
            return (
                f"comes to {worked:.10g}, not {written:.10g}"
                if np.isfinite(worked - written)
                else ""
            )
    return ""
