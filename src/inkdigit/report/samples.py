"""A picture of a data set as it was read, in which a misreading is plain to see."""

import numpy as np

from inkdigit.data import Dataset
from inkdigit.report.canvas import canvas, finished, short
from inkdigit.report.pictures import tiled, visible

GRID_COLUMNS = 12
MOST_ROWS = 30
UNLABELLED_ROWS = 5


def sample_grid(dataset: Dataset) -> bytes:
    """A PNG file with a row of random images beside each class's name."""
    examples = dataset.train
    order = np.random.default_rng(0).permutation(len(examples))
    if examples.labels is None:
        title, names = "Examples, which have no labels", []
        rows = np.array_split(
            order[: GRID_COLUMNS * UNLABELLED_ROWS],
            range(GRID_COLUMNS, min(len(order), GRID_COLUMNS * UNLABELLED_ROWS), GRID_COLUMNS),
        )
    else:
        shown, labels = np.unique(examples.labels)[:MOST_ROWS], examples.labels[order]
        which = "each class" if len(shown) == len(dataset.classes) else f"{len(shown)} classes"
        title, names = f"Examples of {which}", [short(dataset.classes[i]) for i in shown]
        rows = [order[labels == index][:GRID_COLUMNS] for index in shown]

    height, width, _ = examples.shape
    across = max(map(len, rows))
    tiles = np.full((len(rows), across, height, width, 3), 255, np.uint8)
    for row, chosen in zip(tiles, rows, strict=True):
        row[: len(chosen)] = visible(examples.inputs[chosen])
    with canvas(title, 8, 0.6 + len(rows) * 0.6 * min(max(height / width, 0.4), 2)) as drawing:
        axes = drawing.subplots()
        axes.imshow(tiled(tiles.reshape(-1, height, width, 3), across, 1, 200))
        axes.set_yticks((np.arange(len(names)) + 0.5) * (height + 1) - 1, names)
        axes.set(xticks=[], ylabel="Label" if names else "", frame_on=False)
        return finished("samples", drawing).png
