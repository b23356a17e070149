"""Scaling a table's columns, so that the network can learn from them.

Columns in different units each get their own scale. Columns in one unit, as after PCA or TF-IDF,
share a scale, so that the faint ones stay faint. Both ways are tried on a sample, and the one under
which more near neighbours have the same label is taken.
"""

from dataclasses import replace

import numpy as np

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.data.images.pixels import spread
from inkdigit.data.outliers import Outliers
from inkdigit.nn import Array

SPARSE_SHARE = (
    0.1  # a column that is 0 in all but this share of the rows is a rare word or category
)
ROW_LENGTHS = 1.0, 8.0  # with one scale for all columns, a typical row is brought within these
COMPARED_VALUES = 5_000_000  # in the sample on which the two scalings are compared
COMPARED_ROWS = 1000
NEIGHBOURS = 5
SAME_UNIT_RATIO = 10  # columns whose deviations differ by less may well share a unit
MIN_GAIN = 0.01  # in the share of neighbours that have the same label
HEADROOM = 1.5  # times the largest ordinary input, so that an outlier still stands out


def table_scaling(examples: Examples) -> list[nn.Layer]:
    """The first layers for a table. Outliers have no say in the scale, and are then clipped."""
    if not (outliers := Outliers.of(examples.inputs)):
        return [standardiser(examples)]
    table = outliers.winsorised()
    rescale = standardiser(replace(examples, inputs=table))
    ends = rescale.predict(np.array([table.min(axis=0), table.max(axis=0)], float))
    return [rescale, nn.Clip(HEADROOM * float(np.abs(ends).max()))]


def standardiser(examples: Examples) -> nn.Rescale:
    """Centres the columns, and gives them each a scale or all the same one.

    A scale for each column makes its unit of measure irrelevant. But where columns share a unit, as
    after PCA or TF-IDF, it would make the faint ones, which are mostly noise, as loud as the rest.
    The better choice is the one under which more near neighbours have the same label.
    """
    mean, deviation, filled = moments(examples)
    varies = deviation > 8 * np.finfo(np.result_type(examples.inputs.dtype, "f4")).eps * abs(mean)
    varies &= deviation > 1e-12 * abs(mean)
    scale = 1 / np.where(varies, deviation, np.maximum(np.abs(mean), 1))
    scale *= np.sqrt(np.where(varies, filled / SPARSE_SHARE, 1).clip(max=1))
    if varies.sum() > 1 and examples.labels is not None:
        length = float(np.linalg.norm(deviation))
        shared = np.where(varies, np.clip(length, *ROW_LENGTHS) / length, scale)
        lead = agreement(examples, mean, shared) - agreement(examples, mean, scale)
        has_one_unit = deviation.max() < SAME_UNIT_RATIO * deviation[varies].min()
        scale = shared if lead > (-MIN_GAIN if has_one_unit else MIN_GAIN) else scale
    shift = np.where(filled < SPARSE_SHARE, 0, -mean * scale)
    return nn.Rescale(tuple(scale.tolist()), tuple(shift.tolist()))


def moments(examples: Examples) -> tuple[Array, Array, Array]:
    """Each column's mean, its deviation, and the share of its values that are not 0."""
    table = examples.inputs
    weights = np.ones(len(table)) if examples.weights is None else examples.weights
    shares = weights / weights.sum()
    first = np.asarray(table[:1], float)[0]  # measured from here, an offset costs no precision
    mean, square, filled = np.zeros((3, table.shape[1]))
    step = max(2**20 // table.shape[1], 1)  # the whole in float64 may not fit in memory
    for start in range(0, len(table), step):
        share, rows = shares[start : start + step], np.asarray(table[start : start + step])
        filled += share @ (rows != 0)
        mean += share @ (rows := rows - first)
        square += share @ np.square(rows)
    return first + mean, np.sqrt((square - mean**2).clip(0)), filled


def agreement(examples: Examples, mean: Array, scale: Array) -> float:
    """Under this scale, the share of a row's nearest neighbours that have its label."""
    count = int(np.clip(COMPARED_VALUES // examples.shape[0], 200, COMPARED_ROWS))
    sample = examples[spread(len(examples), count)]
    rows = np.asarray(sample.inputs)
    # A repeated row would be its own neighbour.
    distinct = [n for _, n in sorted({row.tobytes(): n for n, row in enumerate(rows)}.items())]
    points = ((rows[distinct] - mean) * scale).astype(np.float32)
    labels, products = sample.answers[distinct], points @ points.T
    distances = products.diagonal() - 2 * products  # squared, less a constant for each row
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argsort(axis=1)[:, : min(NEIGHBOURS, max(len(points) - 1, 1))]
    return float((labels[nearest] == labels[:, None]).mean())
