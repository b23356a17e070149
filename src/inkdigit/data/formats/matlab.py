"""The named arrays of a .mat file: versions 4 to 7.3, and Octave's text form."""

import re
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.sources import MAX_BYTES, InputFile, check_size, head
from inkdigit.errors import needs_extra, require

HDF5 = b"\x89HDF\r\n\x1a\n"
HDF5_STARTS = 0, *(2**n for n in range(9, 21))  # its mark may follow a block of the user's own
OCTAVE = (b"# Created by Octave", b"# name:")
ITEM_BYTES = {"uint8": 1, "int8": 1, "logical": 1, "uint16": 2, "int16": 2, "single": 4}


def mat_arrays(path: str | Path) -> dict[str, Array]:
    """Each array by name, in the shape that MATLAB shows. A struct's fields are `name.field`."""
    with InputFile.of(Path(path)).open() as file:
        return read_mat(file)


def is_mat(file: IO[bytes]) -> bool:
    return head(file).startswith((b"MATLAB 5.0", *OCTAVE)) or is_hdf5(file)


def is_hdf5(file: IO[bytes]) -> bool:
    start = file.read(HDF5_STARTS[-1] + len(HDF5))
    file.seek(0)
    return start.startswith(b"MATLAB 7.3") or any(start.startswith(HDF5, at) for at in HDF5_STARTS)


def read_mat(file: IO[bytes]) -> dict[str, Array]:
    start = head(file)
    if start.startswith(OCTAVE):
        return dict(read_octave(file))
    if is_hdf5(file):
        return read_hdf5(file)
    require(is_mat(file) or b"\0" in start[:4], "is not a .mat file")
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import varmats_from_mat

    size, arrays = 0, dict[str, Array]()
    for name, variable in varmats_from_mat(file) if is_mat(file) else [("", file)]:
        if name in ("", "None") and variable is not file:
            continue  # a string, table or other object, or the workspace that holds their contents
        listed = [facts for facts in whosmat(variable) if facts[2] != "sparse"]
        size += sum(prod(shape) * ITEM_BYTES.get(kind, 8) for _, shape, kind in listed)
        check_size(size)
        if not any(kind in ("function", "object", "opaque") for *_, kind in listed):
            values = loadmat(variable).items()
            arrays |= dict(pair for n, v in values if n[0] != "_" for pair in flattened(n, v))
    return arrays


def flattened(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if hasattr(value, "toarray"):
        check_size(prod(value.shape) * value.dtype.itemsize)
        yield name, value.toarray()
    elif type(value) is not np.ndarray:
        return  # an empty struct, a function handle or an object
    elif value.dtype.names:
        for field in value.dtype.names if value.size == 1 else ():
            yield from flattened(f"{name}.{field}", value[field].flat[0])
    elif not value.dtype.hasobject:
        yield name, value
    elif all(map(is_plain, value.flat)) and len({cell.shape for cell in value.flat}) == 1:
        yield name, np.stack(list(value.flat))  # a cell for each example


def is_plain(cell: Any) -> bool:
    return type(cell) is np.ndarray and not cell.dtype.hasobject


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
        return {name: hdf5_values(root, array) for name, array in arrays.items() if is_data(array)}


def is_data(array: Any) -> bool:
    """MATLAB stores an empty array as its sizes, and an object as a reference to its workspace."""
    return bool(array.shape) and not {"MATLAB_empty", "MATLAB_object_decode"} & array.attrs.keys()


def hdf5_values(root: Any, array: Any) -> Array:
    kind, values = array.attrs.get("MATLAB_class"), array[()]
    if kind == b"cell":
        if not all(hasattr(root[cell], "nbytes") for cell in values.flat):  # it holds structs
            return np.empty(0)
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
