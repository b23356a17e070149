"""Where a run saves its model. It holds a lock on the name, so no other run takes it meanwhile."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from inkdigit.errors import InkdigitError, require
from inkdigit.files import unused_name

DEFAULT_OUT = Path("model.safetensors")
CHECKPOINT = ".checkpoint"
LOCK = ".lock"


def checkpoint_of(out: Path) -> Path:
    return out.with_name(out.name + CHECKPOINT)


@contextmanager
def claimed(out: Path | None, resume: bool) -> Iterator[Path]:
    """This name, or by default the first of `default_names` that no live run has."""
    for name in [out] if out else default_names(resume):
        require(name.name, f"{name}: is a folder; give a file name")
        with lock(name.with_name(name.name + LOCK)) as is_ours:
            if is_ours:
                yield name
                return
    raise InkdigitError(f"{name}: another run is still training it; wait, or choose another --out")


def default_names(resume: bool) -> Iterator[Path]:
    """If resuming, the runs that left a checkpoint, latest first; else names that none has used."""
    checkpoints = Path().glob(f"{DEFAULT_OUT.stem}*{DEFAULT_OUT.suffix}{CHECKPOINT}")
    taken = [p.with_suffix("") for p in sorted(checkpoints, key=lambda p: -p.lstat().st_mtime)]
    if resume and taken:
        yield from taken
        return
    while True:
        taken.append(unused_name(DEFAULT_OUT, taken))
        yield taken[-1]


@contextmanager
def lock(path: Path) -> Iterator[bool]:
    """False if another process holds it. SQLite's locks are portable, and end with the process."""
    with ExitStack() as stack:
        try:
            database = sqlite3.connect(path, timeout=0, isolation_level=None)
            stack.enter_context(closing(database))
            database.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            is_ours = True
        except sqlite3.Error as error:  # where no lock can be had, the run goes on without one
            is_ours = error.sqlite_errorcode != sqlite3.SQLITE_BUSY
        try:
            yield is_ours
        finally:
            stack.close()
            with suppress(OSError):
                if is_ours and not path.stat().st_size:  # or else the file is somebody's own
                    path.unlink()
