"""Collects the splits that a path holds, from one file or from many."""

import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.libsvm import widen
from inkdigit.data.formats.pictures import is_picture
from inkdigit.data.formats.registry import FORMATS, PICKLES, Contents, read_contents
from inkdigit.data.formats.sources import InputFile, check_size, entries, unzipped
from inkdigit.data.formats.table import DataTable
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.inference.arrays import find_parts, split_named
from inkdigit.data.inference.columns import Part
from inkdigit.data.inference.folders import names_pictures, picture_parts
from inkdigit.data.options import ReadOptions
from inkdigit.errors import require

DATA_ENDINGS = "|".join(ending for each in FORMATS for ending in each.endings.split())
DATA_FILE = re.compile(rf"(.*ubyte|.*idx\d.*|.*\.({DATA_ENDINGS}|zip))(\.gz|\.bz2|\.xz)?")
NOT_DATA = re.compile(r"readme|licen[cs]e|submission|mapping|requirements|sums")
ENDINGS = re.compile(r"(\.(npy|gz|bz2|xz|zip))+$")
SHARD = re.compile(r"-\d+-of-\d+[^.]*")
MAX_DATA_FILES = 200
# How the name of a file of images becomes that of its labels.
LABEL_FILE_NAMES = (
    (r"images(.)idx3", r"labels\1idx1"),
    (r"images(.)idx3(.)ubyte", r"labels\1idx2\2int"),
    (r"images", "labels"),
    (r"(?i)(?<![a-z])x(?![a-z])", "y"),
    (r"(?i)(?<![a-z])x(?![a-z])", "Y"),
)


def gather(
    path: Path, options: ReadOptions, like: InputSpec | None, notes: list[str], stack: ExitStack
) -> tuple[list[Part], list[InputFile]]:
    """The splits, and the files that they came from. Archives stay open as long as `stack` does."""
    files = entries(path, stack)
    pictures = [file for file in files if is_picture(file)]
    others = [file for file in files if not is_picture(file)]
    if len(files) > 1:
        # Beside other data files, a workbook is most often their description.
        spare = [file for file in files if {".xlsx", *PICKLES} & {*file.path.suffixes}]
        files = without_details([file for file in files if is_data(file)]) or spare
    are_most = not files or len(pictures) > len(files) + 3 or files == pictures
    if pictures and (are_most or (len(files) == 1 and names_pictures(files[0], pictures))):
        return picture_parts(pictures, others, options, like, notes), pictures
    require(files, "holds no data files or pictures")
    require(len(files) <= MAX_DATA_FILES, f"holds over {MAX_DATA_FILES} data files; name one")
    if labels := label_file(path, options):
        files = [*(file for file in files if file.shown != str(labels)), InputFile.of(labels)]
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
            for inner, content in read_contents(member, options, like).items():
                outer = "" if is_alone else SHARD.sub("", stem)
                name = [outer, short_name(member) if len(members) > 1 else "", inner]
                add(contents, ":".join(filter(None, name)), content)
                arrays = content.columns if isinstance(content, DataTable) else [content]
                size += sum(array.nbytes for array in arrays)
                check_size(size)
    widen(contents, like, notes)
    return find_parts(contents, options, like, notes), files


def is_data(file: InputFile) -> bool:
    name = file.path.name.lower()
    return bool(DATA_FILE.fullmatch(name)) and not NOT_DATA.search(name)


def without_details(files: list[InputFile]) -> list[InputFile]:
    """QMNIST gives some labels twice: alone, and with further columns."""
    plain = {re.sub(r"idx1.*", "", str(file.path)) for file in files if "idx1" in file.path.name}
    return [
        f for f in files if "idx2" not in f.path.name or str(f.path).split("idx2")[0] not in plain
    ]


def short_name(file: InputFile) -> str:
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
    names = [re.sub(old, new, path.name) for old, new in LABEL_FILE_NAMES]
    names = [
        spelling
        for name in names
        if name != path.name
        for spelling in (name, f"{name}.gz", name.removesuffix(".gz"))
    ]
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def add(contents: Contents, name: str, content: Array | DataTable) -> None:
    """Shards of one table have the same name here, and are joined."""
    earlier = contents.get(name)
    if isinstance(earlier, DataTable) and isinstance(content, DataTable):
        shapes = [[column.shape[1:] for column in table.columns] for table in (earlier, content)]
        require(
            earlier.names == content.names and shapes[0] == shapes[1], f"the parts of {name} differ"
        )
        pairs = zip(earlier.columns, content.columns, strict=True)
        content = DataTable([np.concatenate(pair) for pair in pairs], content.names)
        content.index, content.pictures = earlier.index, earlier.pictures
    else:
        require(earlier is None, f"holds more than one {name!r}")
    contents[name] = content
