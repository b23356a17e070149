"""Writing files so that nothing is lost."""

import os
import secrets
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from inkdigit.errors import InkdigitError, naming, require

LONGEST_NAME = 255  # bytes, on the usual file systems
RETRY_SECONDS = 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6  # a poll or a virus scan ends in a second
LOCKED = "cannot be replaced, as it is open in another program or read-only"


def check_writable(
    path: Path, *, overwrite: bool, inputs: Iterable[str | Path | None] = ()
) -> None:
    """Fail now, before any long work, if `path` could not or should not be written."""
    with naming(path):
        require(not path.is_dir(), "is a folder; give a file name")
        if path.exists():
            is_input = any(is_same(path, source) for source in inputs if source)
            require(not is_input, "is one of the inputs; choose another name")
            require(
                overwrite, "already exists; choose another name, or replace it with --overwrite"
            )
            require(path.is_file(), "is not an ordinary file")
            try:
                path.open("r+b").close()  # Windows refuses this while Excel has the file
            except PermissionError:
                raise InkdigitError(LOCKED) from None
        probe(path.parent)


def check_folder_writable(folder: Path) -> None:
    """The same for a folder of outputs, which may still have to be made."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    require(nearest.is_dir(), f"{nearest}: is a file, not a folder")
    probe(nearest)


def probe(folder: Path) -> None:
    try:  # not with tempfile, which on Windows retries without end if it is refused
        (draft := draft_for(folder / "probe")).touch(exist_ok=False)
        draft.unlink()
    except OSError as error:
        raise InkdigitError(f"cannot write in {folder}: {error.strerror}") from error


def is_same(path: Path, other: str | Path) -> bool:
    with suppress(OSError):
        return path.samefile(other)
    return False


def unused_name(path: Path, taken: Container[Path] = ()) -> Path:
    """`path` if it is free, else the first free one of name-2.ext, name-3.ext and so on."""
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return next(name for name in names if not os.path.lexists(name) and name not in taken)


def write_bytes(path: Path, content: bytes, *, overwrite: bool = True) -> None:
    with replacing(path, overwrite=overwrite) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(path: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Give a draft to write to. It becomes `path` in one step, and only if it was finished.

    If the name has been taken or locked in the meantime, the error says where the work is kept.
    """
    draft = draft_for(path)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        try:
            rename(draft, path, overwrite)
        except (FileExistsError, PermissionError) as error:
            cause = "was made by another run" if isinstance(error, FileExistsError) else LOCKED
            kept = set_aside(draft, path)
            raise InkdigitError(f"{path}: {cause}; this run's result is in {kept}") from error
    except OSError as error:
        raise InkdigitError(f"{path}: cannot write: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def set_aside(draft: Path, path: Path) -> Path:
    while True:
        with suppress(FileExistsError):  # yet another run took that name too
            rename(draft, kept := unused_name(path, taken=[path]), overwrite=False)
            return kept


def rename(draft: Path, path: Path, overwrite: bool) -> None:
    if not overwrite:
        path.touch(exist_ok=False)  # of two runs at once, only one can create it
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):  # Windows refuses while any process has either file open
            draft.replace(path)
            return
        time.sleep(seconds)
    draft.replace(path)


def shortened(stem: str, spare: int) -> str:
    """Cut so that a name still fits with `spare` more characters."""
    while len(os.fsencode(stem)) + spare > LONGEST_NAME:
        stem = stem[:-1]
    return stem


def draft_for(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
