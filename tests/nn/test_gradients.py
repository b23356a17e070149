from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit import nn


def test_every_built_in_layer_and_loss_is_checked_and_passes():
    checks = nn.check_gradients()
    exported = [getattr(nn, name) for name in nn.__all__]
    kinds = [k for k in exported if isinstance(k, type) and issubclass(k, nn.Layer | nn.Loss)]
    assert {k.__name__ for k in kinds} - {c.name for c in checks} == {"Layer", "Loss"}
    assert [check for check in checks if not check.passed] == []


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@given(
    st.builds(nn.Convolution, st.integers(1, 3), pairs(1, 3), pairs(1, 3), pairs(0, 2))
    | st.builds(nn.MaxPool, pairs(1, 3), pairs(1, 3)),
    st.tuples(st.integers(3, 5), st.integers(3, 5), st.integers(1, 2)),
)
def test_windows_of_any_shape(layer, shape):
    assert nn.check_layer(layer, shape).passed


@dataclass
class Gain(nn.Layer):
    input_slip: float = 1.0
    parameter_slip: float = 1.0

    def build(self, shape):
        self.gain = nn.Parameter(shape, nn.Fill(1.0))
        return shape

    def forward(self, x, rng):
        def backward(dy):
            self.gain.gradient[:] = (dy * x).sum(axis=0) * self.parameter_slip
            return dy * self.gain.value * self.input_slip

        return x * self.gain.value, backward


def test_a_users_layer_passes():
    assert nn.check_layer(Gain()).passed


@pytest.mark.parametrize("wrong", [Gain(1.001), Gain(1, 0), Gain(-1), Gain(1, np.nan)])
def test_a_wrong_derivative_is_caught(wrong):
    assert not nn.check_layer(wrong).passed


@pytest.mark.parametrize(
    ("wrong", "blamed"),
    [
        (Gain(2), ["the input"]),
        (Gain(1, 2), ["self.gain"]),
        (Gain(2, 2), ["the input", "self.gain"]),
        (nn.Residual((nn.Dense(6), Gain(1, 2))), ["self.1.gain"]),
    ],
)
def test_a_failed_check_says_which_derivative_and_gives_both_values(wrong, blamed):
    check = nn.check_layer(wrong)
    assert [fault.of for fault in check.faults] == blamed
    for fault in check.faults:
        assert fault.claimed == pytest.approx(2 * fault.measured)
        assert f"{fault.claimed:.7g}, but measures {fault.measured:.7g}" in str(check)


def test_a_failed_check_says_where():
    slip = np.array([1, 1, 1, 1, 0, 1])
    of_input, of_gain = nn.check_layer(Gain(slip, slip)).faults
    assert (of_input.index[1], of_gain.index) == (4, (4,))
    network = nn.Network([nn.Dense(6), Gain(1, slip)], (3,), dtype=np.float64)
    (fault,) = nn.check_network(network, np.eye(3), np.arange(3)).faults
    assert (fault.of, fault.index) == ("layers[1].gain", (4,))


def test_a_derivative_of_the_wrong_shape_is_named_as_that():
    check = nn.check_layer(Gain(np.ones((2, 1, 1))))
    assert "for the input has shape (2, 5, 6), not (5, 6)" in str(check)


def test_a_wrong_loss_derivative_is_caught():
    class Doubled(nn.SquaredError):
        def measure(self, logits, labels):
            losses, dlogits = super().measure(logits, labels)
            return 2 * losses, dlogits

    assert not nn.check_loss(Doubled()).passed
