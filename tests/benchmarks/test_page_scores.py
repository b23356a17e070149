import csv
import random
import runpy
from collections import Counter

import pytest

TRUTH = "#,#,?\n1,2.5,30\n4,,60\n7,8,90\n"


@pytest.fixture
def scorer(benchmarks):
    import page_scores

    return page_scores


def cell(marked):
    text = marked.removesuffix("?")
    kind = "other" if text == "#" or text.isalpha() else "number" if text else "empty"
    return {"text": text, "kind": kind, "sure": text == marked}


@pytest.fixture
def count(scorer, tmp_path):
    """Tables are given as texts, with / between rows and | between cells."""
    (tmp_path / "a.jpg.truth.csv").write_text(TRUTH)

    def count(*tables):
        cells = [[list(map(cell, row.split("|"))) for row in t.split("/")] for t in tables]
        return scorer.count_page(tmp_path / "a.jpg", cells)

    return count


@pytest.mark.parametrize(
    "tables",
    [
        ["#|#|12/1|2.5|30/4||60/7|8|90"],
        ["#|Title||/#|Name|#|#/#|1.|2,5|30%/#|4||$60/#|7|8|90"],
        ["#|#|#/1|2.5|30", "4||60/7|8|90"],
        ["5|5", "#|#|#/1|2.5|30/4||60/7|8|90"],
    ],
)
def test_headings_margins_units_and_other_tables_are_free(scorer, count, tables):
    assert list(scorer.summary([count(*tables)]).values()) == [1, 1, 0, 1, 0, 0]


def test_each_kind_of_error_is_counted(count):
    assert count("#|#?|#/1|25|30?/||/4|1|60/7|#|?") == {
        "lines": 7,
        "strays": 1,
        "numbers": 8,
        "right": 5,
        "unflagged loss": 1,
        "sure": 6,
        "sure and right": 4,
        "no number": 3,
        "false alarms": 1,
    }


def test_a_page_with_no_table_loses_every_number(scorer, count):
    assert scorer.summary([count()])["lost with no flag"] == 1


def test_a_dense_page_weighs_no_more_than_a_sparse_one(scorer):
    pages = [Counter(numbers=1000, right=1000), Counter(numbers=2)]
    assert scorer.summary(pages)["right"] == 0.5


def misread(truth, rng):
    """With wrong, lost and doubted cells, missing and doubled lines, and in one table or two."""

    def some_of(items):
        return [each for each in items for _ in range(rng.choice([0, 2, *[1] * 6]))] or items

    def spoilt(text):
        text = rng.choice([text[1:], text + "1", "", "#", "word", *[text] * 5])
        return cell(text + "?" * (rng.random() < 0.2))

    columns = some_of(range(len(truth[0])))
    rows = [[spoilt(row[c]) for c in columns if c < len(row)] for row in some_of(truth)]
    cut = rng.choice([0, rng.randrange(len(rows))])
    return [rows[:cut], rows[cut:]]


def test_the_counts_are_those_of_the_samples_own_scorer(scorer, samples):
    reference = runpy.run_path(str(samples.parent / "tools" / "score_pages.py"))
    rng, ours, theirs = random.Random(0), [], []
    for picture in scorer.labelled_pages(samples / "evaluate" / "pages")[::4]:
        with picture.with_name(f"{picture.name}.truth.csv").open(encoding="utf-8") as file:
            tables = misread(list(csv.reader(file)), rng)
        ours.append(scorer.count_page(picture, tables))
        theirs.append(reference["count"]({"file": picture, "cells": tables}))
    assert ours == theirs
    assert scorer.summary(ours) == pytest.approx(reference["summary"](theirs))
