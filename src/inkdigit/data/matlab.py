"""The named arrays of a .mat file: versions 4 to 7.3, and Octave's text form."""

import re
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.sources import MAX_BYTES, Entry, check_size, head
from inkdigit.errors import needs_extra, require

HDF5 = (b"MATLAB 7.3", b"\x89HDF")
OCTAVE = (b"# Created by Octave", b"# name:")
ITEM_BYTES = {"uint8": 1, "int8": 1, "logical": 1, "uint16": 2, "int16": 2, "single": 4}


def mat_arrays(path: str | Path) -> dict[str, Array]:
    """Each array by name, in the shape that MATLAB shows. A struct's fields are `name.field`."""
    with Entry.of(Path(path)).open() as file:
        return read_mat(file)


def is_mat(start: bytes) -> bool:
    return start.startswith((b"MATLAB 5.0", *HDF5, *OCTAVE))


def read_mat(file: IO[bytes]) -> dict[str, Array]:
    start = head(file)
    if start.startswith(OCTAVE):
        return dict(read_octave(file))
    if start.startswith(HDF5):
        return read_hdf5(file)
    require(is_mat(start) or b"\0" in start[:4], "is not a .mat file")
    from scipy.io import loadmat, whosmat

    listed = [variable for variable in whosmat(file) if variable[2] != "sparse"]
    check_size(sum(prod(shape) * ITEM_BYTES.get(kind, 8) for _, shape, kind in listed))
    variables = loadmat(file).items()
    return dict(pair for name, v in variables if name[0] != "_" for pair in flattened(name, v))


def flattened(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if hasattr(value, "toarray"):
        check_size(prod(value.shape) * value.dtype.itemsize)
        yield name, value.toarray()
    elif value.dtype.names:
        for field in value.dtype.names if value.size == 1 else ():
            yield from flattened(f"{name}.{field}", value[field].flat[0])
    elif not value.dtype.hasobject:
        yield name, value
    elif value.size and len({cell.shape for cell in value.flat}) == 1:  # a cell for each example
        yield name, np.stack(list(value.flat))


def read_hdf5(file: IO[bytes]) -> dict[str, Array]:
    with needs_extra("hdf5", "Reading MATLAB 7.3 and HDF5 files"):
        import h5py

    with h5py.File(file, "r") as root:
        names: list[str] = []
        root.visit(names.append)
        items = {name.replace("/", "."): root[name] for name in names if name[0] != "#"}
        arrays = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset)}
        check_size(sum(array.nbytes for array in arrays.values()))
        require(
            not any(array.external or array.is_virtual for array in arrays.values()),
            "takes its values from other files",
        )
        return {name: hdf5_values(root, array) for name, array in arrays.items() if array.shape}


def hdf5_values(root: Any, array: Any) -> Array:
    kind, values = array.attrs.get("MATLAB_class"), array[()]
    if kind == b"cell":
        check_size(sum(root[cell].nbytes for cell in values.flat))
        cells = [hdf5_values(root, root[cell]) for cell in values.flat]
        return np.stack(cells) if len({cell.shape for cell in cells}) == 1 else np.empty(0)
    if kind == b"char":
        return np.array(["".join(map(chr, row)) for row in values.T])
    return values.T if kind else values  # MATLAB writes its axes in reverse


def read_octave(file: IO[bytes]) -> Iterator[tuple[str, Array]]:
    text = file.read(MAX_BYTES // 4 + 1).decode()
    check_size(4 * len(text))  # text takes several times its size to parse
    for variable in re.split(r"^# name: *", text, flags=re.MULTILINE)[1:]:
        name, *lines = variable.splitlines()
        facts = dict(re.findall(r"^# (\w+): *(.*\S)", variable, flags=re.MULTILINE))
        if not re.fullmatch(r"(float |bool |u?int\d+ )?(matrix|scalar)", facts.get("type", "")):
            continue
        body = [line for line in lines if line.strip() and not line.startswith("#")]
        if "ndims" in facts:  # the sizes, then a value a line, by columns
            shape, body = tuple(map(int, body[0].split())), body[1:]
        else:
            shape = int(facts.get("rows", 1)), int(facts.get("columns", 1))
        values = np.fromstring(" ".join(body).replace("NA", "NaN"), sep=" ")
        require(values.size == prod(shape), f"{name} has {values.size} values, not {prod(shape)}")
        yield name.strip(), values.reshape(shape, order="F" if "ndims" in facts else "C")
