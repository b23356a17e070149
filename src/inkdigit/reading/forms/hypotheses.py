"""What the writing in each cell of a sheet may say."""

import re
from math import prod

import numpy as np
import scipy

from inkdigit.nn import Array
from inkdigit.reading.forms.ink import LEAST_WRITING, Ink
from inkdigit.reading.forms.template import INKED, TOLERANCE, Template, grown, slices
from inkdigit.reading.forms.writing import FAINT, OUTSIDE, WIDEST_GAP, Stroke, joined, share_out
from inkdigit.reading.recognition import Hypotheses, Recogniser, choose
from inkdigit.reading.recognition.crops import MARGIN_ABOVE, MARGIN_BESIDE
from inkdigit.reading.recognition.decoding import mixed
from inkdigit.reading.results import NOT_A_NUMBER, SURE
from inkdigit.reading.writing import STRANGE_HAND

NOTHING: Hypotheses = {"": 1.0}
SMALLEST = 22  # pixels of the frame, for a digit; it is 3 mm on an A4 sheet
SMALL = 0.5  # of the usual height of the sheet's writing
FIRM = 0.6  # of the pen's darkness; a fainter stroke may show through from the back
SMALLEST_PRINT = 16  # pixels of the frame; smaller print is a hint to the writer, not a value
HINTED = 0.15  # the probability from which a half is evidence; any speck can hint at a point
# How much a reading counts against a plain number, where the user has asked for a number:
UNUSUAL = 0.1  # for each sign or mark that no other number on the sheet has
NO_NUMBER = 0.3
HABITUAL = 4  # for a half, once the sheet is seen to have halves


