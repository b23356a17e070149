"""The pages of an unfinished batch, kept as they come in an SQLite database."""

import hashlib
import json
import os
import sqlite3
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from inkdigit.errors import InkdigitError, require
from inkdigit.models.file import named_arrays
from inkdigit.reading import Box, Cell, Number, Page, Reader, Rule, Table
from inkdigit.reading.results import Verdict
from inkdigit.spreadsheets import Entry

CELL_LISTS = "corners", "hypotheses", "details"  # tuples of pairs, which JSON makes lists
NOT_A_JOURNAL = "is in the way, and is damaged or is no unfinished batch of this version"
UNREADABLE = sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR  # no such table


class UnreadableError(InkdigitError):
    pass


def journal_path(out: Path) -> Path:
    return out.with_name(out.name + ".partial")


def settings_of(reader: Reader, overlay: Path | None, corrections: str | None) -> dict[str, Any]:
    """Everything but the files that a batch's results depend on."""
    weights, expected = hashlib.sha256(), reader.expected or Rule()
    for array in named_arrays(reader.recogniser.model.network.layers).values():
        weights.update(array.value.tobytes())
    choices = " ".join(sorted(expected.listed))
    return {
        "inkdigit": version("inkdigit"),
        "--model": weights.hexdigest(),
        "--table": reader.table,
        "--pattern": sorted({*expected.patterns}),
        "--choices": hashlib.sha256(choices.encode()).hexdigest(),
        "--form": reader.form and reader.form.digest,
        "--column": hashlib.sha256(repr(sorted(reader.columns.items())).encode()).hexdigest(),
        "--check": list(reader.checks),
        "--corrections": corrections,
        "--words": reader.words,
        "--overlay": overlay and str(overlay),
    }


class Journal:
    """Only the pages' keys are held in memory."""

    def __init__(self, path: Path) -> None:
        self.path, self.keys = path, set[str]()
        self.is_needed = True
        self.connect()

    def connect(self) -> None:
        try:
            self.database = sqlite3.connect(self.path, timeout=0, isolation_level=None)
        except sqlite3.Error as error:
            raise InkdigitError(f"{self.path}: cannot write: {error}") from error
        self.run("PRAGMA locking_mode = EXCLUSIVE")  # from first use, it keeps other batches out

    def resume(self, settings: dict[str, Any], *, overwrite: bool) -> str | None:
        """Take up the pages that are there. If they had to be dropped, say why."""
        if obstacle := self.obstacle(settings):
            require(overwrite, f"{self.path}: {obstacle}; to start afresh, add --overwrite")
            self.database.close()
            self.path.unlink()
            self.connect()
        self.is_needed = False
        if not self.run("SELECT name FROM sqlite_master"):
            self.run("PRAGMA journal_mode = WAL")
            self.run("BEGIN")
            self.run("CREATE TABLE pages (key BLOB PRIMARY KEY, entry TEXT)")
            self.run("CREATE TABLE batch AS SELECT ? AS settings", json.dumps(settings))
            self.run("COMMIT")
        self.run("PRAGMA synchronous = NORMAL")  # a power cut may lose pages, but damages none
        self.keys = {os.fsdecode(key) for (key,) in self.run("SELECT key FROM pages")}
        self.is_needed = bool(self.keys)
        return obstacle

    def obstacle(self, settings: dict[str, Any]) -> str | None:
        try:
            if not self.run("SELECT name FROM sqlite_master"):
                return None
            if self.run("PRAGMA quick_check") != [("ok",)]:
                return NOT_A_JOURNAL
            earlier = json.loads(self.run("SELECT settings FROM batch")[0][0])
        except UnreadableError:
            return NOT_A_JOURNAL
        changed = " and ".join(name for name in settings if earlier.get(name) != settings[name])
        return f"is an unfinished batch with a different {changed}" if changed else None

    def add(self, key: str, entries: Iterable[Entry]) -> None:
        records = json.dumps(list(map(record_of, entries)))
        self.run("REPLACE INTO pages VALUES (?, ?)", os.fsencode(key), records)
        self.is_needed = True

    def __getitem__(self, key: str) -> list[Entry]:
        ((records,),) = self.run("SELECT entry FROM pages WHERE key = ?", os.fsencode(key))
        return list(map(entry_of, json.loads(records)))

    def run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self.database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            if error.sqlite_errorcode in UNREADABLE:
                raise UnreadableError(f"{self.path}: {NOT_A_JOURNAL}") from error
            is_busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            cause = "another batch is writing it" if is_busy else f"cannot write: {error}"
            raise InkdigitError(f"{self.path}: {cause}") from error

    def close(self) -> None:
        self.database.close()
        if not self.is_needed:
            self.path.unlink(missing_ok=True)


def record_of(entry: Entry) -> dict[str, Any]:
    crops = [(box, b64encode(crop).decode()) for box, crop in entry.crops.items()]
    return {
        "page": asdict(entry.page),
        "crops": crops,
        "unplaced": entry.unplaced,
        "pages": entry.pages,
    }


def entry_of(record: dict[str, Any]) -> Entry:
    def number(stored: dict[str, Any]) -> Number:
        nested: dict[str, Any] = {
            k: tuple(map(tuple, v)) for k, v in stored.items() if k in CELL_LISTS
        }
        nested |= {"box": Box(*stored["box"]), "doubts": tuple(stored["doubts"])}
        nested |= {"cell_box": stored["cell_box"] and Box(*stored["cell_box"])}
        return (Cell if "corners" in stored else Number)(**stored | nested)

    def rows(stored: Iterable[list[dict[str, Any]]]) -> Any:
        return tuple(tuple(map(number, row)) for row in stored)

    page = record["page"]
    page["lines"] = rows(page["lines"])
    page["checks"] = tuple(Verdict(**v | {"rows": tuple(v["rows"])}) for v in page["checks"])
    if page["tables"] is not None:
        page["tables"] = tuple(
            Table(rows(table["rows"]), tuple(table["names"])) for table in page["tables"]
        )
    if page["fields"] is not None:
        page["fields"] = dict(zip(page["fields"], rows(page["fields"].values()), strict=True))
    crops = {Box(*box): b64decode(crop) for box, crop in record["crops"]}
    return Entry(Page(**page), crops, unplaced=tuple(record["unplaced"]), pages=record["pages"])
