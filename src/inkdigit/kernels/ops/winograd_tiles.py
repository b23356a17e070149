"""Cutting images into tiles for Winograd's algorithm, and transforming those tiles.

A block of transformed tiles lies as (groups of LANES channels, entries, tiles, LANES). So the inner
loops reach a tile's entries, and an entry's tiles, at distances that are known when they compile.
"""

from collections.abc import Sequence
from functools import cache
from math import gcd, inf, prod
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkdigit.kernels.ops.gemm import WHOLE_TILES
from inkdigit.kernels.ops.im2col import pixels_of
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper
from inkdigit.kernels.runtime.plan import buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.tiles import transform_tile
from inkdigit.kernels.vectors import LANES, address_of, at, pointer_to, prefetch, stack
from inkdigit.nn import Array
from inkdigit.nn.convolution import Pair, Window

POINTS = 0, 1, -1, 2, -2, 1 / 2, -1 / 2  # small and near 1, to keep rounding errors down
SIDES = 4, 5  # of a tile of the output; larger ones were no faster, and round worse
MOST_ENTRIES = 49  # in a transformed tile; with more, rounding errors grow too large
BLOCK = WHOLE_TILES  # tiles that are transformed at a time
WRITTEN = "y", "dx"  # the arrays that are transformed back into images
PLANE = (BLOCK + 1) * LANES  # from entry to entry; odd in cache lines, to spread them


