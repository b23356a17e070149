"""The formats of data files. A file is opened by what it holds, whatever it is called."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import IO, Any

from inkdigit.data.dataset import Array
from inkdigit.data.formats.arff import is_arff, read_arff
from inkdigit.data.formats.arrays import is_idx, read_idx, read_npy
from inkdigit.data.formats.delimited import is_text, read_delimited
from inkdigit.data.formats.libsvm import is_libsvm, read_libsvm
from inkdigit.data.formats.matlab import is_mat, read_mat
from inkdigit.data.formats.parquet import read_parquet
from inkdigit.data.formats.pictures import decode_pictures
from inkdigit.data.formats.sources import PICKLE, PYTORCH, InputFile, head
from inkdigit.data.formats.table import DataTable
from inkdigit.data.formats.workbook import read_workbook
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.options import ReadOptions
from inkdigit.errors import InkdigitError, require
from inkdigit.files.text import decoded

Contents = dict[str, Array | DataTable]  # by name; a file's only content has the name ""


@dataclass(frozen=True)
class Format:
    name: str
    endings: str  # by which its files are picked out in a folder
    recognises: Callable[[IO[bytes]], bool]  # it leaves the file at its start
    read: Callable[[Any], Array | DataTable | Mapping[str, Array | DataTable]]
    is_text: bool = False  # then `read` is given text, and else bytes


def starts_with(magic: bytes) -> Callable[[IO[bytes]], bool]:
    return lambda file: head(file).startswith(magic)


# The first that recognises a file reads it.
FORMATS = (
    Format("IDX", "", is_idx, read_idx),
    Format("Excel", "", starts_with(b"PK"), read_workbook),
    Format("NumPy", "npy npz", starts_with(b"\x93NUMPY"), read_npy),
    Format("Parquet", "parquet", starts_with(b"PAR1"), read_parquet),
    Format("MATLAB", "mat h5 hdf5", is_mat, read_mat),
    Format("ARFF", "arff", is_arff, read_arff, is_text=True),
    Format("LIBSVM", "libsvm svm svmlight", is_libsvm, read_libsvm, is_text=True),
    Format("CSV", "csv tsv txt dat data train test tra tes", is_text, read_delimited, is_text=True),
)
NAMES = ", ".join(each.name for each in FORMATS)
# By their endings too, as old pickles have no mark of their own.
PICKLES = dict.fromkeys([".pkl", ".pickle", ".joblib"], PICKLE) | {".pt": PYTORCH, ".pth": PYTORCH}
REFUSALS = {
    (b"version https://git-lfs",): "is a Git LFS pointer, left by a failed download; "
    "run `git lfs pull`, or download the file again",
    (b"<!doctype", b"<html", b"<?xml", b"<head", b"404: not found"): "is a web page, left by a "
    "failed download; download the file again",
    (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"): PICKLE,
    (b"\xd0\xcf\x11\xe0",): "is an old or locked Excel file; save it as .xlsx or CSV",
    (b"{", b"[{", b"[["): "is JSON; save it as CSV, Parquet or .npz",
}


def read_contents(entry: InputFile, options: ReadOptions, like: InputSpec | None) -> Contents:
    with entry.open() as file:
        found = format_of(entry, file)
        with decoded(file) if found.is_text else nullcontext(file) as source:
            content = found.read(source)
        if isinstance(content, DataTable):
            decode_pictures(content, options, like)
    if found.read is read_idx and "labels" in entry.path.name:
        content = first_column(content)
    return dict(content) if isinstance(content, Mapping) else {"": content}


def first_column(labels: Any) -> Array:
    """QMNIST follows each label with its writer and more."""
    return labels[:, 0] if labels.ndim == 2 and labels.max() > 1 else labels


def format_of(entry: InputFile, file: IO[bytes]) -> Format:
    for ending, refusal in PICKLES.items():
        require(ending not in entry.path.suffixes[-2:], refusal)
    require(start := head(file), "is empty")
    found = next((each for each in FORMATS if each.recognises(file)), None)
    if found is None or found.read is read_delimited:
        for signs, refusal in REFUSALS.items():
            require(not start.lstrip().lower().startswith(signs), refusal)
        require(start[257:262] != b"ustar", "is a tar archive; unpack it first")
    if found is None and entry.path.suffix == ".mat":  # version 4 has no mark of its own
        return next(each for each in FORMATS if each.read is read_mat)
    if found is None:
        raise InkdigitError(f"is in none of these formats: {NAMES}")
    return found
