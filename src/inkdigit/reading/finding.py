"""Finding the stretches of writing on a sheet."""

from itertools import compress

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.chains import bounds, chains_of
from inkdigit.reading.grids import Grid
from inkdigit.reading.ink import FAINTEST, blobs_of, box, darkness, resized
from inkdigit.reading.marks import marks_of
from inkdigit.reading.regions import Region, corners_of, mapped
from inkdigit.reading.sheet import Sheet

# Lengths are in heights of the writing.
MARGIN_ABOVE, MARGIN_BESIDE = 0.2, 0.4
SMALLEST = 7  # pixels; lower writing cannot be read
LOWEST_PAGE = 40  # pixels; a lower picture has no room for a second line
LEAST_FILL = 0.3  # of a cropped field's height, by its writing
MOST_MARKS = 30_000  # on a page; a full page of small print has a third of this


def is_small_field(sheet: Sheet) -> bool:
    """Whether a small picture is cropped around one line."""
    if len(sheet.grey) <= LOWEST_PAGE:
        return True
    _, boxes, areas = blobs_of(sheet.writing)
    heights = boxes[:, 3] - boxes[:, 1]
    if heights.max(initial=0) < LEAST_FILL * len(sheet.grey):
        return False
    main = boxes[(heights > 0.6 * heights.max()) & (areas > areas.max() / 8)]
    return bool(len(main) and main[:, 1].max() < main[:, 3].min())


def whole_of(sheet: Sheet) -> Region:
    ink = sheet.in_picture(np.argwhere(sheet.writing)[:, ::-1] + 0.5)
    return Region(corners_of(0, 0, *sheet.grey.shape[::-1]), ink)


def find_field(sheet: Sheet, phrases: list[Region]) -> Region | None:
    """The one line of a larger picture that is cropped around it, from side to side."""
    height, width = sheet.grey.shape
    spans = np.array([[p.ink[:, 1].min(), p.ink[:, 1].max()] for p in phrases]).reshape(-1, 2)
    heights = spans[:, 1] - spans[:, 0]
    if heights.max(initial=0) < LEAST_FILL * height or not is_one_line(sheet, phrases):
        return None
    top, bottom = spans[heights.argmax()]
    is_level = (spans[:, 1] > top) & (spans[:, 0] < bottom)
    is_cut_off = (spans[:, 0] < 0.03 * height) | (spans[:, 1] > 0.97 * height)
    if not (is_level | is_cut_off).all():
        return None
    top, bottom = spans[is_level, 0].min(), spans[is_level, 1].max()
    margin = MARGIN_ABOVE * (bottom - top)
    corners = corners_of(0, max(top - margin, 0), width, min(bottom + margin, height))
    return Region(corners, np.concatenate([p.ink for p in compress(phrases, is_level)]))


def is_one_line(sheet: Sheet, phrases: list[Region]) -> bool:
    """Leaving aside slivers and specks."""
    if len(phrases) < 2:
        return True
    top, bottom = np.array([sheet.bounds_of(phrase.ink)[[1, 3]] for phrase in phrases]).T
    is_main = bottom - top > 0.6 * (bottom - top).max()
    return bool(top[is_main].max() < bottom[is_main].min())


def find_in_cell(sheet: Sheet, corners: Array, phrases: list[Region]) -> Region | None:
    """A cell from wall to wall, at a height that suits its one line. None if it is clean."""
    cell = Region(sheet.in_picture(corners), np.empty((0, 2)))
    width, _ = cell.size
    if not phrases:
        inner = corners + 0.25 * (corners.mean(axis=0) - corners)
        ink, writing = (Region(inner, cell.ink).cut_from(p) for p in (sheet.ink, sheet.writing))
        is_faint = ink.max() > FAINTEST and not writing.any()  # else a neighbour's, or a speck
        return cell if is_faint else None
    ink = np.concatenate([phrase.ink for phrase in phrases])
    x, y = mapped(ink, np.linalg.inv(cell.to_picture)).T
    tall = max(np.ptp(y), 0.6 * sheet.height * sheet.scale)
    middle, half = (y.min() + y.max()) / 2, (0.5 + MARGIN_ABOVE) * tall
    left, right = min(0, x.min() - 0.1 * tall), max(width, x.max() + 0.1 * tall)
    return Region(
        mapped(corners_of(left, middle - half, right, middle + half), cell.to_picture), ink
    )


def find_phrases(sheet: Sheet, grids: list[Grid]) -> list[Region]:
    """Runs of characters that stand close together on one line, with no table's rule between."""
    if not sheet.height:
        return []
    labels, boxes = marks_of(sheet, grids)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    is_character = (heights >= max(SMALLEST, 0.3 * sheet.height)) & (widths < 15 * heights)
    characters = np.flatnonzero(is_character)[:MOST_MARKS]
    walls = np.zeros_like(sheet.writing)
    for grid in grids:
        grid.draw(walls, across=False)
    if grids:  # a cell that spans columns has no rule through it
        walls &= cv2.dilate(sheet.down, box(1.5 * sheet.height, 0.5 * sheet.height)) > 0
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
        tight = Region(sheet.in_picture(corners_of(left - 2, top - 2, right + 2, bottom + 2)), ink)
        if not len(ink) or (len(chain) == 1 and is_an_edge(tight.cut_from(sheet.grey))):
            continue
        corners = frame(ink, boxes[chain], walls)
        phrases.append(Region(sheet.in_picture(corners), sheet.in_picture(ink)))
    return phrases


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
