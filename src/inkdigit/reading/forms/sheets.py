"""Reading one sheet of a form: register it, read each cell, and apply the rules and checks."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from inkdigit.errors import InkdigitError, require
from inkdigit.nn import Array
from inkdigit.reading.forms.checks import Place
from inkdigit.reading.forms.constraints import flagged
from inkdigit.reading.forms.fingerprints import fingerprint_of
from inkdigit.reading.forms.form import Form
from inkdigit.reading.forms.hypotheses import NOTHING, read_writing
from inkdigit.reading.forms.ink import Ink
from inkdigit.reading.forms.registration import FITS, FITS_WELL, register
from inkdigit.reading.forms.settling import apply_checks
from inkdigit.reading.forms.template import TOLERANCE, Template, slices
from inkdigit.reading.forms.writing import OUTSIDE, owners_of, share_out, take_overflow, writing_of
from inkdigit.reading.geometry import resized
from inkdigit.reading.recognition import Hypotheses, Recogniser, choose, in_column
from inkdigit.reading.recognition.decoding import is_number
from inkdigit.reading.results import NOT_A_NUMBER, Box, Cell, Page

RULES_IN_PLACE = 0.6  # the share of a cell's rules that must be found where the form has them
IN_VIEW = 0.97  # the share of a cell that the photo must show
MOST_ASTRAY = 0.5  # of the cells; a thumb or a fold hides fewer, and another layout moves more
MISFIT = "does not fit the form: its print or its rules are not the same"


def read_sheet(form: Form, image: Image.Image, recogniser: Recogniser) -> Page:
    """Raises an InkdigitError if it is not a sheet of this form."""
    return checked(form, read_fields(form, image, recogniser))


def read_fields(form: Form, image: Image.Image, recogniser: Recogniser) -> Page:
    """Each cell by its own ink and rule, before any check has had its say."""
    template, grey = form.template, np.asarray(image.convert("L"))
    registration = register(template.landmarks, template.focus, grey)
    if registration is None:
        raise InkdigitError("is not a sheet of this form, or is too blurred to be matched to it")
    require(registration.fit >= FITS, MISFIT)
    places = np.ascontiguousarray(registration.places(template.shape)[template.window])
    ink = Ink.of(laid_out(grey, places), template)
    doubts = doubts_of(ink, is_within(places, grey.shape), template, registration.near)
    owned = share_out(ink.strokes, ink.darkness, template)
    doubts = dict.fromkeys(take_overflow(owned, template.boxes), "runs over its box") | doubts
    writing = {i: writing_of(owned[i]) for i in owned if i != OUTSIDE and owned[i]}
    found, with_print = read_writing(writing, owners_of(owned, template), ink, template, recogniser)

    cells: dict[Place, Cell] = {}
    hypotheses = iter(found)
    for name, field in form.fields.items():
        for row, own in enumerate(in_column([next(hypotheses) for _ in range(field.rows)])):
            index = len(cells)
            box = template.boxes[index]
            if field.rule.kind == "words":
                own = NOTHING if choose(own)[0] == "" else {NOT_A_NUMBER: 1.0}
            cell = field.rule.chosen(cell_at(box, places, own))
            if index in with_print and field.rule.kind != "id":
                doubts.setdefault(index, "may be print")
            cells[name, row] = flagged(cell, doubts[index]) if index in doubts else cell

    fields = {
        name: tuple(cells[name, row] for row in range(field.rows))
        for name, field in form.fields.items()
    }
    fingerprint = fingerprint_of(list(writing.values()), ink.darkness.shape)
    return Page((), fields=fields, turned=turn_of(places), fingerprint=fingerprint)


def checked(form: Form, page: Page) -> Page:
    """A page from `read_fields`, held to the form's checks and rules."""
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


def is_within(places: Array, shape: tuple[int, ...]) -> Array:
    return cv2.inRange(places, (-1, -1), (shape[1], shape[0])) > 0


def laid_out(grey: Array, places: Array) -> Array:
    """A much finer photo is shrunk first, or thin strokes would fall between the samples."""
    step = float(np.median(np.linalg.norm(np.diff(places[::50, ::50], axis=1), axis=2))) / 50
    if step > 1.5:
        grey, places = resized(grey, 1 / step), (places + 0.5) / step - 0.5
    return cv2.remap(grey, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def turn_of(places: Array) -> int:
    across, down = places[len(places) // 2, -1] - places[len(places) // 2, 0]
    return round(-np.degrees(np.arctan2(down, across)) / 90) % 4 * 90


def doubts_of(ink: Ink, in_view: Array, template: Template, fit: float) -> dict[int, str]:
    """Why a cell cannot be trusted, whatever it seems to hold, by its index."""
    boxes = dict(enumerate(template.boxes))
    unseen = [i for i, box in boxes.items() if in_view[slices(box)].mean() < IN_VIEW]
    astray = [i for i in boxes.keys() - unseen if not is_in_place(boxes[i], ink, template)]
    require(len(astray) <= max(MOST_ASTRAY * (len(boxes) - len(unseen)), 1), MISFIT)
    astray = list(boxes) if astray and fit < FITS_WELL else astray
    hidden = dict.fromkeys(astray, "is hidden, or is not where the form has it")
    return hidden | dict.fromkeys(unseen, "is out of the photo")


def is_in_place(box: Box, ink: Ink, template: Template) -> bool:
    near = slices(box, TOLERANCE)
    found = ink.rules[near]
    return all(
        (found & rules[near]).sum() >= RULES_IN_PLACE * rules[near].sum() - min(box[2:]) / 2
        for rules in (template.level, template.upright)
    )


def cell_at(box: Box, places: Array, hypotheses: Hypotheses) -> Cell:
    xs, ys = np.minimum(box.corners, np.subtract(places.shape[1::-1], 1)).T
    corners = places[ys, xs].round().astype(int)
    start, end = corners.min(axis=0), corners.max(axis=0)
    text, confidence = choose(hypotheses)
    if not is_number(text):  # whether it is empty or has a mark makes no odds
        confidence = min(sum(p for each, p in hypotheses.items() if not is_number(each)), 1)
    around = Box(*start.tolist(), *(end - start).tolist())
    return Cell(
        text, confidence, around, tuple(map(tuple, corners.tolist())), (*hypotheses.items(),)
    )
