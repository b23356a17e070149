"""Labelled strips, packed side by side into the equal-sized examples that training needs."""

from collections.abc import Iterable

import numpy as np

from inkdigit.data import Examples
from inkdigit.nn import Array
from inkdigit.reading.strips import ALPHABET, HEIGHT, MARGIN

WIDTH = 208
OPEN_ROWS = 16  # examples that are still being filled, at most


def packed(lessons: Iterable[tuple[Array, str]]) -> Examples:
    """Each strip goes into the first open example that has room for it."""
    rows: list[Array] = []
    texts: list[str] = []
    used: list[int] = []
    for strip, text in lessons:
        width = strip.shape[1]
        recent = range(max(len(rows) - OPEN_ROWS, 0), len(rows))
        row = next((row for row in recent if used[row] + width + MARGIN <= WIDTH), len(rows))
        if row == len(rows):
            rows.append(np.zeros((HEIGHT, WIDTH, 1), np.uint8))
            texts.append("")
            used.append(MARGIN)
        rows[row][:, used[row] : used[row] + width, 0] = strip
        texts[row] += text
        used[row] += width + MARGIN

    labels = np.zeros((len(rows), WIDTH // 2), np.int32)
    for label, text in zip(labels, texts, strict=True):
        label[: len(text)] = [ALPHABET.index(symbol) for symbol in text]
    return Examples(np.stack(rows), labels)
