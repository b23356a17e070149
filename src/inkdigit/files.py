"""Writing files so that nothing is lost."""

import os
import secrets
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from inkdigit.errors import InkdigitError, require


def check_writable(path: Path, *, overwrite: bool) -> None:
    """Fail now, before any long work, if `path` could not or should not be written."""
    require(not path.is_dir(), f"{path}: is a folder; give a file name")
    require(
        overwrite or not path.exists(),
        f"{path}: already exists; choose another name, or replace it with --overwrite",
    )
    require(path.is_file() or not path.exists(), f"{path}: is not an ordinary file")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InkdigitError(f"{path}: cannot write in {path.parent}: {error.strerror}") from error


def unused_name(path: Path, taken: Container[Path] = ()) -> Path:
    """`path` if it is free, else the first free one of name-2.ext, name-3.ext and so on."""
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return next(name for name in names if not name.exists() and name not in taken)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write to. It becomes `path` in one step, and only if it was finished."""
    draft = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InkdigitError(f"{path}: cannot write: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)
