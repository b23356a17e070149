"""Reads IDX files, MNIST's format."""

import gzip
import zlib
from math import prod
from pathlib import Path

import numpy as np

from inkdigit.data.dataset import Array, Dataset, Examples
from inkdigit.errors import InkdigitError, require

MNIST_FOLDER = Path(__file__).parent / "mnist"
MAX_BYTES = 4 * 2**30


def mnist() -> Dataset:
    """The 60,000 training and 10,000 test digits that ship with inkdigit."""
    return load("mnist")


def load(source: str | Path) -> Dataset:
    """Read "mnist", an IDX file of images, or a folder of IDX files."""
    path = MNIST_FOLDER if source == "mnist" else Path(source)
    require(path.exists(), f"{path}: no such file or folder")
    files = sorted(path.glob("*images*"), reverse=True) if path.is_dir() else [path]
    require(1 <= len(files) <= 2, f"{path}: expected one or two IDX files of images")
    parts = [read_pair(file) for file in files]
    top = max((int(part.labels.max()) for part in parts if part.labels is not None), default=-1)
    return Dataset(str(source), tuple(range(top + 1)), *parts)


def read_pair(path: Path) -> Examples:
    images = read_idx(path)
    require(images.ndim == 3, f"{path}: holds no images")
    labels = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    has_labels = labels != path and labels.exists()
    return Examples(images[..., None], read_idx(labels).astype(np.int32) if has_labels else None)


def read_idx(path: Path) -> Array:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            magic = file.read(4)
            require(len(magic) == 4 and magic[:3] == b"\0\0\x08", f"{path}: is not an IDX file")
            shape = [int.from_bytes(file.read(4)) for _ in range(magic[3])]
            require(0 < prod(shape) <= MAX_BYTES, f"{path}: claims an impossible size, {shape}")
            values = file.read(prod(shape))
    except (OSError, EOFError, zlib.error) as error:
        raise InkdigitError(f"{path}: cannot read: {error}") from error
    require(len(values) == prod(shape), f"{path}: is cut short")
    return np.frombuffer(values, np.uint8).reshape(shape)
