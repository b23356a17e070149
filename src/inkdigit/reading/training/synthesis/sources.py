"""The data sets and fonts that glyphs come from. docs/reader.md credits them."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from inkdigit import data
from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.training.synthesis.glyphs import (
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
    scans: data.Examples  # lone digits as pictures, light on dark


def load_sources(digits: Path, fonts: Path, *, held_out: bool = False) -> Sources:
    """`digits` holds swiss.npz, bhmsds.npz and hwd1000.npz; `fonts` is searched to any depth."""

    def share_of(images: Array, labels: Array) -> data.Examples:
        return data.Examples(images, labels)[(np.arange(len(labels)) % HELD_OUT == 0) == held_out]

    def from_file(name: str) -> Hand:
        require((digits / name).is_file(), f"{digits / name}: no such file")
        with np.load(digits / name) as file:
            return traced_digits(share_of(255 - file["images"], file["labels"]))

    def from_fonts(patterns: tuple[str, ...], as_outline: bool) -> list[Hand]:
        found = {pattern: sorted(fonts.rglob(f"{pattern}[ot]tf")) for pattern in patterns}
        missing = [pattern for pattern, paths in found.items() if not paths]
        require(not missing, f"{fonts}: has no font named {', '.join(missing)}")
        return [font_glyphs(p, as_outline=as_outline) for paths in found.values() for p in paths]

    train = data.mnist().train
    mnist = share_of(train.inputs, train.answers)
    return Sources(
        print_fonts=from_fonts(PRINT_FONTS, as_outline=True),
        handwriting_fonts=from_fonts(HANDWRITING_FONTS, as_outline=False),
        european=from_file("swiss.npz"),
        photographed=merged([from_file("bhmsds.npz"), from_file("hwd1000.npz")]),
        american=traced_digits(mnist),
        american_outlines=traced_digits(mnist, as_outline=True),
        pen=pen_glyphs(np.random.default_rng(int(held_out))),
        scans=mnist,
    )


def shipped_sources() -> Sources:
    """A smaller stock that needs only what an install has: MNIST, pen paths and DejaVu."""
    import matplotlib

    folder, mnist = Path(matplotlib.get_data_path(), "fonts/ttf"), data.mnist().train[:6000]
    names = "DejaVuSans", "DejaVuSans-Oblique", "DejaVuSansMono", "DejaVuSerif"
    fonts = [font_glyphs(folder / f"{name}.ttf", as_outline=True) for name in names]
    outlines = traced_digits(mnist, as_outline=True)
    pen = pen_glyphs(np.random.default_rng(0))
    drawn = {digit: list(chain(*ways)) for digit, ways in pen.items()}
    return Sources(pen, outlines, outlines, drawn, drawn, fonts, fonts, mnist)
