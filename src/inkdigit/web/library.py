"""The models that Draw offers. Requests know each by a key, and never by a path."""

import hashlib
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from inkdigit import models
from inkdigit.errors import InkdigitError, naming
from inkdigit.models import Model
from inkdigit.web.drawing import check_drawable
from inkdigit.web.runs import Runs
from inkdigit.web.uploads import on_disk

SHIPPED = Path(__file__).with_name("digits.safetensors")
MAX_UPLOADS = 8  # then the oldest makes way; its owner still has the file


class NamedModel(NamedTuple):
    name: str
    model: Model


class Library:
    def __init__(self, runs: Runs, paths: Sequence[Path] = ()) -> None:
        self.runs, self.trained = runs, lru_cache(MAX_UPLOADS)(models.load)
        self.entries = {f"file-{n}": opened(path, path.name) for n, path in enumerate(paths, 1)}
        self.entries["built-in"] = opened(SHIPPED, "Built-in cnn")
        self.lock = threading.Lock()

    def __getitem__(self, key: str) -> Model:
        if entry := self.entries.get(key):
            return entry.model
        if key in self.runs and self.runs[key].model.exists():
            return self.trained(self.runs[key].model)
        raise InkdigitError("that model is no longer open; choose another")

    def names(self) -> dict[str, str]:
        with self.lock:
            names = {key: entry.name for key, entry in self.entries.items()}
        runs = (run for run in self.runs.summaries() if "accuracy" in run)
        return names | {run["key"]: "Run {number}: {title}".format(**run) for run in runs}

    def upload(self, content: bytes, name: str) -> str:
        key = f"upload-{hashlib.sha256(content).hexdigest()[:16]}"
        with on_disk(content, name) as path:
            entry = opened(path, name)
        with self.lock:
            self.entries[key] = entry
            for old in [key for key in self.entries if key.startswith("upload-")][:-MAX_UPLOADS]:
                del self.entries[old]
        return key


def opened(path: Path, name: str) -> NamedModel:
    model = models.load(path)
    with naming(path):
        check_drawable(model)
    return NamedModel(name, model)
