"""Files that 0.2.0 saved, with the answers that it gave from them."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageDraw, ImageFont
from safetensors import safe_open
from sklearn.datasets import load_iris

from inkdigit import Classifier, models, read

SAVED = Path(__file__).parents[1] / "fixtures" / "0.2.0"


def test_a_cnn(mnist):
    model = models.load(SAVED / "cnn.safetensors")
    assert model.evaluate(mnist).accuracy == pytest.approx(0.9914, abs=0.0001)
    labels, confidences = model.predict(mnist.test.inputs[:3])
    assert labels == [7, 2, 1]
    assert_allclose(confidences, [0.9989804, 0.99496555, 0.99915045], atol=1e-5)


def test_an_estimator():
    classifier, X = Classifier.load(SAVED / "estimator.safetensors"), load_iris().data[[0, 70, 133]]
    expected = [
        [0.999759, 0.000241, 0],
        [0.02195, 0.714857, 0.263193],
        [0.000794, 0.568214, 0.430992],
    ]
    assert_allclose(classifier.predict_proba(X), expected, atol=1e-5)
    assert classifier.predict(X).tolist() == ["setosa", "versicolor", "versicolor"]
    assert (classifier.hidden_layer_sizes, classifier.alpha) == ((8,), 0.01)


@pytest.mark.parametrize("text", ["372", "4.5", "-26"])
def test_a_fine_tuned_reader(text):
    crop = Image.new("L", (110, 56), 235)
    ImageDraw.Draw(crop).text((14, 4), text, 30, ImageFont.load_default(40))
    (number,) = read(crop, model=SAVED / "fine-tuned.safetensors").numbers
    assert (number.text, number.sure) == (text, True)


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(part, new[key]) for key, part in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.mark.parametrize("name", ["cnn", "estimator", "fine-tuned"])
def test_saving_again_loses_nothing(name, tmp_path):
    def header(path):
        with safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["inkdigit"])

    models.save(models.load(old := SAVED / f"{name}.safetensors"), tmp_path / "new")
    assert is_within(header(old), header(tmp_path / "new"))
