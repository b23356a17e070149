"""Training examples for the recogniser, from every source."""

from collections.abc import Iterator

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.geometry import corners_of, cut
from inkdigit.reading.recognition.crops import normalised
from inkdigit.reading.recognition.notation import DIGIT
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.synthesis import splicing
from inkdigit.reading.training.synthesis.camera import photograph
from inkdigit.reading.training.synthesis.desks import on_desk
from inkdigit.reading.training.synthesis.fields import make_field
from inkdigit.reading.training.synthesis.layouts import lay_out
from inkdigit.reading.training.synthesis.page import GeneratedPage, PlacedText
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.variation import augmented

PAGE_SHARE = 0.25  # the share of crops that are cut from whole pages
DESK_SHARE = 0.03  # of the others, the share whose margins show a desk
LOWEST_ENTRY = 9.5  # pixels; what is lower on a page teaches nothing
ROOM = np.array([-1.5, -0.55, 1.5, 0.55])  # heights around an entry, that its crop may take in
CLOSE = np.array([-0.2, -0.2, 0.2, 0.2])  # and those within which it must be legible
LEAST_LIKENESS = 0.4  # a correlation with its bare ink; below it, an entry is lost in its ground
MOST_OF_NEIGHBOUR = 0.22  # heights of a neighbour that may show; a whole digit would need a label


def make_crops(sources: Sources, rng: Rng, count: int, generated: float = 1) -> list[Labelled]:
    """Each has room around its writing, so that it can be framed in several ways.

    `generated` scales how much of the ink is not real.
    """
    crops: list[Labelled] = []
    while len(crops) < generated * PAGE_SHARE * count:
        crops += page_crops(sources, rng)
    makers = {
        make_field: 36 * generated,
        splicing.spliced: 15,
        splicing.scanned_digit: 9,
        splicing.real_number: 6 * bool(sources.numbers),
        splicing.real_word: 1.5 * bool(sources.words),
        splicing.row_of_boxes: 2.5 * bool(sources.boxes),
        real_cell: 8 * bool(sources.cells),
    }
    for make in rng.choices(list(makers), list(makers.values()), k=max(count - len(crops), 0)):
        crop = make(sources, rng)
        crops.append(on_desk(crop, sources.photos, rng) if rng.maybe(DESK_SHARE) else crop)
    return crops


def real_crops(sources: Sources, rng: Rng, count: int) -> list[Labelled]:
    """As they are, to measure on. Spliced numbers make up the count."""
    real = [*sources.cells, *sources.numbers, *sources.words]
    real += [splicing.row_of_boxes(sources, rng) for _ in sources.boxes for _ in range(4)]
    real += [splicing.spliced(sources, rng) for _ in range(count - len(real))]
    return rng.sample(real, count)


def real_cell(sources: Sources, rng: Rng) -> Labelled:
    return augmented(rng.choice(sources.cells), rng)


def page_crops(sources: Sources, rng: Rng) -> Iterator[Labelled]:
    """The entries of one page, and a few of its empty cells."""
    height = np.exp(rng.triangular(2.55, 3.5, 3.2))
    page = GeneratedPage(sources, rng, int(height * 18), height)
    lay_out(page)
    if not page.entries:
        return
    picture, _ = photograph(page, desks=0)
    boxes = np.array([entry.box for entry in page.entries])
    ink = page.pen | page.print | page.light
    for entry in page.entries + rng.sample(page.blanks, min(len(page.blanks), 2)):
        is_wanted = rng.maybe(0.45 if entry.is_printed or not DIGIT.search(entry.label) else 1)
        if is_wanted and entry.box[3] - entry.box[1] > LOWEST_ENTRY:
            yield from crop_of(page, picture, ink, entry, boxes)


def crop_of(
    page: GeneratedPage, picture: Array, ink: Array, entry: PlacedText, boxes: Array
) -> Iterator[Labelled]:
    own, height = entry.box, entry.box[3] - entry.box[1]
    frame = own + height * ROOM
    shared = np.minimum(boxes[:, 3], own[3]) - np.maximum(boxes[:, 1], own[1])
    is_beside = (shared > 0.4 * np.minimum(height, boxes[:, 3] - boxes[:, 1])) & (boxes != own).any(
        1
    )
    for left, _, right, _ in boxes[is_beside]:
        if left + right < own[0] + own[2]:
            frame[0] = max(frame[0], right - MOST_OF_NEIGHBOUR * height)
        else:
            frame[2] = min(frame[2], left + MOST_OF_NEIGHBOUR * height)
    inner = page.corners(own)
    if frame[0] > own[0] or frame[2] < own[2] or inner.min() < 0 or inner.max() > page.side:
        return
    close = own + height * CLOSE
    seen = cut(picture, page.corners(close))
    if entry.label and not is_legible(
        255 - seen if entry.is_light else seen, cut(ink, corners_of(*close))
    ):
        return
    crop, size = cut(picture, page.corners(frame)), frame[2:] - frame[:2]
    spans = None if entry.spans is None else (entry.spans - frame[0]) / size[0]
    box = (own - np.tile(frame[:2], 2)) / np.tile(size, 2)
    yield Labelled(255 - crop if entry.is_light else crop, entry.label, spans, box)


def is_legible(crop: Array, ink: Array) -> bool:
    seen = normalised(crop)
    bare = cv2.resize(ink, seen.shape[::-1], interpolation=cv2.INTER_AREA)
    return bool(cv2.matchTemplate(seen, bare, cv2.TM_CCOEFF_NORMED)[0, 0] > LEAST_LIKENESS)
