"""A form of several pages: which pictures belong to one copy of it, and the row that they make."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from inkdigit.reading.forms.form import Form
from inkdigit.reading.forms.sheets import checked
from inkdigit.reading.results import Box, Cell, Page

Item = TypeVar("Item")

SWAPPED = "is on a page that came out of order, and may be another copy's"


def booklets(
    items: Iterable[Item], count: int, number_of: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Pages that follow one another are one copy, of `count` pages.

    In 2 1 2 1, either each pair is swapped or two pages are lost. So whole copies wait behind a
    part of one, until it is clear that no later part completes it.
    """

    def runs(
        items: Iterable[Item], follows: Callable[[int, list[int]], bool]
    ) -> Iterator[list[Item]]:
        run: list[Item] = []
        for item in items:
            if run and not follows(number_of(item), [*map(number_of, run)]):
                yield run
                run = []
            if len(run := [*run, item]) == count:
                yield run
                run = []
        yield from [run] * bool(run)

    waiting, seen = list[list[Item]](), Counter[int]()
    for run in runs(items, lambda number, before: number > before[-1]):
        waiting.append(run)
        seen.update(map(number_of, run))
        if len(seen) == count and len({*seen.values()}) == 1:
            yield from runs(chain(*waiting), lambda number, before: number not in before)
            waiting = []
    yield from waiting


def bound(form: Form, pages: Sequence[Page]) -> Page:
    """One copy's pages as one, held to the checks that reach from page to page."""
    numbers = [page.form_page for page in pages]
    missing = [number for number in form.pictures if number not in numbers]
    is_swapped = numbers != sorted(numbers)
    remarks = [f"page {number} is missing" for number in missing]
    remarks += [f"the pages came in the order {', '.join(map(str, numbers))}"] * is_swapped
    given = {name: own for page in pages for name, own in (page.fields or {}).items()}
    crossing = [c for c in form.checks if len({form.fields[n].page for n in c.names}) > 1]
    whole = checked(replace(form, checks=tuple(crossing)), replace(pages[0], fields=given))
    verdicts = {each.check: each for page in (*pages, whole) for each in page.checks}
    places = {place: index for index, place in enumerate(form.boxes, 1)}

    def cell(name: str, row: int) -> Cell:
        if name not in given:  # with a box of its own, beside the picture
            lost = Cell("", 1.0, Box(-places[name, row], 0, 0, 0))
            why = f"is on page {form.fields[name].page}, which is missing"
            return form.fields[name].rule.judged(lost.doubted(why))
        if given[name][row].read_as is not None:  # a person has looked at it
            return given[name][row]
        found = (whole.fields or {})[name][row]
        return found.doubted(SWAPPED) if is_swapped else found

    fields = {n: tuple(cell(n, row) for row in range(f.rows)) for n, f in form.fields.items()}
    checks = tuple(verdicts[each.text] for each in form.checks if each.text in verdicts)
    return replace(whole.with_fields(fields), checks=checks, remark="; ".join(remarks))
