"""Which sheets of a form a photo shows, and how far each fits. Only the print has a say."""

from dataclasses import dataclass

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.nn import Array
from inkdigit.reading.decision.checks import Place
from inkdigit.reading.detection import Finder
from inkdigit.reading.forms.form import Form
from inkdigit.reading.forms.ink import darkness, slices
from inkdigit.reading.forms.labels import SHRINK, labels_of, mislabelled
from inkdigit.reading.forms.printing import is_in_place
from inkdigit.reading.forms.registration import (
    LEAST_LIKENESS,
    Photo,
    Registration,
    in_view,
    laid_out,
    register,
)
from inkdigit.reading.forms.template import Template
from inkdigit.reading.results import Box, Corners

IN_VIEW = 0.97  # the share of a cell that the photo must show
MOST_ASTRAY = 0.5  # of the cells; a thumb or a fold hides fewer, and another layout moves more

UNSEEN = "is out of the photo"
ASTRAY = "is hidden, or is not where the form has it"
MISLABELLED = "has another label than on the form, so this may be another edition"
AMONG_ASTRAY = "is on a sheet where most fields are not as the form has them"


class MisfitError(InkdigitError):
    """A picture is no sheet of the form."""

    def __init__(self, message: str, missed: tuple[Corners, ...] = ()) -> None:
        super().__init__(message)
        self.missed = missed  # where the form has print or a field, and the picture does not


@dataclass(frozen=True, eq=False)
class LaidSheet:
    """One sheet in a photo, laid over the window of its template."""

    page: int  # of the form
    template: Template
    places: Array  # in the photo, of each pixel
    grey: Array
    ink: Array
    doubts: dict[Place, str]  # why a cell cannot be trusted, whatever it seems to hold

    def corners_of(self, box: Box) -> Array:
        xs, ys = np.minimum(box.corners, np.subtract(self.grey.shape[::-1], 1)).T
        return self.places[ys, xs]

    @property
    def turned(self) -> int:
        middle = self.places[len(self.places) // 2]
        across, down = middle[-1] - middle[0]
        return round(-np.degrees(np.arctan2(down, across)) / 90) % 4 * 90

    @property
    def is_placed(self) -> bool:
        """Whether any of its cells is where the form has it."""
        lost = sum(why in (UNSEEN, ASTRAY) for why in self.doubts.values())
        return lost < max(len(self.template.boxes), 1)


def find_sheets(form: Form, grey: Array, finder: Finder) -> list[LaidSheet]:
    """In reading order. Raises a MisfitError if there is none."""
    photo = Photo(grey)
    found = [
        (page, each)
        for page, template in form.templates.items()
        for each in register(template.landmarks, template.focus, photo)
    ]
    if not found:
        raise MisfitError("is not a sheet of this form, or is too blurred to be matched to it")
    found.sort(key=lambda pair: -pair[1].fit)
    if (best := found[0][1]).fit < LEAST_LIKENESS:
        why = (
            f"its print is only {best.fit:.0%} like the form's, and {LEAST_LIKENESS:.0%} is needed"
        )
        raise MisfitError(f"does not fit the form: {why}", as_corners(best.missed()))
    kept: list[tuple[int, Registration]] = []
    for page, each in found:  # pages that look alike all match one sheet, and the likest is right
        if each.fit >= LEAST_LIKENESS and not any(each.overlaps(other) for _, other in kept):
            kept.append((page, each))
    sheets = [laid_sheet(page, form.templates[page], each, grey, finder) for page, each in kept]
    if not (placed := [sheet for sheet in sheets if sheet.is_placed]):
        cells = [sheets[0].corners_of(box) for box in sheets[0].template.boxes.values()]
        why = "its heading is the same, but none of the fields is in its place"
        raise MisfitError(f"does not fit the form: {why}", as_corners(np.array(cells)))
    # The corner of the next sheet on the desk is no sheet.
    whole = [s for s in placed if 2 * [*s.doubts.values()].count(UNSEEN) <= len(s.template.boxes)]
    return in_reading_order(whole or placed[:1])


def as_corners(quadrilaterals: Array) -> tuple[Corners, ...]:
    return tuple(tuple(map(tuple, own)) for own in quadrilaterals.round().astype(int).tolist())


def in_reading_order(sheets: list[LaidSheet]) -> list[LaidSheet]:
    """Sheets whose middles are less than half a window apart in height stand side by side."""
    places = sheets[0].places
    across, down = places[0, -1] - places[0, 0], places[-1, 0] - places[0, 0]

    def position(sheet: LaidSheet) -> tuple[int, float]:
        offset = sheet.places[0, 0] - places[0, 0]
        return round(offset @ down / (down @ down)), offset @ across

    return sorted(sheets, key=position)


def laid_sheet(
    page: int, template: Template, registration: Registration, grey: Array, finder: Finder
) -> LaidSheet:
    boxes, shape = template.boxes, template.frame.shape
    places = np.ascontiguousarray(registration.places(shape)[template.window])
    ink, is_seen = darkness(flat := laid_out(grey, places)), in_view(places, grey.shape)
    unseen = [at for at, box in boxes.items() if is_seen[slices(box)].mean() < IN_VIEW]
    shrunk = registration.places(tuple(round(side / SHRINK) for side in shape))
    doubts = dict.fromkeys(mislabelled(labels_of(template, finder), grey, shrunk), MISLABELLED)
    doubts |= {at: ASTRAY for at, box in boxes.items() if not is_in_place(box, ink, template)}
    if len(doubts.keys() - unseen) > max(MOST_ASTRAY * (len(boxes) - len(unseen)), 1):
        doubts = dict.fromkeys(boxes, AMONG_ASTRAY) | doubts
    doubts |= dict.fromkeys(unseen, UNSEEN)
    return LaidSheet(page, template, places, flat, ink, doubts)
