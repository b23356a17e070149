"""Figures of examples and of weights."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil, sqrt

import numpy as np

from inkdigit import nn
from inkdigit.models import Evaluation, Model
from inkdigit.nn import Array
from inkdigit.report.canvas import RED, canvas, finished, short
from inkdigit.report.page import Figure, Stepper

MOST_UNITS = 100
MOST_STEPPED_PIXELS = 8_000_000  # MNIST's test set, and about 2 MB of the page
MOST_SEEN = 64
GRID_COLUMNS = 10


def visible(images: Array) -> Array:
    """Red, green and blue bytes."""
    colours = (
        images[..., :3] if images.shape[3] in (3, 4) else images.mean(3, np.float32)[..., None]
    )
    return np.broadcast_to(colours.clip(0, 255).astype(np.uint8), (*images.shape[:3], 3))


def tiled(tiles: Array, across: int, gap: int, blank: float) -> Array:
    """Pictures of (height, width, channels) as one picture, in rows."""
    spare = -len(tiles) % across
    padded = np.pad(tiles, [(0, spare), (0, gap), (0, gap), (0, 0)], constant_values=blank)
    _, height, width, channels = padded.shape
    sheet = padded.reshape(-1, across, height, width, channels).swapaxes(1, 2)
    return sheet.reshape(-1, across * width, channels)[: -gap or None, : -gap or None]


def sample(images: Array, seed: int = 0, count: int = 100) -> Figure:
    chosen = images[np.random.default_rng(seed).permutation(len(images))[:count]]
    with canvas(f"{len(chosen)} random training examples", 5.4, 5.6) as drawing:
        axes = drawing.subplots()
        axes.imshow(tiled(visible(chosen), ceil(sqrt(len(chosen))), 1, 255))
        axes.set_axis_off()
        return finished("examples", drawing)


def predictions(
    name: str, title: str, images: Array, evaluation: Evaluation, rows: Array
) -> Figure:
    """These examples, each under its prediction and its label. Mistakes are in red."""
    across = min(
        len(rows), GRID_COLUMNS if max(len(short(c)) for c in evaluation.classes) < 5 else 6
    )
    down = ceil(len(rows) / across)
    with canvas(title, 9, 0.45 + 1.35 * down + (len(rows) == 1)) as drawing:
        cells = drawing.subplots(down, across, squeeze=False).ravel()
        for axes, row, image in zip(cells, rows, visible(images[rows]), strict=False):
            label, prediction = evaluation.labels[row], evaluation.predictions[row]
            said, truth = short(evaluation.predicted_label(row)), short(evaluation.classes[label])
            caption = f"{said} ({evaluation.confidences[row]:.0%})\nlabel {truth}"
            axes.set_title(caption, size=9, color="black" if label == prediction else RED)
            axes.imshow(image)
        for axes in cells:
            axes.set_axis_off()
        return finished(name, drawing)


def seen(images: Array, captions: Sequence[str]) -> Figure:
    """The first few inputs as the network was given them, each under a caption."""
    count = min(len(images), MOST_SEEN)
    across = min(count, 8)
    down = ceil(count / across)
    title = "What the network saw" + f": the first {count}" * (count < len(images))
    with canvas(title, max(1.2 * across, 3), 0.5 + 1.5 * down + 1.5 * (count == 1)) as drawing:
        cells = drawing.subplots(down, across, squeeze=False).ravel()
        for axes, image, caption in zip(cells, visible(images[:count]), captions, strict=False):
            axes.imshow(image)
            axes.set_title(caption, size=9)
        for axes in cells:
            axes.set_axis_off()
        return finished("seen", drawing)


def stepper(images: Array, evaluation: Evaluation, rows: Array) -> Stepper:
    from matplotlib.image import imsave

    _, height, width, _ = images.shape
    rows = rows[: max(MOST_STEPPED_PIXELS // (height * width), 1)]
    sheet = BytesIO()
    imsave(sheet, tiled(visible(images[rows]), ceil(sqrt(len(rows))), 0, 0), format="png")
    confidences = evaluation.confidences.astype(float).round(3)
    columns = (c[rows].tolist() for c in (evaluation.labels, evaluation.predictions, confidences))
    names = [str(label) for label in evaluation.classes]
    return Stepper(sheet.getvalue(), height, width, names, list(zip(*columns, strict=True)))


def first_layer(model: Model, features: Sequence[str] = ()) -> Figure | None:
    """A picture for each unit or filter; for a table, a row for each of its columns."""
    network = model.network
    layer = next((layer for layer in network.layers if layer.parameters), None)
    if not isinstance(layer, nn.Dense | nn.Convolution):
        return None
    units = layer.weights.shape[-1]
    weights = layer.weights.value[..., :MOST_UNITS]
    shape = [s for s in network.shapes[: network.layers.index(layer) + 1] if len(s) == 3][-1:]
    if isinstance(layer, nn.Dense) and shape:
        weights = weights.reshape(*shape[0], -1)
    kind = "filters" if isinstance(layer, nn.Convolution) else "units"
    title = (
        f"Weights of {f'{MOST_UNITS} of ' * (units > MOST_UNITS)}the first layer's {units} {kind}"
    )
    limit = float(np.quantile(np.abs(weights), 0.998)) or 1.0  # a few outliers would pale the rest

    with canvas(title, 6.6, 5.8) as drawing:
        axes = drawing.subplots(subplot_kw={"facecolor": "#555555"})
        if weights.ndim == 4:
            height, width, channels, count = weights.shape
            tiles = weights.transpose(3, 0, 2, 1).reshape(count, height, channels * width, 1)
            across = 5 if count == 10 else ceil(sqrt(count / channels))
            picture = tiled(tiles, across, 1, np.nan)[..., 0]
            drawing.set_figheight(np.clip(0.7 + 5.1 * np.divide(*picture.shape), 3, 8))
            axes.set(xticks=[], yticks=[], xlabel=f"{kind.capitalize()}, in reading order")
        else:
            picture = weights
            axes.set(xlabel="Unit", ylabel="Input")
            axes.locator_params(integer=True)
            if len(features) == len(weights) <= 40:
                axes.set_yticks(range(len(weights)), map(short, features))
        aspect = "equal" if weights.ndim == 4 else "auto"
        image = axes.imshow(picture, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect=aspect)
        axes.spines[:].set_visible(True)
        drawing.colorbar(image, label="Weight", extend="both", shrink=0.9)
        return finished("weights", drawing)
