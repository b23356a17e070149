"""An imagined writer, who sets text as curves. Lengths are in heights of a digit."""

import string
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.recognition.notation import END, LETTER, MARK, RAISED, SIGN
from inkdigit.reading.training.synthesis import marks
from inkdigit.reading.training.synthesis.glyphs import Glyph
from inkdigit.reading.training.synthesis.pen_paths import spline
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.texts import SCRIBBLE, THIN_GAP, Token

HANDS = {
    "mixed": 6,
    "pen": 3.5,
    "recorded": 2,
    "european": 2,
    "french": 3,
    "american": 2.8,
    "outlines": 1,
    "font": 1,
    "print": 1.3,
}
SYMBOLS = (
    {character: character for character in "0123456789.,-/:+½()<>±"}
    | dict.fromkeys(["=", marks.FILLER], "-")
    | dict.fromkeys("%$€£°", SIGN)
    | dict.fromkeys([marks.TICK, marks.CROSS, marks.DITTO, marks.TALLY], MARK)
    | dict.fromkeys([marks.BOX, marks.BLOT, marks.VOID], MARK)
)
BENDING = np.array([[1], [0.8], [1.4], [1.6], [1.6], [5]])  # how much each term of a bend varies
LETTER_WIDTH = 0.7
LEAST_HEIGHT = 0.7  # the box of a dash or of small letters is still this tall
WIDE_GAP = 0.8  # what stands further apart than this is two pieces, though it be one number
DEEPEST_KERN = 0.35  # how far one glyph may reach over or under the next
PINCH_REACH = 0.45  # about the size of a loop
# Shares of the writers.
FAINT_POINTS = 0.45  # whose pen barely touches for a point
RAISED_POINTS = 0.08  # who set a point at half height
CROWDED_MARKS = 0.15  # who leave no room for a point or a comma
LARGE_COMMAS = 0.12  # whose commas are nearly as long as a 1
BROAD_PENS = 0.05  # whose loops fill up
SMALL_HANDS = 0.07  # whose digits are squat and far apart, and thick for their size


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
    decorations: list[Glyph]  # rings and underlines, which a crop need not hold
    has_faint_points: bool = False

    def bounds(self, *, decorated: bool = False) -> Array:
        """The top left and bottom right corners."""
        points = np.concatenate([g.points for g in self.glyphs + self.decorations * decorated])
        half = self.pen_width / 2
        return np.array([points.min(axis=0) - half, points.max(axis=0) + half])

    def box(self) -> Array:
        """The same corners, as the finder should give them."""
        low, high = self.bounds()
        short = max(LEAST_HEIGHT - (high[1] - low[1]), 0) / 2
        return np.array([low - (0, short), high + np.array([0, short])])

    def pieces(self) -> list["Writing"]:
        """Its parts between wide gaps."""
        groups, reached = list[list[Glyph]](), -np.inf
        for glyph in sorted(self.glyphs, key=lambda glyph: glyph.points[:, 0].min()):
            if glyph.points[:, 0].min() > reached + WIDE_GAP:
                groups.append([])
            groups[-1].append(glyph)
            reached = max(reached, glyph.points[:, 0].max())
        return [Writing(group, self.pen_width, [], []) for group in groups]


