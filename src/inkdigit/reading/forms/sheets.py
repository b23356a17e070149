"""Reading one sheet of a form. Registration says where its cells lie; the rest is as for a page."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import cv2
import numpy as np

from inkdigit.errors import InkdigitError, require
from inkdigit.nn import Array
from inkdigit.reading.decision import Confidence, decide_column
from inkdigit.reading.decision.solving import apply_checks
from inkdigit.reading.detection import Finder, Sheet, TextBox
from inkdigit.reading.detection.pyramid import Survey, scaled
from inkdigit.reading.detection.sheet import sheet_of
from inkdigit.reading.detection.text import around
from inkdigit.reading.forms.fingerprints import fingerprint_of
from inkdigit.reading.forms.form import Form
from inkdigit.reading.forms.printing import is_in_place, is_original, shared_print
from inkdigit.reading.forms.registration import FITS, FITS_WELL, darkness, register
from inkdigit.reading.forms.template import STROKE, Template, slices
from inkdigit.reading.geometry import resized
from inkdigit.reading.layout.fields import lay_out_fields
from inkdigit.reading.pages import Trace, cell_of
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.results import NOT_A_NUMBER, Box, Cell, Page

CELL_HEIGHT = 30  # pixels, at which a usual cell is first shown to the finder
EXPECTED = 0.8  # the share of what is written in a field that is a number, as one was asked for
SMALLEST_PRINT = 16  # pixels of the frame; smaller print is a hint to the writer, not a value
IN_VIEW = 0.97  # the share of a cell that the photo must show
MOST_ASTRAY = 0.5  # of the cells; a thumb or a fold hides fewer, and another layout moves more
MISFIT = "does not fit the form: its print or its rules are not the same"


@dataclass(frozen=True)
class FormTrace(Trace):
    """Its sheet is of the photo laid over the form's picture, less the form's own print."""

    places: Array  # in the photo, of each pixel of that
    doubts: dict[int, str]  # about each cell's place, by its index
    with_print: dict[int, str]  # what a cell reads as with its print, if that is all digits
    fingerprint: str


def trace_sheet(
    form: Form, grey: Array, finder: Finder, recogniser: Recogniser, model: Confidence
) -> FormTrace:
    """Raises an InkdigitError if it is not a sheet of this form."""
    template = form.template
    registration = register(template.landmarks, template.focus, grey)
    if registration is None:
        raise InkdigitError("is not a sheet of this form, or is too blurred to be matched to it")
    require(registration.fit >= FITS, MISFIT)
    places = np.ascontiguousarray(registration.places(template.shape)[template.window])
    ink = darkness(flat := laid_out(grey, places), STROKE)
    in_view = cv2.inRange(places, (-1, -1), (grey.shape[1], grey.shape[0])) > 0
    doubts = doubts_of(ink, in_view, template, registration.near)
    is_print = shared_print(ink, template)
    is_print &= template.cells == 0 if is_original(ink, template) else True
    paper = cv2.morphologyEx(cv2.blur(flat, (3, 3)), cv2.MORPH_CLOSE, np.ones((STROKE, STROKE)))
    first_look = Survey([], CELL_HEIGHT / float(np.median([min(b[2:]) for b in template.boxes])))
    sheet = sheet_of(finder, np.where(is_print, paper, flat), first_look, 0, is_flat=True)
    zoom = 1 / sheet.to_picture[0, 0]
    cells = [text_box(box, zoom) for box in template.boxes]
    trace = Trace.of(sheet, partial(lay_out_fields, cells), recogniser, model)
    owned = [[each.box for each in region.segments] for region in trace.layout.regions]
    with_print = read_with_print(replace(sheet, grey=flat), owned, is_print, template, recogniser)
    is_written = np.zeros(ink.shape, bool)
    for box in (box for own in owned for box in own if not box.is_faint):
        is_written[box.pixels(zoom)] = True
    fingerprint = fingerprint_of(ink * (is_written & ~is_print & ~template.on_rules))
    return FormTrace(
        trace.sheet, trace.layout, trace.evidence, places, doubts, with_print, fingerprint
    )


def text_box(box: Box, zoom: float) -> TextBox:
    return scaled(TextBox(box.x, box.y, box.x + box.width, box.y + box.height), zoom)


def read_with_print(
    sheet: Sheet,
    owned: list[list[TextBox]],
    is_print: Array,
    template: Template,
    recogniser: Recogniser,
) -> dict[int, str]:
    """Digits that the form's picture has too may be a code, or by chance the same handwriting."""
    boxes = {}
    for index, cell in enumerate(template.boxes):
        x, y, width, height = cv2.boundingRect(is_print[slices(cell, -2)].astype(np.uint8))
        if height > SMALLEST_PRINT + 4:  # the mask is that much larger than its ink
            printed = text_box(
                Box(cell.x + x + 2, cell.y + y + 2, width, height), 1 / sheet.to_picture[0, 0]
            )
            boxes[index] = around([printed, *owned[index]])
    readings = zip(boxes, recogniser.read(sheet.crops(list(boxes.values()))), strict=True)
    return {
        index: each.best[0]
        for index, each in readings
        if each.spelling.replace(" ", "").isdecimal()
    }


