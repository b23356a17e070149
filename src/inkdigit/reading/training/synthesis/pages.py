"""Training examples from imagined pages: patches for the finder, and crops for the recogniser."""

from collections.abc import Iterator

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.nn.segmentation import FULL, IGNORED
from inkdigit.reading.detection import maps
from inkdigit.reading.detection.maps import Map
from inkdigit.reading.geometry import cut, mapped
from inkdigit.reading.recognition.crops import HEIGHT, MARGIN_ABOVE, MARGIN_BESIDE
from inkdigit.reading.recognition.notation import DIGIT, LETTER
from inkdigit.reading.training.packing import WIDEST, Labelled
from inkdigit.reading.training.synthesis.camera import photograph
from inkdigit.reading.training.synthesis.layouts import lay_out
from inkdigit.reading.training.synthesis.page import Entry, Page
from inkdigit.reading.training.synthesis.paper import FRACTION_BITS
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources

PATCH = 224  # pixels a side
NEGATIVES = 0.06  # the share of patches that are light on dark all over
TURNS = 0.88, 0.04, 0.04, 0.04  # how often a patch is given 0, 1, 2 or 3 quarter turns


def make_patch(sources: Sources, rng: Rng) -> tuple[Array, Array]:
    """What the finder is shown, and the maps that it should give."""
    usual = maps.WORKING_HEIGHT * np.exp(rng.gauss(0, 0.25))
    page = Page(sources, rng, PATCH, usual if rng.maybe(0.6) else np.exp(rng.uniform(1.8, 4.2)))
    lay_out(page)
    picture, is_page = photograph(page, desks=0.17)
    is_negative, (turns,) = rng.maybe(NEGATIVES), rng.choices(range(4), TURNS)
    targets = targets_of(page, is_page, is_negative, turns)
    picture = 255 - picture if is_negative else picture
    return maps.contrast_of(np.ascontiguousarray(np.rot90(picture, turns))), np.rot90(
        targets, turns
    )


def targets_of(page: Page, is_page: Array, is_negative: bool, turns: int) -> Array:
    side = PATCH // maps.STRIDE
    targets = np.full((len(Map), side, side), IGNORED, np.uint8)
    targets[[Map.HORIZONTAL, Map.VERTICAL, Map.TEXT]] = 0

    def fixed(points: Array, stride: int) -> list[Array]:
        return [(((points + 0.5) / stride - 0.5) * 2**FRACTION_BITS).astype(np.int32)]

    lines = np.zeros((2, PATCH, PATCH), np.uint8)
    for points, is_upright, is_squared in page.rules:
        curve = mapped(points, page.to_photo)
        cv2.polylines(
            lines[(is_upright + turns) % 2],
            fixed(curve, 1),
            False,
            (FULL,),
            3,
            cv2.LINE_8,
            FRACTION_BITS,
        )
        value = (FULL * is_squared,)
        cv2.polylines(
            targets[Map.SQUARED],
            fixed(curve, maps.STRIDE),
            False,
            value,
            2,
            cv2.LINE_8,
            FRACTION_BITS,
        )
    for name in Map.HORIZONTAL, Map.VERTICAL:
        targets[name] = cv2.resize(lines[name], (side, side), interpolation=cv2.INTER_AREA)
    cores = np.zeros((PATCH, PATCH), np.uint8)
    for entry in page.entries:
        core = page.corners(maps.core_of(entry.box))
        cv2.fillPoly(cores, fixed(core, 1), (FULL,), cv2.LINE_8, FRACTION_BITS)
        facts = {
            Map.HEIGHT: maps.from_height(entry.box[3] - entry.box[1]),
            Map.PRINTED: entry.is_printed,
            Map.NUMBER: len(DIGIT.findall(entry.label)) > entry.label.count(LETTER),
            Map.LIGHT: entry.is_light != is_negative,
            Map.SIDEWAYS: turns % 2,
        }
        for name, fact in facts.items():
            value = (round(FULL * float(fact)),)
            cv2.fillPoly(targets[name], fixed(core, maps.STRIDE), value, cv2.LINE_8, FRACTION_BITS)
    targets[Map.TEXT] = cv2.resize(cores, (side, side), interpolation=cv2.INTER_AREA)
    off_page = ~is_page[:: maps.STRIDE, :: maps.STRIDE]
    targets[: Map.HEIGHT, off_page], targets[Map.HEIGHT :, off_page] = 0, IGNORED
    return targets.transpose(1, 2, 0)


def make_crops(sources: Sources, rng: Rng) -> Iterator[Labelled]:
    """The entries of one page, cut about as the finder would cut them."""
    height = np.exp(rng.triangular(2.5, 3.6, 3.2))
    page = Page(sources, rng, int(height * 16), height)
    lay_out(page)
    picture, _ = photograph(page, desks=0)
    for entry in page.entries:
        is_legible = entry.box[3] - entry.box[1] > 8
        if is_legible and (DIGIT.search(entry.label) or rng.maybe(0.6)):
            yield from crop_of(page, picture, entry)


def crop_of(page: Page, picture: Array, entry: Entry) -> Iterator[Labelled]:
    rng, height = page.rng, entry.box[3] - entry.box[1]
    beside, above = (max(rng.gauss(MARGIN_BESIDE, 0.12), 0.05) for _ in "lr"), MARGIN_ABOVE
    margins = -next(beside), rng.gauss(-above, 0.09), next(beside), rng.gauss(above, 0.09)
    box = entry.box + height * np.array(margins)
    corners, (width, tall) = page.corners(box), box[2:] - box[:2]
    if corners.min() < -2 or corners.max() > page.side + 2 or width / tall * HEIGHT >= WIDEST - 4:
        return
    for other in page.entries:  # a sliver of a neighbour is usual, but a whole digit needs a label
        shared = np.minimum(other.box[2:], box[2:]) - np.maximum(other.box[:2], box[:2])
        if other is not entry and shared[0] > 0.3 * height and shared[1] > 0.5 * height:
            return
    crop = cut(picture, corners)
    spans = None if entry.spans is None else (entry.spans - box[0]) / width
    yield Labelled(255 - crop if entry.is_light else crop, entry.label, spans)
