"""Training examples for the finder: what it is shown, and the maps that it should give."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.nn.segmentation import FULL, IGNORED
from inkdigit.reading.detection import maps
from inkdigit.reading.detection.maps import PAPER_LEVEL, STRIDE, Map
from inkdigit.reading.geometry import corners_of, mapped, resized
from inkdigit.reading.recognition.notation import DIGIT, END, LETTER
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.synthesis import paper, splicing
from inkdigit.reading.training.synthesis.camera import photograph
from inkdigit.reading.training.synthesis.desks import on_desk
from inkdigit.reading.training.synthesis.fields import make_field
from inkdigit.reading.training.synthesis.layouts import lay_out
from inkdigit.reading.training.synthesis.page import GeneratedPage, PlacedText
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources

PATCH = 256  # pixels a side
MOSAICS = 0.19  # the share of patches that hold many small pictures
TILES = 16  # that are tried for each; about as many as can fit
NEGATIVES = 0.05  # the share of pages that are light on dark all over
TURNS = 0.88, 0.04, 0.04, 0.04  # how often a page is given 0, 1, 2 or 3 quarter turns
HEIGHTS = 6.5, 58  # pixels, of the writing that the finder must find
TOO_LOW, TOO_TALL = (2, 4.8), (85, 400)  # and of what it must leave to another level of the pyramid
BESIDE = 2.5  # heights past each end of an entry, within which the map of links is learned


def make_patch(sources: Sources, rng: Rng) -> tuple[Array, Array]:
    contrast, targets = (mosaic if rng.maybe(MOSAICS) else page_patch)(sources, rng)
    return contrast, targets.transpose(1, 2, 0)


def any_height(rng: Rng) -> float:
    usual = maps.WORKING_HEIGHT * np.exp(rng.gauss(0, 0.25))
    return usual if rng.maybe(0.6) else np.exp(rng.uniform(*np.log(HEIGHTS)))


def page_patch(sources: Sources, rng: Rng) -> tuple[Array, Array]:
    page = GeneratedPage(sources, rng, PATCH, any_height(rng))
    lay_out(page)
    picture, is_page = photograph(page, desks=0.2)
    is_negative, (turns,) = rng.maybe(NEGATIVES), rng.choices(range(4), TURNS)
    targets = blank_targets(picture.shape)
    draw_entries(targets, page.entries, page.to_photo, is_negative, turns % 2)
    draw_rules(targets, page, turns % 2)
    off_page = ~is_page[::STRIDE, ::STRIDE]
    targets[: Map.HEIGHT, off_page], targets[Map.HEIGHT :, off_page] = 0, IGNORED
    picture = np.rot90(255 - picture if is_negative else picture, turns)
    return maps.contrast_of(np.ascontiguousarray(picture)), np.rot90(targets, turns, (1, 2))


def blank_targets(shape: tuple[int, ...]) -> Array:
    targets = np.full((len(Map), shape[0] // STRIDE, shape[1] // STRIDE), IGNORED, np.uint8)
    targets[: Map.HEIGHT] = 0
    return targets


def fixed(points: Array, stride: int) -> list[Array]:
    return [(((points + 0.5) / stride - 0.5) * 2**paper.FRACTION_BITS).astype(np.int32)]


def draw_rules(targets: Array, page: GeneratedPage, is_sideways: int) -> None:
    lines = np.zeros((2, PATCH, PATCH), np.uint8)

    def draw(canvas: Array, curve: Array, stride: int, value: bool, width: int) -> None:
        points, shade = fixed(curve, stride), (FULL * value,)
        cv2.polylines(canvas, points, False, shade, width, cv2.LINE_8, paper.FRACTION_BITS)

    for points, is_upright, style in page.rules:
        curve = mapped(points, page.to_photo)
        draw(lines[(is_upright + is_sideways) % 2], curve, 1, True, 3)
        draw(targets[Map.SQUARED], curve, STRIDE, style.is_squared_paper, 2)
        if is_upright and not style.is_squared_paper:
            draw(targets[Map.LINK], curve, STRIDE, style.is_divider, 2)
    for name in Map.HORIZONTAL, Map.VERTICAL:
        targets[name] = resized(lines[name], 1 / STRIDE)


def draw_entries(
    targets: Array, entries: list[PlacedText], matrix: Array, is_negative: bool, is_sideways: int
) -> None:
    cores = np.zeros(np.multiply(targets.shape[1:], STRIDE), np.uint8)

    def fill(canvas: Array, box: Array, stride: int, value: float) -> None:
        points, shade = fixed(mapped(corners_of(*box), matrix), stride), (round(FULL * value),)
        cv2.fillPoly(canvas, points, shade, cv2.LINE_8, paper.FRACTION_BITS)

    for entry in entries:
        reach = BESIDE * (entry.box[3] - entry.box[1]) * np.array([-1, 0, 1, 0])
        fill(targets[Map.LINK], maps.core_of(entry.box) + reach, STRIDE, 0)
    for entry in entries:
        fill(targets[Map.LINK], maps.core_of(entry.box), STRIDE, 1)
        for piece in entry.pieces or [entry.box]:
            facts = {
                Map.HEIGHT: maps.from_height(piece[3] - piece[1]),
                Map.PRINTED: entry.is_printed,
                Map.NUMBER: len(DIGIT.findall(entry.label)) > entry.label.count(LETTER),
                Map.LIGHT: entry.is_light != is_negative,
                Map.SIDEWAYS: is_sideways,
            }
            fill(cores, core := maps.core_of(piece), 1, 1)
            for name, fact in facts.items():
                fill(targets[name], core, STRIDE, fact)
    targets[Map.TEXT] = resized(cores, 1 / STRIDE)


def mosaic(sources: Sources, rng: Rng) -> tuple[Array, Array]:
    """Small pictures in rows, with the nothing between them that pads a small picture."""
    contrast, targets = (
        np.full((PATCH, PATCH), PAPER_LEVEL, np.uint8),
        blank_targets((PATCH, PATCH)),
    )
    left = top = bottom = 0
    for _ in range(TILES):
        own, its_targets = tile(sources, rng)
        if top > PATCH - 24:
            break
        if left and left + own.shape[1] > PATCH:
            left, top = 0, bottom + STRIDE * rng.randint(4, 12)
        if top + len(own) > PATCH and top:
            continue
        height, width = np.minimum(own.shape, PATCH)
        contrast[top : top + height, left : left + width] = own[:height, :width]
        rows, columns = (
            slice(a // STRIDE, (a + n) // STRIDE) for a, n in ((top, height), (left, width))
        )
        targets[:, rows, columns] = its_targets[:, : height // STRIDE, : width // STRIDE]
        left, bottom = left + width + STRIDE * rng.randint(8, 16), max(bottom, top + height)
    return contrast, targets


def tile(sources: Sources, rng: Rng) -> tuple[Array, Array]:
    """A crop or a card on a desk, at some level of the pyramid."""
    kind = rng.weighted(found=20, too_tall=1.5, too_low=4, distant=0.5)
    card = distant_page(sources, rng) if kind == "distant" else any_card(sources, rng)
    if is_negative := rng.maybe(0.15):
        card = card._replace(picture=card.picture.max() - card.picture)
    if is_on_desk := rng.maybe(0.8 if kind == "too_low" else 0.45):
        card = on_desk(card, sources.photos, rng)
    heights = {"too_tall": TOO_TALL, "too_low": TOO_LOW}.get(kind)
    height = np.exp(rng.uniform(*np.log(heights))) if heights else any_height(rng)
    zoom = 1 if kind == "distant" else height / ((card.box[3] - card.box[1]) * len(card.picture))
    picture = card.picture
    if kind == "too_tall":  # only a part of it, or it would fill the patch
        side = max(round(rng.uniform(110, 220) / zoom), 2)
        y, x = (rng.randint(0, max(n - side, 0)) for n in picture.shape)
        picture = picture[y : y + side, x : x + side]
    picture = resized(picture, zoom)
    picture = np.pad(picture, [(0, n % STRIDE) for n in picture.shape], "edge")
    targets = blank_targets(picture.shape)
    if not is_on_desk:  # a crop's own rules are unknown, but a card's edges are none
        targets[: Map.TEXT] = IGNORED
    if kind == "found" and card.text:
        box = card.box * np.tile(picture.shape[::-1], 2)
        draw_entries(targets, [PlacedText(box, card.text)], np.eye(3), is_negative, 0)
        targets[Map.PRINTED] = IGNORED
    return maps.contrast_of(picture), targets


def any_card(sources: Sources, rng: Rng) -> Labelled:
    """With one piece of writing, or none."""
    kind = rng.weighted(
        cell=4, digit=3, cheque=1.2, nothing=0.8, scan=1.5, real=1.5 * bool(sources.numbers)
    )
    if kind in ("scan", "real"):
        return (splicing.scanned_digit if kind == "scan" else splicing.real_number)(sources, rng)
    card = make_field(sources, rng, kind)
    if END in card.text[:-1]:
        return any_card(sources, rng)
    if kind == "digit" and rng.maybe(0.3):  # a fine pen all but fades as a photo is shrunk
        faded = cv2.addWeighted(card.picture, share := rng.uniform(0.15, 0.6), card.picture, 0, 0)
        return card._replace(picture=faded + np.uint8((1 - share) * card.picture.max()))
    return card


def distant_page(sources: Sources, rng: Rng) -> Labelled:
    """Too far off for its writing to show."""
    page = GeneratedPage(sources, rng, PATCH, rng.uniform(11, 16))
    lay_out(page)
    return Labelled(resized(photograph(page, desks=0)[0], rng.uniform(0.1, 0.24)), "")
