"""Layers, losses and settings as plain JSON values, and back."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from inkdigit import nn
from inkdigit.errors import require

BUILT_IN: list[Any] = [part for name in nn.__all__ if is_dataclass(part := getattr(nn, name))]


def describe(thing: Any) -> Any:
    if is_dataclass(thing):
        parts = {
            part.name: describe(getattr(thing, part.name)) for part in fields(thing) if part.init
        }
        return {"type": type(thing).__name__} | parts
    if isinstance(thing, tuple | list):
        return [describe(part) for part in thing]
    if isinstance(thing, np.generic):
        return thing.item()
    require(
        isinstance(thing, int | float | str | None),
        f"cannot save a {type(thing).__name__}: make it a dataclass of numbers, text and tuples",
    )
    return thing


def rebuild(description: Any, custom: Iterable[type] = ()) -> Any:
    """The reverse of `describe`. It makes only built-in and `custom` types, and imports nothing."""
    if isinstance(description, list):
        return tuple(rebuild(part, custom) for part in description)
    if not isinstance(description, dict):
        return description
    known = {kind.__name__: kind for kind in (*BUILT_IN, *custom)}
    parts = {name: rebuild(part, custom) for name, part in description.items()}
    name = parts.pop("type")
    require(name in known, f"{name!r} is not built in; from Python, pass its class as `custom`")
    return known[name](**parts)
