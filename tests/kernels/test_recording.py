import numpy as np
import pytest

from inkdigit.kernels.ops.activations import Curve, scaled_tanh
from inkdigit.kernels.ops.losses import Criterion
from inkdigit.kernels.runtime.plan import EachStep, Plan, buffer
from inkdigit.kernels.runtime.threads import ThreadPool


def arguments():
    arrays = {name: buffer(16) for name in ("y", "slope", "x")}
    return arrays | {"curve": [Curve(1, 1, 0.5)], "size": 16, "grain": 16}


def test_a_recorded_call_runs():
    plan, given = Plan(ThreadPool(1, print)), arguments()
    plan.call(scaled_tanh, **given)
    plan.run()
    assert (given["y"] == 0.5).all()


@pytest.mark.parametrize(
    "mistake",
    [
        {"x": np.zeros(16)},
        {"x": buffer(32)[::2]},
        {"x": 0},
        {"size": buffer(16)},
        {"size": 16.0},
        {"size": -1},
        {"curve": buffer(3)},
        {"curve": [Criterion(1, 1, 0.5)]},
        {"curve": [Curve(1, "1", 0)]},
        {"length": 16},
        {"x": EachStep(buffer(0, 16))},
    ],
)
def test_a_wrong_argument_is_refused(mistake):
    with pytest.raises(TypeError):
        Plan(ThreadPool(1, print)).call(scaled_tanh, **arguments() | mistake)
