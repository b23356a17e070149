"""Reading a page again, once a person has said which way is up, or where its tables lie."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np
from PIL import Image

from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.detection import Sheet, TextBox, detect
from inkdigit.reading.geometry import box_around
from inkdigit.reading.layout import Grid, Layout, lay_out, layout_of
from inkdigit.reading.layout.lines import in_lines, level_of
from inkdigit.reading.layout.linking import cut_at, joined
from inkdigit.reading.layout.structure import find_tables
from inkdigit.reading.pages import Trace
from inkdigit.reading.reader import Reader, grey_of
from inkdigit.reading.results import Box, Corners, Page, Table

Cells = Sequence[Sequence[Corners]]  # of a table, by row

GAP = 0.5  # heights of the writing; rows that lie further apart have a deleted one between them
FOUND = 0.9  # of an area's numbers, that a table must hold to be the one that was meant
CORE = 0.7  # of a number's width: neighbours in a column overlap by this much of it


def read_turned(reader: Reader, image: Image.Image, turned: int) -> Page:
    """`turned` is the degrees clockwise that set it upright."""
    sheet = detect(grey_of(image), reader.finder, reader.recogniser, turned // 90)
    trace = Trace.of(sheet, lay_out, reader.recogniser, reader.confidence)
    return replace(reader.finished(reader.decide(trace), image), turned=turned)


def read_area(reader: Reader, image: Image.Image, turned: int, area: Box) -> Page:
    """With one table, of all that is written in this area."""

    def in_area(sheet: Sheet, boxes: list[TextBox]) -> Layout:
        centres = sheet.in_picture(np.reshape([(box.x, box.y) for box in boxes], (-1, 2)))
        inside = list(compress(boxes, are_in(area, centres)))
        numbers = sum(box.is_number for box in inside)
        require(numbers, "no numbers were found in that area")
        grids = find_tables(sheet, inside)[0]
        ruled = next(
            (g for g in grids if sum(b.is_number for b in g.boxes) >= FOUND * numbers), None
        )
        grid = within(ruled, area, sheet) if ruled else by_gaps(inside)
        # A box that a table has doubted is no longer the same object, so its place decides.
        held = {*Grid.of(grid.xs, grid.ys, boxes).boxes} & {*inside}
        return layout_of(sheet, [grid], [box for box in boxes if box not in held])

    return read_with(in_area, reader, image, turned)


def read_layouts(reader: Reader, image: Image.Image, turned: int, layouts: Sequence[Cells]) -> Page:
    """With tables of exactly these cells."""
    places = []

    def in_cells(sheet: Sheet, free: list[TextBox]) -> Layout:
        grids = []
        for layout in layouts:
            corners = sheet.on_sheet(np.array(layout, float))
            xs, columns = edges_of(corners[..., [0, 3, 1, 2], 0].mean(axis=0), sheet.height)
            ys, rows = edges_of(corners[..., 1].mean(axis=1), sheet.height)
            inside = dict.fromkeys(Grid.of(xs, ys, free).boxes)
            free = [box for box in free if box not in inside]
            grids.append(
                Grid.of(xs, ys, (part for box in inside for part in cut_at(xs[1:-1], box)))
            )
            places.append((rows, columns))
        return layout_of(sheet, grids, free)

    page = read_with(in_cells, reader, image, turned)

    def as_given(table: Table, layout: Cells, rows: list[int], columns: list[int]) -> Table:
        return Table(
            tuple(
                tuple(
                    replace(
                        table.rows[row][column],
                        corners=corners,
                        box=box_around(np.array(corners), image.size[::-1]),
                    )
                    for column, corners in zip(columns, given, strict=True)
                )
                for row, given in zip(rows, layout, strict=True)
            )
        )

    found = zip(page.tables or (), layouts, places, strict=True)
    tables = tuple(as_given(table, layout, *place) for table, layout, place in found)
    return replace(page, tables=tables)


def read_with(
    layout: Callable[[Sheet, list[TextBox]], Layout],
    reader: Reader,
    image: Image.Image,
    turned: int,
) -> Page:
    sheet = detect(grey_of(image), reader.finder, reader.recogniser, turned // 90)
    require(sheet.boxes, "no writing was found on this page")
    trace = Trace.of(
        sheet, lambda read: layout(*joined(read)), reader.recogniser, reader.confidence
    )
    return reader.finished(reader.decide(trace), image)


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


def by_gaps(boxes: list[TextBox]) -> Grid:
    """A row for each line, and a column for each run of numbers that overlap from side to side."""
    margin = float(np.median([box.height for box in boxes])) / 3
    numbers = [box for box in boxes if box.is_number]
    cores = sorted((e.x - CORE * e.width / 2, e.x + CORE * e.width / 2) for e in numbers)
    reached = np.maximum.accumulate([end for _, end in cores]).tolist()
    gaps = zip(reached, (start for start, _ in cores[1:]), strict=False)
    xs = [(end + start) / 2 for end, start in gaps if start > end]
    ys = [(a + b) / 2 for a, b in pairwise(sorted(map(level_of, in_lines(boxes))))]
    xs = [min(e.left for e in boxes) - margin, *xs, max(e.right for e in boxes) + margin]
    ys = [min(e.top for e in boxes) - margin, *ys, max(e.bottom for e in boxes) + margin]
    return Grid.of(xs, ys, boxes)
