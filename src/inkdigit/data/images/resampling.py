"""Bicubic resampling, as MATLAB's `imresize` does it, so that the course's 20x20 set is ours."""

from functools import lru_cache

import numpy as np

from inkdigit.data.dataset import Array

CUBIC_REACH = 2  # pixels on each side


def resized(planes: Array, size: tuple[int, ...]) -> Array:
    """With the last two axes at this size, in float32. Overshoots are not clipped."""
    if planes.shape[-2:] != size:
        down, across = map(resampling_matrix, planes.shape[-2:], size)
        planes = down @ planes @ across.T
    return planes.astype(np.float32, copy=False)


@lru_cache(maxsize=64)
def resampling_matrix(old: int, new: int) -> Array:
    """Each new pixel's weights on the old ones, of which the first and last repeat outwards."""
    width = max(old / new, 1)  # a shrinking filter is widened, against aliasing
    margin = int(CUBIC_REACH * width) + 1
    centres, sources = old / new * (np.arange(new) + 0.5) - 0.5, np.arange(-margin, old + margin)
    weights = keys_cubic((centres[:, None] - sources) / width)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.add.reduceat(weights, [0, *range(margin + 1, margin + old)], axis=1)


def keys_cubic(distance: Array) -> Array:
    d = np.abs(distance)
    near, far = 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2
    return np.select([d <= 1, d < CUBIC_REACH], [near, far])
