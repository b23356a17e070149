"""Settles two things that files leave unsaid, by comparing a sample with MNIST's own digits.

Are the images stored by rows or by columns? And do labels from 1 to 10 call the digit 0 ten, or
count each digit one too high? A wrong reading agrees with MNIST hardly more than chance does.
"""

from functools import cache
from pathlib import Path

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.arrays import read_idx
from inkdigit.data.formats.sources import InputFile
from inkdigit.data.images.fitting import reframed
from inkdigit.data.images.pixels import grey, spread
from inkdigit.data.images.spec import MNIST_FILL, background_of

MNIST_FOLDER = Path(__file__).parents[1] / "mnist"
REFERENCES = 2000
COMPARED = 200
MIN_COSINE = 0.76  # the median cosine to the nearest reference, above which images are digits
MIN_Z_SCORE = 3  # in standard deviations: how far one reading must lead the other


def relabelled(labels: Array, label_ten: str) -> Array:
    if label_ten == "zero":
        return np.where(labels == 10, 0, labels)
    return labels - 1 if label_ten == "nine" else labels


class NearestDigits:
    """Each sampled image's nearest MNIST digit, as it stands and transposed."""

    def __init__(self, images: Array, labels: Array | None) -> None:
        rows = spread(len(images), COMPARED)
        sample = grey(images[rows])
        inks = 255 - sample if background_of(sample) == "light" else sample
        framed = np.array([reframed(ink, (28, 28), MNIST_FILL) for ink in inks])
        references, digits = reference_digits()
        self.labels = None if labels is None or labels.dtype == object else labels[rows]
        self.cosines, self.digits = {}, {}
        for order, turned in ("rows", framed), ("columns", framed.swapaxes(1, 2)):
            cosines = unit_rows(turned) @ references.T
            self.cosines[order], self.digits[order] = cosines.max(1), digits[cosines.argmax(1)]

    def order_by_labels(self) -> str | None:
        """The order under which the images are the digits that their labels say, if any."""
        if self.labels is None or len(np.unique(self.labels)) < 3:
            return None
        rows, columns = (
            max((self.agreement(order, ten) for ten in ("ten", "zero", "nine")), key=np.sum)
            for order in ("rows", "columns")
        )
        return (
            winning_order(rows & ~columns, columns & ~rows)
            if max(rows.mean(), columns.mean()) > 0.5
            else None
        )

    def order_by_shapes(self) -> str | None:
        """The order under which the images look like digits, if any."""
        rows, columns = self.cosines["rows"], self.cosines["columns"]
        order = winning_order(rows > columns, columns > rows)
        return order if order and np.median(self.cosines[order]) > MIN_COSINE else None

    def is_varied(self, order: str) -> bool:
        """Whether many digits are matched. One alone proves little: a shoe on end is like a 1."""
        return np.bincount(self.digits[order]).max() <= len(self.digits[order]) / 2

    def label_ten(self, order: str) -> str:
        """How to read the labels: "ten" leaves them as they are."""
        labels, kept = np.asarray(self.labels), self.agreement(order, "ten")
        for reading in ("nine", "zero") if np.ptp(labels) else ("zero",):
            right = self.agreement(order, reading)
            changed = labels != relabelled(labels, reading)
            is_clear = right.mean() > 0.5 and right.sum() >= 5 and right.sum() > kept.sum()
            if is_clear and changed.any() and right[changed].mean() > 0.5:
                return reading
        return "ten"

    def agreement(self, order: str, label_ten: str) -> Array:
        return self.digits[order] == relabelled(np.asarray(self.labels), label_ten)


def winning_order(for_rows: Array, for_columns: Array) -> str | None:
    """The order that wins clearly, by a sign test and by three votes to one."""
    rows, columns = int(for_rows.sum()), int(for_columns.sum())
    if abs(rows - columns) <= max(MIN_Z_SCORE * (rows + columns) ** 0.5, (rows + columns) / 2):
        return None
    return "rows" if rows > columns else "columns"


@cache
def reference_digits() -> tuple[Array, Array]:
    arrays = []
    for name in "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz":
        with InputFile.of(MNIST_FOLDER / name).open() as file:
            arrays.append(read_idx(file, most=REFERENCES))
    return unit_rows(arrays[0]), arrays[1]


def unit_rows(images: Array) -> Array:
    rows = images.reshape(len(images), -1).astype(np.float32)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
