"""The models that Draw offers. Requests know each by a key, and never by a path."""

import hashlib
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from inkdigit import models
from inkdigit.errors import InkdigitError, naming
from inkdigit.models import Model
from inkdigit.web.drawing import check_drawable

SHIPPED = Path(__file__).with_name("digits.safetensors")
MAX_UPLOADS = 8  # then the oldest makes way; its owner still has the file


class Entry(NamedTuple):
    name: str
    model: Model


class Library:
    def __init__(self, paths: Sequence[Path] = ()) -> None:
        self.entries = {f"file-{n}": opened(path, path.name) for n, path in enumerate(paths, 1)}
        self.entries["built-in"] = opened(SHIPPED, "Built-in cnn")
        self.lock = threading.Lock()

    def __getitem__(self, key: str) -> Model:
        if entry := self.entries.get(key):
            return entry.model
        raise InkdigitError("that model is no longer open; choose another")

    def names(self) -> dict[str, str]:
        with self.lock:
            return {key: entry.name for key, entry in self.entries.items()}

    def add(self, key: str, entry: Entry) -> None:
        with self.lock:
            self.entries[key] = entry
            for old in [key for key in self.entries if key.startswith("upload-")][:-MAX_UPLOADS]:
                del self.entries[old]

    def remove(self, key: str) -> None:
        with self.lock:
            self.entries.pop(key, None)

    def upload(self, content: bytes, name: str) -> str:
        key = f"upload-{hashlib.sha256(content).hexdigest()[:16]}"
        self.add(key, Entry(name, from_bytes(content, name)))
        return key


def opened(path: Path, name: str) -> Entry:
    model = models.load(path)
    with naming(path):
        check_drawable(model)
    return Entry(name, model)


def from_bytes(content: bytes, name: str) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        path.write_bytes(content)
        try:
            return opened(path, name).model
        except InkdigitError as error:
            raise InkdigitError(str(error).replace(str(path), name)) from None
