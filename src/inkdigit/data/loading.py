"""From a path to a data set."""

import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from inkdigit.data.dataset import Array, Dataset, Examples, Origin, in_words
from inkdigit.data.formats.arrays import read_idx
from inkdigit.data.formats.pictures import fits_on_reading
from inkdigit.data.formats.sources import InputFile
from inkdigit.data.formats.table import listed, needs_float64
from inkdigit.data.images import pixels
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.inference.columns import Part
from inkdigit.data.inference.digits import MNIST_FOLDER, NearestDigits, relabelled
from inkdigit.data.inference.gathering import gather
from inkdigit.data.inference.labels import indexed, is_labelled, typed
from inkdigit.data.options import ReadOptions
from inkdigit.data.outliers import Outliers
from inkdigit.errors import naming, require

CHECKED_FILES, CHECKED_BYTES = 20, 2**20  # of a set of pictures, to tell it from another
LABEL_TEN_NOTES = {
    "zero": "The label 10 is read as the digit 0; --label-ten ten keeps it.",
    "nine": "The labels 1 to 10 are read as the digits 0 to 9; --label-ten ten keeps them.",
}


def mnist() -> Dataset:
    """The 60,000 training and 10,000 test digits that ship with inkdigit."""

    def read(name: str) -> Array:
        with InputFile.of(MNIST_FOLDER / f"{name}-ubyte.gz").open() as file:
            return read_idx(file)

    train, test = (
        Examples(read(f"{split}-images-idx3")[..., None], read(f"{split}-labels-idx1").astype("i4"))
        for split in ("train", "t10k")
    )
    return Dataset("mnist", tuple(range(10)), train, test)


def load(
    source: str | Path, options: ReadOptions | None = None, like: InputSpec | None = None
) -> Dataset:
    """Read "mnist", a file, an archive or a folder. `notes` on the result tells what was decided.

    `like` is what a model expects. It settles doubts, such as whether a column is a
    label. Picture files are fitted to it as they are read; for arrays, `fit` does that.
    """
    options = options or ReadOptions()
    if like and len(like.shape) == 1 and options.shape is None:
        options = replace(options, shape=())
    if source == "mnist" and replace(options, keeps_rows=False) == ReadOptions():
        return mnist()
    path = MNIST_FOLDER if source == "mnist" else Path(source)
    notes: list[str] = []
    with naming(path), ExitStack() as stack:
        require(path.exists(), "no such file or folder")
        require(path.is_dir() or path.is_file(), "is not an ordinary file; save it to one first")
        parts, files = gather(path, options, like, notes, stack)
        for part in parts:
            pixels.check_finite(part.inputs)
        is_fitted = parts[0].from_pictures and fits_on_reading(options, like)
        if not options.keeps_rows:
            parts = [labelled_only(part, notes) for part in parts]
        if is_fitted or holds_images(parts[0], options, like):
            if like and not options.shape and parts[0].inputs.shape[1:] == (prod(like.shape),):
                options = replace(options, shape=like.shape)
            read_as_images(parts, options, is_matlab=".mat" in path.suffixes, notes=notes)
        else:
            read_as_table(parts, options)
            notes += outlier_notes(parts)
        shapes = [in_words(part.inputs.shape[1:]) for part in parts]
        require(len(set(shapes)) == 1, f"has {shapes[0]} to train on, but {shapes[-1]} to test on")
        if options.keeps_rows:
            parts = [replace(part, labels=None) for part in parts]
        classes, indices = indexed([p.labels for p in parts if p.labels is not None], notes)
        origin = origin_of(parts[0], files)
    splits = [Examples(p.inputs, None if p.labels is None else indices.pop(0)) for p in parts]
    return Dataset(
        str(source),
        classes,
        train=splits[0],
        test=splits[1] if len(splits) > 1 else None,
        notes=tuple(dict.fromkeys(notes)),
        features=parts[0].features if parts[0].inputs.ndim == 2 else (),
        ids=parts[-1].ids,
        from_pictures=parts[0].from_pictures,
        files=tuple(file.shown for file in files),
        fitted_to=like if is_fitted else None,
        origin=origin,
    )


def origin_of(part: Part, files: Sequence[InputFile]) -> Origin | None:
    """From the labels and a sample of the inputs, in whatever order their columns come."""
    if part.labels is None:
        return None
    checksum = zlib.crc32(np.unique(part.labels, return_inverse=True)[1].astype("<i4").tobytes())
    if part.from_pictures:  # their pixels depend on the model that they are read for
        for number in pixels.spread(len(files), CHECKED_FILES):
            with files[number].open() as file:
                checksum = zlib.crc32(file.read(CHECKED_BYTES), checksum)
    else:
        for row in pixels.spread(len(part.inputs)):
            checksum = zlib.crc32(np.sort(part.inputs[row].astype("<f4"), None).tobytes(), checksum)
    return Origin(checksum, len(part.inputs))


