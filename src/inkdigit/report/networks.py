"""A network's layers, as a table and as a diagram."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import prod

import numpy as np

from inkdigit import nn
from inkdigit.report.canvas import BLUE, GREY, canvas, finished
from inkdigit.report.page import Figure, ReportTable

MOST_DRAWN = 10  # units in a layer; of more, the middle ones are left out


def layer_table(network: nn.Network) -> ReportTable:
    rows = [("Input", sides(network.input_shape), ""), *layer_rows(network.layers, network.shapes)]
    total = "Total", "", f"{len(network.parameters):,}"
    return ReportTable(("Layer", "Output shape", "Parameters"), [*rows, total])


def layer_rows(
    layers: Sequence[nn.Layer], shapes: Sequence[nn.Shape], indent: str = ""
) -> Iterator[tuple[str, str, str]]:
    for layer, shape in zip(layers, shapes[1:], strict=True):
        name = indent + type(layer).__name__
        if isinstance(layer, nn.Residual):
            yield name, sides(shape), ""
            yield from layer_rows(layer.layers, layer.shapes, f"{indent}· ")
            continue
        if isinstance(layer, nn.Convolution | nn.MaxPool):
            name += f" {sides(layer.window.size)}"
        learned = [p for p in layer.parameters.values() if not isinstance(p, nn.Statistic)]
        yield name, sides(shape), f"{sum(prod(p.shape) for p in learned):,}" if learned else ""


def sides(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def diagram(network: nn.Network, output: str) -> Figure:
    """The units of a dense network, and the weights between them. `output` names its activation."""
    layers = network.layers
    dense = [(i, layer) for i, layer in enumerate(layers) if isinstance(layer, nn.Dense)]
    counts = [prod(network.input_shape), *(layer.units for _, layer in dense)]
    hidden = [f"{type(layers[i + 1]).__name__} units" for i, _ in dense[:-1]]
    names = ["inputs", *hidden, f"{output} outputs"]
    heights = []
    for count in counts:
        places = np.arange(min(count, MOST_DRAWN + 1), dtype=float)
        places -= places.mean()
        heights.append(places[places != 0] if count > MOST_DRAWN else places)

    with canvas(f"The {'-'.join(map(str, counts))} network", 7.5, 5) as drawing:
        axes = drawing.subplots()
        for x, (left, right) in enumerate(pairwise(heights)):
            ends = np.reshape(np.meshgrid(left, right), (2, -1))
            axes.plot([x, x + 1], ends, color=GREY, linewidth=0.4, alpha=0.6)
            weights = f"{counts[x] * counts[x + 1]:,} weights"
            axes.text(x + 0.5, MOST_DRAWN / 2 + 0.4, weights, ha="center", color=GREY)
        for x, (count, places, name) in enumerate(zip(counts, heights, names, strict=True)):
            axes.plot([x] * len(places), places, "o", markersize=15, color=BLUE, mfc="white")
            axes.text(x, 0, "⋮" * (count > MOST_DRAWN), ha="center", va="center", size=16)
            axes.text(x, -MOST_DRAWN / 2 - 0.7, f"{count:,} {name}", ha="center", va="top")
        axes.set(xlim=(-0.3, len(counts) - 0.7), ylim=(-MOST_DRAWN / 2 - 2, MOST_DRAWN / 2 + 1))
        axes.set_axis_off()
        return finished("network", drawing)
