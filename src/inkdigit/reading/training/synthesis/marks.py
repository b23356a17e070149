"""Everything a pen writes that is not a digit or a letter. Lengths are in heights of a digit."""

from typing import NamedTuple

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.geometry import corners_of
from inkdigit.reading.training.synthesis.glyphs import Glyph
from inkdigit.reading.training.synthesis.pen_paths import draw_path, spline
from inkdigit.reading.training.synthesis.rng import Rng


class Mark(NamedTuple):
    paths: tuple[str, ...]  # as in pen_paths.py
    size: tuple[float, float]
    level: tuple[float, float, float]  # of its middle, from the top: least, most and likeliest


TICK, CROSS, DITTO, TALLY, BOX, BLOT, FILLER, VOID, QUERY = "✓✗″卌□●—⧄?"
MIDDLE = 0.35, 0.65, 0.5
MARKS = {
    ".": Mark(("44 55", "44 45 55 54", "45 54", "44 46 65 43 45"), (0.15, 0.75), (0.3, 1.1, 0.95)),
    ",": Mark(("50 45 29", "40 52 46 19", "40 49", "60 29"), (0.22, 0.75), (0.7, 1.2, 1.0)),
    "-": Mark(
        ("05 45 95", "05 44 94", "04 55 94", "07 45 92", "05 45 95", "06 34 65 94"),
        (0.3, 0.9),
        (0.35, 0.95, 0.5),
    ),
    "=": Mark(
        ("03 53 93|06 56 96", "13 82|06 95", "32 52|37 57", "13 72|72 16|16 86"),
        (0.3, 0.7),
        (0.05, 0.8, 0.5),
    ),
    "/": Mark(
        ("60 35 09", "70 45 19", "50 35 19", "60 44 19", "40 09", "50 19", "80 45 09"),
        (0.95, 1.6),
        MIDDLE,
    ),
    ":": Mark(("41 52|47 58", "51 52|48 49", "40 51 41|38 49 39"), (0.4, 0.8), (0.4, 0.75, 0.55)),
    "+": Mark(("05 55 95|51 55 59", "15 85|41 49", "06 94|50 48"), (0.45, 0.85), MIDDLE),
    "±": Mark(("13 83|40 46|19 89", "03 93|50 56|08 98", "14 83|51 46|29 78"), (0.6, 1.1), MIDDLE),
    "<": Mark(("81 15|15 89", "90 06|06 98", "72 25 15 88", "80 17|17 97"), (0.5, 1), MIDDLE),
    ">": Mark(("11 85|85 19", "02 94|94 09", "22 75 85 18", "10 95|95 28"), (0.5, 1), MIDDLE),
    "(": Mark(("40 23 26 49", "50 23 17 39", "30 14 39", "60 23 27 59"), (1.1, 1.7), MIDDLE),
    ")": Mark(("20 43 46 29", "30 52 46 19", "20 45 29", "20 53 57 19"), (1.1, 1.7), MIDDLE),
    "°": Mark(("41 14 47 74 41", "51 23 47 74 31"), (0.35, 0.6), (-0.05, 0.25, 0.1)),
    "%": Mark(
        (
            "80 45 19|20 02 13 32 20|76 58 79 98 76",
            "70 45 29|11 22|77 88",
            "21 02 23 41 70|70 29|77 69 88 77",
        ),
        (0.9, 1.3),
        MIDDLE,
    ),
    "$": Mark(("72 41 13 45 77 48 17|40 45 49", "61 31 23 56 48 18|50 39|60 49"), (1, 1.4), MIDDLE),
    "€": Mark(("81 50 24 38 69 88|04 64|06 66", "70 32 26 49 78|05 65"), (0.9, 1.2), MIDDLE),
    "£": Mark(("71 50 32 36 19|19 48 89|15 65", "60 31 35 28 09 18 79|05 55"), (1, 1.3), MIDDLE),
    QUERY: Mark(
        ("12 30 61 53 35 36|38 39", "02 20 51 44 26|29 39", "11 40 62 34 36 47|39 49"),
        (0.9, 1.5),
        MIDDLE,
    ),
    TICK: Mark(
        ("06 18 29|29 54 90", "15 29|29 45 90", "06 19 37 91", "04 28|28 63 91", "16 19|19 44 70"),
        (0.7, 1.7),
        (0.2, 0.8, 0.5),
    ),
    CROSS: Mark(
        (
            "10 45 89|80 45 19",
            "02 55 97|70 44 19",
            "21 68|90 45 09",
            "11 78|71 18|04 95",
            "60 45 39|14 55 96",
            "05 54 93|50 45 39",
            "23 45 77|80 45 19",
            "25 55 85|70 45 29",
            "14 45 76|60 54 39",
            "22 77|72 27|51 58",  # an asterisk
        ),
        (0.45, 1.3),
        (0.3, 1.15, 0.5),
    ),
    DITTO: Mark(
        ("31 28|61 58", "40 17|80 57", "32 37|62 67", "22 17 52 47"), (0.35, 0.7), (0.2, 0.8, 0.5)
    ),
    TALLY: Mark(
        (
            "10 19|30 39|50 59|70 79",
            "10 19|30 39|50 59|70 79|07 92",
            "10 19|30 39|50 59|70 79|02 97",
            "00 09|20 29|40 49|70 79|90 99",
            "02 92|05 95|08 98",
            "01 91|03 93|06 96|08 98",
            "03 93|07 97",
            "10 55 99",
            "00 90|00 09|20 29|50 59|09 99",
        ),
        (0.9, 1.5),
        MIDDLE,
    ),
    BOX: Mark(
        ("00 90|90 99|99 09|09 00", "00 09|00 90|90 99|09 99|09 90", "50 09|09 99|99 50"),
        (0.8, 1.3),
        MIDDLE,
    ),
    FILLER: Mark(("05 45 95", "05 35 64 95", "06 55 94", "05 24 46 64 85 94"), (1, 3), MIDDLE),
    VOID: Mark(
        ("08 45 92", "09 44 91", "02 45 98", "07 55 93", "01 55 97", "00 44 99"), (1.2, 2.2), MIDDLE
    ),
}
# A half in one or two quick strokes, as markers write it.
QUICK_HALVES = (
    "10 13 24 40|40 34 18|18 36 46 38 68 97",
    "11 13 23 40|40 25 09|26 46 38 88",
    "10 03 13 41|41 24 17|17 35 46 38 79",
    "20 13 23 50|50 35 19|46 66 58 98",
    "00 02 13 30|30 25 19|25 45 37 48 87",
    "11 14 33 50|50 35 29|29 46 56 59 88",
    "20 23|50 34 08|35 55 48 88",
    "10 13|60 34 18|18 46 56 49 89",
    "30 22 33 63|63 25 46 28 39 79",
    "30 33|04 64|64 25 46 29 79",
    "40 21 23 53|53 15 36 28 49 88",
    "30 23 44 14|14 46 29|29 79",
    "21 24 43|50 35 28|47 38 68 96",
    "10 12 23 51|51 34 17|17 57 96",  # the stroke and the 2 run together into a zigzag
    "11 13 33 51|51 35 18|18 48 97",
    "20 13 42|42 25 17 38 97",
    "10 13 24 41|41 25 18|18 57 95",
    "20 22 33 52|52 26|26 46 38|38 68 97",
    "20 12 23 41|41 34|34 54 46|46 76 95",  # small and raised, with no stroke of its own
    "11 03 14 32|32 35|35 55 47|47 77 96",
    "30 22 43|43 25 45 37|37 67 96",
    "10 14|70 44 19|55 75 68|68 98",
)
QUICK_JITTER = 0.3  # grid steps; more would lose the small tick that tells such a half from a 2


