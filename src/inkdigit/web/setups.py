"""The settings that a stack is read with. The page keeps them, and sends them when asked."""

from typing import Annotated

from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.reading import Reader, Rule
from inkdigit.reading.decision.column_options import parse_columns
from inkdigit.reading.lists import read_choices
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.words import engine
from inkdigit.web.forms import FormRequest
from inkdigit.web.uploads import File, all_on_disk, on_disk

DEFAULT = "default"  # the key of the settings that a page starts with
MOST_KEPT = 4  # each may hold a form's maps and a model
MAX_PATTERNS = MAX_COLUMNS = MAX_CHECKS = 100


class UnknownSetupError(Exception):
    pass


class Setup(BaseModel):
    form: FormRequest | None = None
    patterns: Annotated[list[str], Field(max_length=MAX_PATTERNS)] = []
    choices: File | None = None
    columns: Annotated[list[str], Field(max_length=MAX_COLUMNS)] = []  # as --column takes them
    checks: Annotated[list[str], Field(max_length=MAX_CHECKS)] = []
    words: bool = False
    model: Base64Bytes | None = None

    def reader(self, recogniser: Recogniser) -> Reader:
        if self.words:
            engine()  # so that a missing extra is said now, and not for each page
        if self.model:
            with on_disk(self.model, "the learned model") as path:
                recogniser = Recogniser.load(path)
        if self.form:
            form = self.form.form()
            form.check_print()
            return Reader(recogniser, form=form, words=self.words)
        with all_on_disk(
            {self.choices.name: self.choices.content} if self.choices else {}
        ) as lists:
            columns = parse_columns(self.columns, lists)
            taken = {rule.choices.path for rule in columns.values() if rule.choices}
            choices = [
                c for path in lists.values() if path not in taken for c in read_choices(path)
            ]
        expected = Rule.expecting(self.patterns, choices) if self.patterns or choices else None
        return Reader(
            recogniser, True, expected, columns=columns, checks=self.checks, words=self.words
        )


class Setups:
    def __init__(self, recogniser: Recogniser) -> None:
        self.recogniser, self.readers = recogniser, dict[str, Reader]()

    def __getitem__(self, key: str) -> Reader:
        if reader := self.readers.get(key):
            return reader
        if key == DEFAULT:
            return Setup().reader(self.recogniser)
        raise UnknownSetupError

    def add(self, key: str, setup: Setup) -> None:
        reader = setup.reader(self.recogniser)
        others = [pair for pair in self.readers.items() if pair[0] != key]
        self.readers = dict([*others, (key, reader)][-MOST_KEPT:])
