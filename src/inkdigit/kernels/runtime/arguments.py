"""What a kernel may take, and how each argument becomes a machine word.

An argument is an `int`, an array, or a `Sequence` of records. A record is a `NamedTuple` of those
and of floats, and lies in memory as a C struct does.
"""

from functools import cache
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from inkdigit.nn import Array

# Inside a kernel these are bare pointers: they have no shape and no bounds check.
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Words = NDArray[np.int64]
ELEMENTS: dict[object, type] = {
    Floats: np.float32,
    Ints: np.int32,
    Bytes: np.uint8,
    Words: np.int64,
}
SCALARS: dict[object, type] = {int: np.int64, float: np.float32}


def numba_type(kind: Any) -> Any:
    if kind in SCALARS:
        return from_dtype(SCALARS[kind])
    if kind in ELEMENTS:
        return types.CPointer(from_dtype(ELEMENTS[kind]))
    (record,) = get_args(kind)
    fields = [numba_type(field) for field in record.__annotations__.values()]
    return types.CPointer(types.BaseTuple.from_types(fields, record))


@cache
def struct(record: type) -> np.dtype:
    fields = record.__annotations__.items()
    return np.dtype([(name, SCALARS.get(kind, np.int64)) for name, kind in fields], align=True)


def packed(kinds: dict[str, Any], values: dict[str, Any], owners: list[Array]) -> tuple[Any, ...]:
    """The values as numbers and addresses. `owners` gains the arrays that must outlive them.

    Each is checked, since a mistake here would not raise in a kernel but corrupt memory.
    """
    if values.keys() != kinds.keys():
        raise TypeError(f"expected {', '.join(kinds)}, but got {', '.join(values)}")
    return tuple(word(name, kind, values[name], owners) for name, kind in kinds.items())


def word(name: str, kind: Any, value: Any, owners: list[Array]) -> Any:
    if kind in SCALARS:
        if not isinstance(value, Integral if kind is int else Real) or (kind is int and value < 0):
            raise TypeError(f"{name} must be a {'size' if kind is int else 'float'}, not {value!r}")
        return value
    if kind in ELEMENTS:
        dtype = np.dtype(ELEMENTS[kind])
    else:
        dtype = struct(record := get_args(kind)[0])
        if isinstance(value, list) and all(type(each) is record for each in value):
            rows = [packed(record.__annotations__, each._asdict(), owners) for each in value]
            value = np.array(rows, dtype)
    if not (isinstance(value, np.ndarray) and value.dtype == dtype and value.flags.c_contiguous):
        raise TypeError(f"{name} must be a contiguous array of {dtype}")
    owners.append(value)
    return value.ctypes.data
