"""From labels as a file writes them to a list of classes and an index for each example."""

from collections import Counter
from collections.abc import Callable, Sequence
from unicodedata import normalize

import numpy as np

from inkdigit.data.dataset import Array, Label
from inkdigit.data.table import is_number, is_whole
from inkdigit.errors import require

# What people call their labels, surest first.
LABEL_NAMES = (
    {"label", "labels", "target", "targets", "lbl", "lbls", "gnd"},
    {"class", "digit"},
    {"y", "category", "species", "variety", "outcome", "diagnosis"},
)
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
MAX_CLASSES = 20_000


def is_one_hot(array: Array) -> bool:
    if array.ndim != 2 or min(array.shape) < 2 or array.dtype.kind not in "biuf":
        return False
    rows = array[:1000]
    return bool(np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all())


def cleaned(values: Array, place: Callable[[int], str] = lambda row: f"row {row + 1}") -> Array:
    """One label an example, as whole numbers or as text. None may be missing."""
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
    check_slips(texts, distinct, place)
    if all(map(is_number, distinct)):
        numbers = np.array(texts, float)
        if is_whole(numbers) and len(np.unique(numbers)) == len(distinct):
            return numbers.astype(np.int64)
        require(
            len(distinct) <= max(len(texts) // 5, 2) or is_whole(numbers),
            "the labels are measurements, not classes; name the right ones with --labels",
        )
    return np.array(texts, object)


def check_slips(texts: list[str], counts: Counter[str], place: Callable[[int], str]) -> None:
    """A gap, or a stray word among numbers, must not become a class of its own."""
    words = {text for text in counts if not is_number(text)}
    missing = words & {"", "nan", "NaN", "#N/A"}
    if len(words) < len(counts) and all(word.lower() in MISSING for word in words):
        missing = words
    are_rare = 0 < len(words) == sum(counts[word] for word in words) <= len(texts) / 20
    strays = {word for word in words if len(word) > 1} if are_rare else set()
    for row, text in enumerate(texts if missing or strays else ()):
        require(text not in missing, f"{place(row)}: the label is missing")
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
    return tuple(classes.tolist()), np.split(indices.astype(np.int32), ends[:-1])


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
