"""How many cells `inkdigit read --table` gets right and in place.

    INKDIGIT_SAMPLES=FOLDER python benchmarks/tables.py [--sets grids printed] [--errors]

The first set is real photos of puzzles. The others are made-up sheets: see sheets.py.
"""

import argparse
import csv
import os
from pathlib import Path

import numpy as np
from sheets import STYLES, photograph, table_sheet

from inkdigit.reading import read

SETS = ("grids", *STYLES)


def examples(name, count, seed):
    """Each picture's name, the picture, and its rows of texts."""
    if name == "grids":
        folder = Path(os.environ["INKDIGIT_SAMPLES"], "evaluate", "grids")
        with (folder / "labels.csv").open(newline="") as file:
            for row in csv.DictReader(file):
                yield row["file"], folder / row["file"], [r.split() for r in row["text"].split("|")]
        return
    for number in range(count):
        rng = np.random.default_rng([seed, STYLES.index(name), number])
        page, truth = table_sheet(name, rng)
        yield f"{name} {number}", photograph(page, rng), truth


def report(name, options):
    """The largest table is scored. If its shape is wrong, so are all of its cells."""
    shapes, right, sure = [], [], []
    for title, picture, truth in examples(name, options.sheets, options.seed):
        tables = read(picture, table=True, model=options.model).tables
        rows = max((table.rows for table in tables), key=np.size, default=())
        shapes.append(np.shape(rows) == np.shape(truth))
        if not shapes[-1]:
            right += [False] * np.size(truth)
            if options.errors:
                print(f"  {title}: shape {np.shape(rows)} for {np.shape(truth)}")
            continue
        for (row, column), text in np.ndenumerate(truth):
            cell = rows[row][column]
            right.append(cell.text.replace(",", ".") == text)
            sure += [right[-1]] * cell.sure
            if options.errors and not right[-1]:
                print(f"  {title}, cell {row},{column}: {cell.marked_text!r} for '{text}'")
    print(
        f"| {name} | {sum(shapes)} of {len(shapes)} | {len(right):,} | {np.mean(right):.2%} "
        f"| {len(sure) / len(right):.1%} | {sum(sure) / max(len(sure), 1):.2%} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--sheets", type=int, default=15, help="how many to make of each style")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--errors", action="store_true", help="list the cells that were misread")
    parser.add_argument("--model", help="a model other than the shipped one")
    options = parser.parse_args()
    if "grids" in options.sets and "INKDIGIT_SAMPLES" not in os.environ:
        parser.error("set INKDIGIT_SAMPLES to the folder of sample data, or leave out grids")
    print("| Set | Right shape | Cells | Right | Sure | Sure and right |")
    print("|---" * 6 + "|")
    for name in options.sets:
        report(name, options)


if __name__ == "__main__":
    main()