def fields_of(form: Form, trace: FormTrace, model: Confidence) -> Page:
    """Each cell by its own ink and constraint, before any check has had its say."""
    places, fields = trace.places, {}
    cells = iter(enumerate(trace.evidence_in(trace.layout.regions)))
    for name, field in form.fields.items():
        indices, evidence = zip(*islice(cells, field.rows), strict=True)
        found = []
        for index, decision in zip(indices, decide_column(evidence, model, EXPECTED), strict=True):
            xs, ys = np.minimum(
                form.template.boxes[index].corners, np.subtract(places.shape[1::-1], 1)
            ).T
            cell = cell_of(decision, places[ys, xs])
            if field.rule.kind == "words":
                cell = Cell(cell.text and NOT_A_NUMBER, 1.0, cell.box, cell.corners)
            elif (text := trace.with_print.get(index, cell.text)) != cell.text:
                cell = Cell(text, 1.0, cell.box, cell.corners)
                cell = cell if field.rule.kind == "id" else cell.doubted("may be print")
            cell = field.rule.chosen(cell)
            found.append(cell.doubted(trace.doubts[index]) if index in trace.doubts else cell)
        fields[name] = tuple(found)
    return Page((), fields=fields, turned=turn_of(places), fingerprint=trace.fingerprint)


def checked(form: Form, page: Page) -> Page:
    """A page from `fields_of`, held to the form's checks and rules."""
    given = (page.fields or {}).items()
    cells = {(name, row): cell for name, own in given for row, cell in enumerate(own)}
    rules = {name: field.rule for name, field in form.fields.items()}
    cells, verdicts = apply_checks(form.checks, cells, rules)
    fields = {
        name: tuple(field.rule.judged(cells[name, row]) for row in range(field.rows))
        for name, field in form.fields.items()
    }
    lines = (tuple(cell for cell in own if cell.kind == "number") for own in fields.values())
    return replace(page, lines=tuple(filter(None, lines)), fields=fields, checks=verdicts)


def laid_out(grey: Array, places: Array) -> Array:
    """A much finer photo is shrunk first, or thin strokes would fall between the samples."""
    step = float(np.median(np.linalg.norm(np.diff(places[::50, ::50], axis=1), axis=2))) / 50
    if step > 1.5:
        grey, places = resized(grey, 1 / step), (places + 0.5) / step - 0.5
    return cv2.remap(grey, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def turn_of(places: Array) -> int:
    across, down = places[len(places) // 2, -1] - places[len(places) // 2, 0]
    return round(-np.degrees(np.arctan2(down, across)) / 90) % 4 * 90


def doubts_of(ink: Array, in_view: Array, template: Template, fit: float) -> dict[int, str]:
    """Why a cell cannot be trusted, whatever it seems to hold, by its index."""
    boxes = dict(enumerate(template.boxes))
    unseen = [i for i, box in boxes.items() if in_view[slices(box)].mean() < IN_VIEW]
    astray = [i for i in boxes.keys() - unseen if not is_in_place(boxes[i], ink, template)]
    require(len(astray) <= max(MOST_ASTRAY * (len(boxes) - len(unseen)), 1), MISFIT)
    astray = list(boxes) if astray and fit < FITS_WELL else astray
    hidden = dict.fromkeys(astray, "is hidden, or is not where the form has it")
    return hidden | dict.fromkeys(unseen, "is out of the photo")
