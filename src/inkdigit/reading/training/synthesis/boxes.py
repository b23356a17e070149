"""Places for one digit each, as forms have them: boxes, combs, or only room."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from inkdigit.reading.training.synthesis import marks, texts
from inkdigit.reading.training.synthesis.page import GeneratedPage, RuleStyle


@dataclass(frozen=True)
class Boxes:
    places: int
    pitch: float
    dividers: str  # "rules", "faint", "teeth", "apart" or "none"
    style: RuleStyle
    filler: str  # what stands in the places before the number
    is_framed: bool  # by rules of their own, within a table's cell
    inset: float  # pixels of that cell that they leave free

    @property
    def width(self) -> float:
        return self.places * self.pitch

    def draw(
        self,
        page: GeneratedPage,
        left: float,
        top: float,
        pitch: float,
        is_filled: bool,
        table: RuleStyle | bool,
    ) -> None:
        """In a row of this pitch. `table` is the style of the column rules around, if any."""
        rng, left, middle = page.rng, left + self.inset / 2, top + pitch / 2
        half = min(pitch / 2 - 2, 0.95 * page.height) if self.is_framed else pitch / 2
        style = table if isinstance(table, RuleStyle) and not self.is_framed else self.style
        gap = 0.08 * self.pitch * (self.dividers == "apart")
        xs = left + self.pitch * np.arange(self.places + 1)

        def upright(x: float, style: RuleStyle, share: float = 1) -> None:
            bottom = middle + half + page.sag(x)
            page.rule(x, bottom - 2 * half * share, bottom, style, upright=True, counts=share == 1)

        if self.is_framed:
            sides = pairwise(xs if gap else xs[[0, -1]])
            for start, end in sides:
                for y in middle - half, middle + half:
                    page.rule(y, start + gap, end - gap, style, upright=False)
            upright(xs[0] + gap, style)
            upright(xs[-1] - gap, style)
        if self.dividers == "faint":
            style = replace(self.style, darkness=0.1 + self.style.darkness / 3, width=1)
        for x in xs[1:-1] if self.dividers != "none" else ():
            for side in {-gap, gap}:
                upright(
                    x + side,
                    replace(style, is_divider=True),
                    0.35 if self.dividers == "teeth" else 1,
                )
        if is_filled:
            text = texts.digits(rng.randint(1, self.places) if rng.maybe(0.5) else self.places, rng)
            text = text.rjust(self.places, self.filler) if self.filler else text
            start, y = xs[-1 - len(text)], middle + rng.gauss(0, 0.06) * page.height
            page.write([texts.Token(text)], start, y, self.width, 0, self.pitch)


def any_boxes(page: GeneratedPage, is_by_hand: bool) -> Boxes:
    rng = page.rng
    dividers = (
        "none" if is_by_hand else rng.weighted(rules=4, faint=3, teeth=1.5, apart=1.2, none=2)
    )
    is_framed = not is_by_hand and (dividers == "apart" or rng.maybe(0.35))
    return Boxes(
        rng.choice([2, 3, 3, 3, 3, 4, 4, 5, 6, 8]) if dividers != "none" else rng.randint(2, 4),
        page.height * rng.triangular(0.95, 2.3 if is_by_hand else 3.6, 1.2),
        dividers,
        rule_style(page, False),
        rng.choice(["", "", "0", "0", "0", marks.CROSS, marks.BLOT, "-"]),
        is_framed,
        page.height * rng.uniform(0.5, 1.5) * is_framed,
    )


def rule_style(page: GeneratedPage, is_by_hand: bool) -> RuleStyle:
    rng = page.rng
    if is_by_hand:
        width = max(round(page.writer.pen_width * page.height - 0.9), 1)
        return RuleStyle(rng.uniform(0.65, 1), width, wobble=rng.uniform(0, 0.15) * page.height)
    width = min(rng.choice([1, 1, 1, 1, 2, 2, 3, 4]), int(page.height / 7) + 1)
    patterns = [(1, 2 + width), (2, 3 + width), (7, 4), (12, 6)]
    dashes = rng.choice(patterns) if width < 3 and rng.maybe(0.15) else None
    darkness = rng.uniform(0.4 if dashes else 0.08, 1)
    return RuleStyle(darkness, width, dashes, is_double=rng.maybe(0.06) and page.height > 12)