def mark(character: str, rng: Rng) -> Glyph:
    if character == BLOT:
        return blot(rng)
    paths, sizes, level = MARKS[character]
    size = np.full(2, rng.uniform(*sizes))
    size *= (1, 0.3) if character == FILLER else (rng.uniform(0.8, 1.25), 1)
    middle = rng.triangular(*level)
    return Glyph.of(
        [(s - 0.5) * size + (0, middle) for s in draw_path(rng.choice(paths), rng.arrays)]
    )


def blot(rng: Rng) -> Glyph:
    """A digit's place that is filled in, so that nothing can be added."""
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    radii = rng.uniform(0.3, 0.65) * (1 + rng.arrays.normal(0, 0.07, (12, 1)))
    return Glyph.of([radii * np.stack([np.cos(angles), np.sin(angles)], 1) + 0.5], is_outline=True)


def half(one: Glyph, two: Glyph, rng: Rng) -> Glyph:
    """From a writer's own 1 and 2: stacked, slanted or in a row; or else in a quick scrawl."""
    style = rng.weighted(stacked=2, slanted=4, row=1.5, quick=4.5)
    if style == "quick":
        size = rng.uniform(0.85, 1.7) * np.array([rng.uniform(0.6, 1.15), 1])
        path = draw_path(rng.choice(QUICK_HALVES), rng.arrays, QUICK_JITTER)
        if rng.maybe(0.3):  # the pen trails off
            tail = np.array([rng.uniform(0.2, 0.9), rng.uniform(-0.2, 0.05)])
            path[-1] = np.vstack([path[-1], path[-1][-1] + tail / 2, path[-1][-1] + tail])
        return Glyph.of([(s - 0.5) * size + (0, rng.uniform(0.45, 0.75)) for s in path])
    small = rng.uniform(0.6, 0.95) if style == "row" else rng.uniform(0.4, 0.8)
    if style == "stacked":
        reach, apart = rng.uniform(0.25, 0.55), small / 2 + rng.uniform(0.03, 0.25)
        top, bottom = np.array([0, -apart]), np.array([0, apart])
        end = np.array([reach, -rng.triangular(-0.05, 0.25, 0)])
    else:
        reach, rise = rng.uniform(0.55, 0.95), 0.15 if style == "row" else rng.uniform(0.15, 0.5)
        end = np.array([reach * rng.uniform(0.15, 0.8), -reach])
        aside = max(rng.uniform(0.25, 0.5) - rise * end[0] / reach, 0.1)
        top, bottom = np.array([-aside, -rise]), np.array([aside + 0.15, rise])
    line = spline(3) @ (np.array([-end, (0, 0), end]) + rng.arrays.normal(0, 0.04, (3, 2)))
    curves = [line]
    for glyph, place in (one, top), (two, bottom):
        centre = (glyph.points.min(axis=0) + glyph.points.max(axis=0)) / 2
        size = small * np.array([rng.uniform(0.8, 1.3), rng.uniform(0.8, 1.1)])
        moved = (glyph.points - centre) * size + place + rng.arrays.normal(0, 0.04, 2)
        curves += np.split(moved, glyph.ends[:-1])
    level = np.array([0, rng.uniform(0.35, 0.7)])
    return Glyph.of([curve + level for curve in curves])


