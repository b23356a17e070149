"""Collects the splits that a path holds, from one file or from many."""

import re
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from inkdigit.data.arrays import SPLITS, find_parts, in_order, split_named
from inkdigit.data.columns import Part
from inkdigit.data.containers import Contents, read_contents
from inkdigit.data.dataset import Array
from inkdigit.data.fitting import Form
from inkdigit.data.labels import cleaned
from inkdigit.data.options import ReadOptions
from inkdigit.data.pictures import is_picture, read_pictures
from inkdigit.data.sources import Entry, check_size, entries, unzipped
from inkdigit.data.table import Table
from inkdigit.errors import InkdigitError, require

DATA_FILE = re.compile(
    r"(.*ubyte|.*idx\d.*|.*\.(csv|tsv|txt|dat|data|train|test|tra|tes|parquet|npy|npz|mat|h5|hdf5|zip))(\.gz|\.bz2|\.xz)?"
)
NOT_DATA = re.compile(r"readme|licen[cs]e|submission|mapping|requirements|sums")
ENDINGS = re.compile(r"(\.(npy|gz|bz2|xz|zip))+$")
SHARD = re.compile(r"-\d+-of-\d+[^.]*")
MAX_DATA_FILES = 200
# How the name of a file of images becomes that of its labels.
PARTNERS = (
    (r"images(.)idx3", r"labels\1idx1"),
    (r"images", "labels"),
    (r"(?i)(?<![a-z])x(?![a-z])", "y"),
    (r"(?i)(?<![a-z])x(?![a-z])", "Y"),
)


def gather(path: Path, options: ReadOptions, like: Form | None, notes: list[str]) -> list[Part]:
    with ExitStack() as stack:
        files = entries(path, stack)
        pictures = [file for file in files if is_picture(file)]
        if len(files) > 1:
            files = [file for file in files if is_data(file)]
        if pictures and (not files or len(pictures) > len(files) + 3 or files == pictures):
            return picture_parts(pictures, options, notes)
        require(files, "holds no data files or pictures")
        require(len(files) <= MAX_DATA_FILES, f"holds over {MAX_DATA_FILES} data files; name one")
        if labels := label_file(path, options):
            files = [*(file for file in files if file.shown != str(labels)), Entry.of(labels)]
            options = replace(options, labels=short_name(files[-1]))
        is_alone = len(files) == 1
        contents: Contents = {}
        seen, size = set(), 0
        for file in files:
            if (stem := short_name(file)) in seen:  # the same file, packed and unpacked
                continue
            seen.add(stem)
            members = unzipped(file, stack)
            for member in members:
                for inner, content in read_contents(member, options).items():
                    outer = "" if is_alone else SHARD.sub("", stem)
                    name = [outer, short_name(member) if len(members) > 1 else "", inner]
                    add(contents, ":".join(filter(None, name)), content)
                    arrays = content.columns if isinstance(content, Table) else [content]
                    size += sum(array.nbytes for array in arrays)
                    check_size(size)
    return find_parts(contents, options, like, notes)


def is_data(file: Entry) -> bool:
    name = file.path.name.lower()
    return bool(DATA_FILE.fullmatch(name)) and not NOT_DATA.search(name)


def short_name(file: Entry) -> str:
    if "ubyte" in file.path.name:  # copies of MNIST differ in dots, dashes and nested folders
        folder = split_named(str(file.path.parent)) * (not split_named(file.path.name))
        return f"{folder}/{ENDINGS.sub('', file.path.name).replace('.', '-')}".lstrip("/")
    return ENDINGS.sub("", str(file.path))


def label_file(path: Path, options: ReadOptions) -> Path | None:
    """The file that --labels names, or else the partner of a file of images."""
    if options.labels:
        is_file = options.wants_labels and Path(options.labels).is_file()
        return Path(options.labels) if is_file else None
    if path.is_dir() or not re.search(r"ubyte|idx|\.(npy|csv|txt)", path.name):
        return None
    names = [re.sub(old, new, path.name) for old, new in PARTNERS]
    names = [
        spelling
        for name in names
        if name != path.name
        for spelling in (name, f"{name}.gz", name.removesuffix(".gz"))
    ]
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def add(contents: Contents, name: str, content: Array | Table) -> None:
    """Shards of one table have the same name here, and are joined."""
    earlier = contents.get(name)
    if isinstance(earlier, Table) and isinstance(content, Table):
        shapes = [[column.shape[1:] for column in table.columns] for table in (earlier, content)]
        require(
            earlier.names == content.names and shapes[0] == shapes[1], f"the parts of {name} differ"
        )
        pairs = zip(earlier.columns, content.columns, strict=True)
        content = Table([np.concatenate(pair) for pair in pairs], content.names)
    else:
        require(earlier is None, f"holds more than one {name!r}")
    contents[name] = content


def picture_parts(files: list[Entry], options: ReadOptions, notes: list[str]) -> list[Part]:
    """Pictures are labelled by their folders, which may lie in a train and a test folder."""
    require(
        not (options.labels and options.wants_labels),
        "pictures are labelled by a sub-folder for each class, not by --labels",
    )
    from natsort import natsorted

    shared = 0  # folders that wrap everything, as archives have
    while all(
        len(f.path.parts) > shared + 2 and f.path.parts[shared] == files[0].path.parts[shared]
        for f in files
    ):
        shared += 1
    groups: dict[str, list[tuple[Entry, str]]] = defaultdict(list)
    for file in natsorted(files, key=lambda file: str(file.path)):
        folders = list(file.path.parts[shared:-1])
        is_split = folders and (len(folders) > 1 or SPLITS["test"].fullmatch(folders[0].lower()))
        name = split_named(folders[0]) if is_split else ""
        groups[name].append((file, "".join(folders[bool(name) :][:1])))

    splits = [groups[split] for split in in_order(set(groups), notes)]
    images = read_pictures(
        [file for split in splits for file, _ in split], options.image_shape, notes
    )
    parts = []
    for split, inputs in zip(splits, np.split(images, [len(splits[0])]), strict=False):
        strays = [file.shown for file, folder in split if not folder]
        has_labels = options.wants_labels and len(strays) < len(split)
        if has_labels and strays:
            raise InkdigitError(
                f"{strays[0]}: is in no class's folder; move it, or give --labels none"
            )
        labels = cleaned(np.array([folder for _, folder in split], object)) if has_labels else None
        parts.append(Part(inputs, labels, ids=np.array([str(f.path) for f, _ in split], object)))
    return parts
