"""The files in a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

CLUTTER = {"__macosx", "@eadir", "thumbs.db", "desktop.ini"}  # left by systems, not by people


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in CLUTTER


def walk(root: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Every visible file, in no set order. Links are followed, unless they lead back up."""
    above = {os.fspath(root): {root.resolve()}}
    for folder, subfolders, names in os.walk(root, onerror=on_error, followlinks=True):
        seen = above.pop(folder)
        targets = {name: Path(folder, name).resolve() for name in filter(is_visible, subfolders)}
        subfolders[:] = [
            n for n, to in targets.items() if not any(s.is_relative_to(to) for s in seen)
        ]
        above |= {os.path.join(folder, n): seen | {targets[n]} for n in subfolders}  # noqa: PTH118
        yield from (Path(folder, name) for name in names if is_visible(name))
