"""Where the pictures with their readings drawn on are saved."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from inkdigit.batches.documents import Document, Task
from inkdigit.files import replacing, unused_name


def is_overlay(path: Path, folder: Path) -> bool:
    is_named_so = re.search(r"-read(-\d+)*\.png$", path.name)
    return bool(is_named_so) and path.parent.resolve() == folder.resolve()


class Overlays:
    def __init__(self, folder: Path, documents: Iterable[Document], overwrite: bool) -> None:
        self.folder, self.overwrite = folder, overwrite
        # Namesakes are numbered in advance, so that a resumed batch gives them the same numbers.
        seen = Counter[str]()
        self.endings: dict[str, str] = {}
        for file in dict.fromkeys(document.file for document in documents):
            seen[stem := Path(file).stem.casefold()] += 1
            self.endings[file] = f"-read-{seen[stem]}.png" if seen[stem] > 1 else "-read.png"

    def save(self, task: Task, png: bytes) -> Path:
        file, page = task.document.file, f"-page-{task.page}" * (task.document.pages > 1)
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / (Path(file).stem + page + self.endings[file])
        path = path if self.overwrite else unused_name(path)
        with replacing(path) as draft:
            draft.write_bytes(png)
        return path
