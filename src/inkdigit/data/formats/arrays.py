"""IDX and .npy files: a short header, and then one array's bytes."""

from math import prod
from typing import IO

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.sources import check_size, head
from inkdigit.errors import require

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
BYTES_AT_ONCE = 2**22  # bytes read at once, so that unpacking needs no second copy of the whole


def is_idx(file: IO[bytes]) -> bool:
    start = head(file)
    return len(start) > 3 and start[:2] == b"\0\0" and start[2] in IDX_TYPES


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
    for start in range(0, len(raw), BYTES_AT_ONCE):
        piece = raw[start : start + BYTES_AT_ONCE]
        content = file.read(len(piece))
        require(len(content) == len(piece), f"is cut short: its header promises {shape} values")
        piece[:] = np.frombuffer(content, np.uint8)
    return raw.view(dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)
