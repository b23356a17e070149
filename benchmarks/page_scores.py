"""Scores the tables that were read from a page against the true one, in PICTURE.truth.csv.

A true cell is a number, empty, "#" for words and marks, or "?" if it is not scored. Rows and
columns are first aligned with the true ones, as in an edit distance. So a heading or a margin that
was read as well is free, but a row that was merged, split or missed loses its cells.
"""

import csv
import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

EMPTY, WORDS, UNSCORED = "", "#", "?"
NOTATION = str.maketrans(",·", "..", "%$€£°+")  # one decimal mark, and no units

# What two cells add to an alignment. A number that is read right adds 1.
SAME_KIND = 0.1  # blanks and words are everywhere, so they say little about which row is which
SHARED_DIGITS = 0.5  # at most, for a misread number
ANY_WRITING = 0.05
PAIRING = 1e-6  # lines with nothing in common are still paired, where that costs nothing

Array = NDArray[Any]


class Cell(NamedTuple):
    text: str = EMPTY
    sure: bool = True  # a cell that was never found raises no doubt


Grid = list[list[Cell]]


class Alignment(NamedTuple):
    """Rows and columns are pairs of indexes: in the truth, and in the table."""

    similarity: float
    rows: Array
    columns: Array
    table: Grid


def labelled_pages(folder: Path) -> list[Path]:
    return sorted(Path(str(p).removesuffix(".truth.csv")) for p in folder.glob("*.truth.csv"))


def count_page(picture: Path, tables: list[list[list[dict[str, Any]]]]) -> Counter[str]:
    """`tables` is what `inkdigit read --table --json` gives under "cells"."""
    with Path(f"{picture}.truth.csv").open(encoding="utf-8", newline="") as file:
        truth = padded([list(map(normalised, row)) for row in csv.reader(file)], EMPTY)
    grids = [[list(map(as_cell, row)) for row in table] for table in tables if table]
    if len(grids) != 1:  # they may be the parts of one table
        grids.append(list(chain(*grids)))
    best = max((align(truth, padded(grid, Cell())) for grid in grids), key=lambda a: a.similarity)
    found = {(r, c): best.table[i][j] for r, i in best.rows for c, j in best.columns}

    counts = Counter(lines=len(truth) + len(truth[0]), strays=stray_lines(truth, best))
    for place, true in np.ndenumerate(np.array(truth, object)):
        counts.update(outcomes(true, found.get(place, Cell())))
    return counts


def summary(pages: list[Counter[str]]) -> dict[str, float]:
    """Shares of the true numbers are averaged by page, or the densest page would decide them."""
    total = sum(pages, Counter())
    return {
        "right": mean(page["right"] / page["numbers"] for page in pages),
        "right and sure": mean(page["sure and right"] / page["numbers"] for page in pages),
        "lost with no flag": mean(page["unflagged loss"] / page["numbers"] for page in pages),
        "precision of sure": total["sure and right"] / (total["sure"] or 1),
        "false alarms": total["false alarms"] / (total["no number"] or 1),
        "stray lines": total["strays"] / (total["lines"] or 1),
    }


def outcomes(true: str, cell: Cell) -> list[str]:
    """The counts that one cell adds to."""
    if true == UNSCORED:
        return []
    has_number, gave_number = is_number(true), cell.text not in (EMPTY, WORDS)
    holds = {
        "numbers": has_number,
        "right": has_number and cell.text == true,
        "unflagged loss": has_number and cell.sure and not gave_number,
        "no number": not has_number,
        "false alarms": not has_number and not cell.sure,
        "sure": gave_number and cell.sure,
        "sure and right": gave_number and cell.sure and cell.text == true,
    }
    return [name for name, is_so in holds.items() if is_so]


def stray_lines(truth: list[list[str]], alignment: Alignment) -> int:
    """How many rows and columns too many lie between the numbers that were read right."""
    _, rows, columns, table = alignment
    is_right = np.zeros((len(rows), len(columns)), bool)
    for y, x in np.ndindex(is_right.shape):
        (r, i), (c, j) = rows[y], columns[x]
        is_right[y, x] = is_number(truth[r][c]) and table[i][j].text == truth[r][c]
    anchors = rows[is_right.any(axis=1)], columns[is_right.any(axis=0)]
    return sum(int(np.diff(pairs[:, 1] - pairs[:, 0]).clip(0).sum()) for pairs in anchors)


def align(truth: list[list[str]], table: Grid) -> Alignment:
    """Rows first, each free to align its own columns; then the columns, and the rows once more."""
    if not any(table):
        return Alignment(0, np.empty((0, 2), int), np.empty((0, 2), int), table)
    trues, true_at = np.unique(truth, return_inverse=True)
    texts, text_at = np.unique([[cell.text for cell in row] for row in table], return_inverse=True)
    known = np.array([[similarity(true, text) for text in texts] for true in trues])
    by_row = known[true_at[:, None, :, None], text_at[None, :, None, :]]  # [r, i, c, j]
    by_column = by_row.transpose(2, 3, 0, 1)

    rows = best_pairs(best_totals(by_column)[-1, -1])
    columns = best_pairs(sum(by_row[r, i] for r, i in rows))
    gains = sum(by_column[c, j] for c, j in columns)
    return Alignment(best_totals(gains)[-1, -1], best_pairs(gains), columns, table)


def best_totals(gains: Array) -> Array:
    """The Needleman-Wunsch table over the first two axes, with free gaps. Others are a batch."""
    totals = np.zeros((len(gains) + 1, gains.shape[1] + 1, *gains.shape[2:]))
    for a, row in enumerate(gains):
        paired_or_not = np.maximum(totals[a, :-1] + row + PAIRING, totals[a, 1:])
        totals[a + 1, 1:] = np.maximum.accumulate(paired_or_not)
    return totals


def best_pairs(gains: Array) -> Array:
    """The pairs of indexes, rising in both, with the greatest sum of gains."""
    totals, pairs = best_totals(gains), []
    a, b = gains.shape
    while a and b:
        if totals[a, b] == totals[a - 1, b - 1] + gains[a - 1, b - 1] + PAIRING:
            a, b = a - 1, b - 1
            pairs.append((a, b))
        elif totals[a, b] == totals[a - 1, b]:
            a -= 1
        else:
            b -= 1
    return np.array(pairs[::-1])


def similarity(true: str, text: str) -> float:
    if not is_number(true):
        return SAME_KIND if text == true or (true == UNSCORED and text) else 0
    if text == true:
        return 1
    return SHARED_DIGITS * SequenceMatcher(a=true, b=text).ratio() + ANY_WRITING * bool(text)


def as_cell(cell: dict[str, Any]) -> Cell:
    return Cell(WORDS if cell["kind"] == "other" else normalised(cell["text"]), cell["sure"])


def normalised(text: str) -> str:
    text = "".join(text.split()).translate(NOTATION).rstrip(".")
    return text if text in (EMPTY, UNSCORED) or re.search(r"\d|½", text) else WORDS


def is_number(text: str) -> bool:
    return text not in (EMPTY, WORDS, UNSCORED)


def padded(rows: list[list[Any]], filler: object) -> list[list[Any]]:
    width = max(map(len, rows), default=0)
    return [row + [filler] * (width - len(row)) for row in rows]
