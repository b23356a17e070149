"""From pen strokes to a picture, which a model takes as `predict` would, and on to its answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from inkdigit.data import InputSpec
from inkdigit.data.dataset import in_words
from inkdigit.data.images.spec import is_blank
from inkdigit.errors import require
from inkdigit.models import Model
from inkdigit.web import views

Stroke = Sequence[tuple[float, float]]  # x and y, as shares of the pad's side

MAX_SIDE = 256  # pixels, in a model's input
SIDE, SPAN = 160, 80  # pixels of paper and of writing; so wide a margin is always fitted anew
# Widths in those pixels. A fine line keeps small loops open, and the fitting widens it to the
# model's own pen. A model that records no pen gets the line as it is, so it must be bold.
FINE_PEN, BOLD_PEN = 7, 13
SMALLEST = 0.05  # of the pad; a smaller mark is a dot or a slip, and is no writing
MOST_CLASSES = 12  # of more, only the likeliest are listed


def check_drawable(model: Model) -> None:
    require(
        len(model.network.output_shape) == 1,
        "reads whole numbers, so it is for Read: start with inkdigit serve --recogniser FILE",
    )
    shape = model.input_spec.shape
    require(len(shape) == 3, f"takes {in_words(shape)}, not pictures, so it cannot see a drawing")
    require(max(shape) <= MAX_SIDE, f"takes pictures over Draw's limit of {MAX_SIDE} pixels a side")


def picture_of(strokes: Sequence[Stroke], spec: InputSpec) -> Image.Image:
    """Light on dark, which the fitting knows however little is drawn, and inverts if need be."""
    points = np.concatenate(strokes) if strokes else np.zeros((1, 2))
    if (span := np.ptp(points, axis=0).max()) < SMALLEST:
        return Image.new("L", (SIDE, SIDE), 255 * (spec.background == "light"))
    picture, ink = Image.new("L", (SIDE, SIDE)), 255
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    pen, width = ImageDraw.Draw(picture), FINE_PEN if spec.strokes else BOLD_PEN
    for stroke in strokes:
        path = [(x, y) for x, y in ((stroke - centre) * SPAN / span + SIDE / 2).tolist()]
        pen.line(path, ink, width)
        for x, y in path:
            pen.ellipse((x - width // 2, y - width // 2, x + width // 2, y + width // 2), ink)
    return picture


def answer(model: Model, strokes: Sequence[Stroke]) -> dict[str, Any]:
    """In plain NumPy, so that the first stroke waits for no compiler."""
    network, seen = model.network, model.as_seen(picture_of(strokes, model.input_spec))
    with np.errstate(all="ignore"):
        outputs = network.activations(seen)
    require(all(np.isfinite(y).all() for y in outputs), "the model's numbers overflow")
    probabilities = network.loss.probabilities(outputs[-1])[0]
    listed = np.sort(np.argsort(-probabilities, kind="stable")[:MOST_CLASSES]).tolist()
    stages = views.stages(network)
    return {
        "classes": [
            {"unit": i, "name": str(model.classes[i]), "probability": float(probabilities[i])}
            for i in listed
        ],
        "is_blank": bool(is_blank(seen)[0]),
        "picture": views.tiles(seen.mean(axis=3), limit=255),
        "layers": [
            views.activations(network, stage, outputs[stage[-1]][0]) for stage in stages[:-1]
        ],
    }
