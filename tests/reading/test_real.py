"""The shipped reader's figures on a quick sample of the real sets. Each floor is at or just under
what it scores on that sample, so that a worse reader fails."""

import pytest

from inkdigit.reading import SURE, read

EVERY_FIFTH = slice(0, None, 5)


@pytest.fixture
def figures_of(samples, benchmarks):
    from page_scores import count_page, labelled_pages, summary

    def figures_of(name, part=slice(None)):
        paths = labelled_pages(samples / "evaluate" / name)[part]
        counts = [count_page(path, read(path, table=True).as_json()["cells"]) for path in paths]
        return summary(counts), counts

    return figures_of


def test_real_pages(figures_of):
    figures, _ = figures_of("pages", EVERY_FIFTH)
    assert figures["right"] >= 0.925
    assert figures["right and sure"] >= 0.84
    assert figures["precision of sure"] >= 0.99
    assert figures["lost with no flag"] <= 0.02
    assert figures["false alarms"] <= 0.07
    assert figures["stray lines"] <= 0.02


def test_every_situation(figures_of):
    figures, counts = figures_of("situations")
    assert len(counts) == 16
    assert min(each["right"] / each["numbers"] for each in counts) >= 0.9
    assert sum(each["sure"] - each["sure and right"] for each in counts) == 0
    assert figures["right"] >= 0.99


def test_rarer_notation_has_no_sure_error(figures_of):
    figures, _ = figures_of("misses/situations")
    assert figures["right"] >= 0.93
    assert figures["precision of sure"] == 1


def test_the_readmes_sample(benchmarks):
    from make_sample import FOLDER, ROWS

    (table,) = read(FOLDER / "sample.jpg", table=True).tables
    assert [list(row) for row in table.texts[1:]] == ROWS


@pytest.mark.parametrize(
    ("name", "least_right", "least_sure"),
    [
        ("logbook-cells", 0.865, 0.7),
        ("exam-marks", 0.92, 0.78),
        ("register-numbers", 0.89, 0.69),
        ("cheque-amounts", 0.89, 0.65),
        ("swiss-digits", 0.98, 0.98),
    ],
)
def test_real_crops(samples, benchmarks, monkeypatch, name, least_right, least_sure):
    from confidence import outcomes

    monkeypatch.setenv("INKDIGIT_SAMPLES", str(samples))
    right, confidence = outcomes(name, limit=150)
    assert right.mean() >= least_right
    assert (confidence >= SURE).mean() >= least_sure
    assert right[confidence >= SURE].mean() >= 0.975
