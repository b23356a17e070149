"""The connected parts of a map."""

from collections.abc import Iterator

import cv2
import numpy as np

from inkdigit.nn import Array


def components(mask: Array, fewest: int = 1) -> Iterator[tuple[Array, Array]]:
    """The x and y of each part's pixels, for parts with at least `fewest` of them."""
    mask = np.ascontiguousarray(mask)
    pixels = np.flatnonzero(mask)
    labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1].ravel()[pixels]
    y, x = np.divmod(pixels[np.argsort(labels, kind="stable")], mask.shape[1])
    ends = np.cumsum(np.bincount(labels)[1:]).tolist()
    for start, end in zip([0, *ends], ends, strict=False):
        if end - start >= fewest:
            yield x[start:end], y[start:end]
