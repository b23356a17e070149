from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_wine

from inkdigit.errors import InkdigitError
from inkdigit.experiments import compare
from inkdigit.training import Changes


def test_values_are_ranked_without_the_test_split(digits):
    unusable = replace(digits, test=replace(digits.test, inputs=digits.test.inputs[:, :2]))
    options = {"seeds": 2, "preset": "mlp", "changes": Changes(epochs=3), "threads": 1}
    comparison = compare(unusable, "rate", [1e-9, 0.01, 1e9], **options)
    slow, good, wild = comparison.accuracies.values()
    assert max(slow) < 0.2 < 0.8 < min(good) < max(good)
    assert wild == []
    assert [row[1] for row in comparison.table().rows][1:] == [f"{np.mean(good):.2%}", "diverged"]
    assert "chance level" in comparison.notes[-1]
    with pytest.raises(InkdigitError, match="being compared"):
        compare(digits, "epochs", [1, 2], **options)


def test_the_command(inkdigit, tmp_path):
    X, y = load_wine(return_X_y=True)
    np.savez(tmp_path / "wine.npz", X=X, y=y)
    command = "--data", "wine.npz", "--epochs", 5, "--seeds", 2, "--threads", 1
    rows = inkdigit.json("compare", "hidden", "none", "16,8", *command)
    assert [(r["value"], len(r["holdout_accuracies"])) for r in rows] == [("none", 2), ("16,8", 2)]
    assert Image.open(tmp_path / "comparison.png").width > 500
    assert "whole numbers, not 'big'" in inkdigit.error("compare", "batch", "8,big")
