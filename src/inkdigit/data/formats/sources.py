"""The files behind a path, whether loose, in a folder, compressed or in a zip archive."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from inkdigit.errors import parsing, require
from inkdigit.files.folders import is_visible, walk

MAX_BYTES = 4 * 2**30  # unpacked
MAX_FILES = 2_000_000
SAVE_ARRAYS = "If you trust it, open it in Python and save its arrays with numpy.savez"
PICKLE = f'is a pickle, which could run any code when opened. {SAVE_ARRAYS}("data.npz", x=x, y=y)'
PYTORCH = (
    "is a PyTorch file, which could run any code when opened. "
    f'{SAVE_ARRAYS}("data.npz", x=x.numpy(), y=y.numpy())'
)
COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}


@dataclass(frozen=True)
class InputFile:
    path: PurePosixPath  # within its folder or archive
    shown: str  # for messages
    open_raw: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, file: Path, root: Path | None = None) -> "InputFile":
        inner = PurePosixPath(*file.parts[len((root or file.parent).parts) :])
        return cls(inner, str(file), lambda: file.open("rb"))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes. Any failure while they are in use is reported with the file name."""
        with parsing(self.shown), ExitStack() as stack:
            file = stack.enter_context(self.open_raw())
            start = head(file)
            for magic, unpack in COMPRESSIONS.items():
                if start.startswith(magic):
                    file = stack.enter_context(unpack(file))
            yield file


def head(file: IO[bytes]) -> bytes:
    start = file.read(512)
    file.seek(0)
    return start


def check_size(size: float) -> None:
    require(
        size <= MAX_BYTES,
        f"claims {size / 2**30:,.1f} GiB or more, over the limit of {MAX_BYTES / 2**30:g} GiB",
    )


def entries(path: Path, stack: ExitStack) -> list[InputFile]:
    """Every file under `path`, in order. Archives stay open as long as `stack` does."""
    if not path.is_dir():
        return unzipped(InputFile.of(path), stack)
    files = list(islice(filter(Path.is_file, walk(path, refuse)), MAX_FILES + 1))
    require(len(files) <= MAX_FILES, f"has more than the limit of {MAX_FILES:,} files")
    return sorted((InputFile.of(file, path) for file in files), key=lambda entry: entry.path)


def refuse(error: OSError) -> None:
    """A folder that cannot be listed may hold a whole class."""
    raise error


def unzipped(entry: InputFile, stack: ExitStack) -> list[InputFile]:
    """The members of a zip archive, or else the entry itself. A workbook counts as one file."""
    with entry.open() as file:
        if not head(file).startswith((b"PK\3\4", b"PK\5\6")):
            return [entry]
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(entry.open_raw())))
        check_size(sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if "xl/workbook.xml" in names:
            return [entry]
        require(
            "[Content_Types].xml" not in names and entry.path.suffix != ".ods",
            "is an office document; save the table as .xlsx or CSV",
        )
        require(not any(name.endswith("/data.pkl") for name in names), PYTORCH)
        # Some Windows programs part folders with backslashes.
        named = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
        members = {PurePosixPath(name): m for name, m in named.items() if not name.endswith("/")}
    return [
        InputFile(path, f"{entry.shown}/{path}", partial(archive.open, member))
        for path, member in sorted(members.items())
        if all(map(is_visible, path.parts))
    ]
