import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open

from inkdigit import models, nn
from inkdigit.errors import InkdigitError


def test_the_first_format_still_opens_whole(saved_model, mnist):
    model = models.load(saved_model)
    assert model.classes == tuple(range(10))
    assert model.training.settings["epochs"] == 3
    assert model.evaluate(mnist).accuracy == pytest.approx(0.9609, abs=0.0003)
    labels, confidences = model.predict(mnist.test.inputs[:3])
    assert labels == [7, 2, 1]
    assert_allclose(confidences, [0.99548, 0.98422, 0.99809], atol=1e-4)


def test_a_model_survives_saving(saved_model, tmp_path):
    model = models.load(saved_model)
    models.save(model, tmp_path / "copy")
    copy = models.load(tmp_path / "copy")
    assert (copy.network.layers, copy.training) == (model.network.layers, model.training)
    assert_array_equal(copy.network.parameters, model.network.parameters)
    assert_array_equal(copy.network.statistics, model.network.statistics)
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_a_model_that_was_trained_in_bfloat16_still_opens(tmp_path):
    network = nn.Network([nn.Dense(2)], (1,))
    record = models.TrainingRecord({"epochs": 1, "precision": "bfloat16"})
    models.save(models.Model(network, ("a", "b"), record), tmp_path / "model")
    model = models.load(tmp_path / "model")
    assert model.training == record
    assert_array_equal(model.network.parameters, network.parameters)


def test_broken_weights_do_not_replace_a_file(tmp_path):
    (tmp_path / "model").write_text("mine")
    broken = models.Model(nn.Network([nn.Dense(2, nn.Fill(np.nan))], (1,)), ("a", "b"))
    with pytest.raises(InkdigitError, match="finite"):
        models.save(broken, tmp_path / "model")
    assert (tmp_path / "model").read_text() == "mine"


def with_header(**changes):
    def damage(path):
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["inkdigit"]) | changes
        arrays = safetensors.numpy.load_file(path)
        return safetensors.numpy.save(arrays, {"inkdigit": json.dumps(header)})

    return damage


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.read_bytes()[:-100], "cut short"),
        (lambda path: b"", "not a model file"),
        (lambda path: pickle.dumps({"weights": 1}), "not a model file"),
        (lambda path: (2**60).to_bytes(8, "little") + b"{}", "not a model file"),
        (lambda path: safetensors.numpy.save({"w": np.ones(1)}), "not an inkdigit model"),
        (with_header(format_version=2), "newer"),
        (with_header(input_shape=[10**6, 10**6, 1]), "too large"),
        (
            with_header(architecture=[{"type": "Flatten"}, {"type": "Dense", "units": 10**12}]),
            "match",
        ),
        (with_header(architecture=[{"type": "os.system"}]), "not built in"),
        (with_header(architecture=7), "damaged"),
        (with_header(classes=[1, 2]), "2 classes"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(saved_model, tmp_path, damage, cause):
    (tmp_path / "bad.safetensors").write_bytes(damage(saved_model))
    with pytest.raises(InkdigitError, match=rf"bad\.safetensors: .*{cause}"):
        models.load(tmp_path / "bad.safetensors")


def test_a_wrong_image_size_is_refused(saved_model):
    with pytest.raises(InkdigitError, match="takes 28x28 images, but the data has 14x56 images"):
        models.load(saved_model).predict(np.zeros((2, 14, 56), np.uint8))
