"""What must hold of any page, tried on generated ones with the shipped networks.

That evidence never hides a doubt needs no picture, so test_decision.py has it.
"""

from itertools import chain

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit import read

few_pages = settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
pages = st.tuples(st.sampled_from(["printed", "none"]), st.integers(0, 10**6))


@pytest.fixture
def generated(benchmarks):
    """Two photos of one table, and its texts."""
    from retaking import retake
    from sheets import table_sheet

    def generated(style, seed):
        ink, texts = table_sheet(style, rng := np.random.default_rng(seed))
        sheet = Image.fromarray((245 * (1 - ink)).astype(np.uint8)).convert("RGBA")
        return retake(sheet, rng), retake(sheet, rng), texts

    return generated


@few_pages
@given(pages)
def test_all_ink_is_accounted_for_once(generated, page):
    photo, _, texts = generated(*page)
    found = read(photo, table=True)
    (table,) = found.tables
    assert [n.text for line in found.outside_tables for n in line if n.sure] == []
    for cell, text in zip(chain(*table.rows), chain(*texts), strict=True):
        assert (cell.kind == "number") == text[-1:].isdigit() or not cell.sure
    for number in found.numbers:
        assert [other for other in found.numbers if number.box.holds(other.box)] == [number]


@few_pages
@given(pages)
def test_another_photo_gives_the_same_cells_or_doubts_them(generated, page):
    *photos, _ = generated(*page)
    (first,), (second,) = (read(photo, table=True).tables for photo in photos)
    pairs = list(zip(chain(*first.rows), chain(*second.rows), strict=True))
    both_sure = [(a.text, b.text) for a, b in pairs if a.sure and b.sure]
    assert [(a, b) for a, b in both_sure if a != b] == []
    assert len(both_sure) > len(pairs) / 2
