"""The four stages, one after another, and a page made of what they give."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision import Confidence, Decision, Evidence, Rule, decide_column
from inkdigit.reading.decision.thresholds import CROP_PRIOR, NUMBER_THRESHOLD
from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.detection.text import DASH, WORDS
from inkdigit.reading.geometry import ink_box
from inkdigit.reading.layout import Layout, Region, Segment, layout_of
from inkdigit.reading.layout.lines import in_lines
from inkdigit.reading.recognition import Reading, Recogniser
from inkdigit.reading.results import SURE, Box, Cell, Number, Page, Table

Columns = Mapping[int, Rule]  # of each table, from 1


@dataclass(frozen=True)
class Trace:
    """What the first three stages made of a picture."""

    sheet: Sheet
    layout: Layout
    evidence: dict[TextBox, Evidence]  # by the box of each segment

    @staticmethod
    def of(
        sheet: Sheet, lay_out: Callable[[Sheet], Layout], recogniser: Recogniser, model: Confidence
    ) -> "Trace":
        """Only numbers should shape a table, so each box is read before the sheet is laid out.

        Most cells hold one box, which is not read again.
        """
        readings: dict[tuple[float, ...], Reading] = {}

        def evidence_of(segments: list[Segment]) -> dict[TextBox, Evidence]:
            new = [each for each in segments if each.box.sides not in readings]
            found = readings_of(new, sheet, recogniser)
            readings.update(zip((each.box.sides for each in new), found, strict=True))
            return {box: Evidence(box, readings[box.sides]) for box, _ in segments}

        first = evidence_of(layout_of(sheet, [], sheet.boxes).segments)
        sheet = sheet.with_texts([first_text(first[box], model) for box in sheet.boxes])
        layout = lay_out(sheet)
        return Trace(sheet, layout, evidence_of(layout.segments))

    def evidence_in(self, regions: Sequence[Region]) -> list[list[Evidence]]:
        return [[self.evidence[each.box] for each in region.segments] for region in regions]

    def cells_in(self, column: Sequence[Region], model: Confidence) -> list[tuple[Cell, Decision]]:
        frames = self.sheet.in_picture(np.array([region.bounds.corners() for region in column]))
        frames = frames.clip(0, self.sheet.grey.shape[::-1])
        decisions = decide_column(
            self.evidence_in(column), model, CROP_PRIOR if self.layout.is_crop else 0.5
        )
        return [
            (cell_of(each, corners, region.bounds.doubts), each)
            for each, corners, region in zip(decisions, frames, column, strict=True)
        ]


def readings_of(segments: list[Segment], sheet: Sheet, recogniser: Recogniser) -> list[Reading]:
    """Among dark bars and cells, dark writing may pass for light, so that is tried both ways."""
    boxes = [each.box for each in segments]
    crops = sheet.crops(boxes, [each.frame for each in segments])
    readings = recogniser.read(crops)
    unread = [
        i for i, box in enumerate(boxes) if box.is_light and readings[i].best[1] < NUMBER_THRESHOLD
    ]
    for i, other in zip(unread, recogniser.read([255 - crops[i] for i in unread]), strict=True):
        readings[i] = other if other.best[1] >= SURE else readings[i]
    return readings


def first_text(evidence: Evidence, model: Confidence) -> str:
    if evidence.reading.spelling.strip() == DASH:
        return DASH
    if evidence.box.is_faint:
        return ""
    if model.of_number(evidence) > NUMBER_THRESHOLD:
        return evidence.reading.best[0]
    return WORDS * evidence.reading.has_letters


def cell_of(decision: Decision, corners: Array, doubts: tuple[str, ...] = ()) -> Cell:
    """`doubts` are about its place."""
    points = corners.round().astype(int)
    return Cell(
        decision.text,
        round(decision.confidence, 4),
        Box(*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist()),
        tuple((x, y) for x, y in points.tolist()),
        doubts=(*decision.doubts, *doubts),
        hypotheses=tuple(decision.hypotheses.items()),
    )


def page_of(trace: Trace, model: Confidence, expected: Rule | None, columns: Columns) -> Page:
    """Each number is in one cell or is loose, and the page's lines repeat those of the cells."""
    numbers: dict[TextBox, Number] = {}
    frames = trace.sheet.in_picture(
        np.reshape([box.corners() for box in trace.evidence], (-1, 4, 2))
    )
    corners = dict(zip(trace.evidence, frames, strict=True))

    def held(cell: Cell, constraint: Rule | None) -> Cell:
        return constraint.held(cell) if constraint else cell

    def add(cell: Cell, decision: Decision, *, is_in_table: bool) -> None:
        for text, box in decision.numbers:
            is_all = len(decision.numbers) == 1
            numbers[box] = Number(
                cell.text if is_all else text,
                cell.confidence,
                ink_box(corners[box], trace.sheet.grey),
                doubts=cell.doubts,
                hypotheses=cell.hypotheses * is_all,
                cell_box=cell.box if is_in_table else None,
            )

    tables = []
    for rows in trace.layout.tables:
        found = list(
            zip(*(trace.cells_in(column, model) for column in zip(*rows, strict=True)), strict=True)
        )
        table = Table(tuple(tuple(held(cell, expected) for cell, _ in row) for row in found))
        tables.append(table := with_columns(table, columns))
        for cells, row in zip(table.rows, found, strict=True):
            for cell, (_, decision) in zip(cells, row, strict=True):
                add(cell, decision, is_in_table=True)
    for region in trace.layout.loose:
        for segment in region.segments:
            ((cell, decision),) = trace.cells_in([Region(region.bounds, [segment])], model)
            add(held(cell, expected), decision, is_in_table=False)
    lines = tuple(tuple(map(numbers.__getitem__, line)) for line in in_lines(numbers))
    return Page(lines, tuple(tables), turned=90 * trace.sheet.turns)


def with_columns(table: Table, columns: Columns) -> Table:
    """Headers are left alone."""

    def held(number: int, cell: Cell) -> Cell:
        return columns[number].held(cell) if number in columns else cell

    headers = table.headers
    body = (tuple(map(held, range(1, len(row) + 1), row)) for row in table.rows[headers:])
    return Table((*table.rows[:headers], *body))
