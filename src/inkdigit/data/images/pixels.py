"""Decides whether numbers are images, of what shape, and on what scale."""

from collections.abc import Sequence
from contextlib import suppress
from math import isqrt, prod

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.errors import InkdigitError, require

SAMPLE = 400
SMALLEST_SIDE = 8
FEWEST_TO_JUDGE = 20  # images; fewer may all happen to be faint
VALUES_AT_ONCE = 2**16  # few enough to stay in the cache
MIN_CONTRAST = 16  # grey levels from the paper; anything fainter is a stain or an artefact of JPEG
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
ROUNDING = 0.14  # of a grey level: what writing 0-1 or -1 to 1 with three decimals can lose


def spread(count: int, most: int = SAMPLE) -> Array:
    """A fixed sample of row numbers. It is random, as files are often sorted or interleaved."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def border(images: Array) -> Array:
    return np.concatenate([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]], axis=1)


def grey(images: Array) -> Array:
    """(examples, height, width), in float32."""
    if images.shape[3] in (3, 4):
        return images[..., :3].astype(np.float32) @ LUMA
    return images.mean(axis=3, dtype=np.float32)


def square_side(count: int) -> int:
    """The side of the square image with this many pixels, or 0 if there is none."""
    side = isqrt(max(count, 0))
    return side if side * side == count and side >= SMALLEST_SIDE else 0


def likeness(rows: Array, gap: int) -> float:
    """The correlation between values that are `gap` apart in a row."""
    centred = rows - rows.mean(axis=0 if len(rows) > 4 else None, dtype=float)
    return float((centred[:, gap:] * centred[:, :-gap]).mean() / ((centred**2).mean() or 1))


def is_smooth(rows: Array) -> bool:
    """In a square image, a value resembles the one a side away more than those in between."""
    side = square_side(rows.shape[1])
    below = likeness(rows, side)
    return below > 0.25 and below > likeness(rows, side // 2) + 0.1


def looks_like_images(rows: Array) -> bool:
    """Whether flat rows are square images, and not a table that has that many columns by chance."""
    if not square_side(rows.shape[1]):
        return False
    return is_smooth(rows) or (rows.shape[1] == 784 and rows.min() >= -1 and rows.max() <= 255)


def as_images(inputs: Array, shape: tuple[int, ...] | None) -> Array:
    """As (examples, height, width, channels). Flat rows are square unless `shape` is given."""
    if inputs.ndim == 4 and inputs.shape[1] in (1, 3) and inputs.shape[3] > 4:
        inputs = np.moveaxis(inputs, 1, 3)
    if inputs.ndim > 2 and (shape is None or shape == (*inputs.shape[1:], 1)[:3]):
        return inputs if inputs.ndim == 4 else inputs[..., None]
    count = prod(inputs.shape[1:])
    height, width, channels = shape or (isqrt(count), isqrt(count), 1)
    require(
        count == height * width * channels,
        f"has {count} values an example, which do not make a {height}x{width}x{channels} image",
    )
    rows = inputs.reshape(len(inputs), count)
    sample = rows[spread(len(rows))]
    if channels > 1 and likeness(sample, width) > likeness(sample, width * channels):
        planes = rows.reshape(-1, channels, height, width)  # all the red first, as in CIFAR
        return np.moveaxis(planes, 1, 3)
    return rows.reshape(-1, height, width, channels)


def check_finite(inputs: Array) -> None:
    if inputs.dtype.kind == "f" and not max(-inputs.min(), inputs.max()) < np.finfo("f4").max:
        rows = (np.abs(row).max() < np.finfo("f4").max for row in inputs)
        number = next(number for number, is_good in enumerate(rows, 1) if not is_good)
        raise InkdigitError(f"row {number} has a value that is missing (NaN) or infinite")


def pixel_ranges(splits: Sequence[Array]) -> list[tuple[float, float]]:
    """Each split's own range, as two files may be scaled apart; or else the one that suits all."""
    with suppress(InkdigitError):
        if all(split.any() for split in splits[1:]):
            return [pixel_range([split]) for split in splits]
    return [pixel_range(splits)] * len(splits)


def pixel_range(splits: Sequence[Array]) -> tuple[float, float]:
    """The values that stand for 0 and 255, judged from all the images at once."""
    low, high = min(float(s.min()) for s in splits), max(float(s.max()) for s in splits)
    # Resampling overshoots, so each range is allowed a margin.
    if low >= -0.25 and high <= 1.25:
        return 0, 1
    if -1.5 <= low <= -0.9 and high <= 1.5:
        return -1, 1
    if low == 0 and high in (15, 16) and splits[0].shape[1:3] == (8, 8):  # UCI's optical digits
        return 0, 16
    may_be_faint = splits[0].dtype == np.uint8 and len(splits[0]) < FEWEST_TO_JUDGE
    if (low >= -64 and 64 <= high <= 320) or may_be_faint:
        return 0, 255
    if splits[0].dtype == np.uint16 and high >= 2**14:
        return 0, 2**16 - 1
    raise InkdigitError(
        f"the values run from {low:.4g} to {high:.4g}, which is no usual range for pixels; "
        f"give it as --pixel-range={low:.4g},{high:.4g}, or read plain features with --shape table"
    )


def rescaled(images: Array, low: float, high: float) -> Array:
    """From 0 to 255: as bytes if that loses nothing, and else as float32."""
    if images.dtype == np.uint8 and (low, high) == (0, 255):
        return np.ascontiguousarray(images)
    step = max(VALUES_AT_ONCE // prod(images.shape[1:]), 1)
    result: Array = np.empty(images.shape, np.uint8)
    for start in range(0, len(images), step):
        exact = (images[start : start + step] - np.float32(low)) * (255 / (high - low))
        whole = np.rint(exact).clip(0, 255)
        if np.abs(exact - whole).max() > ROUNDING:
            break
        result[start : start + step] = whole
    else:
        return result
    result = images.astype(np.float32, order="C")
    result -= low
    result *= 255 / (high - low)
    return result
