"""The connected parts of a map."""

from collections.abc import Iterator

import cv2
import numpy as np

from inkdigit.nn import Array


def components(mask: Array, fewest: int = 1) -> Iterator[tuple[Array, Array]]:
    """The x and y of each part's pixels, for parts with at least `fewest` of them."""
    mask = np.ascontiguousarray(mask).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    pixels = np.flatnonzero(mask)
    y, x = np.divmod(pixels[np.argsort(labels.ravel()[pixels], kind="stable")], mask.shape[1])
    ends = np.cumsum(stats[1:, cv2.CC_STAT_AREA]).tolist()
    for start, end in zip([0, *ends], ends, strict=False):
        if end - start >= fewest:
            yield x[start:end], y[start:end]
