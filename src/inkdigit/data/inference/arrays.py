"""Decides which of several named arrays or tables are inputs and labels, and of which split."""

import re
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from math import prod

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.registry import Contents
from inkdigit.data.formats.table import LABEL_NAMES, DataTable, listed
from inkdigit.data.images.pixels import is_smooth, spread, square_side
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.inference.columns import Part, split_table
from inkdigit.data.inference.labels import cleaned, is_one_hot
from inkdigit.data.options import ReadOptions
from inkdigit.errors import naming, require

SPLITS = {
    "train": re.compile(r"[xy]?(train(ing)?|tra?|trn)([xy]|set|data|images|labels)?"),
    "test": re.compile(r"[xy]?(test(ing)?|tes?|tst|t10k)([xy]|set|data|images|labels)?"),
    "validation": re.compile(r"[xy]?(val|valid|validation|dev)([xy]|set|data|images|labels)?"),
}
INPUT_WORD = re.compile(
    r"x|(train|test)?(images?|imgs?|data|features|fea|inputs?|pixels|x)|x(train|test)"
)
LABEL_WORD = re.compile(r"y(train|test|tr|te)?|(train|test)(y|labels)")
CLASS_MATRIX = re.compile(r"(train|test|digit|class)_?(\d+)")


def words(name: str) -> list[str]:
    return re.findall(r"t10k|[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def split_named(name: str) -> str:
    """The split that a name tells of, or "". Its last word has the final say."""
    found = [
        split for word in words(name) for split, sign in SPLITS.items() if sign.fullmatch(word)
    ]
    return found[-1] if found else ""


def in_order(splits: set[str], notes: list[str]) -> list[str]:
    """The split to train on and the one to test on, as far as there are any."""
    first = "train" if "train" in splits else ""
    second = "test" if "test" in splits else "validation"
    if {"test", "validation"} <= splits:
        notes.append("Left out the validation split, as there is a test split.")
    return [split for split in (first, second) if split in splits]


def find_parts(
    contents: Contents, options: ReadOptions, like: InputSpec | None, notes: list[str]
) -> list[Part]:
    """The training split and then the test split, or the only one."""
    if not options.images:
        contents = joined_classes(contents)
    groups: dict[str, Contents] = defaultdict(dict)
    for name, content in contents.items():
        groups[split_named(name)][name] = content
    inputs = {split: input_names(group, options) for split, group in groups.items()}
    splits = in_order({split for split in groups if inputs[split]}, notes)
    wanted = f"nothing named {options.images!r}" if options.images else "no images or table"
    holds = f"; it holds {listed(list(contents))}" if any(contents) else ""
    require(splits, f"holds {wanted}{holds}")

    parts = []
    for split in splits:
        names = inputs[split]
        require(
            len(names) == 1, f"the inputs could be any of {listed(names)}; choose with --images"
        )
        others = dict(contents if len(splits) == 1 else groups[split])
        content = others.pop(names[0])
        if not options.labels:
            others = {name: c for name, c in others.items() if split_named(name) in (split, "")}
        label = label_name(content, others, options)
        labels = None if label is None else labels_in(label, others[label])
        with naming(names[0]) if names[0] else nullcontext():
            parts.append(make_part(content, labels, options, like, notes))
        if names[0]:
            notes.append(f"Read {names[0]!r}" + (f", labelled by {label!r}." if label else "."))
    return parts


def matching(names: list[str], wanted: str) -> list[str]:
    exact = [name for name in names if name == wanted]
    return exact or [name for name in names if set(words(wanted) or [wanted]) <= set(words(name))]


def is_label_name(name: str) -> bool:
    last = words(name.rpartition(":")[2])
    return any(LABEL_WORD.fullmatch(w) or w in LABEL_NAMES[0] | {"class"} for w in last)


def input_names(group: Contents, options: ReadOptions) -> list[str]:
    names = [name for name, content in group.items() if can_be_inputs(content) or not name]
    is_column = any(isinstance(c, DataTable) and options.images in c.names for c in group.values())
    if options.images and any(group) and not is_column:
        return matching(names, options.images)
    names = [name for name in names if not is_label_name(name) and name != options.labels]
    if len(names) > 1:
        names = [n for n in names if isinstance(c := group[n], DataTable) or not is_one_hot(c)]
        names = [n for n in names if any(map(INPUT_WORD.fullmatch, words(n)))] or names
    return names


def can_be_inputs(content: Array | DataTable) -> bool:
    if isinstance(content, DataTable):
        return len(content.columns) > 1 or content.columns[0].ndim > 1
    return content.dtype.kind in "biuf" and content.size > max(content.shape, default=1)


def joined_classes(contents: Contents) -> Contents:
    """Turns a matrix for each class, named train0, train1 and so on, into inputs and labels."""
    groups: dict[str, dict[int, Array]] = defaultdict(dict)
    for name, content in contents.items():
        match = CLASS_MATRIX.fullmatch(name.lower())
        if match and not isinstance(content, DataTable) and content.ndim > 1:
            groups[match[1]][int(match[2])] = content
    if not groups or any(map(is_label_name, contents)) or min(map(len, groups.values())) < 2:
        return contents
    joined: Contents = {}
    for prefix, group in groups.items():
        require(
            len({m.shape[1:] for m in group.values()}) == 1, f"the {prefix} arrays differ in shape"
        )
        start = prefix if prefix in SPLITS else "digit"
        joined[f"{start} images"] = np.concatenate(list(group.values()))
        joined[f"{start} labels"] = np.repeat(list(group), [len(m) for m in group.values()])
    return joined


def make_part(
    content: Array | DataTable,
    labels: Array | None,
    options: ReadOptions,
    like: InputSpec | None,
    notes: list[str],
) -> Part:
    if labels is not None:
        options = replace(options, labels="none")
    if not isinstance(content, DataTable):
        content = examples_first(content, labels, like)
    if isinstance(content, DataTable):
        part = split_table(content, options, like, notes)
    elif content.ndim == 2 and (options.ignore or (labels is None and options.wants_labels)):
        part = split_table(DataTable(list(content.T)), options, like, notes)
    else:
        require(
            labels is not None or not (options.labels and options.wants_labels),
            f"found no labels named {options.labels!r}",
        )
        part = Part(content)
    if labels is None:
        return part
    count = len(part.inputs)
    require(count == len(labels), f"has {count:,} examples but {len(labels):,} labels")
    if part.inputs.ndim == 2 and square_side(part.inputs.shape[1] - 1):
        for edge, kept in (0, slice(1, None)), (-1, slice(-1)):
            if len(set(labels)) > 1 and np.array_equal(part.inputs[:, edge], labels):
                notes.append("Left out a column of the inputs that repeats the labels.")
                return Part(part.inputs[:, kept], labels)
    return replace(part, labels=labels)


def label_name(inputs: Array | DataTable, others: Contents, options: ReadOptions) -> str | None:
    if options.labels:
        names = matching(list(others), options.labels) if options.wants_labels else []
    else:
        names = [name for name in others if is_label_name(name)]
        if not names and not isinstance(inputs, DataTable):
            arrays = {
                n: c for n, c in others.items() if not isinstance(c, DataTable) and c.size > 1
            }
            names = [n for n, c in arrays.items() if c.size in c.shape or is_one_hot(c)]
            names = [n for n in names if len(others) == 1 or max(arrays[n].shape) in inputs.shape]
    if len(names) > 1 and not isinstance(inputs, DataTable):  # the classes' names, say, are too few
        sizes = {n: (len(c),) if isinstance(c := others[n], DataTable) else c.shape for n in names}
        names = [n for n in names if max(sizes[n], default=0) in inputs.shape] or names
    require(len(names) <= 1, f"the labels could be any of {listed(names)}; choose with --labels")
    return names[0] if names else None


def labels_in(name: str, content: Array | DataTable) -> Array:
    with naming(name):
        if not isinstance(content, DataTable):
            return cleaned(content)
        named = [i for i, n in enumerate(content.names) if is_label_name(n)]
        if len(named) == 1 or len(content.columns) == 1:
            return cleaned(content.as_written(named[0] if named else 0), content.place)
        return cleaned(content.matrix(range(len(content.columns))), content.place)


def examples_first(array: Array, labels: Array | None, like: InputSpec | None) -> Array:
    """MATLAB and the mathematics often put the examples along the last axis."""
    require(
        1 <= array.ndim <= 4 and array.size and array.dtype.kind in "biuf",
        f"an array of {array.dtype}, of shape {array.shape}, is neither images nor a table",
    )
    if array.ndim == 1:
        require(like and len(array) == prod(like.shape), "holds one list of values, not images")
        return array[None]
    first, second, last = array.shape[0], array.shape[1], array.shape[-1]
    if labels is not None:
        is_last = last == len(labels) != first
    elif array.ndim == 2:
        if like and first == second and len(like.shape) == 3 and not square_side(second):
            return array[None]  # a single image
        is_wide = square_side(second) or square_side(second - 1)
        is_last = bool(square_side(first)) and not is_wide and is_smooth(array.T[spread(second)])
    else:
        is_last = first == second != array.shape[2] and (
            array.ndim == 3 or array.shape[2] in (1, 3)
        )
    return np.moveaxis(array, -1, 0) if is_last else array