def scribble(rng: Rng) -> Glyph:
    """Joined-up writing and loops: both are a pen that wanders to the right."""
    knots = rng.randint(9, 26)
    x = np.arange(knots) * rng.uniform(0.04, 0.16) + rng.arrays.normal(0, 0.16, knots)
    reach = rng.arrays.choice([0.5, 0.5, 0.5, 1.0], knots) * rng.uniform(0.9, 1.2)
    y = 1 - np.arange(knots) % 2 * reach + rng.arrays.normal(0, 0.1, knots)
    return Glyph.of([spline(knots) @ np.stack([x, y], axis=1)])


def strike(left: float, right: float, rng: Rng) -> list[Glyph]:
    """Lines through some writing, a cross over it, or a zigzag that buries it."""
    left, right = left - rng.uniform(0.05, 0.35), right + rng.uniform(0.05, 0.3)
    style = rng.weighted(level=5, slanted=2, cross=1, zigzag=3, loops=1.5)
    if style == "loops":
        angles = np.arange(rng.randint(14, 30) + int(8 * (right - left))) * 1.3
        x = np.linspace(left + 0.35, right - 0.35, len(angles)) + 0.35 * np.cos(angles)
        points = np.stack([x, 0.5 + 0.4 * np.sin(angles)], axis=1)
        return [curve_through(points + rng.arrays.normal(0, 0.12, points.shape))]
    if style == "zigzag":
        knots = rng.randint(5, 9) + int(rng.uniform(2, 9) * (right - left))
        along, across = np.linspace(0, 1, knots), np.arange(knots) % 2
        x, y = (along, across) if rng.maybe(0.6) else (across, along)
        points = np.stack([left + x * (right - left), 0.1 + 0.8 * y], axis=1)
        return [curve_through(points + rng.arrays.normal(0, 0.1, points.shape))]
    # One level line through a lone digit could be the bar of a 7.
    count = rng.choice([1, 1, 2, 2, 3]) + (right - left < 1.4)
    tilts = {"level": [0.0] * count, "slanted": [0.4] * count, "cross": [0.45, -0.45]}[style]
    lines = []
    for tilt in tilts:
        y = rng.uniform(0.3, 0.7) + np.array([tilt, 0, -tilt]) + rng.arrays.normal(0, 0.07, 3)
        lines.append(curve_through(np.stack([np.linspace(left, right, 3), y], axis=1)))
    return lines