def patch_around(writing: Stroke, picture: Array) -> Array:
    """With the margins that the recogniser is used to. A dash is not blown up."""
    x, y, width, height = writing.box
    unit = max(height - 2, SMALLEST)
    size = width + 2 * round(MARGIN_BESIDE * unit), round((1 + 2 * MARGIN_ABOVE) * unit)
    rows, columns = (
        np.arange(n) + at - n // 2
        for n, at in zip(size[::-1], (y + height // 2, x + width // 2), strict=True)
    )
    return picture[np.ix_(rows.clip(0, len(picture) - 1), columns.clip(0, picture.shape[1] - 1))]


def crop_of(writing: Stroke, index: int, ink: Ink, owners: Array) -> Array:
    """Less what is known to be print or another cell's. The rest stays, for a point is faint."""
    darkness, strokes, printed, whose = (
        patch_around(writing, each) for each in (ink.darkness, ink.strokes, ink.printed, owners)
    )
    own = strokes & (whose == index)
    foreign = grown(np.maximum(strokes, printed) - own, 2, 2) > grown(own, 1, 1)
    darkness = darkness * ~foreign
    is_blank = darkness.max(axis=0) < FAINT * writing.strength
    gaps = scipy.ndimage.distance_transform_edt(is_blank)
    gaps[: is_blank.argmin()] = gaps[len(gaps) - is_blank[::-1].argmin() :] = 0
    return 255 - darkness[:, gaps <= WIDEST_GAP * len(darkness) / 3]  # digits in boxes stand apart


def views_of(
    writing: Stroke, index: int, ink: Ink, owners: Array, template: Template
) -> list[Array]:
    """A stroke that runs along a rule goes with it, so such writing is read among its rules too."""
    views = [crop_of(writing, index, ink, owners)]
    if writing.box.height >= SMALLEST and template.level[slices(writing.box, 2)].any():
        views.append(255 - patch_around(writing, ink.ruled))
    return views


def read_writing(
    writing: dict[int, Stroke], owners: Array, ink: Ink, template: Template, recogniser: Recogniser
) -> tuple[list[Hypotheses], set[int]]:
    """Each cell's hypotheses, and the cells in which the form's own print was read."""
    with_print = joined_with_print(writing, ink, template)
    views = [views_of(own, index, ink, owners, template) for index, own in writing.items()]
    views += [[255 - patch_around(own, ink.darkness)] for own in with_print.values()]
    answers = iter(recogniser.hypotheses([view for own in views for view in own]))
    averaged = (pooled([next(answers) for _ in own]) for own in views)
    height = float(np.median([own.box.height for own in writing.values()] or 0))
    found = {
        index: discounted(next(averaged), own, ink.pen, height) for index, own in writing.items()
    }
    unclear = set()
    # Digits that the form's picture has too may be a code, or by chance the same handwriting.
    for index, whole in zip(with_print, averaged, strict=True):
        text, alone = choose(whole)[0], choose(found.get(index, NOTHING))[0]
        if text.isdecimal() and text != alone:
            found[index] = whole
            unclear.add(index)
    return on_one_sheet([found.get(i, NOTHING) for i in range(len(template.boxes))]), unclear


def pooled(views: list[Hypotheses]) -> Hypotheses:
    """The clearer view counts for more."""
    weights = np.array([choose(view)[1] for view in views]) ** 3 + 1e-9
    return mixed(list(zip(views, (weights / weights.sum()).tolist(), strict=True)))


def joined_with_print(
    writing: dict[int, Stroke], ink: Ink, template: Template
) -> dict[int, Stroke]:
    """For the cells whose print is large enough to be part of the number."""
    printed, found = share_out(ink.printed, ink.darkness, template), {}
    for index in printed.keys() - {OUTSIDE}:
        own, written = joined(printed[index]), [writing[index]] if index in writing else []
        near = slices(template.boxes[index], -2 * TOLERANCE)
        shared = grown(ink.printed[near] | template.near_rules[near], 2, 2) > 0
        unshared = (template.ink[near] > 2 * INKED) & ~shared
        if written and unshared.sum() < LEAST_WRITING:  # the form's picture has this cell blank
            continue
        if own.box.height > max([SMALLEST_PRINT, *(0.6 * each.box.height for each in written)]):
            found[index] = joined([own, *written])
    return found


def discounted(hypotheses: Hypotheses, writing: Stroke, pen: float, height: float) -> Hypotheses:
    """What is much fainter or smaller than the other writing is mostly a smudge."""
    if writing.is_slash and max(writing.box[2:]) > SMALLEST:
        return {NOT_A_NUMBER: 1.0}
    size = max(writing.box[2:]) / max(SMALL * height, SMALLEST)
    real = (min(writing.strength / (FIRM * pen), 1) * min(size, 1)) ** 3
    if writing.box.height >= SMALLEST:  # it may be a digit in pencil, which must not vanish
        real = max(real, 1.5 * (1 - SURE))
    return mixed([(hypotheses, real), (NOTHING, 1 - real)]) if real < 1 else hypotheses


def marks_in(text: str) -> set[str]:
    return set(re.sub(r"[\d#]", "", text.replace(",", ".")))


def on_one_sheet(cells: list[Hypotheses]) -> list[Hypotheses]:
    """One writer keeps to one notation. That weighs unclear writing, and leaves clear ink alone."""
    marks = {mark for cell in cells for text in cell for mark in marks_in(text)}
    shares = [
        {m: sum(p for t, p in cell.items() if m in marks_in(t)) for m in marks} for cell in cells
    ]
    shares = [{m: p * (p > (HINTED if m == "½" else SURE)) for m, p in s.items()} for s in shares]
    totals = {mark: sum(share[mark] for share in shares) for mark in marks}
    weighed = []
    for cell, share in zip(cells, shares, strict=True):
        others = [m for m in marks if totals[m] - share[m] > 0.5]
        factors = {mark: HABITUAL if mark == "½" else 1 for mark in others}
        own, p = choose(cell)
        priors = {text: prod(factors.get(m, UNUSUAL) for m in marks_in(text)) for text in cell}
        priors |= {NOT_A_NUMBER: NO_NUMBER}
        unlisted = max(1 - sum(cell.values()), 0) + STRANGE_HAND * cell.get(NOT_A_NUMBER, 0)
        total = sum(cell[text] * priors[text] for text in cell) + UNUSUAL * unlisted
        is_clear = p >= SURE and own != NOT_A_NUMBER
        weighed.append(cell if is_clear else {t: cell[t] * priors[t] / total for t in cell})
    return weighed
