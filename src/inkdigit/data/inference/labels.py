"""From labels as a file writes them to a list of classes and an index for each example."""

from collections import Counter
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from unicodedata import normalize

import numpy as np

from inkdigit.data.dataset import Array, Dataset, Label
from inkdigit.data.formats.table import CODE, MISSING, is_number, is_whole, listed
from inkdigit.errors import require

MISSING_OR_CLASS = {"none", "-"}  # among words these may well be classes
FEWEST_USUAL = 5  # examples in the median class, for a class of one to be suspect
MAX_CLASSES = 20_000
# The share of examples that are alone in their class is about the chance that a new example's label
# has never been seen (Good and Turing), and so cannot be given.
LONE_IDS, LONE_MEASUREMENTS = 0.5, 0.1
FEW_CLASSES = 20  # so few may be a toy, with one example of each


def is_one_hot(array: Array) -> bool:
    if array.ndim != 2 or min(array.shape) < 2 or array.dtype.kind not in "biuf":
        return False
    rows = array[:1000]
    return bool(np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all())


def cleaned(values: Array, place: Callable[[int], str] = lambda row: f"row {row + 1}") -> Array:
    """One label an example, as whole numbers or as text. One that is missing is None."""
    if values.size != max(values.shape, default=1):
        values = values if is_one_hot(values) else values.T
        require(is_one_hot(values), f"labels of shape {values.T.shape} are not one an example")
        is_bad = (np.count_nonzero(values, axis=1) != 1) | (values.max(axis=1) != 1)
        require(not is_bad.any(), f"{place(int(is_bad.argmax()))}: the label is not one-hot")
        return values.argmax(axis=1)
    values = values.ravel()
    if values.dtype.kind != "b" and is_whole(values):
        return values.astype(np.int64)

    texts = [as_text(value) for value in values]
    distinct = Counter(texts)
    for marker in missing_markers(set(distinct)):
        del distinct[marker]
    check_slips(texts, distinct, place)
    labels: dict[str, Label] = {text: text for text in distinct}
    if distinct and all(map(is_number, distinct)):
        numbers = np.array(list(distinct), float)
        require(
            len(distinct) <= max(len(texts) // 5, 2) or is_whole(numbers),
            "the labels are measurements, not classes; name the right ones with --labels",
        )
        if is_whole(numbers) and not any(map(CODE.fullmatch, distinct)):
            labels = dict(zip(distinct, numbers.astype(np.int64).tolist(), strict=True))
    return typed(np.array([labels.get(text) for text in texts], object))


def typed(labels: Array) -> Array:
    return labels.astype(np.int64) if all(type(label) is int for label in labels) else labels


def is_labelled(labels: Array) -> Array:
    return np.not_equal(labels, np.array(None))


def missing_markers(texts: set[str]) -> set[str]:
    """Those of a column's distinct texts that stand for no label."""
    markers = {text for text in texts if text.lower() in MISSING}
    others = texts - markers
    if all(map(is_number, others)):
        return markers
    # Among codes such as EU and AS, NA is a code too; and so is ? among single characters.
    lengths = set(map(len, others))
    return {
        marker
        for marker in markers
        if marker.lower() not in MISSING_OR_CLASS
        and not (lengths == {len(marker)} and len(marker) <= 2)
    }


def check_slips(texts: list[str], counts: Counter[str], place: Callable[[int], str]) -> None:
    """A stray word among numbers must not become a class of its own."""
    words = {text for text in counts if not is_number(text)}
    are_rare = 0 < len(words) == sum(counts[word] for word in words) <= len(texts) / 20
    strays = {word for word in words if len(word) > 1} if are_rare else set()
    for row, text in enumerate(texts if strays else ()):
        require(text not in strays, f"{place(row)}: the label {text[:40]!r} is alone among numbers")


def as_text(value: object) -> str:
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return "" if value is None else normalize("NFC", text).strip()


def indexed(splits: Sequence[Array], notes: list[str]) -> tuple[tuple[Label, ...], list[Array]]:
    """The classes of all the splits in order, and each split as indices into them."""
    if not splits:
        return (), []
    labels = np.concatenate(splits)
    if labels.dtype == object:
        labels = one_spelling([str(label) for label in labels], notes)
    classes, indices = np.unique(labels, return_inverse=True)
    require(
        len(classes) <= MAX_CLASSES,
        f"has {len(classes):,} different labels, over the limit of {MAX_CLASSES:,} classes; "
        "if they are not the labels, name the right ones with --labels",
    )
    ends = np.cumsum([len(split) for split in splits])
    names, parts = tuple(classes.tolist()), np.split(indices.astype(np.int32), ends[:-1])
    notes += odd_classes(names, parts)
    return names, parts


def odd_classes(classes: tuple[Label, ...], splits: list[Array]) -> list[str]:
    """Notes on the classes that cannot be learned, and so are often slips of the pen."""
    counts = np.bincount(splits[0], minlength=len(classes))
    usual = [str(label) for label, count in zip(classes, counts, strict=True) if count > 1]
    odd = {
        "Only the test split has {}, which cannot be learned": counts == 0,
        "Only one example has {}": (counts == 1) & (np.median(counts) >= FEWEST_USUAL),
    }
    notes = []
    for sentence, is_odd in odd.items():
        if labels := [classes[i] for i in np.flatnonzero(is_odd)]:
            close = isinstance(labels[0], str) and get_close_matches(labels[0], usual, 1, 0.75)
            hint = f"; is {labels[0]!r} a slip for {close[0]!r}?" if close else "."
            notes.append(
                sentence.format(f"the label{'s' * (len(labels) > 1)} {listed(labels)}") + hint
            )
    return notes


def check_classes(dataset: Dataset) -> None:
    """Refuse labels that are ids or measurements, of which a classifier can learn nothing."""
    splits = [s.labels for s in (dataset.train, dataset.test) if s and s.labels is not None]
    counts = np.unique(np.concatenate(splits), return_counts=True)[1]
    lone = (counts == 1).sum()
    may_be_measured = len(dataset.train.shape) == 1 and all(
        map(is_number, map(str, dataset.classes))
    )
    require(
        len(counts) <= FEW_CLASSES
        or lone <= counts.sum() * (LONE_MEASUREMENTS if may_be_measured else LONE_IDS),
        f"{dataset.name}: the labels are {'measurements or ' * may_be_measured}ids, not classes: "
        f"{counts.sum():,} examples have {len(counts):,} different labels, and {lone:,} of those "
        "occur only once; name the right ones with --labels, or group them into a few classes",
    )


def matched(labels: Sequence[Label], classes: Sequence[Label]) -> list[int]:
    """Each label's index among the classes, or -1. Where it is no class, 07 stands for 7."""

    def loosely(label: Label) -> str:
        return str(int(text)) if (text := str(label)).isdecimal() else folded(text)

    counts = Counter(map(loosely, classes))
    loose = {key: i for i, label in enumerate(classes) if counts[key := loosely(label)] == 1}
    exact = {str(label): index for index, label in enumerate(classes)}
    return [exact.get(str(label), loose.get(loosely(label), -1)) for label in labels]


def folded(label: str) -> str:
    """Words that differ only in letter case are one class. Letters such as a and A stay apart."""
    return normalize("NFKC", label).casefold() if len(label) > 2 else label


def one_spelling(labels: list[str], notes: list[str]) -> Array:
    usual: dict[str, str] = {}
    spelling = {
        label: usual.setdefault(folded(label), label) for label, _ in Counter(labels).most_common()
    }
    changed = [f"{label!r} as {word!r}" for label, word in spelling.items() if label != word]
    if changed:
        notes.append(f"Labels that differ only in case are one class: read {changed[0]}.")
    return np.array([spelling[label] for label in labels], object)