def ring(left: float, right: float, rng: Rng) -> Glyph:
    """Round, or at times square, as on a golf card."""
    if rng.maybe(0.12):
        gap = rng.uniform(0.15, 0.45)
        corners = corners_of(left - gap, -gap, right + gap, 1 + gap)[[0, 1, 2, 3, 0]]
        return Glyph(corners + rng.arrays.normal(0, 0.06, (5, 2)), (5,), is_outline=False)
    start = rng.uniform(0, 2 * np.pi)
    angles = np.linspace(start, start + rng.uniform(1.9, 2.3) * np.pi, 12)
    radii = np.array([(right - left) * 0.55 + rng.uniform(0.1, 0.55), rng.uniform(0.62, 1.1)])
    points = np.stack([np.cos(angles), np.sin(angles)], axis=1) * radii + ((left + right) / 2, 0.5)
    return curve_through(points + rng.arrays.normal(0, rng.uniform(0, 0.05), points.shape))


def underline(left: float, right: float, rng: Rng) -> list[Glyph]:
    """Long or short, level or rising; at times with a checker's cross or tick under or after it."""
    inset = (right - left) * rng.choice([0, 0, 0.3])
    x = np.linspace(left + inset + rng.uniform(-0.5, 0.2), right - inset + rng.uniform(0, 0.5), 3)
    y = rng.uniform(1.1, 1.5) + np.array([1, 0.3, 0]) * rng.triangular(-0.1, 0.45, 0)
    line = curve_through(np.stack([x, y + rng.arrays.normal(0, 0.04, 3)], axis=1))
    check = mark(rng.choice([CROSS, CROSS, TICK]), rng)
    points = (check.points - check.points.mean(axis=0)) * rng.uniform(0.5, 1.1)
    under, after = (rng.uniform(left, right), y[1] + 0.45), (right + 0.45, rng.uniform(1.1, 1.6))
    moved = Glyph(points + rng.choice([under, after]), check.ends, is_outline=False)
    return [line, moved][: 1 + rng.maybe(0.4)]


def curve_through(points: Array) -> Glyph:
    curve = spline(len(points)) @ points
    return Glyph(curve, (len(curve),), is_outline=False)
