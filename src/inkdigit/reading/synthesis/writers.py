"""An imagined writer, who sets text as curves. Lengths are in heights of a digit."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.strips import END, OTHER
from inkdigit.reading.synthesis.chance import Chance
from inkdigit.reading.synthesis.glyphs import Glyph
from inkdigit.reading.synthesis.pen_paths import MARKS, draw_path, spline
from inkdigit.reading.synthesis.sources import Sources
from inkdigit.reading.synthesis.texts import SCRIBBLE, THIN_GAP


@dataclass
class Symbol:
    """One symbol of a label, and the stretch of the line that it stands for."""

    name: str
    left: float
    right: float


@dataclass
class Writing:
    glyphs: list[Glyph]
    pen_width: float
    label: list[Symbol]


class Writer:
    def __init__(self, sources: Sources, chance: Chance, kind: str) -> None:
        self.sources, self.chance, self.kind = sources, chance, kind
        self.is_print = kind == "print"
        self.font = chance.choice(
            sources.print_fonts if self.is_print else sources.handwriting_fonts
        )
        self.habits: dict[str, list[Glyph]] = {}
        self.shakiness = 0.0 if self.is_print else chance.uniform(0.4, 1.3)
        self.stretch = np.exp(chance.gauss(0, 0.09 if self.is_print else 0.23))
        leans_already = kind in ("print", "outlines", "american")
        self.slant = chance.gauss(0, 0.12) if leans_already else chance.gauss(0.14, 0.23)
        self.spacing = chance.triangular(-0.1, 0.42, 0.08)
        if self.is_print or chance.maybe(0.06):
            self.spacing = chance.uniform(0.06, 0.22) if self.is_print else chance.uniform(0.4, 0.7)
        self.joins = chance.choice([0, 0, 0, 0.5, 1]) * (kind not in ("print", "outlines"))
        self.zero_size = (
            chance.uniform(0.55, 0.9) if chance.maybe(0.25) and not self.is_print else 1
        )

    def write(self, tokens: list[str]) -> Writing:
        chance, placed, x = self.chance, [], 0.0
        label: list[Symbol] = []
        for text in tokens:
            row: list[tuple[str, Glyph]] = []
            for character in text:
                if character == THIN_GAP:
                    x += chance.uniform(0.1, 0.45)
                    continue
                glyph = self._shape(character, is_first=not row)
                gap = self._gap_before(character, row[-1][0]) if row else 0
                glyph.points[:, 0] += x + gap - glyph.points[:, 0].min()
                x = max(x, glyph.points[:, 0].max())
                row.append((character, glyph))
            placed += [glyph for _, glyph in row] + self._ligatures(row)
            label += symbols_of(row)
            x += max(self.spacing, 0) + chance.uniform(0.3 if self.is_print else 0.55, 1.5)

        tilt = chance.gauss(0, 0.035) if x > 3 else chance.gauss(0, 0.09)
        lean = np.array([[1, tilt], [-self.slant - tilt, 1]], np.float32)
        leaned = [Glyph(g.points @ lean, g.ends, g.is_outline) for g in placed]
        pen = chance.uniform(0.1, 0.17) if chance.maybe(0.09) else chance.uniform(0.03, 0.1)
        moved = (self.slant + tilt) / 2  # at half height
        return Writing(
            leaned, pen, [Symbol(s.name, s.left - moved, s.right - moved) for s in label]
        )

    def _shape(self, character: str, is_first: bool) -> Glyph:
        """A fresh copy of a glyph, bent a little as no hand repeats itself."""
        chance, shake = self.chance, self.shakiness
        if character == SCRIBBLE:
            return self._scribble()
        if character in MARKS and not (self.is_print and character in self.font):
            return self._mark(character)
        glyph = chance.choice(self._habit(character))
        x, y = (glyph.points - (0.3, 0.5)).T
        bend = chance.arrays.normal(0, 0.075 * shake, (5, 2)) * [[1], [0.8], [1.4], [1.4], [1.4]]
        bend[:2] += [[self.stretch, 0], [0, 1]]
        size = np.exp(chance.gauss(0, 0.08 * shake))
        size *= self.zero_size if character == "0" and not is_first else 1
        drop = 0.5 + chance.gauss(0, 0.055 * shake) + max(1 - size, 0) * chance.uniform(-0.1, 0.5)
        if (
            character in "4795" and not self.is_print and chance.maybe(0.15)
        ):  # a tail below the line
            size, drop = size * 1.2, drop + 0.13
        points = np.stack([x, y, x * x, x * y, y * y - 0.1], axis=1) @ (bend * size) + (0, drop)
        return Glyph(points, glyph.ends, glyph.is_outline)

    def _habit(self, character: str) -> list[Glyph]:
        """The glyphs that this writer draws on for a character."""
        if character not in self.habits:
            sources, chance, kind = self.sources, self.chance, self.kind
            if kind == "mixed":
                kind = chance.weighted(pen=4, european=3, american=2, photographed=1)
            if kind in ("print", "font") or not character.isdigit():
                self.habits[character] = self.font.get(character) or self.font["x"]
            elif kind == "pen":
                self.habits[character] = chance.choice(sources.pen[character])
            else:
                hand = sources.american_outlines if kind == "outlines" else getattr(sources, kind)
                self.habits[character] = hand[character]
        return self.habits[character]

    def _mark(self, character: str) -> Glyph:
        chance = self.chance
        size, height = {
            ".": (chance.uniform(0.2, 0.75), chance.triangular(0.4, 1.1, 0.92)),
            ",": (chance.uniform(0.2, 0.7), chance.uniform(0.8, 1.2)),
            "-": (chance.uniform(0.3, 0.9), chance.triangular(0.35, 0.95, 0.5)),
            "=": (chance.uniform(0.3, 0.7), chance.uniform(0.2, 0.8)),
        }[character]
        strokes = draw_path(chance.choice(MARKS[character]), chance.arrays)
        return Glyph.of([(stroke - 0.5) * size + (0, height) for stroke in strokes])

    def _scribble(self) -> Glyph:
        """Joined-up writing, loops or crossing out: all are a pen that wanders to the right."""
        chance, knots = self.chance, self.chance.randint(9, 26)
        x = np.arange(knots) * chance.uniform(0.04, 0.16) + chance.arrays.normal(0, 0.16, knots)
        reach = chance.arrays.choice([0.5, 0.5, 0.5, 1.0], knots) * chance.uniform(0.9, 1.2)
        y = 1 - np.arange(knots) % 2 * reach + chance.arrays.normal(0, 0.1, knots)
        return Glyph.of([spline(knots) @ np.stack([x, y], axis=1)])

    def _gap_before(self, character: str, previous: str) -> float:
        gap = self.spacing + self.chance.gauss(0, 0.07 * self.shakiness)
        pair = character + previous
        if not all(c.isalnum() for c in pair):
            squeeze = 0.2 if "," in pair else 0.04  # a comma tucks under its neighbours
            return max(gap * 0.8, 0) + self.chance.uniform(-squeeze * self.shakiness, 0.14)
        if pair.isalpha():
            return gap / 2 if not self.is_print else gap * 0.7
        return max(gap, 0) + self.chance.uniform(0.04, 0.16) if "1" in pair else gap

    def _ligatures(self, row: list[tuple[str, Glyph]]) -> list[Glyph]:
        """The trails of a pen that is not lifted: along the tops of zeros, from a 5's bar."""
        chance, trails = self.chance, []
        for (first, left), (second, right) in pairwise(row):
            pair = first + second
            likelihood = 1 if pair == "00" or pair.isalpha() else 0.5 if first in "0258" else 0.12
            if pair.isalnum() and chance.maybe(self.joins * likelihood):
                leaves_low = first in "2" or first.isalpha()
                start = extreme(left.points, (1, 1) if leaves_low else (0.7, -1))
                end = extreme(right.points, (chance.uniform(-1, 0.3), -1))
                middle = (start + end) / 2 + (0, chance.uniform(-0.03, 0.16))
                trails.append(Glyph(spline(3) @ np.array([start, middle, end]), (9,), False))
        return trails


def symbols_of(row: list[tuple[str, Glyph]]) -> list[Symbol]:
    symbols: list[Symbol] = []
    for character, glyph in row:
        name = "-" if character == "=" else character if character in "0123456789.,-" else OTHER
        left, right = float(glyph.points[:, 0].min()), float(glyph.points[:, 0].max())
        if symbols and name == symbols[-1].name == OTHER:
            left = symbols.pop().left
        rim = 0 if name == OTHER else 0.25 * (right - left)  # a digit is named at its middle
        symbols.append(Symbol(name, left + rim, right - rim))
    return [*symbols, Symbol(END, right, right + 0.4)]


def extreme(points: Array, direction: tuple[float, float]) -> Array:
    return points[(points @ direction).argmax()]
