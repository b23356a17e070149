"""Finding the stretches of writing on a sheet."""

from dataclasses import replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.chains import bounds, chains_of
from inkdigit.reading.grids import Grid
from inkdigit.reading.ink import FAINTEST, box, darkness, resized
from inkdigit.reading.marks import marks_of
from inkdigit.reading.regions import Region, box_around, corners_of
from inkdigit.reading.sheet import Sheet

# Lengths are in heights of the writing.
MARGIN_ABOVE, MARGIN_BESIDE = 0.2, 0.4
SMALLEST = 7  # pixels; lower writing cannot be read
MOST_MARKS = 30_000  # on a page; a full page of small print has a third of this


def find_phrases(sheet: Sheet, grids: list[Grid]) -> list[Region]:
    """Runs of characters that stand close together on one line, with no table's rule between."""
    if not sheet.height:
        return []
    labels, boxes = marks_of(sheet, grids)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    is_character = (heights >= max(SMALLEST, 0.3 * sheet.height)) & (widths < 15 * heights)
    characters = np.flatnonzero(is_character)[:MOST_MARKS]
    walls = walls_of(sheet, grids)
    chains = [characters[chain] for chain in chains_of(boxes[characters], walls)]

    phrases, is_taken = [], np.zeros(len(boxes), bool)
    for chain in sorted(chains, key=lambda chain: -heights[chain].sum()):
        if is_taken[chain].all():
            continue
        members = np.union1d(chain, satellites(boxes, chain, is_taken))
        is_taken[members] = True
        left, top, right, bottom = bounds(boxes[members])
        window = np.s_[top:bottom, left:right]
        mask = np.isin(labels[window], members + 1) & (sheet.writing[window] > 0)
        ink = np.argwhere(mask)[:, ::-1] + (left + 0.5, top + 0.5)
        if len(ink) and not (len(chain) == 1 and is_solid(mask)):
            corners = frame(ink, boxes[chain], walls)
            phrase = Region(sheet.in_picture(corners), sheet.in_picture(ink))
            phrases += lone_mark(sheet, phrase) if len(chain) == 1 else [phrase]
    return phrases


def walls_of(sheet: Sheet, grids: list[Grid]) -> Array:
    """A mask of the tables' vertical rules, with gaps where a cell spans columns."""
    walls = np.zeros_like(sheet.writing)
    if not grids:
        return walls
    for grid in grids:
        grid.draw(walls, across=False)
    inked = (np.maximum(sheet.ink, sheet.down) > FAINTEST // 3).view(np.uint8)
    near = cv2.dilate(inked, box(0.2 * sheet.height, 0.4 * sheet.height))
    return walls & cv2.morphologyEx(near, cv2.MORPH_OPEN, box(1.6 * sheet.height, 1))


def is_solid(mask: Array) -> bool:
    """A blot, or a blank sheet on a dark desk. A tiny digit may blur shut, so it does not count."""
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3).max()
    return bool(2 * depth > max(0.5 * max(mask.shape), 2 * SMALLEST))


def lone_mark(sheet: Sheet, phrase: Region) -> list[Region]:
    """Nothing if it is a sliver of some edge; a suspect if it is a speck, or is cut off."""
    x, y, width, height = box_around(phrase.ink, sheet.grey.shape)
    patch = sheet.grey[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
    is_edge = is_an_edge(patch)
    if is_edge and min(width, height) < 0.3 * max(width, height):
        return []
    room = min(x, y, sheet.grey.shape[1] - x - width, sheet.grey.shape[0] - y - height)
    is_speck = height < 0.5 * sheet.height * sheet.scale
    return [replace(phrase, is_suspect=is_edge or is_speck or room < 2)]


def is_an_edge(patch: Array) -> bool:
    """A corner of the sheet, a fingertip or a fold is no darker than what lies on its one side."""
    patch = resized(patch, 32 / max(patch.shape))
    ink = darkness(patch, 21)
    return bool(patch.min() > (patch + ink).min() - 0.25 * ink.max())


def satellites(boxes: Array, chain: Array, is_taken: Array) -> Array:
    """The small marks that belong with a chain: points, a minus sign, the loose bar of a 5."""
    left, top, right, bottom = bounds(boxes[chain])
    height = np.median(boxes[chain, 3] - boxes[chain, 1])
    sizes, middles = boxes[:, 2:] - boxes[:, :2], (boxes[:, 1] + boxes[:, 3]) / 2
    is_level = (top - 0.15 * height < middles) & (middles < bottom + 0.1 * height)
    is_near = (boxes[:, 2] > left - 0.6 * height) & (boxes[:, 0] < right + 0.3 * height)
    is_small = (sizes[:, 1] < 0.6 * height) & (sizes[:, 0] < 1.5 * height)
    return np.flatnonzero(is_level & is_near & is_small & (sizes.max(1) > height / 12) & ~is_taken)


def frame(ink: Array, characters: Array, walls: Array) -> Array:
    """Corners around the ink that follow the line's own slope, with margins short of any wall."""
    x, y = ((characters[:, :2] + characters[:, 2:]) / 2).T
    is_long = len(x) >= 3 and np.ptp(x) > 2 * np.median(characters[:, 3] - characters[:, 1])
    slope = np.polyfit(x, y, 1)[0] if is_long else 0.0
    if np.ptp(ink[:, 1] - slope * ink[:, 0]) > 0.9 * np.ptp(ink[:, 1]):
        slope = 0.0
    levels = ink[:, 1] - slope * ink[:, 0]
    height = np.ptp(levels) + 1
    first, last, row = int(ink[:, 0].min()), int(ink[:, 0].max()), walls[int(y.mean())]
    before, after = np.flatnonzero(row[:first]), np.flatnonzero(row[last:]) + last
    corners = corners_of(
        max([first - MARGIN_BESIDE * height, *before[-1:] + 1]),
        levels.min() - MARGIN_ABOVE * height,
        min([last + 1 + MARGIN_BESIDE * height, *after[:1] + 1]),
        levels.max() + MARGIN_ABOVE * height,
    )
    corners[:, 1] += slope * corners[:, 0]
    return corners