class Writer:
    def __init__(self, sources: Sources, rng: Rng, kind: str, least_mark: float) -> None:
        """`least_mark` is the width plus the height of the smallest point that gets written."""
        self.sources, self.rng, self.kind, self.least_mark = sources, rng, kind, least_mark
        self.is_print = kind == "print"
        self.font = rng.choice(sources.print_fonts if self.is_print else sources.handwriting_fonts)
        self.letters = sources.letters if not self.is_print and rng.maybe(0.6) else {}
        self.habits: dict[str, list[Glyph]] = {}
        self.shakiness = 0.0 if self.is_print else rng.triangular(0.25, 1.15, 0.5)
        is_as_drawn = kind in ("print", "outlines")
        self.stretch = np.exp(rng.gauss(0, 0.12) if is_as_drawn else rng.gauss(0.03, 0.18))
        leans_already = kind in ("print", "outlines", "american", "french")
        self.slant = rng.gauss(0, 0.12) if leans_already else rng.triangular(-0.35, 0.75, 0.05)
        self.pen_width = rng.triangular(0.03, 0.15, 0.06) * min(self.stretch, 1) ** 0.5
        self.spacing = rng.triangular(-0.15, 0.4, 0.08) * self.stretch + 0.6 * self.pen_width
        if self.is_print or rng.maybe(0.06):
            self.spacing = rng.uniform(0.06, 0.22) if self.is_print else rng.uniform(0.4, 0.7)
        self.kerning = 0 if self.is_print else rng.choice([0, 0.5, 1])
        self.joins = rng.choice([0, 0, 0, 0.5, 1]) * (not is_as_drawn)
        self.joins_low = rng.maybe(0.2)
        has_small_zeros = rng.maybe(0.35) and not self.is_print
        self.zero_height = rng.uniform(0.45, 0.9) if has_small_zeros else 1
        # Some hands give each digit a width and a height of its own, or stand marks well apart.
        is_small = rng.maybe(SMALL_HANDS) and not is_as_drawn
        unevenness = 0.2 * (is_small or (rng.maybe(0.3) and not self.is_print))
        sizes = np.exp(rng.arrays.normal(0, unevenness, (10, 2))).clip(0.62, (1.5, 1.25))
        self.proportions = dict(zip(string.digits, sizes, strict=True))
        self.looseness = rng.uniform(0.3, 0.75) if rng.maybe(0.13) and not self.is_print else 0.14
        self.has_faint_points, self.raises_points = map(rng.maybe, [FAINT_POINTS, RAISED_POINTS])
        self.crowds_marks = rng.maybe(CROWDED_MARKS) and not self.is_print and not is_small
        self.comma_size = rng.uniform(1.2, 1.7) if rng.maybe(LARGE_COMMAS) else 1
        if is_small:
            self.stretch, self.spacing = rng.uniform(1.1, 1.7), rng.uniform(0.15, 0.6)
            self.looseness = rng.uniform(0.14, 0.6)
        if is_small or rng.maybe(BROAD_PENS):
            self.pen_width = rng.uniform(0.12, 0.21) * min(self.stretch, 1)

    def write(self, tokens: list[Token], pitch: float = 0) -> Writing:
        """With a pitch, each character goes in a box of that width."""
        rng, placed, decorations, x = self.rng, [], [], 0.0
        label: list[Symbol] = []
        for token in tokens:
            row, start = self._set(token.text, x, pitch), x
            x = max(glyph.points[:, 0].max() for _, glyph in row)
            placed += [glyph for _, glyph in row] + ([] if pitch else self._ligatures(row))
            placed += [] if self.is_print else self._slips(row)
            label += symbols_of(row, token.is_struck)
            placed += marks.strike(start, x, rng) if token.is_struck else []
            decorations += [marks.ring(start, x, rng)] if token.is_ringed else []
            decorations += marks.underline(start, x, rng) if token.is_underlined else []
            least = 0.3 if self.is_print or token.is_struck else 0.55
            x += max(self.spacing, 0) + rng.uniform(least, least + 0.95)

        tilt = rng.gauss(0, 0.01 if pitch else 0.035 if x > 3 else 0.09)
        lean = np.array([[1, tilt], [-self.slant - tilt, 1]], np.float32)
        upright = np.array([(self.slant + tilt) / 2, 0], np.float32)  # at half height

        def leaned(glyphs: list[Glyph]) -> list[Glyph]:
            return [Glyph(g.points @ lean + upright, g.ends, g.is_outline) for g in glyphs]

        return Writing(
            leaned(placed), self.pen_width, label, leaned(decorations), self.has_faint_points
        )

    def _set(self, text: str, x: float, pitch: float) -> list[tuple[str, Glyph]]:
        row: list[tuple[str, Glyph]] = []
        small, top = self.rng.uniform(0.42, 0.68), self.rng.uniform(-0.35, 0.02)
        for index, character in enumerate(text):
            if character == RAISED:
                row.append((character, Glyph(np.array([[x, 0.2], [x + 0.1, 0.2]]), (), False)))
                continue
            if character == THIN_GAP:
                x += self.rng.uniform(0.1, 0.6)
                continue
            glyph = self._shape(character, is_first=not row)
            if RAISED in text[:index]:
                glyph.points[:] = glyph.points * small + (0, top)
            xs = glyph.points[:, 0]
            if pitch:
                xs *= min(0.85 * pitch / max(np.ptp(xs), 0.1), 1)
                xs += (len(row) + self.rng.gauss(0.5, 0.07)) * pitch - (xs.min() + xs.max()) / 2
            else:
                gap = self._gap_before(character, *row[-1]) if row else 0
                if row and row[-1][0].isdigit() and character != "." and self.kerning:
                    gap = max(gap, 0.03) - self.kerning * slack(row[-1][1], glyph)
                xs += x + gap - xs.min()
            x = max(x, xs.max())
            row.append((character, glyph))
        return row

    def _shape(self, character: str, is_first: bool) -> Glyph:
        """A fresh copy of a glyph, bent a little as no hand repeats itself."""
        rng, shake = self.rng, self.shakiness
        if character == SCRIBBLE:
            return marks.scribble(rng)
        if not (self.is_print and character in self.font):
            if character == "½":
                ones, twos = (self.sources.pen[digit] for digit in "12")
                one = rng.choice(rng.choice(ones if rng.maybe(0.25) else ones[:2]))
                return marks.half(one, rng.choice(rng.choice(twos)), rng)
            if character in marks.MARKS or character == marks.BLOT:
                return self._mark(character)
        glyph = rng.choice(self._habit(character))
        x, y = (pinched(glyph.points, shake, rng) - (0.3, 0.5)).T
        terms = np.stack([x, y, x * x, x * y, y * y - 0.1, y * (y * y - 0.25)], axis=1)
        bend = rng.arrays.normal(0, 0.075 * shake, (6, 2)) * BENDING
        bend[:2] += [[self.stretch, 0], [0, 1]]
        bend *= self.proportions.get(character, 1)
        size = np.exp(rng.gauss(0, 0.1 * shake))
        if character == "0" and not is_first:  # a small zero is also a rounder one
            size *= self.zero_height
            bend[:, 0] /= self.zero_height**0.6
        drop = (
            0.5 + rng.gauss(0, 0.055 * shake) + max(1 - size, 0) * rng.triangular(-0.4, 0.55, 0.35)
        )
        has_long_tail = character in "4795" and not self.is_print and rng.maybe(0.15)
        if has_long_tail:
            size, drop = size * 1.2, drop + 0.13
        return Glyph(terms @ (bend * size) + (0, drop), glyph.ends, glyph.is_outline)

    def _habit(self, character: str) -> list[Glyph]:
        """The glyphs that this writer draws on for a character."""
        if character not in self.habits:
            sources, rng, kind = self.sources, self.rng, self.kind
            if kind == "mixed":
                kind = rng.weighted(
                    pen=4, recorded=2, european=3, french=3, american=3, photographed=1
                )
            if kind in ("print", "font") or not character.isdigit():
                stocks = self.letters, self.font, sources.foreign
                self.habits[character] = next(
                    (stock[character] for stock in stocks if character in stock), self.font["x"]
                )
            elif kind == "pen":
                self.habits[character] = rng.choice(sources.pen[character])
            elif kind == "recorded":
                self.habits[character] = rng.choice(sources.recorded)[character]
            else:
                self.habits[character] = sources.hands[kind][character]
        return self.habits[character]

    def _mark(self, character: str) -> Glyph:
        glyph = marks.mark(character, self.rng)
        if character == "," and self.comma_size > 1:  # it grows downwards
            top = glyph.points.min(axis=0)
            glyph.points[:] = top + (glyph.points - top) * self.comma_size
        if character == "." and self.raises_points:
            glyph.points[:, 1] += self.rng.uniform(0.25, 0.65) - glyph.points[:, 1].mean()
        is_lost = np.ptp(glyph.points, axis=0).sum() + 2 * self.pen_width < self.least_mark
        return self._mark(character) if is_lost else glyph

    def _gap_before(self, character: str, previous: str, its_glyph: Glyph) -> float:
        gap = self.spacing + self.rng.gauss(0, 0.07 * self.shakiness)
        pair = character + previous
        if previous == RAISED:
            return self.rng.uniform(0, 0.25)
        if previous in "-<>" and self.rng.maybe(0.1):  # a sign may stand far off
            return self.rng.uniform(0.3, 1.6)
        if character == "½":
            return max(gap, 0) + self.rng.uniform(-0.05, 0.45)
        if self.crowds_marks and {*pair} & {*".,"}:
            return self.rng.uniform(-0.22 if "," in pair else -0.04, 0.06) + self.pen_width / 2
        if not pair.isascii() or not pair.isalnum():
            squeeze = 0.1 if "," in pair else 0.3 if "/" in pair else -0.03  # these tuck under
            clear = max(gap * 0.8, self.pen_width)
            return clear + self.rng.uniform(-squeeze * self.shakiness, self.looseness)
        if pair.isalpha():  # block capitals stand as far apart as digits
            return gap * 0.7 if self.is_print else max(gap, 0.1) if pair.isupper() else gap / 2
        if pair == "00" and self.joins:
            return min(gap, self.rng.uniform(-0.14, 0.12))
        if "1" in pair:
            return max(gap, 0) + self.rng.uniform(0.02, 0.16)
        if previous in "2457" and not self.is_print and self.rng.maybe(0.25):
            overhang = np.ptp(its_glyph.points[:, 0]) * self.rng.uniform(0, 0.35)
            return max(gap, 0) - overhang  # a bar or a foot reaches over or under the next digit
        return gap

    def _slips(self, row: list[tuple[str, Glyph]]) -> list[Glyph]:
        """A digit that is gone over again, and the trail of a pen that leaves the last one."""
        rng, extra = self.rng, []
        for character, glyph in row:
            if character.isdigit() and not glyph.is_outline and rng.maybe(0.02):
                middle, change = glyph.points.mean(axis=0), rng.arrays.normal(0, 0.07, (3, 2))
                moved = glyph.points + (glyph.points - middle) @ change[:2] + change[2] / 2
                extra.append(Glyph(moved, glyph.ends, is_outline=False))
        last, glyph = row[-1]
        if last in "2457½" and rng.maybe(0.06):
            start = extreme(glyph.points, (1, -1 if last == "5" else 0.5 * (last in "2½")))
            way = np.array([rng.uniform(0.2, 0.9), rng.uniform(-0.3, 0.1)])
            extra.append(marks.curve_through(start + way * [[0, 0], [0.5, 0.3], [1, 1]]))
        return extra

    def _ligatures(self, row: list[tuple[str, Glyph]]) -> list[Glyph]:
        """The trails of a pen that is not lifted: along the tops of zeros, from a 5's bar."""
        rng, trails = self.rng, []
        for (first, left), (second, right) in pairwise(row):
            pair = first + second
            likelihood = 1 if pair == "00" or pair.isalpha() else 0.5 if first in "0258" else 0.15
            if pair.isascii() and pair.isalnum() and rng.maybe(self.joins * likelihood):
                leaves_low = first in "12" or first.isalpha() or (pair == "00" and self.joins_low)
                start = extreme(left.points, (1, 1) if leaves_low else (0.7, -1))
                end = extreme(right.points, (rng.uniform(-1, 0.3), -1))
                middle = (start + end) / 2 + (0, rng.uniform(-0.03, 0.16))
                trails.append(Glyph(spline(3) @ np.array([start, middle, end]), (9,), False))
        return trails


