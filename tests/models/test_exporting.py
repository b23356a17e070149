from dataclasses import dataclass

import numpy as np
import onnxruntime
import pytest

from inkdigit import models, nn, training
from inkdigit.models.exporting import as_onnx
from inkdigit.training import PRESETS

LAYERS = [
    nn.Rescale((0.01, 0.02), (-1.0, 0.5)),
    nn.Convolution(5, (3, 2), stride=(2, 1), padding=(1, 2)),
    nn.BatchNorm(),
    nn.ReLU(),
    nn.MaxPool((3, 2), stride=(1, 2)),
    nn.Convolution(4, bias_start=None),
    nn.Tanh(),
    nn.Residual((nn.Upsample((2, 3)), nn.Convolution(4, 1), nn.BatchNorm(), nn.MaxPool((2, 3)))),
    nn.Flatten(),
    nn.Dense(9),
    nn.Clip(0.8),
    nn.BatchNorm(),
    nn.ScaledTanh(),
    nn.Dropout(),
    nn.Dense(8, bias_start=None),
    nn.Sigmoid(),
    nn.Dense(3),
]


def run(model, inputs):
    session = onnxruntime.InferenceSession(as_onnx(model).SerializeToString())
    return session.run(["probabilities", "label"], {"input": inputs.astype(np.float32)})


def test_a_network_that_answers_for_each_pixel(tmp_path):
    layers = [
        nn.Convolution(3, padding=1),
        nn.Residual((nn.MaxPool(), nn.Convolution(3, 1), nn.Upsample())),
    ]
    network = nn.Network(layers, (4, 6, 1), nn.PixelCrossEntropy((1.0, 2.0, 3.0)))
    models.save(models.Model(network, ("a", "b", "c")), tmp_path / "maps.safetensors")
    inputs = np.random.default_rng(0).normal(size=(2, 4, 6, 1))
    probabilities, _ = run(models.load(tmp_path / "maps.safetensors"), inputs)
    expected = network.loss.probabilities(network.forward(inputs)[0])
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)


def test_the_layers_tried_are_all_that_are_built_in():
    parts = [getattr(nn, name) for name in nn.__all__]
    built_in = {part for part in parts if isinstance(part, type) and issubclass(part, nn.Layer)}
    assert built_in - {nn.Layer} == {nn.Frames, nn.Upsample, *map(type, LAYERS)}


@pytest.mark.parametrize(
    "loss", [nn.SoftmaxCrossEntropy(0.1, sharpening=2), nn.SigmoidCrossEntropy(), nn.SquaredError()]
)
@pytest.mark.parametrize("batch", [1, 17])
def test_every_layer_and_loss(loss, batch):
    rng = np.random.default_rng(0)
    network = nn.Network(LAYERS, (13, 10, 2), loss, dtype=np.float64)
    network.parameters += rng.normal(0, 0.1, network.parameters.shape)
    network.statistics += rng.random(network.statistics.shape)
    model, inputs = models.Model(network, ("oak", "elm", "é")), rng.random((batch, 13, 10, 2)) * 255
    probabilities, labels = run(model, inputs)
    assert np.abs(probabilities - model.probabilities(inputs)).max() < 1e-5
    assert labels.tolist() == model.predict(inputs)[0]


def test_a_sequence_gets_probabilities_for_each_frame():
    network = nn.Network([nn.Convolution(6, (4, 3)), nn.Frames(3)], (4, 9, 1), nn.CTC(0.5))
    model, inputs = (
        models.Model(network, ("", "0", "1")),
        np.random.default_rng(0).random((5, 4, 9, 1)),
    )
    probabilities, labels = run(model, inputs)
    assert labels.shape == (5, 14)
    assert np.abs(probabilities - model.probabilities(inputs, 1)).max() < 1e-5


def test_the_runtime_agrees_on_all_the_test_digits(digits, mnist):
    model, _ = training.train(digits, PRESETS["cnn"], threads=1)
    probabilities, labels = run(model, mnist.test.inputs)
    assert np.abs(probabilities - model.probabilities(mnist.test.inputs, 1)).max() < 1e-4
    assert np.mean(labels == mnist.test.labels) > 0.8
    assert as_onnx(model).ir_version == 8


def test_a_layer_of_the_users_own_is_refused():
    @dataclass
    class Leaky(nn.ReLU):
        def forward(self, x, rng):
            return np.maximum(x, x / 10), None

    with pytest.raises(ValueError, match="cannot export Leaky"):
        as_onnx(models.Model(nn.Network([Leaky(), nn.Dense(2)], (3,)), (0, 1)))
