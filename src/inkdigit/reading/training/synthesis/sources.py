"""The data sets and fonts that glyphs come from. docs/reader.md credits them."""

import gzip
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from inkdigit import data
from inkdigit.errors import needs_extra, require
from inkdigit.nn import Array
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.real import existing, register_crops, single_digits, word_crops
from inkdigit.reading.training.synthesis.glyphs import (
    Glyph,
    Hand,
    font_glyphs,
    merged,
    pen_glyphs,
    recorded_glyph,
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
# Photos that scikit-image ships, all in the public domain or CC0, as what a sheet may lie on.
PHOTOS = "astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel", "rocket"


@dataclass(frozen=True)
class Sources:
    pen: dict[str, list[list[Glyph]]]
    american: Hand
    american_outlines: Hand
    european: Hand
    french: Hand
    photographed: Hand
    recorded: list[Hand]
    font_files: list[Path]
    print_fonts: list[Hand]
    handwriting_fonts: list[Hand]
    scans: data.Examples  # lone digits as pictures, light on dark
    photos: Sequence[Array] = ()
    registers: Sequence[Labelled] = ()
    words: Sequence[Labelled] = ()


def load_sources(folder: Path, fonts: Path) -> Sources:
    """`folder` holds the data sets that docs/reader.md lists; `fonts` is searched to any depth."""
    with needs_extra("teach", "training a reader from nothing"):
        import skimage.data

    def from_file(name: str) -> Hand:
        with np.load(existing(folder / name)) as file:
            return traced_digits(data.Examples(255 - file["images"], file["labels"]))

    def font_files(patterns: tuple[str, ...]) -> list[Path]:
        found = {pattern: sorted(fonts.rglob(f"{pattern}[ot]tf")) for pattern in patterns}
        missing = [pattern for pattern, paths in found.items() if not paths]
        require(not missing, f"{fonts}: has no font named {', '.join(missing)}")
        return list(chain(*found.values()))

    writers: dict[str, Hand] = defaultdict(lambda: defaultdict(list))
    for digit in json.loads(gzip.decompress(existing(folder / "pendigits.json.gz").read_bytes())):
        writers[digit["writer"]][digit["text"]].append(recorded_glyph(digit["strokes"]))
    mnist, printed = data.mnist().train, font_files(PRINT_FONTS)
    registers = register_crops(folder)
    return Sources(
        font_files=printed,
        print_fonts=[font_glyphs(path, as_outline=True) for path in printed],
        handwriting_fonts=[font_glyphs(p, as_outline=False) for p in font_files(HANDWRITING_FONTS)],
        european=from_file("swiss.npz"),
        french=traced_digits(single_digits(registers)),
        photographed=merged([from_file("bhmsds.npz"), from_file("hwd1000.npz")]),
        recorded=[dict(hand) for hand in writers.values()],
        american=traced_digits(mnist),
        american_outlines=traced_digits(mnist, as_outline=True),
        pen=pen_glyphs(np.random.default_rng(0)),
        scans=mnist,
        photos=[np.atleast_3d(getattr(skimage.data, name)())[..., 0] for name in PHOTOS],
        registers=registers,
        words=word_crops(folder),
    )


@cache
def shipped_sources() -> Sources:
    """A smaller stock that needs only what an install has: MNIST, pen paths and DejaVu."""
    import matplotlib

    folder, mnist = Path(matplotlib.get_data_path(), "fonts/ttf"), data.mnist().train[:3000]
    names = "DejaVuSans", "DejaVuSans-Oblique", "DejaVuSansMono", "DejaVuSerif"
    files = [folder / f"{name}.ttf" for name in names]
    fonts = [font_glyphs(path, as_outline=True) for path in files]
    outlines = traced_digits(mnist, as_outline=True)
    pen = pen_glyphs(np.random.default_rng(0))
    drawn = {digit: list(chain(*ways)) for digit, ways in pen.items()}
    return Sources(
        pen, outlines, outlines, drawn, drawn, drawn, [drawn], files, fonts, fonts, mnist
    )