def outlier_notes(parts: list[Part]) -> list[str]:
    return [
        whose + outliers.in_words(parts[0].features, part.ids)
        for part, whose in zip(parts, ("", "In the test split: "), strict=False)
        if (outliers := Outliers.of(part.inputs))
    ]


def labelled_only(part: Part, notes: list[str]) -> Part:
    if part.labels is None or (kept := is_labelled(part.labels)).all():
        return part
    if not kept.any():
        return replace(part, labels=None)
    missing = np.flatnonzero(~kept) + 1
    ids = np.arange(1, len(kept) + 1) if part.ids is None else part.ids
    notes.append(
        f"Left out {len(missing):,} of the {len(kept):,} examples, as the label is missing: "
        f"number{'s' * (len(missing) > 1)} {listed(missing.tolist())}."
    )
    return replace(part, inputs=part.inputs[kept], labels=typed(part.labels[kept]), ids=ids[kept])


def holds_images(part: Part, options: ReadOptions, like: InputSpec | None) -> bool:
    if options.shape is not None:
        return bool(options.shape)
    if part.inputs.ndim > 2 or (like and prod(like.shape) == part.inputs.shape[1]):
        return True
    is_told = like or options.order or options.pixel_range
    is_named = part.features and all(name.lower().startswith("pix") for name in part.features)
    if (is_told or is_named) and pixels.square_side(part.inputs.shape[1]):
        return True
    return pixels.looks_like_images(part.inputs[pixels.spread(len(part.inputs))])


def read_as_table(parts: list[Part], options: ReadOptions) -> None:
    first = parts[0].features
    for part in parts:
        rows = part.inputs.reshape(len(part.inputs), -1)
        if first and part.features and part.features != first:
            require(sorted(part.features) == sorted(first), "its splits have different columns")
            rows = rows[:, [part.features.index(name) for name in first]]
        kind = np.float64 if needs_float64(rows) else np.float32
        part.inputs = np.ascontiguousarray(rows, np.uint8 if rows.dtype == np.uint8 else kind)
    relabel(parts, options.label_ten or "ten")


def read_as_images(
    parts: list[Part], options: ReadOptions, is_matlab: bool, notes: list[str]
) -> None:
    first, shape = parts[0], options.image_shape
    may_be_either = is_matlab and first.inputs.ndim == 2
    for part in parts:
        if shape and options.order == "columns" and part.inputs.ndim == 2:
            part.inputs = pixels.as_images(part.inputs, (shape[1], shape[0], shape[2]))
        else:
            part.inputs = pixels.as_images(part.inputs, shape)
    told = [options.pixel_range] * len(parts) if options.pixel_range else None
    if not told and first.from_pictures:
        told = [(0, 255)] * len(parts)
    ranges = told or pixels.pixel_ranges([part.inputs for part in parts])
    for part, name, (low, high) in zip(parts, ("training", "test"), ranges, strict=False):
        whose = f"The {name} split's" if len(set(ranges)) > 1 else "The"
        if (low, high) != (0, 255):
            notes.append(
                f"{whose} pixels run from {low:g} to {high:g}, and are scaled to 0 to 255."
            )
        part.inputs = pixels.rescaled(part.inputs, low, high)

    comparison = NearestDigits(first.inputs, first.labels)
    order = options.order or (
        "rows" if first.from_pictures else find_order(comparison, may_be_either)
    )
    if order == "columns":
        notes.append("The images are stored by columns, and are turned upright; see --order.")
        for part in parts:
            part.inputs = np.ascontiguousarray(part.inputs.swapaxes(1, 2))

    labels = first.labels
    starts_at_one = labels is not None and labels.dtype != object and labels.min() >= 1
    label_ten = options.label_ten or (comparison.label_ten(order) if starts_at_one else "ten")
    relabel(parts, label_ten)
    notes += [LABEL_TEN_NOTES[label_ten]] if label_ten in LABEL_TEN_NOTES else []


def find_order(comparison: NearestDigits, may_be_either: bool) -> str:
    if order := comparison.order_by_labels():
        return order
    order = comparison.order_by_shapes()
    cure = "say which with --order rows or --order columns (`inkdigit inspect` draws the result)"
    if may_be_either:
        is_sure = order and comparison.is_varied(order)
        require(
            is_sure, f"a flat row in a .mat file may hold an image by rows or by columns; {cure}"
        )
        return str(order)
    require(
        order != "columns", f"the images look like digits on their sides, stored by columns; {cure}"
    )
    return "rows"


def relabel(parts: list[Part], label_ten: str) -> None:
    for part in parts:
        if part.labels is not None and label_ten != "ten" and is_labelled(part.labels).all():
            if all(str(label).isdecimal() for label in part.labels):  # written as 01, perhaps
                part.labels = part.labels.astype(np.int64)
            require(part.labels.dtype != object, "--label-ten needs labels that are numbers")
            part.labels = relabelled(part.labels, label_ten)
