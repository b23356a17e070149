"""From pen strokes to a picture like those that a model learned from, and on to its answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from inkdigit.data import InputSpec
from inkdigit.data.dataset import in_words
from inkdigit.data.images.fitting import reframed
from inkdigit.errors import require
from inkdigit.models import Model
from inkdigit.nn import Array
from inkdigit.web import views

Stroke = Sequence[tuple[float, float]]  # x and y, as shares of the pad's side

MAX_SIDE = 256  # pixels, in a model's input
SPAN = 100  # pixels that the strokes are scaled to, so that small writing is as bold as large
PEN = 14  # its width in those pixels, about as in MNIST
SMALLEST = 0.05  # of the pad; a smaller mark is a dot, and is not blown up
MOST_CLASSES = 12  # of more, only the likeliest are listed


def check_drawable(model: Model) -> None:
    require(
        len(model.network.output_shape) == 1,
        "reads whole numbers, so it is for Read: start with inkdigit serve --recogniser FILE",
    )
    shape = model.input_spec.shape
    require(len(shape) == 3, f"takes {in_words(shape)}, not pictures, so it cannot see a drawing")
    require(max(shape) <= MAX_SIDE, f"takes pictures over Draw's limit of {MAX_SIDE} pixels a side")


def picture_of(strokes: Sequence[Stroke], spec: InputSpec) -> Array:
    """(height, width), from 0 to 255."""
    ink = np.zeros(spec.shape[:2], np.float32)
    if strokes:
        ink = reframed(inked(strokes), spec.shape[:2], spec.fill)
    return 255 - ink if spec.background == "light" else ink


def inked(strokes: Sequence[Stroke]) -> Array:
    points = np.concatenate(strokes)
    corner, scale = points.min(axis=0), SPAN / max(np.ptp(points, axis=0).max(), SMALLEST)
    paper = Image.new("L", (2 * SPAN, 2 * SPAN))  # mostly margin, so that no scribble fills it
    pen = ImageDraw.Draw(paper)
    for stroke in strokes:
        path = [(x, y) for x, y in ((np.array(stroke) - corner) * scale + PEN).tolist()]
        pen.line(path, 255, PEN)
        for x, y in path:
            pen.ellipse((x - PEN / 2, y - PEN / 2, x + PEN / 2 - 1, y + PEN / 2 - 1), 255)
    return np.asarray(paper, np.float32)


def answer(model: Model, strokes: Sequence[Stroke]) -> dict[str, Any]:
    """In plain NumPy, so that the first stroke waits for no compiler."""
    network, spec = model.network, model.input_spec
    picture = picture_of(strokes, spec)
    x = np.broadcast_to(picture[..., None], spec.shape).reshape(1, *network.input_shape)
    outputs = [x.astype(network.parameters.dtype)]
    with np.errstate(all="ignore"):
        for layer in network.layers:
            outputs.append(layer.forward(outputs[-1], None)[0])
    require(all(np.isfinite(y).all() for y in outputs), "the model's numbers overflow")
    probabilities = network.loss.probabilities(outputs[-1])[0]
    listed = np.sort(np.argsort(-probabilities, kind="stable")[:MOST_CLASSES]).tolist()
    stages = views.stages(network)
    return {
        "classes": [
            {"unit": i, "name": str(model.classes[i]), "probability": float(probabilities[i])}
            for i in listed
        ],
        "picture": views.tiles(picture[None], limit=255),
        "layers": [
            views.activations(network, stage, outputs[stage.stop][0]) for stage in stages[:-1]
        ],
    }
