"""Opens a file by what it holds, whatever it is called."""

from math import prod
from typing import IO

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats import matlab
from inkdigit.data.formats.arff import is_arff, read_arff
from inkdigit.data.formats.delimited import read_delimited
from inkdigit.data.formats.libsvm import is_libsvm, read_libsvm
from inkdigit.data.formats.parquet import read_parquet
from inkdigit.data.formats.sources import PICKLE, PYTORCH, Entry, check_size, head
from inkdigit.data.formats.table import Table
from inkdigit.data.formats.workbook import read_workbook
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.options import ReadOptions
from inkdigit.errors import InkdigitError, require
from inkdigit.files.text import decoded

Contents = dict[str, Array | Table]  # by name; a file's only content has the name ""

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
PIECE = 2**22  # bytes read at once, so that unpacking needs no second copy of the whole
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


def read_contents(entry: Entry, options: ReadOptions, like: InputSpec | None) -> Contents:
    with entry.open() as file:
        for ending, refusal in PICKLES.items():
            require(ending not in entry.path.suffixes[-2:], refusal)
        start = head(file)
        require(start, "is empty")
        for signs, refusal in REFUSALS.items():
            require(not start.lstrip().lower().startswith(signs), refusal)
        require(start[257:262] != b"ustar", "is a tar archive; unpack it first")
        if len(start) > 3 and start[:2] == b"\0\0" and start[2] in IDX_TYPES:
            array = read_idx(file)
            has_details = "labels" in entry.path.name and array.ndim == 2 and array.max() > 1
            return {"": array[:, 0] if has_details else array}  # QMNIST adds the writer and more
        if start.startswith(b"PK"):
            return dict(read_workbook(file))
        if start.startswith(b"\x93NUMPY"):
            return {"": read_npy(file)}
        if start.startswith(b"PAR1"):
            return {"": read_parquet(file, options, like)}
        if matlab.is_mat(file) or (entry.path.suffix == ".mat" and b"\0" in start):
            return dict(matlab.read_mat(file))
        if b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise InkdigitError("is not IDX, text, Excel, Parquet, NumPy, MATLAB or HDF5 data")
        read = read_arff if is_arff(file) else read_libsvm if is_libsvm(start) else read_delimited
        with decoded(file) as text:
            return {"": read(text)}


def read_idx(file: IO[bytes], most: int | None = None) -> Array:
    """An IDX array, or its first `most` rows."""
    _, _, kind, axes = file.read(4)
    shape = [int.from_bytes(file.read(4)) for _ in range(axes)]
    require(shape and prod(shape), "is empty or cut short")
    values = read_values(file, (most or shape[0], *shape[1:]), np.dtype(IDX_TYPES[kind]))
    require(most or not file.read(1), f"holds more than the {shape[0]:,} rows in its header")
    return values


def read_npy(file: IO[bytes]) -> Array:
    npy = np.lib.format
    is_old = npy.read_magic(file) == (1, 0)
    shape, by_columns, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(
        file
    )
    require(
        not dtype.hasobject,
        "holds pickled objects, which could run any code when opened; "
        "save numbers, or text with .astype(str)",
    )
    return (
        read_values(file, shape[::-1], dtype).T if by_columns else read_values(file, shape, dtype)
    )


def read_values(file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype) -> Array:
    check_size(prod(shape) * dtype.itemsize)
    raw = np.empty(prod(shape) * dtype.itemsize, np.uint8)
    for start in range(0, len(raw), PIECE):
        piece = raw[start : start + PIECE]
        content = file.read(len(piece))
        require(len(content) == len(piece), f"is cut short: its header promises {shape} values")
        piece[:] = np.frombuffer(content, np.uint8)
    return raw.view(dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)
