import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.errors import DivergedError
from inkdigit.kernels.ops.online import ONLINE_STEPS
from inkdigit.training import Settings, Trainer

ACTIVATIONS = [nn.ReLU(), nn.Sigmoid(), nn.Tanh(), nn.ScaledTanh()]
LOSSES = [nn.SoftmaxCrossEntropy(0.1), nn.SigmoidCrossEntropy(), nn.SquaredError()]


def trained(layers, loss, examples, dtype, threads=1, rate=0.02):
    network = nn.Network(layers, examples.shape, loss, dtype=dtype)
    settings = Settings(nn.SGD(), rate, nn.InverseSqrt(), epochs=2, batch_size=1)
    trainer = Trainer(network, settings, threads=threads)
    trainer.fit(examples)
    return trainer


def assert_equal_to_nn(layers, loss, examples, threads=1):
    tuned, plain = (trained(layers, loss, examples, t, threads) for t in (np.float32, np.float64))
    assert tuned.engine.most_steps(tuned.rule, 1) == ONLINE_STEPS
    assert_allclose(tuned.network.parameters, plain.network.parameters, atol=1e-5)
    assert_allclose(tuned.history.epochs[1]["train"], plain.history.epochs[1]["train"], rtol=1e-4)


@given(
    inputs=st.integers(1, 140),
    hidden=st.lists(st.tuples(st.integers(1, 140), st.sampled_from(ACTIVATIONS)), max_size=3),
    classes=st.integers(2, 4) | st.integers(5, 20),
    bias=st.sampled_from([None, nn.Uniform()]),
    loss=st.sampled_from(LOSSES),
    scaling=st.sampled_from([[], [nn.Rescale(0.5, -0.2)]]),
)
@example(inputs=64, hidden=[], classes=3, bias=nn.Uniform(), loss=LOSSES[1], scaling=[])
@example(inputs=15, hidden=[], classes=2, bias=None, loss=LOSSES[0], scaling=[])
def test_the_compiled_loop_equals_nn(inputs, hidden, classes, bias, loss, scaling):
    rng = np.random.default_rng(inputs)
    x = rng.normal(size=(12, inputs)) * (rng.random((12, inputs)) < 0.5)
    examples = Examples(x, rng.integers(classes, size=12), rng.random(12))
    layers = [part for units, bend in hidden for part in (nn.Dense(units, nn.He(), bias), bend)]
    assert_equal_to_nn([*scaling, *layers, nn.Dense(classes, nn.He(), bias)], loss, examples)


def test_it_equals_nn_on_more_images_than_one_call_takes(mnist):
    layers = [nn.Rescale(), nn.Flatten(), nn.Dense(20), nn.Sigmoid(), nn.Dense(10)]
    assert_equal_to_nn(layers, nn.SquaredError(), mnist.train[:2100], threads=2)


@pytest.mark.parametrize("other", [nn.Dropout(), nn.Rescale(), nn.Dense(4)], ids=repr)
def test_other_networks_take_the_usual_path(other):
    examples = Examples(np.eye(3), np.arange(3))
    layers = [nn.Dense(4), nn.ReLU(), other, nn.Dense(3)]
    assert not trained(layers, None, examples, np.float32).engine.is_stack


def test_divergence_is_noticed(digits):
    layers = [nn.Rescale(), nn.Flatten(), nn.Dense(20), nn.ReLU(), nn.Dense(10)]
    with pytest.raises(DivergedError):
        trained(layers, None, digits.train, np.float32, rate=1000)
