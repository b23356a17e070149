"""The data sets and fonts that glyphs come from. docs/reader.md credits them."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from inkdigit import data
from inkdigit.errors import require
from inkdigit.reading.synthesis.glyphs import (
    Glyph,
    Hand,
    font_glyphs,
    merged,
    pen_glyphs,
    traced_digits,
)

# Patterns of file names, as Debian's font packages install them.
PRINT_FONTS = (
    "Carlito-*",
    "DejaVuSans.*",
    "DejaVuSans-Bold.*",
    "DejaVuSansMono.*",
    "DejaVuSerif.*",
    "FreeMono*",
    "FreeSans*",
    "FreeSerif*",
    "Liberation*",
    "OpenSans-*",
    "Roboto-*",
)
HANDWRITING_FONTS = (
    "BecauseWe*",
    "Breip.*",
    "ComicNeue-Regular.*",
    "DancingScript-Regular.*",
    "Delphine.*",
    "dkg.*",
    "Ecolier-court.*",
    "Humor-Sans.*",
    "KaushanScript-*",
    "KleeOne-Regular.*",
    "Kristi.*",
    "Rufscript*",
    "SteveHand.*",
    "TomsonTalks.*",
    "YuseiMagic-*",
)
HELD_OUT = 20  # one real digit in this many is kept for calibration


@dataclass(frozen=True)
class Sources:
    pen: dict[str, list[list[Glyph]]]
    american: Hand
    american_outlines: Hand
    european: Hand
    photographed: Hand
    print_fonts: list[Hand]
    handwriting_fonts: list[Hand]


def load_sources(digits: Path, fonts: Path, *, held_out: bool = False) -> Sources:
    """`digits` holds swiss.npz, bhmsds.npz and hwd1000.npz; `fonts` is searched to any depth."""

    def traced(images: np.ndarray, labels: np.ndarray, as_outline: bool = False) -> Hand:
        chosen = (np.arange(len(labels)) % HELD_OUT == 0) == held_out
        return traced_digits(images[chosen], labels[chosen], as_outline=as_outline)

    def from_file(name: str) -> Hand:
        require((digits / name).is_file(), f"{digits / name}: no such file")
        with np.load(digits / name) as file:
            return traced(255 - file["images"], file["labels"])

    def from_fonts(patterns: tuple[str, ...], as_outline: bool) -> list[Hand]:
        found = {pattern: sorted(fonts.rglob(f"{pattern}[ot]tf")) for pattern in patterns}
        missing = [pattern for pattern, paths in found.items() if not paths]
        require(not missing, f"{fonts}: has no font named {', '.join(missing)}")
        return [font_glyphs(p, as_outline=as_outline) for paths in found.values() for p in paths]

    mnist = data.mnist().train
    return Sources(
        print_fonts=from_fonts(PRINT_FONTS, as_outline=True),
        handwriting_fonts=from_fonts(HANDWRITING_FONTS, as_outline=False),
        european=from_file("swiss.npz"),
        photographed=merged([from_file("bhmsds.npz"), from_file("hwd1000.npz")]),
        american=traced(mnist.inputs[..., 0], mnist.answers),
        american_outlines=traced(mnist.inputs[..., 0], mnist.answers, as_outline=True),
        pen=pen_glyphs(np.random.default_rng(int(held_out))),
    )


def shipped_sources() -> Sources:
    """A smaller stock that needs only what an install has: MNIST, pen paths and DejaVu."""
    import matplotlib

    folder, mnist = Path(matplotlib.get_data_path(), "fonts/ttf"), data.mnist().train[:6000]
    names = "DejaVuSans", "DejaVuSans-Oblique", "DejaVuSansMono", "DejaVuSerif"
    fonts = [font_glyphs(folder / f"{name}.ttf", as_outline=True) for name in names]
    outlines = traced_digits(mnist.inputs[..., 0], mnist.answers, as_outline=True)
    pen = pen_glyphs(np.random.default_rng(0))
    drawn = {digit: list(chain(*ways)) for digit, ways in pen.items()}
    return Sources(pen, outlines, outlines, drawn, drawn, fonts, fonts)
