"""A piece of an imagined page, with the true place of all that is written and ruled on it."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.nn import Array
from inkdigit.reading.geometry import corners_of, mapped, resized
from inkdigit.reading.recognition.notation import END, LETTER
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.real import ink_of
from inkdigit.reading.training.synthesis import paper
from inkdigit.reading.training.synthesis.glyphs import Glyph
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.texts import Token
from inkdigit.reading.training.synthesis.writers import (
    HANDS,
    LEAST_HEIGHT,
    SYMBOLS,
    Writer,
    Writing,
)


@dataclass(frozen=True)
class PlacedText:
    box: Array  # left, top, right and bottom, on the flat page
    label: str
    spans: Array | None = None  # where each symbol starts and ends
    is_printed: bool = False
    is_light: bool = False
    pieces: tuple[Array, ...] = ()  # the boxes of its parts, if they may stand far apart


@dataclass(frozen=True)
class RuleStyle:
    darkness: float
    width: int
    dashes: tuple[int, int] | None = None  # pixels on and off
    wobble: float = 0.0  # pixels
    is_double: bool = False
    is_light: bool = False
    is_squared_paper: bool = False
    is_divider: bool = False  # between the digits of one number


class GeneratedPage:
    """Things are drawn on the flat page, which is larger than what the camera sees of it."""

    def __init__(self, sources: Sources, rng: Rng, side: int, height: float) -> None:
        """`side` is that of the photo, and `height` that of a handwritten digit, in pixels."""
        self.sources, self.rng, self.side, self.height = sources, rng, side, height
        tilt = rng.uniform(-42, 42) if rng.maybe(0.1) else rng.gauss(0, 2.5)
        self.size = size = int(side * (1.2 if abs(tilt) < 8 else 1.45))
        self.to_photo = np.vstack(
            [cv2.getRotationMatrix2D((size / 2, size / 2), tilt, 1), [0, 0, 1]]
        )
        self.to_photo[0, 1] += (shear := rng.gauss(0, 0.04))
        self.to_photo[:2, 2] -= (size - side) / 2 + np.array([shear * size / 2, 0])
        self.ground = np.ones((size, size), np.float32)  # the share of light that the paper gives
        self.pen, self.print, self.lines, self.light = np.zeros((4, size, size), np.uint8)
        self.entries: list[PlacedText] = []
        self.blanks: list[PlacedText] = []  # empty cells
        self.rules: list[tuple[Array, bool, RuleStyle]] = []  # points, and whether upright
        self.bend = rng.choice([0, 0, 4]) * rng.random(), rng.uniform(50, 150), rng.uniform(0, 7)
        self.font = rng.choice(sources.font_files)
        self.print_height = max(height * rng.triangular(0.35, 1.15, 0.65), min(height, 5.5))
        self.print_width = rng.choice([1, 1, rng.uniform(0.6, 1)])  # forms favour narrow type
        self.is_capitals = rng.maybe(0.2)
        self.dark = rng.choice([0.35, 0.35, 0.6])  # a ground with less light takes light writing
        self.has_boxes = rng.maybe(0.22)  # its tables have a place for each digit
        self.has_real_ink = bool(sources.numbers) and rng.maybe(0.12)
        self.unevenness = rng.choice([0.08, 0.08, 0.2])  # of the sizes of its entries
        self.writer = self.new_writer()

    def new_writer(self) -> Writer:
        writer = Writer(self.sources, self.rng, self.rng.weighted(**HANDS | {"print": 0}), 0.15)
        writer.stretch = min(writer.stretch, 1.6)
        if self.rng.maybe(0.35):  # a 1 that is a bare stroke is the easiest digit to lose
            writer.habits["1"] = self.sources.pen["1"][0]
        if self.rng.maybe(0.2):
            writer.spacing = self.rng.uniform(0.3, 0.8)
        return writer

    def sag(self, x: Array | float) -> Any:
        """How far the curl of the paper moves things down."""
        depth, length, phase = self.bend
        return depth * np.sin(x / length + phase)

    def shows(self, x: float, y: float, reach: float) -> bool:
        seen = self.to_photo @ (x, y, 1)
        return bool(-reach < min(seen[:2]) and max(seen[:2]) < self.side + reach)

    def is_dark(self, x: float, y: float) -> bool:
        return bool(self.ground[tuple(np.clip([y, x], 0, self.size - 1).astype(int))] < self.dark)

    def shade(self, left: float, top: float, right: float, bottom: float, light: float) -> None:
        x = np.linspace(left, right, 8)
        edges = [np.stack([x, y + self.sag(x)], axis=1) for y in (top, bottom)]
        cv2.fillPoly(
            self.ground, [np.vstack([edges[0], edges[1][::-1]]).astype(np.int32)], (light,)
        )

    def write(
        self,
        tokens: list[Token],
        left: float,
        y: float,
        room: float,
        align: float,
        pitch: float = 0,
    ) -> float:
        """By hand, centred on y and squeezed into the room. Gives where the writing ends."""
        size = self.height * np.exp(self.rng.gauss(0, self.unevenness))
        text = tokens[0].text
        if text.isalpha() and len(text) > 1 and self.sources.words and self.rng.maybe(0.4):
            return self.real_ink(
                self.rng.choice(self.sources.words), len(text) + 1, left, y, room, align
            )
        if text.isdigit() and self.has_real_ink and not pitch and len(tokens) == 1:
            number = self.rng.choice(self.sources.numbers)
            if len(number.text) - 1 <= len(text):
                return self.real_ink(number, len(text), left, y, room, align)
        writing = self.writer.write(tokens, pitch / size)
        low, high = writing.bounds() * size
        squeeze = 1.0 if pitch else min(room / (high[0] - low[0]), 1)
        if squeeze < 0.62:
            return left
        if not pitch:
            left += (room - (high[0] - low[0]) * squeeze) * align - low[0] * squeeze
        origin = np.array([left, y + self.sag(left) - size / 2])
        box, *pieces = (
            (each.box() * size * (squeeze, 1) + origin).ravel()
            for each in (writing, *writing.pieces())
        )
        is_light = self.is_dark((box[0] + box[2]) / 2, y)
        canvas = self.light if is_light else self.pen
        paper.draw(canvas, squeezed(writing, squeeze), size, origin, self.rng)
        spans = np.array([(s.left, s.right) for s in writing.label]) * size * squeeze + left
        label = "".join(symbol.name for symbol in writing.label)
        self.entries.append(PlacedText(box, label, spans, False, is_light, tuple(pieces)))
        return box[2]

    def typeset(
        self, text: str, left: float, y: float, room: float, align: float, scale: float = 1
    ) -> float:
        """The same in print, cut short to fit the room."""
        size = self.print_height * scale
        text = re.sub(r"[^\w .,:()/+#&@%-]", "", text.upper() if self.is_capitals else text) or "a"
        fonts = self.sources.script_fonts.items()
        font = next((path for letters, path in fonts if {*letters} & {*text}), self.font)

        def set_in_type() -> Array:
            ink = printed(text, font, round(size * 1.4))
            width = max(round(ink.shape[1] * self.print_width), 1)
            return cv2.resize(ink, (width, len(ink)), interpolation=cv2.INTER_AREA)

        while (ink := set_in_type()).shape[1] > room:
            text = text[: int(len(text) * room / ink.shape[1])].strip()
            if text in ("", *"oOsSlIbgqzZ"):  # alone, such a letter is as good as a digit
                return left + size
        label = "".join(END if c == " " else SYMBOLS.get(c, LETTER) for c in text) + END
        return self.paste(
            ink, label, left + (room - ink.shape[1]) * align, y, size, is_printed=True
        )

    def real_ink(
        self, crop: Labelled, longest: int, left: float, y: float, room: float, align: float
    ) -> float:
        """A number that somebody wrote, or the first letters of a word."""
        text = crop.text.strip()
        ink = ink_of(crop.picture[:, : crop.picture.shape[1] * longest // len(text)])
        zoom = min(self.height * self.rng.uniform(0.95, 1.3) / len(ink), room / ink.shape[1])
        if min(ink.shape) < 4 or zoom * len(ink) < self.height / 2:
            return left
        ink = resized(ink, zoom)
        ink = cv2.convertScaleAbs(ink, alpha=255 / max(int(ink.max()), 1))
        left += (room - ink.shape[1]) * align
        return self.paste(ink, text[:longest] + END, left, y, self.height, is_printed=False)

    def paste(
        self, ink: Array, label: str, left: float, y: float, size: float, *, is_printed: bool
    ) -> float:
        height, width = ink.shape
        x, top = int(left), int(y + self.sag(left + width / 2) - height / 2)
        if x + width <= 0 or top + height <= 0 or max(x, top) >= self.size:
            return x + width
        is_light = self.is_dark(x + width / 2, y)
        canvas = self.light if is_light else self.print if is_printed else self.pen
        under = canvas[max(top, 0) :, max(x, 0) :]
        part = ink[max(-top, 0) :, max(-x, 0) :][: len(under), : under.shape[1]]
        under = under[: len(part), : part.shape[1]]
        np.maximum(under, part, out=under)
        short = max(LEAST_HEIGHT * size - height, 0) / 2
        box = np.array([x, top - short, x + width, top + height + short])
        self.entries.append(PlacedText(box, label, None, is_printed, is_light))
        return x + width

    def rule(
        self,
        at: float,
        start: float,
        end: float,
        style: RuleStyle,
        *,
        upright: bool,
        counts: bool = True,
    ) -> None:
        """A line that does not count, such as the tooth of a comb, is not one to be found."""
        start, end, rng = max(start, 0), min(end, self.size), self.rng
        if end - start < 3 or not 0 <= at < self.size:
            return
        along = np.linspace(start, end, 2 + int(end - start) // 16)
        level = np.full_like(along, at)
        if style.wobble:
            level += style.wobble * np.sin(along / rng.uniform(30, 110) + rng.uniform(0, 7))
            level += style.wobble * rng.gauss(0, 0.006) * (along - along.mean())
        points = np.stack([level, along] if upright else [along, level + self.sag(along)], axis=1)
        pieces = [points]
        if style.dashes:
            ends = np.arange(start, end, sum(style.dashes))[:, None] + (0, style.dashes[0] - 1)
            pieces = list(np.stack([np.interp(ends, along, axis) for axis in points.T], axis=2))
        if style.is_double:
            pieces = [p + side * (style.width + 1) / 2 * 1.6 for p in pieces for side in (-1, 1)]
        fixed = [(piece * 2**paper.FRACTION_BITS).astype(np.int32) for piece in pieces]
        darkness = (255 * style.darkness * rng.uniform(0.75, 1),)
        canvas = self.light if style.is_light else self.lines
        cv2.polylines(canvas, fixed, False, darkness, style.width, cv2.LINE_AA, paper.FRACTION_BITS)
        if counts:
            self.rules.append((points, upright, style))

    def corners(self, box: Array) -> Array:
        """In the photo."""
        return mapped(corners_of(*box), self.to_photo)


def squeezed(writing: Writing, factor: float) -> Writing:
    def narrower(glyphs: list[Glyph]) -> list[Glyph]:
        return [Glyph(g.points * (factor, 1), g.ends, g.is_outline) for g in glyphs]

    return replace(
        writing, glyphs=narrower(writing.glyphs), decorations=narrower(writing.decorations)
    )


def printed(text: str, path: Path, size: int) -> Array:
    font = font_at(path, size)
    left, top, right, bottom = map(int, font.getbbox(text))
    ink = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(ink).text((-left, -top), text, 255, font)
    return np.asarray(ink)


@lru_cache(64)
def font_at(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, max(size, 6), layout_engine=ImageFont.Layout.BASIC)
