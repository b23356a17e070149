"""The pages of an unfinished batch, kept as they come: a line of settings, then a line a page."""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import portalocker

from inkdigit.errors import InkdigitError, require
from inkdigit.models.file import named_arrays
from inkdigit.reading import Box, Cell, Number, Page, Reader, Table
from inkdigit.reading.results import Verdict
from inkdigit.spreadsheets import Entry

CELL_LISTS = "corners", "alternatives", "details"  # tuples of pairs, which JSON makes lists


def journal_path(out: Path) -> Path:
    return out.with_name(out.name + ".partial")


def settings_of(reader: Reader, overlay: Path | None) -> dict[str, Any]:
    """Everything but the files that a batch's results depend on."""
    weights, expected = hashlib.sha256(), reader.expected
    for array in named_arrays(reader.recogniser.model.network.layers).values():
        weights.update(array.value.tobytes())
    choices = " ".join(sorted(expected.choices if expected else ()))
    return {
        "inkdigit": version("inkdigit"),
        "--model": weights.hexdigest(),
        "--table": reader.table,
        "--pattern": sorted({each.pattern for each in expected.patterns} if expected else ()),
        "--choices": hashlib.sha256(choices.encode()).hexdigest(),
        "--form": reader.form and reader.form.digest,
        "--column": hashlib.sha256(repr(sorted(reader.columns.items())).encode()).hexdigest(),
        "--words": reader.words,
        "--overlay": overlay and str(overlay),
    }


class Journal:
    """Only where each page lies in the file is held in memory."""

    def __init__(self, path: Path) -> None:
        self.path, self.file = path, path.open("a+b")
        self.offsets: dict[str, int] = {}
        self.is_needed = True
        try:
            portalocker.lock(self.file, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked:
            self.file.close()
            raise InkdigitError(f"{path}: another batch is writing it") from None
        except portalocker.LockException:
            pass  # some network drives have no locks

    def resume(self, settings: dict[str, Any], *, overwrite: bool) -> str | None:
        """Take up the pages that are there. If they had to be dropped, say why."""
        self.file.seek(0)
        first, obstacle = self.file.readline(2**20), None
        if first and (obstacle := difference(first, settings)):
            require(overwrite, f"{self.path}: {obstacle}; to start afresh, add --overwrite")
        if obstacle or not first:
            self.file.truncate(0)
            self.write(settings)
        else:
            self.index(len(first))
        self.is_needed = bool(self.offsets)
        return obstacle

    def index(self, offset: int) -> None:
        """A kill or a power cut may have torn the end off, so stop at the first bad line."""
        for line in self.file:
            try:
                require(line.endswith(b"\n"), "is cut short")
                record = json.loads(line)
                entry_of(record)
                self.offsets[record["key"]] = offset
            except (ValueError, LookupError, TypeError):
                break
            offset += len(line)
        self.file.truncate(offset)

    def add(self, key: str, entry: Entry) -> None:
        crops = [(box, b64encode(crop).decode()) for box, crop in entry.crops.items()]
        self.offsets[key] = self.write({"key": key, "page": asdict(entry.page), "crops": crops})
        self.is_needed = True

    def write(self, record: dict[str, Any]) -> int:
        try:
            offset = self.file.seek(0, 2)
            self.file.write(json.dumps(record).encode() + b"\n")
            self.file.flush()
        except OSError as error:
            raise InkdigitError(f"{self.path}: cannot write: {error.strerror}") from error
        return offset

    def __getitem__(self, key: str) -> Entry:
        self.file.seek(self.offsets[key])
        return entry_of(json.loads(self.file.readline()))

    def close(self) -> None:
        self.file.close()
        if not self.is_needed:
            self.path.unlink(missing_ok=True)


def difference(first_line: bytes, settings: dict[str, Any]) -> str | None:
    if not first_line.startswith(b'{"inkdigit": ') or not first_line.endswith(b"}\n"):
        return "is in the way, and is not an unfinished batch"
    earlier = json.loads(first_line)
    changed = " and ".join(name for name in settings if earlier.get(name) != settings[name])
    return f"is an unfinished batch with a different {changed}" if changed else None


def entry_of(record: dict[str, Any]) -> Entry:
    def number(stored: dict[str, Any]) -> Number:
        nested: dict[str, Any] = {
            k: tuple(map(tuple, v)) for k, v in stored.items() if k in CELL_LISTS
        }
        nested["box"] = Box(*stored["box"])
        return (Cell if "corners" in stored else Number)(**stored | nested)

    def rows(stored: Iterable[list[dict[str, Any]]]) -> Any:
        return tuple(tuple(map(number, row)) for row in stored)

    page = record["page"]
    page["lines"] = rows(page["lines"])
    page["checks"] = tuple(Verdict(**v | {"rows": tuple(v["rows"])}) for v in page["checks"])
    if page["tables"] is not None:
        page["tables"] = tuple(Table(rows(table["rows"])) for table in page["tables"])
    if page["fields"] is not None:
        page["fields"] = dict(zip(page["fields"], rows(page["fields"].values()), strict=True))
    return Entry(Page(**page), {Box(*box): b64decode(crop) for box, crop in record["crops"]})
