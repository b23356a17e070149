"""Finding ruled tables: the corners where their rules cross."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.curves import Rule, crossings, meshes, reaches
from inkdigit.reading.ink import blobs_of
from inkdigit.reading.sheet import Sheet

MOST_CELLS = 10_000  # in one table; a finer mesh is graph paper


@dataclass(frozen=True)
class Grid:
    corners: Array  # (rows + 1, columns + 1, 2), on the sheet

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.corners) - 1, self.corners.shape[1] - 1

    @property
    def heights(self) -> Array:
        return np.diff(self.corners[..., 1], axis=0).mean(axis=1)

    @property
    def widths(self) -> Array:
        return np.diff(self.corners[..., 0], axis=1).mean(axis=0)

    def cell(self, row: int, column: int) -> Array:
        """Its corners, clockwise from the top left."""
        return self.corners[[row, row, row + 1, row + 1], [column, column + 1, column + 1, column]]

    def locate(self, points: Array) -> Array:
        """Each point's (row, column). Outside the grid these are -1, or the count."""
        (x, y), c = points.T, self.corners
        rows = sum(y > np.interp(x, rule[:, 0], rule[:, 1]) for rule in c)
        columns = sum(x > np.interp(y, rule[:, 1], rule[:, 0]) for rule in c.swapaxes(0, 1))
        return np.stack([rows, columns], axis=1) - 1

    def draw(self, mask: Array, *, across: bool) -> Array:
        """Draw the vertical rules on `mask`, and the horizontal ones if asked."""
        rules = [*self.corners.swapaxes(0, 1), *(self.corners if across else ())]
        return cv2.polylines(mask, [rule.astype(np.int32) for rule in rules], False, 1, 2)

    def holds(self, places: Array) -> Array:
        return np.asarray(((places >= 0) & (places < self.shape)).all(axis=1))


def find_grids(sheet: Sheet) -> list[Grid]:
    """From the top of the page down."""
    if not (sheet.across.any() and sheet.down.any()):
        return []
    unit = max(min(sheet.height, min(sheet.ink.shape) / 10), 10)
    _, characters, _ = blobs_of(sheet.writing)
    characters = characters[characters[:, 3] - characters[:, 1] > 0.5 * sheet.height]
    grids: list[Grid] = []
    # On squared paper, the table is made by the darker lines alone.
    for faintest in (0, 2 * np.median(sheet.down[sheet.down > 0])):
        for across, down in meshes(sheet.across > faintest, sheet.down > faintest, unit):
            grid = grid_of(across, down, unit, characters)
            if grid and is_respected(grid, characters, unit):
                middle = grid.corners.mean(axis=(0, 1))[None]
                if not any(other.holds(other.locate(middle))[0] for other in grids):
                    grids.append(grid)
    return sorted(grids, key=lambda grid: grid.corners[0, 0, 1])


def grid_of(across: list[Rule], down: list[Rule], unit: float, characters: Array) -> Grid | None:
    for _ in range(2):  # dropping a stray line can leave another with nothing to cross
        if min(len(across), len(down)) < 1 or len(across) * len(down) > MOST_CELLS:
            return None
        corners = crossings(across, down)
        on_across = np.array([reaches(r, corners[i, :, 0], unit) for i, r in enumerate(across)])
        on_down = np.array([reaches(r, corners[:, j, 1], unit) for j, r in enumerate(down)]).T
        meets = on_across & on_down
        rows, columns = meets.sum(axis=1), meets.sum(axis=0)
        across = [rule for rule, n in zip(across, rows, strict=True) if n > 0.45 * rows.max()]
        down = [rule for rule, n in zip(down, columns, strict=True) if n > 0.45 * columns.max()]
    if min(len(across), len(down)) < 2:
        return None
    x, y = crossings(across, down).mean(axis=(0, 1))
    across = sorted(across, key=lambda rule: float(rule.at(x)))
    down = sorted(down, key=lambda rule: float(rule.at(y)))
    middles = (characters[:, :2] + characters[:, 2:]) / 2
    across, down = (
        with_open_sides(across, down, unit, middles),
        with_open_sides(down, across, unit, middles[:, ::-1]),
    )
    return Grid(crossings(across, down)) if len(across) + len(down) > 4 else None


def with_open_sides(
    rules: list[Rule], others: list[Rule], unit: float, middles: Array
) -> list[Rule]:
    """Where the `others` run on past the outermost rule with writing between them, close them."""
    sides = []
    for outermost, end, outward in ((rules[0], 0, -1), (rules[-1], -1, 1)):
        overhangs = [o.places[end] - outermost.at(o.levels[end]) for o in others]
        depth = float(np.median(overhangs)) * outward
        beyond = (middles[:, 1] - outermost.at(middles[:, 0])) * outward
        is_between = (others[0].at(middles[:, 1]) < middles[:, 0]) & (
            middles[:, 0] < others[-1].at(middles[:, 1])
        )
        is_used = depth > unit and (is_between & (beyond > 0.3 * unit) & (beyond < depth)).any()
        sides.append([Rule(outermost.places, outermost.levels + depth * outward)] * bool(is_used))
    return [*sides[0], *rules, *sides[1]]


def is_respected(grid: Grid, characters: Array, unit: float) -> bool:
    """Whether the writing keeps to the cells, one line in each: on squared paper it does not."""
    if any(sizes.mean() < unit or sizes.min() <= 0 for sizes in (grid.heights, grid.widths)):
        return False
    low, high = characters[:, :2], characters[:, 2:]
    first, last = (grid.locate(low + share * (high - low)) for share in (0.25, 0.75))
    inside = grid.holds(first) & grid.holds(last)
    if not inside.any():
        return False
    cells = np.ravel_multi_index(tuple(first[inside].T), grid.shape)
    levels = (low + high)[inside, 1] / 2
    is_crowded = [np.ptp(levels[cells == cell]) > 1.2 * unit for cell in np.unique(cells)]
    if is_squared_paper(grid, len(is_crowded)):
        return False
    return bool((first != last).any(axis=1)[inside].mean() < 0.25 and np.mean(is_crowded) < 0.4)


def is_squared_paper(grid: Grid, filled: int) -> bool:
    """Many squares of one size, most of them empty."""
    heights, widths = grid.heights, grid.widths
    is_square = np.abs(np.log(np.append(heights, widths) / np.median(heights))) < 0.3
    return bool(is_square.mean() > 0.85 and len(heights) * len(widths) > max(150, 2 * filled))
