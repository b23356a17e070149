"""Reading a page again, once a person has said which way is up, or where its tables lie."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from itertools import compress, pairwise, takewhile

import numpy as np
from PIL import Image

from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.detection import Sheet, TextBox, detect
from inkdigit.reading.layout import Grid, Layout, lay_out, layout_of
from inkdigit.reading.layout.lines import in_lines, level_of
from inkdigit.reading.layout.linking import cut_at
from inkdigit.reading.layout.regions import joined
from inkdigit.reading.layout.structure import find_tables
from inkdigit.reading.pages import Trace
from inkdigit.reading.quads import cell_at, centre_of, holds
from inkdigit.reading.reader import Reader, grey_of
from inkdigit.reading.results import Box, Cell, Number, Page, Table
from inkdigit.reading.table_edits import TableEdit

# Heights of the writing; rows that lie further apart have a deleted one between them.
DELETED_ROW_GAP = 0.5
LEAST_FOUND_SHARE = 0.9  # of an area's numbers, that a table must hold to be the one that was meant
COLUMN_OVERLAP = 0.7  # of a number's width: neighbours in a column overlap by this much of it


def read_turned(reader: Reader, image: Image.Image, turned: int) -> Page:
    """`turned` is the degrees clockwise that set it upright."""
    sheet = detect(grey_of(image), reader.finder, reader.recogniser, turned // 90)
    trace = Trace.of(sheet, lay_out, reader.recogniser, reader.confidence)
    return replace(reader.finished(reader.decide(trace), image), turned=turned)


def read_area(reader: Reader, image: Image.Image, page: Page, area: Box) -> Page:
    """With one table of all that is written in this area, in place of any that reach into it."""

    def in_area(sheet: Sheet, boxes: list[TextBox]) -> Layout:
        centres = sheet.in_picture(np.reshape([(box.x, box.y) for box in boxes], (-1, 2)))
        inside = list(compress(boxes, are_in(area, centres)))
        numbers = sum(box.is_number for box in inside)
        require(numbers, "no numbers were found in that area")
        grids = find_tables(sheet, inside)[0]
        ruled = next(
            (g for g in grids if sum(b.is_number for b in g.boxes) >= LEAST_FOUND_SHARE * numbers),
            None,
        )
        grid = within(ruled, area, sheet) if ruled else by_gaps(inside)
        # A box that a table has doubted is no longer the same object, so its place decides.
        held = {*Grid.of(grid.xs, grid.ys, boxes).boxes} & {*inside}
        return layout_of(sheet, [grid], [box for box in boxes if box not in held])

    def is_clear(table: Table) -> bool:
        cells = (cell for row in table.rows for cell in row)
        return not any(holds(area.corners, centre_of(cell.frame(0))) for cell in cells)

    found, old = read_with(in_area, reader, image, page.turned), page.tables or ()
    index, kept = len([*takewhile(is_clear, old)]), [*filter(is_clear, old)]
    return linked(replace(found, tables=(*kept[:index], *(found.tables or ()), *kept[index:])))


def read_edited(reader: Reader, image: Image.Image, page: Page, edit: TableEdit) -> Page:
    """Only the new cells are read, so that the others stay as the person has seen them."""
    tables, kept = edit.applied(page.tables or ()), {cell.box for cell in page.cells}
    edited = page.with_tables(tables)
    if all(cell.box in kept or cell.is_spacer for cell in edited.cells if isinstance(cell, Cell)):
        return edited
    return read_as_laid_out(reader, image, edited, kept)


def read_as_laid_out(
    reader: Reader, image: Image.Image, page: Page, kept: Container[Box] = ()
) -> Page:
    """With the same cells and loose numbers, so what was deleted from a table stays out."""
    grids = [
        [[cell for cell in row if not cell.is_spacer] for row in t.rows] for t in page.tables or ()
    ]
    grids = [rows for grid in grids if (rows := [*filter(None, grid)])]
    places: list[tuple[list[int], list[int]]] = []

    def in_cells(sheet: Sheet, free: list[TextBox]) -> Layout:
        found = []
        for grid in grids:
            corners = sheet.on_sheet(np.array([[c.frame(0) for c in row] for row in grid], float))
            xs, columns = edges_of(corners[..., [0, 3, 1, 2], 0].mean(axis=0), sheet.height)
            ys, rows = edges_of(corners[..., 1].mean(axis=1), sheet.height)
            inside = dict.fromkeys(Grid.of(xs, ys, free).boxes)
            free = [box for box in free if box not in inside]
            parts = (part for box in inside for part in cut_at(xs[1:-1], box))
            found.append(Grid.of(xs, ys, parts))
            places.append((rows, columns))
        return layout_of(sheet, found, free)

    found = read_with(in_cells, reader, image, page.turned)
    fresh: dict[Box, Number] = {
        cell.box: replace(table.rows[row][column], box=cell.box, corners=cell.corners)
        for grid, table, (rows, columns) in zip(grids, found.tables or (), places, strict=True)
        for row, given in zip(rows, grid, strict=True)
        for column, cell in zip(columns, given, strict=True)
    }
    loose = [number for line in found.outside_tables for number in line]

    def again(old: Number) -> Number:
        if old.box in kept or isinstance(old, Cell):
            return old if old.box in kept else fresh.get(old.box, old)
        return cell_at(loose, centre_of(old.box.corners)) or old

    inside = (tuple(n for n in line if n.is_in_table) for line in found.lines)
    page = replace(page, lines=page.outside_tables).with_cells(again)
    return linked(replace(page, lines=(*inside, *linked(page).outside_tables)))


def linked(page: Page) -> Page:
    """Each number with the cell that it now lies in. One that has lost its cell goes."""
    cells = [cell for table in page.tables or () for row in table.rows for cell in row]
    cells = [cell for cell in cells if not cell.is_spacer]

    def in_line(numbers: Iterable[Number]) -> Iterator[Number]:
        for number in numbers:
            near = (cell for cell in cells if cell.box.holds(number.box))
            if cell := cell_at(near, centre_of(number.box.corners)):
                yield replace(number, cell_box=cell.box)
            elif not number.is_in_table:
                yield number

    return replace(page, lines=tuple(filter(None, (tuple(in_line(line)) for line in page.lines))))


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
        if start > edges[-1] + DELETED_ROW_GAP * height:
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
    cores = sorted(
        (e.x - COLUMN_OVERLAP * e.width / 2, e.x + COLUMN_OVERLAP * e.width / 2) for e in numbers
    )
    reached = np.maximum.accumulate([end for _, end in cores]).tolist()
    gaps = zip(reached, (start for start, _ in cores[1:]), strict=False)
    xs = [(end + start) / 2 for end, start in gaps if start > end]
    ys = [(a + b) / 2 for a, b in pairwise(sorted(map(level_of, in_lines(boxes))))]
    xs = [min(e.left for e in boxes) - margin, *xs, max(e.right for e in boxes) + margin]
    ys = [min(e.top for e in boxes) - margin, *ys, max(e.bottom for e in boxes) + margin]
    return Grid.of(xs, ys, boxes)
