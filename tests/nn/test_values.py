"""Outputs and updates against values worked by hand, or by SciPy."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import correlate

from inkdigit import nn
from inkdigit.errors import InkdigitError


def test_convolution_is_a_strided_correlation():
    layer = nn.Convolution(1, (3, 2), stride=(2, 1), padding=(1, 0), bias_start=nn.Fill(0.5))
    network = nn.Network([layer], (6, 5, 2), dtype=np.float64)
    x = np.random.default_rng(0).normal(size=(6, 5, 2))
    kernel = network.layers[0].weights.value[..., 0]
    expected = correlate(np.pad(x, [(1, 1), (0, 0), (0, 0)]), kernel, "valid")[::2] + 0.5
    assert_allclose(network.forward(x[None])[0][0], expected)


def test_pooling_drops_the_ragged_edge():
    y, _ = nn.Network([nn.MaxPool()], (3, 4, 1)).forward(np.arange(12)[None])
    assert y.ravel().tolist() == [5, 7]


def test_batch_norm_predicts_from_running_averages():
    network = nn.Network([nn.BatchNorm(momentum=0.5)], (1,))
    y, _ = network.forward(np.array([[1.0], [7.0]]), np.random.default_rng(0))
    assert_allclose(y.ravel(), [-1, 1], atol=1e-5)
    assert_allclose(network.forward(np.array([[7.0]]))[0], 5 / np.sqrt(5), rtol=1e-5)


def test_dropout_keeps_the_mean_and_rests_when_predicting():
    network, x = nn.Network([nn.Dropout(0.25)], (10_000,)), np.ones((1, 10_000))
    y, _ = network.forward(x, np.random.default_rng(0))
    assert (y == 0).mean() == pytest.approx(0.25, abs=0.02)
    assert y.mean() == pytest.approx(1, abs=0.02)
    assert (network.forward(x)[0] == 1).all()


@pytest.mark.parametrize(
    ("loss", "at_zero", "at_extreme"),
    [
        (nn.SoftmaxCrossEntropy(), np.log(2), 2e30),
        (nn.SigmoidCrossEntropy(), 2 * np.log(2), 2e30),
        (nn.SquaredError(), 0.25, 1),
    ],
)
@pytest.mark.filterwarnings("error")
def test_losses_are_stable(loss, at_zero, at_extreme):
    logits = np.array([[0, 0], [-1e30, 1e30]], np.float32)
    losses, dlogits = loss.measure(logits, np.array([0, 0]))
    assert_allclose(losses, [at_zero, at_extreme], rtol=1e-6)
    assert np.isfinite(dlogits).all()
    assert_allclose(loss.probabilities(logits), [[0.5, 0.5], [0, 1]], atol=1e-5)


def one_weight_one_bias():
    return nn.Network([nn.Dense(1, nn.Fill(2.0), nn.Fill(2.0))], (1,), dtype=np.float64)


def test_l2_spares_biases():
    network = one_weight_one_bias()
    assert network.penalise(0.5) == 1
    assert network.gradient.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("optimiser", "expected"),
    [
        (nn.SGD(), [1.4, 1.4]),  # 2 - 0.3 - 0.3
        (nn.SGD(momentum=0.5), [1.25, 1.25]),  # 2 - 0.3 - 0.45
        (nn.Adam(), [1.8, 1.8]),  # a steady gradient moves Adam by the rate
        (nn.Adam(weight_decay=1), [1.43, 1.8]),  # (2 * 0.9 - 0.1) * 0.9 - 0.1
    ],
)
def test_two_steps_by_hand(optimiser, expected):
    network = one_weight_one_bias()
    network.gradient[:] = 3
    state = optimiser.initial_state(network)
    for step in 1, 2:
        optimiser.update(network, state, 0.1, step)
    assert_allclose(network.parameters, expected)


@pytest.mark.parametrize("shape", [(4, 9), (9, 4)])
def test_muon_steps_equally_along_strong_and_faint_directions(shape):
    network = nn.Network([nn.Dense(shape[1], nn.Fill())], shape[:1], dtype=np.float64)
    layer, rng = network.layers[0], np.random.default_rng(0)
    u, _, vt = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    layer.weights.gradient[:], layer.biases.gradient[:] = u * [100, 10, 3, 1] @ vt, 5
    nn.Muon().update(network, nn.Muon().initial_state(network), rate=1, step=1)
    assert_allclose(u.T @ layer.weights.value @ vt.T / -0.6, np.eye(4), atol=0.35)
    assert_allclose(layer.biases.value, -1)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (nn.Constant(), [1, 1, 1, 1]),
        (nn.Annealing(1), [1, 1, 0.5, 0.5]),
        (nn.InverseSqrt(), [1, 2**-0.5, 3**-0.5, 0.5]),
        (nn.OneCycle(0.5), [0.25, 0.75, 0.75, 0.25]),
    ],
)
def test_schedules(schedule, expected):
    assert_allclose(schedule.factors(np.arange(1, 5), steps_per_epoch=2, epochs=2), expected)


@pytest.mark.parametrize(
    ("start", "variance"),
    [(nn.Uniform(3), 3), (nn.Gaussian(2), 4), (nn.FanIn(), 1 / 9), (nn.He(), 2 / 8)],
)
def test_starts(start, variance):
    values = start.draw((2, 2, 2, 5000), np.random.default_rng(0))
    assert values.var() == pytest.approx(variance, rel=0.03)


def test_a_copied_network_keeps_its_flat_vector():
    copy = pickle.loads(pickle.dumps(one_weight_one_bias()))
    copy.parameters += 1
    assert copy.forward(np.ones((1, 1)))[0].item() == 6


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ([nn.Dense(3)], "Flatten"),
        ([nn.Convolution(2, 9)], "does not fit"),
        ([nn.Convolution(2, 3, stride=10**6, padding=10**6)], "too large"),
        ([nn.Flatten(), nn.Dense(10**9)], "too large"),
    ],
)
def test_impossible_networks_say_why(layers, cause):
    with pytest.raises(InkdigitError, match=cause):
        nn.Network(layers, (8, 8, 1))
