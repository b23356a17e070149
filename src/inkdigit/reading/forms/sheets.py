"""Reading one sheet of a form. Registration says where its cells lie; the rest is as for a page."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision import Confidence, Decision, Evidence, decide_column
from inkdigit.reading.decision.cells import MAYBE_NUMBER
from inkdigit.reading.decision.checks import Place
from inkdigit.reading.decision.constraints import is_name
from inkdigit.reading.decision.solving import apply_checks
from inkdigit.reading.detection import Finder, TextBox
from inkdigit.reading.forms.combs import counted, in_comb, ink_in_teeth
from inkdigit.reading.forms.fields import Field
from inkdigit.reading.forms.fingerprints import fingerprint_of
from inkdigit.reading.forms.fit import LaidSheet, find_sheets
from inkdigit.reading.forms.form import Form
from inkdigit.reading.forms.hints import read_with_print
from inkdigit.reading.forms.ink import text_box
from inkdigit.reading.forms.printing import is_original, shared_print
from inkdigit.reading.forms.strokes import by_strokes, has_stroke, has_tail, unsigned, writing_on
from inkdigit.reading.forms.ticks import MAYBE_PRINT, decide_ticks, may_hide_mark
from inkdigit.reading.layout.fields import lay_out_fields
from inkdigit.reading.pages import Trace, cell_of
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.results import NOT_A_NUMBER, Box, Cell, Page

# The share of numbers in a field; people also strike one through, or write a dash.
NUMBER_PRIOR = 0.6

SPANS = "has a box that spans a printed rule, so it may be two numbers"
WORDED = "holds writing that is not read as a number"


@dataclass(frozen=True)
class FormTrace(Trace):
    """Its sheet is of the photo laid over the form's picture, less the form's own print."""

    laid: LaidSheet
    pen: Array  # its ink, less the print and the rules
    darkness: float  # of its usual writing
    is_original: bool
    teeth: dict[Place, list[TextBox | None]]  # the ink in each of a cell's boxes for one digit
    with_print: dict[Place, str]  # what a cell reads as with its print, if that is all digits
    fingerprint: str


def trace_sheets(
    form: Form, grey: Array, finder: Finder, recogniser: Recogniser, model: Confidence
) -> list[FormTrace]:
    """One for each sheet in the picture. Raises a MisfitError if there is none."""
    sheets = find_sheets(form, grey, finder)
    return [trace_of(form, laid, finder, recogniser, model) for laid in sheets]


def trace_of(
    form: Form, laid: LaidSheet, finder: Finder, recogniser: Recogniser, model: Confidence
) -> FormTrace:
    template, boxes = laid.template, laid.template.boxes
    is_print = shared_print(laid.ink, template)
    if original := is_original(laid.ink, template):
        is_print &= ~template.in_cells
    pen = laid.ink * ~(is_print | template.ruling.on_rules)
    sheet, darkness = writing_on(laid, is_print, pen, finder)
    cells = [text_box(box, sheet) for box in boxes.values()]
    teeth = {at: ink_in_teeth(sheet, box, form.teeth[at], pen) for at, box in boxes.items()}
    lay_out = partial(lay_out_fields, cells, teeth=list(teeth.values()))
    trace = Trace.of(sheet, lay_out, recogniser, model)
    regions = zip(boxes, trace.layout.regions, strict=True)
    owned = {place: [each.box for each in region.segments] for place, region in regions}
    with_print = read_with_print(
        replace(sheet, grey=laid.grey), template, owned, is_print, recogniser
    )
    is_written = np.zeros(laid.ink.shape, bool)
    for box in (box for own in owned.values() for box in own if not box.is_faint):
        is_written[box.pixels(1 / sheet.to_picture[0, 0])] = True
    fingerprint = fingerprint_of(pen * is_written)
    return FormTrace(
        trace.sheet,
        trace.layout,
        by_strokes(trace, pen, recogniser),
        laid,
        pen,
        darkness,
        original,
        teeth,
        with_print,
        fingerprint,
    )


def fields_of(form: Form, trace: FormTrace, model: Confidence) -> Page:
    """Each cell of its page by its own ink and constraint, before any check has had its say."""
    laid, fields = trace.laid, {}
    evidence = dict(zip(laid.template.boxes, trace.evidence_in(trace.layout.regions), strict=True))
    ticks = decide_ticks(laid, form.fields)
    for name, field in form.fields.items():
        if field.page != laid.page:
            continue
        places = [(name, row) for row in range(field.rows)]
        if field.rule.kind == "tick":
            cells = [
                tick_cell(ticks[place], field, laid.template.boxes[place], trace)
                for place in places
            ]
        else:
            cells = written_cells(form, {place: evidence[place] for place in places}, trace, model)
        fields[name] = tuple(
            cell.doubted(laid.doubts[place]) if place in laid.doubts else cell
            for place, cell in zip(places, cells, strict=True)
        )
    return Page(
        (), fields=fields, turned=laid.turned, fingerprint=trace.fingerprint, form_page=laid.page
    )


def tick_cell(decision: Decision, field: Field, box: Box, trace: FormTrace) -> Cell:
    laid, parts = trace.laid, field.parts_of(box)
    cell = replace(cell_of(decision, laid.corners_of(box)), is_words=is_name(decision.text))
    is_hidden = trace.is_original and any(may_hide_mark(part, laid) for part in parts)
    return cell.doubted(MAYBE_PRINT) if is_hidden and not cell.text else cell


def in_place(evidence: list[Evidence], place: Place, trace: FormTrace) -> list[Evidence]:
    """As the form's layout bears on it."""
    if evidence and has_tail(trace.laid.template.boxes[place], trace.laid.ink, trace.darkness):
        evidence = list(map(unsigned, evidence))
    return list(map(in_comb, evidence)) if trace.teeth[place] else evidence


