"""Reading a page: find its writing, recognise each entry, and put the numbers in their places."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from inkdigit.errors import require
from inkdigit.files.pages import Pages, Source, name_of, open_pages
from inkdigit.nn import Array
from inkdigit.reading.decision import Confidence, Rule
from inkdigit.reading.detection import Finder, detect
from inkdigit.reading.forms import Form
from inkdigit.reading.forms.booklets import booklets, bound
from inkdigit.reading.forms.sheets import FormTrace, checked, fields_of, trace_sheets
from inkdigit.reading.layout import lay_out
from inkdigit.reading.pages import Trace, page_of
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.results import Page
from inkdigit.reading.table_checks import names_in, with_checks
from inkdigit.reading.words import with_words


def read(
    picture: Source,
    *,
    table: bool = False,
    model: str | Path | None = None,
    form: Form | str | Path | None = None,
    words: bool = False,
) -> Page:
    """The numbers in a picture: a path, an open binary file, a Pillow image or an array."""
    reader = reader_for(model, table, form, words)
    most = len(reader.form.pictures) if reader.form else 1
    with open_pages(picture) as pages:
        message = f"{name_of(picture)}: has {len(pages):,} pages; use read_pages for it"
        require(1 <= len(pages) <= most, message)
        first, *others = results_of(reader, pages, path_of(picture))
    require(not others, f"{name_of(picture)}: has {len(others) + 1} sheets; use read_pages for it")
    return first


def read_pages(
    picture: Source,
    *,
    table: bool = False,
    model: str | Path | None = None,
    form: Form | str | Path | None = None,
    words: bool = False,
) -> Iterator[Page]:
    """Like `read`, for a file with any number of pages. Each is read when it is asked for."""
    reader = reader_for(model, table, form, words)
    with open_pages(picture) as pages:
        yield from results_of(reader, pages, path_of(picture))


def results_of(reader: "Reader", pages: Pages, file: str | None) -> Iterator[Page]:
    """With a form, there is one for each copy of it, however many pictures or sheets that is."""
    found = (
        replace(page, file=file, page=index + 1)
        for index in range(len(pages))
        for page in reader.read_sheets(pages[index])
    )
    if not (form := reader.form) or not form.later_pictures:
        return found
    return (bound(form, own) for own in booklets(found, len(form.pictures), lambda p: p.form_page))


def reader_for(
    model: str | Path | None, table: bool, form: Form | str | Path | None, words: bool
) -> "Reader":
    form = form if form is None or isinstance(form, Form) else Form.load(form)
    return Reader(Recogniser.load(model), table, form=form, words=words)


def path_of(picture: Source) -> str | None:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else None


@dataclass(frozen=True)
class Reader:
    """The settings that pages are read with."""

    recogniser: Recogniser = field(default_factory=Recogniser.load)
    table: bool = False
    expected: Rule | None = None  # of every number
    _: KW_ONLY
    form: Form | None = None
    columns: Mapping[int, Rule] = field(default_factory=dict)  # of tables, from 1
    checks: Sequence[str] = ()  # of tables, on the columns that have names
    words: bool = False
    finder: Finder = field(default_factory=Finder.load)
    confidence: Confidence = field(default_factory=Confidence.load)

    def __post_init__(self) -> None:
        has_own = self.form is not None
        require(
            not (has_own and (self.table or self.columns)),
            "give --form or --table: a form has its own fields",
        )
        require(not (has_own and self.expected), "put patterns and choices in the form's file")
        require(self.table or not self.columns, "--column needs --table")
        require(self.table or has_own or not self.words, "--words needs --table or --form")
        require(self.table or not self.checks, "--check needs --table; a form has its own checks")
        names_in(self.checks, self.columns)  # to report a bad check now

    @cached_property
    def unchecked(self) -> "Reader":
        """Without its checks, which must wait for any corrections."""
        return replace(self, form=self.form and replace(self.form, checks=()), checks=())

    def notes_on(self, widest: int) -> list[str]:
        """On a stack of pages whose widest table has this many columns."""
        unused = (number for number in self.columns if number > widest > 0)
        return [f"No table has a column {number}, so its rules were not used" for number in unused]

    def read_page(self, image: Image.Image) -> Page:
        """Read one page from `open_pages`."""
        return self.finished(self.decide(self.trace(image)), image)

    def read_sheets(self, image: Image.Image) -> list[Page]:
        """Likewise, for a page that may show several sheets of the form."""
        return self.pages_of(self.traces(image), image) if self.form else [self.read_page(image)]

    def pages_of(self, traces: Sequence[Trace], image: Image.Image) -> list[Page]:
        pages = [self.finished(self.decide(trace), image) for trace in traces]
        return [replace(page, sheet=n * (len(pages) > 1)) for n, page in enumerate(pages, 1)]

    def trace(self, image: Image.Image) -> Trace:
        first, *others = self.traces(image)
        cure = "photograph each alone, or give it to inkdigit read"
        require(not others, f"shows {len(others) + 1} sheets of the form; {cure}")
        return first

    def traces(self, image: Image.Image) -> Sequence[Trace]:
        """Raises a MisfitError if there is a form, and this shows no sheet of it."""
        if self.form:
            return trace_sheets(
                self.form, grey_of(image), self.finder, self.recogniser, self.confidence
            )
        sheet = detect(grey_of(image), self.finder, self.recogniser)
        return [Trace.of(sheet, lay_out, self.recogniser, self.confidence)]

    def decide(self, trace: Trace) -> Page:
        """All but a form's checks."""
        if self.form and isinstance(trace, FormTrace):
            return fields_of(self.form, trace, self.confidence)
        page = page_of(trace, self.confidence, self.expected, self.columns)
        return page if self.table else replace(page, tables=None)

    def finished(self, page: Page, image: Image.Image) -> Page:
        page = checked(self.form, page) if self.form else page
        page = self.worded(page, image)
        return with_checks(page, self.columns, self.checks)

    def worded(self, page: Page, image: Image.Image) -> Page:
        rules = {name: each.rule for name, each in self.form.fields.items()} if self.form else {}
        return with_words(page, image, rules) if self.words else page


def grey_of(image: Image.Image) -> Array:
    return np.asarray(image if image.mode == "L" else image.convert("L"))
