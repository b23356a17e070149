"""The form file: a picture of one sheet, its fields and its checks, in TOML."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.errors import InkdigitError, naming, require
from inkdigit.files.pages import open_pages
from inkdigit.files.text import read_text
from inkdigit.nn import Array
from inkdigit.reading.decision.checks import Check, Place
from inkdigit.reading.decision.constraints import KEYS, Constraint, check_keys, is_finite
from inkdigit.reading.forms.template import Template
from inkdigit.reading.lists import id_rank
from inkdigit.reading.results import Box

VERSION = 1
MAX_CELLS = 5_000
SMALLEST = 6  # pixels, on either side of a cell


@dataclass(frozen=True)
class Field:
    box: Box
    rows: int = 1
    rule: Constraint = field(default_factory=Constraint)

    @property
    def boxes(self) -> list[Box]:
        x, y, width, height = self.box
        tops = np.linspace(y, y + height, self.rows + 1).round().astype(int).tolist()
        return [Box(x, top, width, end - top) for top, end in pairwise(tops)]


@dataclass(frozen=True, eq=False)
class Form:
    picture: Array  # grey
    fields: Mapping[str, Field]
    checks: tuple[Check, ...] = ()

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Form":
        path = Path(path)
        with naming(path):
            try:
                keys = tomllib.loads(read_text(path))
            except (tomllib.TOMLDecodeError, RecursionError) as error:
                raise InkdigitError(f"is not a form file in TOML: {error}") from None
            form = form_of(keys, path.parent)
            require(form.template.has_landmarks, "its picture has too little print to be matched")
            return form

    @cached_property
    def boxes(self) -> dict[Place, Box]:
        fields = self.fields.items()
        return {(name, row): box for name, each in fields for row, box in enumerate(each.boxes)}

    @cached_property
    def template(self) -> Template:
        return Template(self.picture, list(self.boxes.values()))

    @property
    def digest(self) -> str:
        """Changes when anything does that a reading depends on."""
        described = repr((self.fields, [check.text for check in self.checks]))
        return hashlib.sha256(self.picture.tobytes() + described.encode()).hexdigest()


def form_of(keys: dict[str, Any], folder: Path) -> Form:
    version = keys.get("version", VERSION)
    require(version == VERSION, f"has version {version!r}, and this inkdigit reads {VERSION}")
    check_keys(keys, ("version", "picture", "page", "checks", "fields"))
    picture, described = picture_at(keys, folder), keys.get("fields")
    require(described and isinstance(described, dict), "has no fields; add one as [fields.NAME]")
    fields = {}
    for name, own in keys["fields"].items():
        with naming(f"field {name}"):
            fields[name] = field_of(own, picture.shape, folder)
    rows = {name: each.rows for name, each in fields.items()}
    require(sum(rows.values()) <= MAX_CELLS, f"is over the limit of {MAX_CELLS:,} cells")
    texts, checks = keys.get("checks", []), []
    for text in texts if isinstance(texts, list) else [texts]:
        require(isinstance(text, str), 'checks must be in quotes, as in ["a + b == total"]')
        with naming(f"check {text[:80]!r}"):
            checks.append(Check.parse(text, rows))
    summed = {name for check in checks for name, _ in check.conditions[0].places}
    for name, each in fields.items():
        is_words = each.rule.kind == "words"
        require(name not in summed or not is_words, f"field {name}: holds words, yet is in a check")
        is_id = id_rank(name) > 1 or re.search(r"(?i)[_ ](no|nr|number)$", name)
        kind = each.rule.kind or ("number" if name in summed else "id" if is_id else None)
        fields[name] = replace(each, rule=replace(each.rule, kind=kind))
    return Form(picture, fields, tuple(checks))


def picture_at(keys: dict[str, Any], folder: Path) -> Array:
    name, page = keys.get("picture"), keys.get("page", 1)
    require(isinstance(name, str), 'needs a line such as picture = "form.jpg", above the fields')
    with open_pages(folder / str(name).replace("\\", "/")) as pages:
        is_there = type(page) is int and 1 <= page <= len(pages)
        require(is_there, f"page must be from 1 to {len(pages)}")
        return np.asarray(pages[page - 1].convert("L"))


def field_of(keys: Any, shape: tuple[int, ...], folder: Path) -> Field:
    require(isinstance(keys, dict), "needs a table of its own, as [fields.NAME]")
    require("checks" not in keys, "checks must stand above the first field")
    check_keys(keys, ("box", "rows", *KEYS))
    corner, rows = keys.get("box"), keys.get("rows", 1)
    is_box = isinstance(corner, list) and len(corner) == 4 and all(map(is_finite, corner))
    require(is_box, "needs box = [x, y, width, height], in pixels")
    box, (height, width) = Box(*map(round, corner)), shape
    require(type(rows) is int and rows >= 1, "rows must be a whole number from 1 up")
    require(
        min(box.x, box.y) >= 0 and box.x + box.width <= width and box.y + box.height <= height,
        f"its box [x, y, width, height] leaves the picture, which is {width} by {height} pixels",
    )
    require(min(box.width, box.height / rows) >= SMALLEST, f"a row is under {SMALLEST} pixels")
    return Field(box, rows, Constraint.of({key: keys[key] for key in KEYS if key in keys}, folder))
