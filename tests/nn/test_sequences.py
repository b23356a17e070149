from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit import nn


@given(st.lists(st.integers(1, 2), max_size=3), st.integers(0, 99))
def test_ctc_adds_up_every_path_that_spells_the_label(label, seed):
    logits = np.random.default_rng(seed).normal(size=(2, 5, 3))
    p = nn.CTC().probabilities(logits[0])
    total = sum(
        p[range(5), path].prod()
        for path in product(range(3), repeat=5)
        if [k for k, _ in groupby(path) if k] == label
    )
    labels = np.array([label + [0] * (4 - len(label)), [1, 2, 1, 2]])
    assert nn.CTC().measure(logits, labels)[0][0] == pytest.approx(-np.log(total))


@pytest.mark.filterwarnings("error")
def test_ctc_is_stable_and_skips_a_label_that_cannot_fit():
    logits = np.zeros((2, 2, 3), np.float32)
    logits[:, :, 2] = 1e4
    losses, dlogits = nn.CTC().measure(logits, np.array([[1, 0], [1, 1]]))
    assert losses.tolist() == pytest.approx([2e4, 0], rel=1e-3)
    assert np.isfinite(dlogits).all()
    assert not dlogits[1].any()


def test_ctc_scores_the_likeliest_path():
    logits = np.eye(3)[[[1, 1, 0, 1, 2]] * 2]
    assert nn.CTC().is_right(logits, np.array([[1, 1, 2], [1, 2, 0]])).tolist() == [True, False]


def test_spans_rule_out_paths():
    logits, anywhere, late = np.zeros((1, 3, 2)), [[1], [0], [2]], [[1], [1], [2]]
    losses = [nn.CTC().measure(logits, np.array([label]))[0][0] for label in (anywhere, late)]
    assert np.exp(-np.array(losses)) == pytest.approx([6 / 8, 3 / 8])
    assert nn.check_loss(nn.CTC(), (3, 2), np.array([late])).passed
