"""Reading a page again, once a person has said which way is up, or where its tables lie."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np
from PIL import Image

from inkdigit.errors import InkdigitError, require
from inkdigit.nn import Array
from inkdigit.reading.detection import Finder, Sheet, pose_of, sheet_of
from inkdigit.reading.geometry import box_around
from inkdigit.reading.reader import Reader
from inkdigit.reading.results import Box, Corners, Page, Table
from inkdigit.reading.tables import Grid, find_tables
from inkdigit.reading.tables.lines import in_lines, level_of
from inkdigit.reading.words import with_words
from inkdigit.reading.writing import Writing, read_entries, stretch_of

Layout = Sequence[Sequence[Corners]]  # a table's cells, by row

GAP = 0.5  # heights of the writing; rows that lie further apart have a deleted one between them
OVERSHOOT = 0.22  # of an entry's width: what runs less far past a column's edge is not cut off
FOUND = 0.9  # of an area's numbers, that a table must hold to be the one that was meant
CORE = 0.7  # of a number's width: neighbours in a column overlap by this much of it


def read_turned(reader: Reader, image: Image.Image, turned: int) -> Page:
    """`turned` is the degrees clockwise that set it upright."""
    if not (found := analysed(reader, image, turned)):
        return Page((), (), turned=turned)
    return finished(reader, reader.sheet_page(*found), image)


def read_area(reader: Reader, image: Image.Image, turned: int, area: Box) -> Page:
    """With one table, of all that is written in this area."""
    sheet, writings = analysed_or_refused(reader, image, turned)
    centres = sheet.in_picture(np.reshape([(w.entry.x, w.entry.y) for w in writings], (-1, 2)))
    inside = list(compress(writings, are_in(area, centres)))
    numbers = {each for each in inside if each.is_number}
    require(numbers, "no numbers were found in that area")
    whole = (
        grid
        for grid in find_tables(sheet, inside)[0]
        if len(numbers & {*grid.writings}) >= FOUND * len(numbers)
    )
    ruled = next(whole, None)
    grid = within(ruled, area, sheet) if ruled else by_gaps(inside)
    # Writing that a table has joined or split is no longer the same object, so its place decides.
    held = {*Grid.of(grid.xs, grid.ys, writings).writings} & {*inside}
    page = reader.page_of(sheet, [grid], [each for each in writings if each not in held])
    return finished(reader, page, image)


def read_layouts(
    reader: Reader, image: Image.Image, turned: int, layouts: Sequence[Layout]
) -> Page:
    """With tables of exactly these cells."""
    sheet, free = analysed_or_refused(reader, image, turned)
    grids, places = [], []
    for layout in layouts:
        corners = sheet.on_sheet(np.array(layout, float))
        xs, columns = edges_of(corners[..., [0, 3, 1, 2], 0].mean(axis=0), sheet.height)
        ys, rows = edges_of(corners[..., 1].mean(axis=1), sheet.height)
        inside = Grid.of(xs, ys, free).writings
        free = [each for each in free if each not in inside]
        grids.append(Grid.of(xs, ys, cut_at(xs[1:-1], inside, reader, sheet)))
        places.append((rows, columns))
    page = reader.page_of(sheet, grids, free)

    def as_given(table: Table, layout: Layout, rows: list[int], columns: list[int]) -> Table:
        return Table(
            tuple(
                tuple(
                    replace(
                        table.rows[row][column],
                        corners=corners,
                        box=box_around(np.array(corners), sheet.grey.shape),
                    )
                    for column, corners in zip(columns, given, strict=True)
                )
                for row, given in zip(rows, layout, strict=True)
            )
        )

    found = zip(page.tables or (), layouts, places, strict=True)
    tables = tuple(as_given(table, layout, *place) for table, layout, place in found)
    return finished(reader, replace(page, tables=tables), image)


def analysed(reader: Reader, image: Image.Image, turned: int) -> tuple[Sheet, list[Writing]] | None:
    finder, grey = Finder.load(), np.asarray(image.convert("L"))
    pose = pose_of(finder, grey)
    if not (sheet := sheet_of(finder, grey, pose, turned // 90) if pose else None):
        return None
    writings = read_entries(reader.recogniser, sheet, sheet.entries)
    return sheet, [each for each in writings if each.is_written]


def analysed_or_refused(
    reader: Reader, image: Image.Image, turned: int
) -> tuple[Sheet, list[Writing]]:
    if found := analysed(reader, image, turned):
        return found
    raise InkdigitError("no writing was found on this page")


def finished(reader: Reader, page: Page, image: Image.Image) -> Page:
    return with_words(page, image) if reader.words else page


def edges_of(sides: Array, height: float) -> tuple[list[float], list[int]]:
    """The edges of a grid, and each given row's index in it. `sides` has two starts, two ends."""
    starts, ends = sides[:, :2].mean(axis=1).tolist(), sides[:, 2:].mean(axis=1).tolist()
    edges, indices = starts[:1], []
    for start, end in zip(starts, ends, strict=True):
        if start > edges[-1] + GAP * height:
            edges.append(start)
        else:
            edges[-1] = (edges[-1] + start) / 2
        indices.append(len(edges) - 1)
        edges.append(max(end, edges[-1]))
    return edges, indices


