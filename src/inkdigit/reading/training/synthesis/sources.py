"""The data sets and fonts that pictures are made from. docs/reader.md credits them."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from inkdigit import data
from inkdigit.errors import needs_extra, require
from inkdigit.nn import Array
from inkdigit.reading.recognition.notation import END
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.real import (
    HELD_OUT,
    Packs,
    characters_in,
    first_letters,
    ink_of,
    with_box,
)
from inkdigit.reading.training.synthesis.glyphs import (
    Glyph,
    Hand,
    Inks,
    font_glyphs,
    merged,
    on_the_line,
    pen_glyphs,
    recorded_glyph,
    traced,
)
from inkdigit.reading.training.synthesis.texts import SCRIPTS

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
    hands: dict[str, Hand]  # traced digits, by where they come from
    recorded: list[Hand]
    font_files: list[Path]
    print_fonts: list[Hand]
    handwriting_fonts: list[Hand]
    scans: list[Sequence[Labelled]]  # lone digits, by data set
    inks: dict[str, Inks]  # digits as they were written, by data set
    writers: Sequence[Inks] = ()  # and by writer
    letters: Hand = field(default_factory=dict)  # traced from real words
    foreign: Hand = field(default_factory=dict)  # the letters of other scripts
    script_fonts: dict[str, Path] = field(default_factory=dict)
    photos: Sequence[Array] = ()
    cells: Sequence[Labelled] = ()  # real crops, with the rules and the paper around them
    numbers: Sequence[Labelled] = ()  # and those that are cut close
    words: Sequence[Labelled] = ()
    boxes: Sequence[Sequence[Labelled]] = ()  # real digits in their boxes, by sheet


def load_sources(packs: Packs, fonts: Path) -> Sources:
    """`fonts` is searched to any depth."""
    with needs_extra("teach", "training a reader from nothing"):
        import skimage.data

    def font_files(*patterns: str) -> list[Path]:
        found = {pattern: sorted(fonts.rglob(f"{pattern}[ot]tf")) for pattern in patterns}
        missing = [pattern for pattern, paths in found.items() if not paths]
        require(not missing, f"{fonts}: has no font named {', '.join(missing)}")
        return list(chain(*found.values()))

    tablet: dict[str, Hand] = defaultdict(lambda: defaultdict(list))
    for digit in json.loads(gzip.decompress(packs.path("pendigits.json.gz").read_bytes())):
        if packs.takes(str(digit["writer"])):
            tablet[digit["writer"]][digit["text"]].append(recorded_glyph(digit["strokes"]))
    mnist = mnist_digits()
    first_held = len(mnist) - len(mnist) // HELD_OUT
    mnist = mnist[first_held:] if packs.held_out else mnist[:first_held]
    swiss, photographed = packs.digits("swiss.npz"), packs.digits("bhmsds.npz")
    registers, words = packs.registers(), packs.words()
    numbers = packs.numbers("copiste.zip") + packs.numbers("poilus.zip")
    lab, boxes = packs.numbers("lab-cells.zip"), packs.digits("saral.npz")
    writers = [harvested(own) for crops in (numbers, registers, lab) for own in by_writer(crops)]
    inks = {
        "american": inks_of(mnist),
        "european": inks_of(swiss),
        "french": merged(writers),
        "boxed": harvested(boxes),
    }
    printed = font_files(*PRINT_FONTS)
    script_fonts = {letters: font_files(pattern)[0] for letters, pattern in SCRIPTS.items()}
    return Sources(
        pen=pen_glyphs(np.random.default_rng(0)),
        hands={
            "american": traced(inks["american"]),
            "outlines": traced(inks["american"], as_outline=True),
            "european": traced(inks["european"] or inks["american"]),
            "french": traced(inks["french"]),
            "photographed": traced(
                merged([inks_of(photographed + packs.digits("hwd1000.npz")), inks["boxed"]])
            ),
        },
        recorded=[dict(hand) for hand in tablet.values()],
        font_files=printed,
        print_fonts=[font_glyphs(path, as_outline=True) for path in printed],
        handwriting_fonts=[font_glyphs(path) for path in font_files(*HANDWRITING_FONTS)],
        scans=[each for each in (mnist, mnist, mnist, swiss, photographed) if each],
        inks={name: own for name, own in inks.items() if own},
        writers=[*filter(None, writers), *map(inks_of, by_writer(swiss))],
        letters=on_the_line(traced(harvested(words))),
        foreign=merged(font_glyphs(path, letters) for letters, path in script_fonts.items()),
        script_fonts=script_fonts,
        photos=[np.atleast_3d(getattr(skimage.data, name)())[..., 0] for name in PHOTOS],
        cells=list(map(with_box, registers + lab)),
        numbers=numbers,
        words=list(first_letters(words)),
        boxes=by_writer(boxes),
    )


@cache
def shipped_sources() -> Sources:
    """A smaller stock that needs only what an install has: MNIST, pen paths and DejaVu."""
    import matplotlib

    folder, mnist = Path(matplotlib.get_data_path(), "fonts/ttf"), mnist_digits(3000)
    names = "DejaVuSans", "DejaVuSans-Oblique", "DejaVuSansMono", "DejaVuSerif"
    files = [folder / f"{name}.ttf" for name in names]
    fonts = [font_glyphs(path, as_outline=True) for path in files]
    inks, pen = inks_of(mnist), pen_glyphs(np.random.default_rng(0))
    outlines = traced(inks, as_outline=True)
    drawn = {digit: list(chain(*ways)) for digit, ways in pen.items()}
    hands = dict.fromkeys(["european", "french", "photographed"], drawn)
    hands |= dict.fromkeys(["american", "outlines"], outlines)
    return Sources(pen, hands, [drawn], files, fonts, fonts, [mnist], {"american": inks})


def mnist_digits(count: int | None = None) -> list[Labelled]:
    train = data.mnist().train[:count]
    pairs = zip(255 - train.inputs[..., 0], train.answers, strict=True)
    return [Labelled(image, f"{label}{END}") for image, label in pairs]


def by_writer(crops: Iterable[Labelled]) -> list[list[Labelled]]:
    groups = defaultdict(list)
    for crop in crops:
        groups[crop.writer].append(crop)
    return list(groups.values())


def inks_of(digits: Iterable[Labelled]) -> Inks:
    return merged({digit.text[0]: [ink_of(digit.picture)]} for digit in digits)


def harvested(crops: Iterable[Labelled]) -> Inks:
    return merged({name: [ink]} for crop in crops for name, ink in characters_in(crop))
