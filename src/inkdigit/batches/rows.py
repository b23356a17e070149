"""From the pictures of a batch to its rows: twins are marked, and a form's pages are bound."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from inkdigit.batches.carrying import digest_for
from inkdigit.batches.documents import PageTask
from inkdigit.reading import Box, Cell, Form
from inkdigit.reading.forms import Duplicates
from inkdigit.reading.forms.booklets import booklets, bound
from inkdigit.spreadsheets import Entry

Row = tuple[Entry, str]  # with its title


def marked(read: Iterable[tuple[PageTask, Entry]]) -> Iterator[tuple[PageTask, Entry, str]]:
    seen = Duplicates()
    for task, entry in read:
        title = task.title + entry.page.sheet_name
        yield task, replace(entry, page=seen.marked(entry.page, title)), title


def with_digests(read: Iterable[tuple[PageTask, Entry, str]]) -> Iterator[Row]:
    return ((replace(e, digest=digest_for(task.document)), title) for task, e, title in read)


def rows_of(rows: Iterable[Row], form: Form | None) -> Iterator[Row]:
    for own in copies_in(rows, form):
        yield joined([entry for entry, _ in own], form), own[0][1]


def copies_in(rows: Iterable[Row], form: Form | None) -> Iterator[list[Row]]:
    """A picture that was not read parts two copies, as it may be a page of either."""
    if not form or not form.later_pictures:
        yield from ([row] for row in rows)
        return
    twins: list[list[Row]] = []

    def without_twins(own: Iterable[Row]) -> Iterator[Row]:
        for row in own:
            if row[0].page.same_as:
                twins.append([row])
            else:
                yield row

    for has_failed, own in groupby(rows, lambda row: bool(row[0].error)):
        if has_failed:
            yield from ([row] for row in own)
            continue
        yield from booklets(without_twins(own), len(form.pictures), lambda r: r[0].page.form_page)
        yield from twins
        twins.clear()


def joined(entries: list[Entry], form: Form | None) -> Entry:
    """Pictures and sources are kept by box, so no two cells of a row may have the same."""
    if not form or not form.later_pictures or entries[0].error or entries[0].page.same_as:
        return entries[0]
    crops, sources, pages = dict[Box, bytes](), dict[Box, str](), []

    def apart(cell: Cell, entry: Entry) -> Cell:
        box = cell.box
        while box in sources:
            box = box._replace(width=box.width + 1)
        sources[box] = f"{entry.digest} {entry.page.page}"
        if cell.box in entry.crops:
            crops[box] = entry.crops[cell.box]
        return replace(cell, box=box)

    for entry in entries:
        fields = (entry.page.fields or {}).items()
        pages.append(
            entry.page.with_fields({n: (*(apart(c, entry) for c in own),) for n, own in fields})
        )
    whole = replace(entries[0], page=bound(form, pages), pages=sum(e.pages for e in entries))
    kept = {cell.box: crops[cell.box] for cell in whole.shown if cell.box in crops}
    return replace(whole, crops=kept, sources=sources)
