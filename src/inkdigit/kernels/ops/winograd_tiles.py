"""Cutting images into tiles for Winograd's algorithm, and transforming those tiles."""

from functools import cache
from math import gcd
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inkdigit.kernels.ops.gemm import WHOLE_TILES
from inkdigit.kernels.ops.im2col import pixels_of
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel, helper, invoke
from inkdigit.kernels.runtime.plan import buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.tiles import transform_tile
from inkdigit.kernels.vectors import LANES, address_of, at, prefetch, stack
from inkdigit.nn import Array
from inkdigit.nn.convolution import Pair

POINTS = 0, 1, -1, 2, -2, 1 / 2  # small and near 1, to keep rounding errors down
SIDES = 4, 5  # of a tile of the output; larger ones were no faster, and round worse
MOST_ENTRIES = (len(POINTS) + 1) ** 2
BLOCK = WHOLE_TILES  # tiles that are transformed at a time


class Tiles(NamedTuple):
    """Images cut into tiles, and each part's room for a block of them in their transformed form."""

    images: Floats
    size: int  # of an image
    channels: int
    places: Ints  # where each pixel of each tile lies in its image, or -1 off the edge
    pixels: int  # in a tile
    in_an_image: int
    entries: int
    transform: int  # the code
    scratch: Floats  # a plane for each entry, then one that stands in for pixels off the edge
    planes: Words
    rows: Ints  # of a plane: a row for each tile
    columns: Ints


@cache
def matrices(side: int) -> dict[str, Array]:
    """What transforms each of the layer's arrays.

    They evaluate polynomials at some points and at infinity, and interpolate their product.
    """
    points = np.array(POINTS[: side + 1], float)
    others = [np.delete(points, i) for i in range(len(points))]
    B_T = np.array([*(np.r_[np.poly(rest)[::-1], 0] for rest in others), np.poly(points)[::-1]])
    A = np.vstack([np.vander(points, side, increasing=True), np.eye(side)[-1]])
    scales = [np.prod(point - rest) for point, rest in zip(points, others, strict=True)]
    G = np.vstack([np.vander(points, 3, increasing=True) / np.c_[scales], [0, 0, 1]])
    return {"x": B_T, "y": A.T, "dy": A, "dx": B_T.T, "weights": np.kron(G, G)}


def side_for(output: Pair) -> int:
    """The side that takes the fewest multiplications."""
    height, width = output
    return min(SIDES, key=lambda side: -(-height // side) * -(-width // side) * (side + 2) ** 2)


def tiles_of(plan: Recording, images: Array, name: str, output: Pair, padding: Pair) -> Tiles:
    """`name` says which of the layer's arrays this is: x, y, dy or dx."""
    side, channels = side_for(output), images.shape[3]
    span, margin = (side + 2, padding) if name in ("x", "dx") else (side, (0, 0))
    grid = np.pad(pixels_of(images[:1])[0], [(n, span + n) for n in margin], constant_values=-1)
    places = sliding_window_view(grid, (span, span))[: output[0] : side, : output[1] : side]
    entries, lanes = (side + 2) ** 2, gcd(channels, plan.processor.lanes)
    plane = (BLOCK * channels // LANES | 1) * LANES  # odd in cache lines, to spread them
    return Tiles(
        images=images,
        size=images[0].size,
        channels=channels,
        places=table(places),
        pixels=span * span,
        in_an_image=places[..., 0, 0].size,
        entries=entries,
        transform=plan.threads.address(transform_kernel(name, side, lanes)),
        scratch=buffer(plan.threads.size, entries + 1, plane),
        planes=np.arange(entries, dtype=np.int64) * plane,
        rows=table(np.arange(BLOCK) * channels),
        columns=table(np.arange(channels)),
    )


@cache
def transform_kernel(name: str, side: int, lanes: int) -> Kernel:
    matrix = ";".join(" ".join(map(str, row)) for row in matrices(side)[name])
    adds = int(name == "dx")  # its tiles overlap

    def transform(y: Floats, y_places: Words, x: Floats, x_places: Words, channels: int) -> None:
        for j in range(0, channels, lanes):
            transform_tile(at(y, j), y_places, at(x, j), x_places, matrix, lanes, adds)

    return Kernel(transform, name, side, lanes)


@helper
def plane_of(tiles: Tiles, part: int, entry: int) -> Floats:
    return at(tiles.scratch, (part * (tiles.entries + 1) + entry) * tiles.planes[1])


@helper
def fetch_ahead(tiles: Tiles, block: int, entry: int) -> None:
    """While one entry is multiplied, start fetching that share of the pixels of a block."""
    each = BLOCK * tiles.size // (tiles.in_an_image * tiles.entries) + 1
    start = block * tiles.size // tiles.in_an_image + entry * each
    for i in range(start, start + each, LANES):
        prefetch(at(tiles.images, i))


@helper
def transform_block(tiles: Tiles, part: int, first: int, count: int, to_images: bool) -> None:
    """Transform some tiles from the images to the part's planes, or the other way."""
    places, off_the_edge = stack(tiles.planes, MOST_ENTRIES), plane_of(tiles, part, tiles.entries)
    for t in range(count):
        example, tile = divmod(first + t, tiles.in_an_image)
        image, own = at(tiles.images, example * tiles.size), at(tiles.places, tile * tiles.pixels)
        outside = (address_of(off_the_edge) - address_of(image)) >> 2
        for i in range(tiles.pixels):
            places[i] = own[i] if own[i] >= 0 else outside
        row = at(plane_of(tiles, part, 0), tiles.rows[t])
        if to_images:
            invoke(tiles.transform, (image, places, row, tiles.planes, tiles.channels))
        else:
            invoke(tiles.transform, (row, tiles.planes, image, places, tiles.channels))
