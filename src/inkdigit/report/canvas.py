"""The look that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from inkdigit.escaping import storable
from inkdigit.report.page import Figure

BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#b3261e", "#666666"
COLOURS = BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", "#d55e00"  # told apart by most eyes
LONGEST_NAME = 14
STYLE = {
    "figure.dpi": 110,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "image.interpolation": "nearest",
    "text.parse_math": False,  # a class may be named with dollar signs
}


@contextmanager
def canvas(title: str, width: float, height: float) -> Iterator[Any]:
    """A Matplotlib figure, of a size in inches. Call `finished` before leaving."""
    from matplotlib import figure, rcsetup, style  # slow to import

    look = STYLE | {"axes.prop_cycle": rcsetup.cycler(color=COLOURS)}
    with style.context(["default", look]):
        drawing = figure.Figure((width, height), layout="constrained")
        drawing.suptitle(storable(title), fontweight="bold", wrap=True)
        yield drawing


def finished(name: str, drawing: Any) -> Figure:
    png = BytesIO()
    drawing.savefig(png, format="png")
    return Figure(name, png.getvalue())


def short(name: object) -> str:
    text = storable(" ".join(str(name).split()))
    return text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 1]}…"