def pinched(points: Array, shake: float, rng: Rng) -> Array:
    """With one part shrunk or swollen, as a loop is tiny in one hand and large in the next."""
    offsets = points - (rng.uniform(0, 0.6), rng.uniform(0.1, 0.9))
    nearness = np.exp(-(offsets**2).sum(axis=1, keepdims=True) / PINCH_REACH**2)
    return points + offsets * nearness * shake * rng.uniform(-0.6, 0.6)


def symbols_of(row: list[tuple[str, Glyph]], is_struck: bool) -> list[Symbol]:
    """Every letter is named. Were a word one symbol, a digit like a letter would pass as blank."""
    symbols: list[Symbol] = []
    right = 0.0
    for character, glyph in row:
        name = (
            MARK if is_struck else RAISED if character == RAISED else SYMBOLS.get(character, LETTER)
        )
        left = float(glyph.points[:, 0].min())
        if symbols and left > right + WIDE_GAP:
            symbols.append(Symbol(END, right, right + 0.4))
        right = float(glyph.points[:, 0].max())
        count = max(round((right - left) / LETTER_WIDTH), 1) if character == SCRIBBLE else 1
        step = (right - left) / count
        rim = 0 if character == SCRIBBLE else 0.25 * step  # named at its middle
        starts = (left + index * step for index in range(count))
        symbols += [Symbol(name, start + rim, start + step - rim) for start in starts]
    return [*symbols, Symbol(END, right, right + 0.4)]


def slack(left: Glyph, right: Glyph) -> float:
    """How far the boxes of two glyphs can overlap before their strokes touch."""
    (x0, y0), (x1, y1) = left.points.T, right.points.T
    gaps = (x0.max() - x0)[:, None] + (x1 - x1.min())
    return float(gaps[np.abs(y0[:, None] - y1) < 0.15].min(initial=DEEPEST_KERN))


def extreme(points: Array, direction: tuple[float, float]) -> Array:
    return points[(points @ direction).argmax()]
