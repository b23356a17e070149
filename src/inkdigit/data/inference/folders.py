"""Folders of pictures, labelled by their sub-folders or by a list beside them."""

import os
from collections import Counter, defaultdict
from itertools import zip_longest
from pathlib import Path, PurePosixPath

import numpy as np

from inkdigit.data.formats.pictures import read_pictures
from inkdigit.data.formats.sources import InputFile, head
from inkdigit.data.formats.table import LABEL_NAMES, listed
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.inference.arrays import SPLITS, in_order, split_named
from inkdigit.data.inference.columns import Part
from inkdigit.data.inference.labels import cleaned
from inkdigit.data.options import ReadOptions
from inkdigit.errors import InkdigitError, require
from inkdigit.files.text import decoded, filled_lines, separator_of, split_line

LABEL_HEADINGS = {"text"}.union(*LABEL_NAMES)
LISTS = {".csv", ".tsv"}


def picture_parts(
    files: list[InputFile],
    others: list[InputFile],
    options: ReadOptions,
    like: InputSpec | None,
    notes: list[str],
) -> list[Part]:
    """The class folders may lie in a train and a test folder. `others` are the other files."""
    from natsort import natsorted

    shared = 0  # folders that wrap everything, as archives have
    while all(
        len(f.path.parts) > shared + 2 and f.path.parts[shared] == files[0].path.parts[shared]
        for f in files
    ):
        shared += 1
    named = labels_from_lists(files, others, options, notes)
    groups: dict[str, list[tuple[InputFile, str]]] = defaultdict(list)
    for file in natsorted(files, key=lambda file: str(file.path)):
        folders = list(file.path.parts[shared:-1])
        is_split = folders and (
            named or len(folders) > 1 or SPLITS["test"].fullmatch(folders[0].lower())
        )
        name = split_named(folders[0]) if is_split else ""
        label = named.get(file.path, "") if named else "".join(folders[bool(name) :][:1])
        groups[name].append((file, label))
    note_unread(files, others, notes)

    splits = [groups[split] for split in in_order(set(groups), notes)]
    if options.keeps_rows and "" in groups:  # a folder to predict is not a split to leave out
        splits = [[pair for group in groups.values() for pair in group]]
    images = read_pictures([file for split in splits for file, _ in split], options, like, notes)
    parts = []
    for split, inputs in zip(splits, np.split(images, [len(splits[0])]), strict=False):
        strays = [file.shown for file, label in split if not label]
        has_labels = options.wants_labels and not options.keeps_rows and len(strays) < len(split)
        if has_labels and strays and not named:
            raise InkdigitError(
                f"{strays[0]}: is in no class's folder; move it, or give --labels none"
            )
        labels = cleaned(np.array([label for _, label in split], object)) if has_labels else None
        ids = np.array([str(file.path) for file, _ in split], object)
        parts.append(Part(inputs, labels, ids=ids, from_pictures=True))
    return parts


def names_pictures(file: InputFile, pictures: list[InputFile]) -> bool:
    """Whether it starts as a list of them would, and so is not a data set of its own."""
    with file.open() as raw:
        start = head(raw)
    return any(os.fsencode(picture.path.name) in start for picture in pictures)


def note_unread(pictures: list[InputFile], others: list[InputFile], notes: list[str]) -> None:
    folders = {picture.path.parent for picture in pictures}
    unread = [
        str(file.path)
        for file in others
        if file.path.parent in folders and file.path.suffix.lower() not in LISTS
    ]
    if unread:
        notes.append(f"Left out what is not a picture that can be read: {listed(unread)}.")


def labels_from_lists(
    pictures: list[InputFile], others: list[InputFile], options: ReadOptions, notes: list[str]
) -> dict[PurePosixPath, str]:
    """From the file that --labels names, or else from those that lie beside the pictures."""
    has_class_folders = (
        len({p.path.parent.name for p in pictures if not split_named(p.path.parent.name)}) > 1
    )
    if not options.wants_labels or options.keeps_rows or (has_class_folders and not options.labels):
        return {}
    if options.labels and Path(options.labels).is_file():
        others = [InputFile.of(Path(options.labels))]
    labels: dict[PurePosixPath, str] = {}
    for file in others:
        if "submission" in file.path.name.lower():
            continue
        if found := listed_labels(file, pictures, options):
            clash = next((p for p in found if labels.get(p, found[p]) != found[p]), None)
            require(not clash, f"its lists give {clash} two labels; choose with --labels FILE")
            notes.append(f"The labels are in {str(file.path)!r}.")
            labels |= found
    require(
        labels or not options.labels,
        "pictures are labelled by a sub-folder for each class, or by a CSV file of names and "
        f"labels; {options.labels!r} is neither such a file nor a column of one",
    )
    return labels


def listed_labels(
    file: InputFile, pictures: list[InputFile], options: ReadOptions
) -> dict[PurePosixPath, str]:
    """What a CSV file says of the pictures that it names, by their paths, names or stems."""
    if file.path.suffix.lower() not in LISTS:
        return {}
    keys = [
        (key, p.path)
        for p in pictures
        for key in {str(p.path), p.path.name, p.path.stem, "/".join(p.path.parts[-2:])}
    ]
    counts = Counter(key for key, _ in keys)
    paths = {key: path for key, path in keys if counts[key] == 1}
    with file.open() as raw, decoded(raw) as text:
        if not (lines := [line for _, line in filled_lines(text, [])]):
            return {}
        separator = separator_of(lines)
        rows = [split_line(line, separator) for line in lines]
        columns = [
            [c.replace("\\", "/") for c in column] for column in zip_longest(*rows, fillvalue="")
        ]
        width = len(columns)
        found = [len(paths.keys() & column) for column in columns]
        if width < 2 or 2 * max(found) < min(len(rows) - 1, len(pictures)) or not max(found):
            return {}
        names = columns.pop(found.index(max(found)))
        above = next(n for n, name in enumerate(names) if name in paths)  # the header and any title
        chosen = [c for c in columns if options.labels in c[:above]]
        chosen = chosen or [c for c in columns if LABEL_HEADINGS & {*map(str.lower, c[:above])}]
        chosen = chosen or [column for column in columns if any(column)]
        require(len(chosen) == 1, "cannot tell which column has the labels; give --labels NAME")
    return {
        paths[name]: label for name, label in zip(names, chosen[0], strict=True) if name in paths
    }
