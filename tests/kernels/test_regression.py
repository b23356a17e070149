import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from inkdigit import nn
from inkdigit.kernels import TunedEngine

LOSSES = [nn.SoftmaxCrossEntropy(0.1), nn.SigmoidCrossEntropy(), nn.SquaredError()]
EXAMPLES = 601


@given(
    inputs=st.integers(1, 140),
    bias=st.sampled_from([None, nn.Uniform()]),
    loss=st.sampled_from(LOSSES),
    dtype=st.sampled_from([np.uint8, np.float32, np.float64]),
    step=st.sampled_from([1, -2]),
    threads=st.integers(1, 3),
)
@example(inputs=64, bias=nn.Uniform(), loss=LOSSES[1], dtype=np.uint8, step=1, threads=2)
@example(inputs=400, bias=nn.Uniform(), loss=LOSSES[1], dtype=np.float32, step=1, threads=2)
def test_the_gradient_equals_nn(inputs, bias, loss, dtype, step, threads):
    rng = np.random.default_rng(inputs)
    x = rng.integers(256, size=(EXAMPLES * abs(step), inputs)).astype(dtype)[::step]
    labels, shares = rng.integers(2, size=EXAMPLES), rng.random(EXAMPLES) / EXAMPLES
    network = nn.Network([nn.Rescale(0.01, -1.0), nn.Dense(2, nn.He(), bias)], (inputs,), loss)
    expected = (*network.backpropagate(x, labels, shares), network.gradient.copy())
    engine = TunedEngine(network, threads)
    for _ in range(2):
        network.gradient[:] = np.nan
        got = (*engine.backpropagate(x, labels, shares, rng), network.gradient)
        for ours, theirs in zip(got, expected, strict=True):
            assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)
    assert engine.regression_for.cache_info().currsize == 1


@pytest.mark.parametrize(
    "layers",
    [
        [nn.Rescale(), nn.Dense(3)],
        [nn.Rescale((1.0, 2.0)), nn.Dense(2)],
        [nn.Rescale(), nn.Dense(2), nn.Tanh()],
    ],
)
def test_other_networks_take_the_usual_path(layers):
    assert not TunedEngine(nn.Network(layers, (2,)), 1).is_regression
