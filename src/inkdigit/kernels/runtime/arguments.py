"""What a kernel may take, and how each argument becomes a machine word.

An argument is an `int`, an array, or a `Sequence` of records. A record is a `NamedTuple` of those
and of floats, and lies in memory as a C struct does.
"""

from collections.abc import Callable
from numbers import Real
from typing import Any, get_args

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from inkdigit.nn import Array

# Inside a kernel these are bare pointers: they have no shape and no bounds check.
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Words = NDArray[np.int64]
ELEMENTS: dict[object, type] = {Floats: np.float32, Ints: np.int32, Words: np.int64}
Packer = Callable[[Any, list[Array]], Any]  # checks a value, and gives its word
SCALARS: dict[object, type] = {int: np.int64, float: np.float32}


def numba_type(kind: Any) -> Any:
    if kind in SCALARS:
        return from_dtype(SCALARS[kind])
    if kind in ELEMENTS:
        return types.CPointer(from_dtype(ELEMENTS[kind]))
    (record,) = get_args(kind)
    fields = [numba_type(field) for field in record.__annotations__.values()]
    return types.CPointer(types.BaseTuple.from_types(fields, record))


def struct(record: type) -> np.dtype:
    fields = record.__annotations__.items()
    return np.dtype([(name, SCALARS.get(kind, np.int64)) for name, kind in fields], align=True)


def packers(kinds: dict[str, Any]) -> dict[str, Packer]:
    return {name: packer(name, kind) for name, kind in kinds.items()}


def packed(expected: dict[str, Packer], values: dict[str, Any], owners: list[Array]) -> tuple:
    """The values as numbers and addresses. `owners` gains the arrays that must outlive them.

    Each is checked, since a mistake here would not raise in a kernel but corrupt memory.
    """
    if values.keys() != expected.keys():
        raise TypeError(f"expected {', '.join(expected)}, but got {', '.join(values)}")
    return tuple(pack(values[name], owners) for name, pack in expected.items())


def packer(name: str, kind: Any) -> Packer:
    def size(value: Any, _: list[Array]) -> Any:
        if not isinstance(value, int | np.integer) or value < 0:
            raise TypeError(f"{name} must be a size, not {value!r}")
        return value

    def number(value: Any, _: list[Array]) -> Any:
        if not isinstance(value, Real):
            raise TypeError(f"{name} must be a float, not {value!r}")
        return value

    def array(value: Any, owners: list[Array]) -> Any:
        is_array = isinstance(value, np.ndarray)
        if not (is_array and value.dtype == dtype and value.flags.c_contiguous):
            raise TypeError(f"{name} must be a contiguous array of {dtype}")
        owners.append(value)
        return value.ctypes.data

    def records(value: Any, owners: list[Array]) -> Any:
        if not (isinstance(value, list) and all(type(each) is record for each in value)):
            raise TypeError(f"{name} must be a list of {record.__name__}")
        rows = [packed(fields, each._asdict(), owners) for each in value]
        return array(np.array(rows, dtype), owners)

    if kind in SCALARS:
        return size if kind is int else number
    if kind in ELEMENTS:
        dtype = np.dtype(ELEMENTS[kind])
        return array
    (record,) = get_args(kind)
    dtype, fields = struct(record), packers(record.__annotations__)
    return records
