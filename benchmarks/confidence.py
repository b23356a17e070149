"""Draws how far a confidence can be trusted, on real crops that training never saw.

INKDIGIT_SAMPLES=FOLDER python benchmarks/confidence.py [--out docs/images/confidence.png]
"""

import argparse
import os
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from reading import NUMBERS, examples, score

from inkdigit.reading import SURE, read

SETS = (*NUMBERS, "cheque-amounts")
BINS = 0, 0.2, 0.4, 0.6, 0.75, SURE, 0.97, 1.001  # finer where most readings lie


def outcomes(name, limit=None):
    """Whether each crop is read right, and the lowest confidence of its numbers."""
    found = []
    for path, truth in examples(name, None, limit):
        page = read(path)
        confidence = min((number.confidence for number in page.numbers), default=0)
        found.append((score(name, page.text, truth), confidence))
    return np.array(found).T


def draw(results):
    figure = Figure((10, 4.2), layout="constrained")
    reliability, curve = figure.subplots(1, 2)
    reliability.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
    for name, (right, confidence) in results.items():
        bins = np.digitize(confidence, BINS)
        means = [(confidence[bins == b].mean(), right[bins == b].mean()) for b in np.unique(bins)]
        reliability.plot(*np.transpose(means), "o-", markersize=4, label=name)
        counts = np.arange(1, len(right) + 1)
        precision = np.cumsum(right[np.argsort(-confidence, kind="stable")]) / counts
        sure = (confidence >= SURE).sum() - 1
        curve.plot(counts / len(right), precision, "o-", markevery=[sure])
    reliability.set(title="Reliability", xlabel="Confidence", ylabel="Read right")
    reliability.legend()
    curve.set(title=f"As the threshold falls; a dot marks {SURE}", xlim=(0.2, 1), ylim=(0.8, 1.003))
    curve.set(xlabel="Share of crops that are sure", ylabel="Of those, read right")
    for axis in reliability.yaxis, curve.xaxis, curve.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    for axes in reliability, curve:
        axes.grid(alpha=0.3)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("confidence.png"))
    options = parser.parse_args()
    if "INKDIGIT_SAMPLES" not in os.environ:
        parser.error("set INKDIGIT_SAMPLES to the folder of sample data")
    draw({name: outcomes(name) for name in SETS}).savefig(options.out, dpi=110)


if __name__ == "__main__":
    main()
