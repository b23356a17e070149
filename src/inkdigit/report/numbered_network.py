"""A 2-2-2 network with its numbers written on it, as SVG. It runs down the page, to fit a phone."""

from collections.abc import Collection, Mapping
from html import escape

WIDTH, HEIGHT = 400, 404
CENTRES = {"₁": 100, "₂": 300}  # of each layer's first and second unit
BOX = 184  # a unit's width
LINE = 17  # from one line of text to the next
NEW = "#d9560b"  # it shows on white and on black
# Each layer's top, and its units' lines: a number on the way forward, and its derivative.
UNITS = {
    2: [("x", "")],
    132: [("b", "db"), ("z", "dz"), ("h", "dh")],
    296: [("c", "dc"), ("u", "du"), ("p", ""), ("t", "")],
}
WEIGHTS = {"W": (32, 132), "V": (196, 296)}  # the heights between which their edges run


def diagram(values: Mapping[str, str], new: Collection[str]) -> str:
    """Only the symbols in `values` are written, and those in `new` stand out."""

    def text(symbol: str, x: float, y: float, anchor: str) -> str:
        if symbol not in values:
            return ""
        style = f' fill="{NEW}" font-weight="bold"' * (symbol in new)
        words = escape(f"{symbol} = {values[symbol]}")
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{style}>{words}</text>'

    outlines, texts = [], [text("L", WIDTH / 2, HEIGHT - 8, "middle")]
    for unit, centre in CENTRES.items():
        left = centre - BOX / 2
        for top, lines in UNITS.items():
            height = LINE * len(lines) + 13
            outlines.append(f'<rect x="{left}" y="{top}" width="{BOX}" height="{height}" rx="10"/>')
            for row, (forward, back) in enumerate(lines):
                y = top + LINE * row + 19
                texts.append(text(forward + unit, left + 8, y, "start"))
                texts.append(text(back + unit, left + BOX - 8, y, "end"))
        for name, (top, bottom) in WEIGHTS.items():
            for target, end in CENTRES.items():
                weight = name + unit + target
                path, x, anchor = edge(centre, top, end, bottom, 1 + (f"d{weight}" in values))
                outlines.append(f'<path d="{path}"/>')
                texts.append(text(weight, x, top + 24, anchor))
                texts.append(text(f"d{weight}", x, top + 22 + LINE, anchor))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        'aria-label="The network, with its numbers so far" font-family="sans-serif" font-size="12">'
        f'<g fill="none" stroke="currentColor" opacity=".45">{"".join(outlines)}</g>'
        f'<g fill="currentColor">{"".join(texts)}</g></svg>'
    )


def edge(start: float, top: float, end: float, bottom: float, lines: int) -> tuple[str, float, str]:
    """Its path, and its label's place and anchor. A slanting edge is broken to hold the label."""
    if start == end:
        is_left = start < WIDTH / 2
        return (
            f"M{start} {top}V{bottom}",
            start + (-5 if is_left else 5),
            "end" if is_left else "start",
        )

    def at(share: float) -> str:
        return f"{start + share * (end - start):g} {top + share * (bottom - top):g}"

    return (
        f"M{at(0)}L{at(0.12)}M{at(0.12 + 0.16 * lines)}L{at(1)}",
        start + 0.26 * (end - start),
        "middle",
    )