def cut_at(xs: list[float], writings: list[Writing], reader: Reader, sheet: Sheet) -> list[Writing]:
    """What lies across an edge was two numbers, or the person would not have put one there."""
    kept, pieces = [], []
    for writing in writings:
        entry = writing.entry
        slack = OVERSHOOT * max(entry.width, entry.height)
        if not (cuts := [x for x in xs if entry.left + slack < x < entry.right - slack]):
            kept.append(writing)
            continue
        for left, right in pairwise([entry.left, *cuts, entry.right]):
            margins = entry.margins[0] * (left not in cuts), entry.margins[1] * (right not in cuts)
            pieces.append(replace(stretch_of(entry, left, right), margins=margins, is_cut=True))
    return kept + read_entries(reader.recogniser, sheet, pieces)


def are_in(area: Box, points: Array) -> Array:
    return np.asarray(((points >= area[:2]) & (points <= area.corners[2])).all(axis=-1))


def within(grid: Grid, area: Box, sheet: Sheet) -> Grid:
    """Less the empty rows and columns of its rules that lie outside the area."""
    middles = (np.convolve(edges, [0.5, 0.5], "valid") for edges in (grid.xs, grid.ys))
    centres = sheet.in_picture(np.stack(np.meshgrid(*middles), axis=2))
    is_kept = are_in(area, centres)
    is_kept[tuple(zip(*grid.cells, strict=True))] = True
    rows, columns = (np.flatnonzero(is_kept.any(axis=axis)).tolist() for axis in (1, 0))
    cells = {(r - rows[0], c - columns[0]): cell for (r, c), cell in grid.cells.items()}
    return Grid(grid.xs[columns[0] : columns[-1] + 2], grid.ys[rows[0] : rows[-1] + 2], cells)


def by_gaps(writings: list[Writing]) -> Grid:
    """A row for each line, and a column for each run of numbers that overlap from side to side."""
    entries = [each.entry for each in writings]
    margin = float(np.median([entry.height for entry in entries])) / 3
    numbers = [each.entry for each in writings if each.is_number]
    cores = sorted((e.x - CORE * e.width / 2, e.x + CORE * e.width / 2) for e in numbers)
    reached = np.maximum.accumulate([end for _, end in cores]).tolist()
    gaps = zip(reached, (start for start, _ in cores[1:]), strict=False)
    xs = [(end + start) / 2 for end, start in gaps if start > end]
    ys = [(a + b) / 2 for a, b in pairwise(sorted(map(level_of, in_lines(writings))))]
    xs = [min(e.left for e in entries) - margin, *xs, max(e.right for e in entries) + margin]
    ys = [min(e.top for e in entries) - margin, *ys, max(e.bottom for e in entries) + margin]
    return Grid.of(xs, ys, writings)
