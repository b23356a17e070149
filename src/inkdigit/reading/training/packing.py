"""Labelled pictures, packed side by side into the equal-sized examples that training needs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from inkdigit.data import Examples
from inkdigit.nn import Array
from inkdigit.reading.recognition.crops import HEIGHT, MARGIN, normalised
from inkdigit.reading.recognition.notation import ALPHABET
from inkdigit.reading.recognition.recogniser import FRAME

WIDTH = 320
OPEN_ROWS = 24  # examples that are still being filled, at most
LEEWAY = np.array([-1, 2])  # frames before and after its span where a symbol may still be given
WHOLE = np.array([0.0, 0, 1, 1])


class Labelled(NamedTuple):
    """Places are shares of the picture's width and height."""

    picture: Array  # grey, dark on light
    text: str  # in ALPHABET
    spans: Array | None = None  # where each symbol starts and ends
    box: Array = WHOLE  # the writing's left, top, right and bottom
    writer: str = ""


def packed(pictures: Iterable[Labelled], row_width: int = WIDTH) -> Examples:
    """Each picture goes into the first open example that has room, squeezed if none could have."""
    rows: list[Array] = []
    symbols: list[list[tuple[int, ...]]] = []
    used: list[int] = []
    for picture, text, spans, *_ in pictures:
        image = normalised(picture, row_width - 2 * MARGIN)
        width = image.shape[1]
        recent = range(max(len(rows) - OPEN_ROWS, 0), len(rows))
        row = next((row for row in recent if used[row] + width + MARGIN <= row_width), len(rows))
        if row == len(rows):
            rows.append(np.zeros((HEIGHT, row_width, 1), np.uint8))
            symbols.append([])
            used.append(MARGIN)
        rows[row][:, used[row] : used[row] + width, 0] = image
        spans = np.tile([0, 1.1], (len(text), 1)) if spans is None else spans
        spans = spans.clip(0, 1 + MARGIN / 2 / width)
        frames = ((used[row] + spans * width) // FRAME + LEEWAY).astype(int).tolist()
        symbols[row] += [(ALPHABET.index(s), *span) for s, span in zip(text, frames, strict=True)]
        used[row] += width + MARGIN

    labels = np.zeros((len(rows), row_width // FRAME, 3), np.int32)
    for label, row_symbols in zip(labels, symbols, strict=True):
        label[: len(row_symbols)] = np.reshape(row_symbols, (-1, 3))
    return Examples(np.stack(rows), labels.swapaxes(1, 2))
