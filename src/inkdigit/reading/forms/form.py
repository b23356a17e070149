"""The form file: a picture of each page, its fields and its checks, in TOML."""

import hashlib
import os
import re
import warnings
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.errors import naming, require
from inkdigit.files.pages import open_pages
from inkdigit.nn import Array
from inkdigit.reading.decision.checks import Check, Place
from inkdigit.reading.decision.constraints import check_keys, is_name, path_in
from inkdigit.reading.forms.boxes import overlaps
from inkdigit.reading.forms.fields import Field, field_of
from inkdigit.reading.forms.syntax import read_keys
from inkdigit.reading.forms.template import Template
from inkdigit.reading.lists import id_rank
from inkdigit.reading.results import Box

VERSION = 1
MAX_CELLS, MAX_PAGES = 5_000, 20
MOST_OVERLAP = 0.4  # of the smaller cell; boxes that are drawn loosely share less


@dataclass(frozen=True, eq=False)
class Form:
    picture: Array  # grey, of the first page
    fields: Mapping[str, Field]
    checks: tuple[Check, ...] = ()
    later_pictures: tuple[Array, ...] = ()

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Form":
        path = Path(path)
        with naming(path):
            form = form_of(read_keys(path), path.parent)
            form.check_print()
        for warning in form.warnings:
            warnings.warn(f"{path}: {warning}", stacklevel=2)
        return form

    @property
    def pictures(self) -> dict[int, Array]:
        return dict(enumerate((self.picture, *self.later_pictures), 1))

    @cached_property
    def boxes(self) -> dict[Place, Box]:
        fields = self.fields.items()
        return {(name, row): box for name, each in fields for row, box in enumerate(each.boxes)}

    def boxes_on(self, page: int) -> dict[Place, Box]:
        return {at: box for at, box in self.boxes.items() if self.fields[at[0]].page == page}

    def part_with(self, names: Container[str]) -> "Form":
        """With only these fields, and the checks that need no others."""
        fields = {name: each for name, each in self.fields.items() if name in names}
        checks = tuple(check for check in self.checks if check.names <= fields.keys())
        return replace(self, fields=fields, checks=checks)

    @cached_property
    def templates(self) -> dict[int, Template]:
        return {page: Template(own, self.boxes_on(page)) for page, own in self.pictures.items()}

    def check_print(self) -> None:
        for page, template in self.templates.items():
            name = f"the picture of page {page}" if self.later_pictures else "its picture"
            require(template.has_landmarks, f"{name} has too little print to be matched")

    @cached_property
    def teeth(self) -> dict[Place, int | None]:
        """How many boxes of one digit each cell has, by its key or else by its print."""
        return {
            place: self.fields[place[0]].rule.digits or template.ruling.teeth_in(box)
            for template in self.templates.values()
            for place, box in template.boxes.items()
        }

    @cached_property
    def spanning(self) -> dict[Place, str]:
        """The cells that a printed rule parts, each with the key that would say so."""
        return {
            place: key
            for template in self.templates.values()
            for place, box in template.boxes.items()
            if (rule := self.fields[place[0]].rule).kind not in ("words", "tick")
            and not rule.digits
            and (key := template.ruling.key_for(box, template.ink))
        }

    @property
    def warnings(self) -> list[str]:
        """They are no errors, as a crease or a stroke in the picture can look like a rule."""
        return [
            f"field {name}: its box spans a printed rule, so what it holds is flagged; "
            f"draw it round one cell, or give its {key}"
            for name, key in {name: key for (name, _), key in self.spanning.items()}.items()
        ]

    @property
    def digest(self) -> str:
        """Changes when anything does that a reading depends on."""
        described = repr((self.fields, [check.text for check in self.checks])).encode()
        return hashlib.sha256(
            b"".join([*(p.tobytes() for p in self.pictures.values()), described])
        ).hexdigest()


def form_of(keys: dict[str, Any], folder: Path) -> Form:
    version = keys.get("version", VERSION)
    require(version == VERSION, f"has version {version!r}, and this inkdigit reads {VERSION}")
    check_keys(keys, ("version", "picture", "page", "checks", "fields"))
    pictures, described = pictures_at(keys, folder), keys.get("fields")
    require(described and isinstance(described, dict), "has no fields; add one as [fields.NAME]")
    fields = {}
    for name, own in keys["fields"].items():
        with naming(f"field {name}"):
            fields[name] = field_of(own, [each.shape for each in pictures], folder)
    rows = {name: each.rows for name, each in fields.items()}
    require(sum(rows.values()) <= MAX_CELLS, f"is over the limit of {MAX_CELLS:,} cells")
    texts, checks = keys.get("checks", []), []
    for text in texts if isinstance(texts, list) else [texts]:
        require(isinstance(text, str), 'checks must be in quotes, as in ["a + b == total"]')
        with naming(f"check {text[:80]!r}"):
            checks.append(Check.parse(text, rows))
    summed = {name for check in checks for name in check.names}
    for name, each in fields.items():
        is_words = each.rule.kind == "words" or any(map(is_name, each.options))
        require(name not in summed or not is_words, f"field {name}: holds words, yet is in a check")
        is_id = id_rank(name) > 1 or re.search(r"(?i)[_ ](no|nr|number)$", name)
        kind = each.rule.kind or ("number" if name in summed else "id" if is_id else None)
        fields[name] = replace(each, rule=replace(each.rule, kind=kind))
    form = Form(pictures[0], fields, tuple(checks), tuple(pictures[1:]))
    for page in form.pictures:
        check_apart(form.boxes_on(page))
    return form


def pictures_at(keys: dict[str, Any], folder: Path) -> list[Array]:
    """One page of one file, or every page of a list of files."""
    given, page, pictures = keys.get("picture"), keys.get("page", 1), list[Array]()
    names = given if (is_list := isinstance(given, list)) else [given]
    is_named = names and all(isinstance(name, str) for name in names)
    require(is_named, 'needs a line such as picture = "form.jpg", above the fields')
    require(not is_list or "page" not in keys, "with a list of pictures, page goes under a field")
    for name in names:
        with open_pages(path_in(folder, str(name))) as pages:
            is_there = type(page) is int and 1 <= page <= len(pages)
            require(is_there, f"page must be from 1 to {len(pages)}")
            indices = range(len(pages)) if is_list else [page - 1]
            require(len(pictures) + len(indices) <= MAX_PAGES, f"has over {MAX_PAGES} pages")
            pictures += [np.asarray(pages[index].convert("L")) for index in indices]
    return pictures


def check_apart(boxes: Mapping[Place, Box]) -> None:
    """Writing goes to one cell only, so the other would be empty."""
    names, all_boxes = [name for name, _ in boxes], np.array([*boxes.values()])
    for index, box in enumerate(boxes.values()):
        shares = overlaps(box, all_boxes) * (np.arange(len(names)) != index)
        verb = "lies inside" if shares.max() == 1 else "overlaps"
        require(
            shares.max() <= MOST_OVERLAP,
            f"field {names[index]}: its box {verb} that of {names[shares.argmax()]}; "
            "move one of them, or delete it",
        )
