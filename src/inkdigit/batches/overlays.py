"""Where the pictures with their readings drawn on are saved."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from inkdigit.batches.documents import Document, Task
from inkdigit.files import shortened, unused_name, write_bytes

LONGEST_ENDING = len("-page-5000-read-99999-99999.png")


def is_overlay(path: Path, folder: Path) -> bool:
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
            self.names[file] = stem, f"-read-{seen[key]}.png" if seen[key] > 1 else "-read.png"

    def save(self, task: Task, png: bytes) -> Path:
        stem, ending = self.names[task.document.file]
        path = self.folder / (stem + f"-page-{task.page}" * (task.document.pages > 1) + ending)
        path = path if self.overwrite else unused_name(path)
        self.folder.mkdir(parents=True, exist_ok=True)
        write_bytes(path, png, overwrite=self.overwrite)
        return path
