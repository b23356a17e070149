"""Saving the pictures with their readings drawn on, and knowing them again."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from PIL import Image, PngImagePlugin

from inkdigit.batches.documents import Document, PageTask
from inkdigit.errors import InkdigitError, parsing
from inkdigit.files import shortened, unused_name, write_bytes
from inkdigit.files.pictures import open_picture

LONGEST_ENDING = len("-page-5000-3-recognise-99999-99999.png")
SOFTWARE = "inkdigit overlay"  # in a PNG's text, so that no later run takes it for a sheet


def as_png(overlay: Image.Image) -> bytes:
    (text := PngImagePlugin.PngInfo()).add_text("Software", SOFTWARE)
    overlay.save(file := io.BytesIO(), "PNG", compress_level=3, pnginfo=text)
    return file.getvalue()


def is_overlay(path: Path) -> bool:
    with suppress(InkdigitError), parsing(path):  # reading it will say what is wrong
        if path.suffix == ".png" and path.is_file():
            with path.open("rb") as file:
                return open_picture(file).info.get("Software") == SOFTWARE
    return False


def is_named_as_overlay(path: Path, folder: Path) -> bool:
    """Those of 0.3.0 and earlier have only their name to show it."""
    is_named_so = re.search(r"-read(-\d+)*\.png$", path.name)
    return bool(is_named_so) and path.parent.resolve() == folder.resolve()


class Overlays:
    def __init__(self, folder: Path, documents: Iterable[Document], overwrite: bool) -> None:
        self.folder, self.overwrite = folder, overwrite
        # Namesakes are numbered in advance, so that a resumed batch gives them the same numbers.
        seen = Counter[str]()
        self.names: dict[str, tuple[str, str]] = {}
        for file in dict.fromkeys(document.file for document in documents):
            stem = shortened(Path(file).stem, LONGEST_ENDING)
            seen[key := stem.casefold()] += 1
            self.names[file] = stem, f"-{seen[key]}.png" if seen[key] > 1 else ".png"

    def save(self, task: PageTask, png: bytes, name: str = "read") -> Path:
        stem, ending = self.names[task.document.file]
        path = self.folder / (
            stem + f"-page-{task.page}" * (task.document.pages > 1) + f"-{name}{ending}"
        )
        path = path if self.overwrite else unused_name(path)
        self.folder.mkdir(parents=True, exist_ok=True)
        write_bytes(path, png, overwrite=self.overwrite)
        return path
