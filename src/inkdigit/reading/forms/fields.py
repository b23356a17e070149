"""A form's field: where it lies, how it is divided, and what it may hold."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.errors import require
from inkdigit.reading.decision.constraints import KEYS, Rule, check_keys, is_finite
from inkdigit.reading.results import Box

SMALLEST = 6  # pixels, on either side of a cell or of one of its parts


@dataclass(frozen=True)
class Field:
    box: Box
    rows: int = 1
    rule: Rule = field(default_factory=Rule)
    options: tuple[str, ...] = ()  # one for each of its boxes to mark
    page: int = 1

    @property
    def boxes(self) -> list[Box]:
        return divided(self.box, self.rows, is_across=False)

    def parts_of(self, cell: Box) -> list[Box]:
        """One of its cells, as a box for each digit or option."""
        is_column = self.options and self.rows == 1 and cell.height > cell.width
        return divided(cell, len(self.options) or self.rule.digits or 1, is_across=not is_column)

    @property
    def keys(self) -> dict[str, Any]:
        """Those of a form's file that a proposal gives."""
        keys = {"box": list(self.box), "rows": self.rows > 1 and self.rows}
        keys |= {"digits": self.rule.digits, "kind": self.rule.kind}
        return {key: value for key, value in keys.items() if value}


def divided(box: Box, count: int, *, is_across: bool) -> list[Box]:
    x, y, width, height = box
    start, length = (x, width) if is_across else (y, height)
    edges = pairwise(np.linspace(start, start + length, count + 1).round().astype(int).tolist())
    return [Box(a, y, b - a, height) if is_across else Box(x, a, width, b - a) for a, b in edges]


def field_of(keys: Any, shapes: list[tuple[int, ...]], folder: Path) -> Field:
    """`shapes` are those of the form's pictures."""
    require(isinstance(keys, dict), "needs a table of its own, as [fields.NAME]")
    require("checks" not in keys, "checks must stand above the first field")
    check_keys(keys, ("box", "rows", "digits", "options", "page", *KEYS))
    corner, rows, page = keys.get("box"), count_at(keys, "rows"), count_at(keys, "page")
    is_box = isinstance(corner, list) and len(corner) == 4 and all(map(is_finite, corner))
    require(is_box, "needs box = [x, y, width, height], in pixels")
    require(page <= len(shapes), f'has no page {page}; list each, as picture = ["1.png", "2.png"]')
    box, (height, width) = Box(*map(round, corner)), shapes[page - 1]
    require(
        min(box.x, box.y) >= 0 and box.x + box.width <= width and box.y + box.height <= height,
        f"its box [x, y, width, height] leaves the picture, which is {width} by {height} pixels",
    )
    require(min(box.width, box.height / rows) >= SMALLEST, f"a row is under {SMALLEST} pixels")
    options, own = options_at(keys), {key: keys[key] for key in KEYS if key in keys}
    rule = Rule.of({"kind": "tick", "required": True} | own if options else own, folder)
    require(rule.kind == "tick" or not options, 'options need kind = "tick", or no kind')
    if "digits" in keys:
        require(rule.kind not in ("tick", "words"), "digits is for a field that holds a number")
        rule = replace(rule, digits=count_at(keys, "digits"))
    room = max(box.width, box.height) if options and rows == 1 else box.width
    parts = len(options) or rule.digits or 1
    require(room / parts >= SMALLEST, f"each of its {parts} boxes is under {SMALLEST} pixels")
    return Field(box, rows, rule, options, page)


def count_at(keys: dict[str, Any], key: str) -> int:
    count = keys.get(key, 1)
    require(type(count) is int and count >= 1, f"{key} must be a whole number from 1 up")
    return int(count)


def options_at(keys: dict[str, Any]) -> tuple[str, ...]:
    if "options" not in keys:
        return ()
    options = keys["options"]
    is_list = isinstance(options, list) and all(isinstance(o, str) or is_finite(o) for o in options)
    require(is_list and len(options) > 1, 'options must be a list such as ["A", "B", "C"]')
    texts = tuple(str(option).strip() for option in options)
    require(len({*texts} - {"", "#"}) == len(texts), "each option needs a name of its own")
    return texts