class Tiling(NamedTuple):
    """Tiles of `sides` cover the output of a convolution."""

    window: Window
    output: Pair
    sides: Pair

    @property
    def spans(self) -> Pair:
        """The sides of a tile of the input, and of any tile once it is transformed."""
        (down, across), (height, width) = self.sides, self.window.size
        return down + height - 1, across + width - 1

    @property
    def entries(self) -> int:
        return prod(self.spans)

    @property
    def in_an_image(self) -> int:
        return prod(-(-n // side) for n, side in zip(self.output, self.sides, strict=True))

    def matrices(self, name: str) -> list[Array]:
        """What transforms one of the layer's arrays, down and across."""
        return [matrices(*axis)[name] for axis in zip(self.sides, self.window.size, strict=True)]


def tiling_for(window: Window, shape: tuple[int, ...]) -> Tiling | None:
    """The one that takes the fewest multiplications, if any suits this window."""
    output = window.places(shape)
    has_overlap = [min(axis) > 1 for axis in zip(window.size, output, strict=True)]
    tilings = [Tiling(window, output, (n ** has_overlap[0], n ** has_overlap[1])) for n in SIDES]
    accurate = [
        t for t in tilings if 1 < t.entries <= MOST_ENTRIES and max(t.spans) <= len(POINTS) + 1
    ]
    if window.stride != (1, 1) or not accurate:
        return None
    return min(accurate, key=lambda tiling: tiling.in_an_image * tiling.entries)


@cache
def matrices(side: int, size: int) -> dict[str, Array]:
    """The transforms along one axis, for `side` outputs of a window of this size.

    They evaluate polynomials at some points and at infinity, and interpolate their product.
    """
    if side == 1:  # a plain sum of products
        B_T, A, G = np.eye(size), np.ones((size, 1)), np.eye(size)
    else:
        points = np.array(POINTS[: side + size - 2], float)
        others = [np.delete(points, i) for i in range(len(points))]
        B_T = np.array([*(np.r_[np.poly(rest)[::-1], 0] for rest in others), np.poly(points)[::-1]])
        A = np.vstack([np.vander(points, side, increasing=True), np.eye(side)[-1]])
        scales = [np.prod(point - rest) for point, rest in zip(points, others, strict=True)]
        G = np.vstack([np.vander(points, size, increasing=True) / np.c_[scales], np.eye(size)[-1]])
    return {"x": B_T, "y": A.T, "dy": A, "dx": B_T.T, "weights": G}


class Tiles(NamedTuple):
    """Images cut into tiles, and one part's room for a block of them in their transformed form."""

    images: Floats
    size: int  # of an image
    channels: int
    places: Ints  # where each pixel of each tile lies in its image, or -1 off the edge
    in_an_image: int
    entries: int
    each: float  # numbers in an image for each tile
    share: int  # of a block's numbers for each entry
    transform: int  # the code
    block: Floats
    columns: Ints  # where each channel lies in the block
    vectors: Ints  # the same for each vector of channels
    off_the_edge: Floats  # a pixel that stands in for those
    bias: Floats  # for y, as is the floor
    floor: float  # ReLU's, or minus infinity


def tiles_of(
    plan: Recording,
    tiling: Tiling,
    images: Array,
    name: str,
    bias: Array | None = None,
    floor: float = -inf,
) -> list[Tiles]:
    """One for each part. `name` says which of the layer's arrays this is: x, y, dy or dx.

    An array and its derivative take turns in one block.
    """
    (window, (height, width), sides), channels = tiling, images.shape[3]
    spans, margin = (tiling.spans, window.padding) if name in ("x", "dx") else (sides, (0, 0))
    padding = [(n, n + max(spans)) for n in margin]
    grid = np.pad(pixels_of(images[:1])[0], padding, constant_values=-1)
    places = table(sliding_window_view(grid, spans)[: height : sides[0], : width : sides[1]])
    group, lane = np.divmod(np.arange(channels + LANES), LANES)  # a product may run past the last
    columns, lanes = group * tiling.entries * PLANE + lane, plan.processor.lanes
    if name in WRITTEN:  # a vector must not spill into the next pixel
        lanes = gcd(channels, lanes)
    return [
        Tiles(
            images=images,
            size=images[0].size,
            channels=channels,
            places=places,
            in_an_image=tiling.in_an_image,
            entries=tiling.entries,
            each=images[0].size / tiling.in_an_image,
            share=BLOCK * images[0].size // (tiling.in_an_image * tiling.entries) + 1,
            transform=plan.threads.address(transform_kernel(name, sides, window.size, lanes)),
            block=plan.scratch((name[-1], part), columns[-1] + tiling.entries * PLANE),
            columns=table(columns),
            vectors=table(columns[:: plan.processor.lanes]),
            off_the_edge=buffer(channels),
            bias=buffer(channels) if bias is None else bias,
            floor=floor,
        )
        for part in range(plan.threads.size)
    ]


@helper
def fetch_ahead(tiles: Tiles, first: int, entry: int) -> None:
    """While one entry is multiplied, start fetching that share of the pixels of a block."""
    start = int(first * tiles.each) + entry * tiles.share
    for i in range(start, start + tiles.share, LANES):
        prefetch(at(tiles.images, i))


@cache
def transform_kernel(name: str, sides: Pair, size: Pair, lanes: int) -> Kernel:
    both = [matrices(*axis)[name] for axis in zip(sides, size, strict=True)]
    factors, to_images = str([matrix.tolist() for matrix in both]), name in WRITTEN
    pixels = prod(matrix.shape[not to_images] for matrix in both)
    ending = {"y": "activate", "dx": "add"}.get(name, "store")  # the tiles of dx overlap

    def transform(tiles: Sequence[Tiles], first: int, count: int) -> None:
        """Transform some tiles from the images to the block, or the other way."""
        own = tiles[0]
        places = stack(pointer_to(0, np.int64), pixels)
        for t in range(count):
            example, tile = divmod(np.uint32(first + t), np.uint32(own.in_an_image))
            image, inside = at(own.images, example * own.size), at(own.places, tile * pixels)
            outside = (address_of(own.off_the_edge) - address_of(image)) >> 2
            for i in range(pixels):
                places[i] = inside[i] if inside[i] >= 0 else outside
            for j in range(0, own.channels, lanes):
                plain = at(image, j), places
                entries = at(own.block, own.columns[j] + t * LANES), PLANE
                line = at(own.bias, j), own.floor
                if to_images:
                    transform_tile(plain, entries, factors, lanes, ending, line)
                else:
                    transform_tile(entries, plain, factors, lanes, ending, line)

    return Kernel(transform, name, *sides, *size, lanes)