def written_cells(
    form: Form, evidence: dict[Place, list[Evidence]], trace: FormTrace, model: Confidence
) -> list[Cell]:
    column = [in_place(own, place, trace) for place, own in evidence.items()]
    cells, decisions = [], decide_column(column, model, NUMBER_PRIOR)
    for (place, own), decision in zip(evidence.items(), decisions, strict=True):
        rule, box = form.fields[place[0]].rule, trace.laid.template.boxes[place]
        cell = cell_of(decision, trace.laid.corners_of(box))
        if rule.kind == "words":
            cell = Cell(cell.text and NOT_A_NUMBER, 1.0, cell.box, cell.corners)
        elif (text := trace.with_print.get(place, cell.text)) != cell.text:
            cell = Cell(text, 1.0, cell.box, cell.corners)
            cell = cell if rule.kind == "id" else cell.doubted("may be print")
        elif cell.kind == "other":
            is_worded = any(e.reading.has_letters and not e.box.is_printed for e in own)
            cell = cell.doubted(WORDED) if is_worded and rule.kind else cell
        elif (inks := trace.teeth[place]) and cell.text:
            cell = counted(cell, inks, "".join(each.reading.spelling for each in own))
        elif not cell.text and has_stroke(box, trace.pen, trace.darkness):
            cell = cell.doubted(MAYBE_NUMBER)
        cell = rule.chosen(cell)
        cells.append(cell.doubted(SPANS) if cell.text and place in form.spanning else cell)
    return cells


def checked(form: Form, page: Page) -> Page:
    """A page from `fields_of`, held to the checks and rules of the fields that it has."""
    form, given = form.part_with(page.fields or {}), (page.fields or {}).items()
    cells = {(name, row): cell for name, own in given for row, cell in enumerate(own)}
    rules = {name: field.rule for name, field in form.fields.items()}
    cells, verdicts = apply_checks(form.checks, cells, rules)
    fields = {
        name: tuple(field.rule.judged(cells[name, row]) for row in range(field.rows))
        for name, field in form.fields.items()
    }
    return replace(page.with_fields(fields), checks=verdicts)
