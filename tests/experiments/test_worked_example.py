# ruff: noqa: RUF001
import math
from pathlib import Path

import numpy as np
import pytest

from inkdigit import nn
from inkdigit.errors import InkdigitError
from inkdigit.experiments import backprop_by_hand, tiny_network
from inkdigit.training import Settings, Trainer

CASES = [((0.6, 0.9), 0, 0.5), ((-1, 0), 1, 0.1)]


def calculated(text):
    python = text.replace("×", "*").replace("−", "-")
    return eval(python, {"exp": math.exp, "ln": math.log})


@pytest.mark.parametrize("case", CASES)
def test_a_calculator_gives_every_value_from_the_numbers_shown(case):
    _, *steps = backprop_by_hand(*case)
    workings = [working for step in steps for working in step.workings]
    assert len(workings) == 48
    for symbol, arithmetic, value in workings:
        assert calculated(arithmetic) == pytest.approx(calculated(value), abs=3e-4), symbol
    before, after = (calculated(w.value) for w in workings if w.symbol == "L")
    assert after < before


@pytest.mark.parametrize("case", CASES)
def test_the_update_is_the_trainers_own(case):
    (inputs, label, rate), network = case, tiny_network()
    Trainer(network, Settings(nn.SGD(), rate, epochs=1), warns=False).fit([inputs], [label])
    trained = [p.value.ravel() for layer in network.layers for p in layer.parameters.values()]
    shown = [calculated(working.value) for working in backprop_by_hand(*case)[-2].workings]
    np.testing.assert_allclose(shown, np.concatenate(trained), atol=5e-5)


def test_each_equation_names_its_line_and_each_number_is_on_the_diagram():
    for step in backprop_by_hand():
        for _, code, place in step.equations:
            file, number = place.split(":")
            lines = (Path(nn.__file__).parents[1] / file).read_text("utf-8").splitlines()
            assert lines[int(number) - 1].strip() == code
        for symbol, _, value in step.workings:
            assert f">{symbol} = {value}<" in step.diagram


@pytest.mark.parametrize(
    "bad", [{"inputs": (1,)}, {"inputs": (np.nan, 0)}, {"label": 2}, {"rate": 0}]
)
def test_an_example_that_cannot_be_worked_is_refused(bad):
    with pytest.raises(InkdigitError, match=next(iter(bad))):
        backprop_by_hand(**bad)
