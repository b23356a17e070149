"""One example, forward and back through a 2-2-2 network, with every number written out.

Every value comes from `nn`. The arithmetic beside it is only text, for the reader to check it by.
"""
# ruff: noqa: RUF001 (the formulas use the signs of mathematics)

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from inkdigit import nn
from inkdigit.errors import require
from inkdigit.nn.activations import sigmoid
from inkdigit.nn.losses import one_hot
from inkdigit.report.numbered_network import diagram
from inkdigit.report.steps import Equation, Step, Working

START: dict[str, ArrayLike] = {
    "Wᵢⱼ": [[0.5, -0.3], [0.2, 0.8]],
    "bⱼ": [0.1, -0.2],
    "Vᵢⱼ": [[-0.4, 0.6], [0.7, 0.3]],
    "cⱼ": [-0.1, 0.2],
}
SUBSCRIPTS = "₁₂"
SYMBOL = re.compile(f"[a-zA-Z]+[{SUBSCRIPTS}]+|η")
LARGEST = 10  # input or rate; beyond it the sigmoids saturate, and four decimals show nothing

Source = tuple[Callable[..., Any], str]  # a function of nn, and the start of one of its lines
SUMS: Source = nn.Dense.forward, "y ="
SIGMOID: Source = nn.Sigmoid.forward, "y ="
LOSS: Source = nn.SigmoidCrossEntropy.measure, "losses ="
LOSS_DERIVATIVE: Source = nn.SigmoidCrossEntropy.measure, "return"
WEIGHT_GRADIENT: Source = nn.Dense.forward, "W.gradient"
BIAS_GRADIENT: Source = nn.Dense.forward, "b.gradient"
INPUT_DERIVATIVE: Source = nn.Dense.forward, "return dy"
SIGMOID_DERIVATIVE: Source = nn.Sigmoid.forward, "return"
UPDATE: Source = nn.SGD.update, "network.parameters"


class WorkedLine(NamedTuple):
    formula: str
    values: ArrayLike  # of its left side
    source: Source


def tiny_network() -> nn.Network:
    """The network of the worked example, with its starting weights."""
    layers = [nn.Dense(2), nn.Sigmoid(), nn.Dense(2)]
    network = nn.Network(layers, (2,), nn.SigmoidCrossEntropy(), dtype=np.float64)
    for symbol, parameter in parameters_of(network).items():
        parameter.value[:] = START[symbol]
    return network


def backprop_by_hand(
    inputs: Sequence[float] = (0.6, 0.9), label: int = 0, rate: float = 0.5
) -> list[Step]:
    """The steps from this example, of class 0 or 1, to the loss after one update."""
    x = np.array([inputs], float)
    require(
        x.shape == (1, 2) and np.abs(x).max() <= LARGEST,
        f"give two inputs, each from -{LARGEST} to {LARGEST}",
    )
    require(label in (0, 1), f"the label is 0 or 1, not {label!r}")
    require(0 < rate <= LARGEST, f"the rate must be above 0 and at most {LARGEST}, not {rate}")
    return list(steps(tiny_network(), x, np.array([label], int), rate))


def steps(network: nn.Network, x: nn.Array, labels: nn.Array, rate: float) -> Iterator[Step]:
    symbols, parameters = SymbolTable(), parameters_of(network)
    yield symbols.givens(
        "The example and the network",
        "Two inputs feed two hidden units, which feed an output for each of two classes. The "
        "target is 1 for the example's class, and 0 for the other. Numbers are shown to four "
        "decimals, so your last digit may differ.",
        ("xᵢ", "input ᵢ", x),
        ("tⱼ", "the target for output ⱼ", one_hot(labels, x)),
        ("Wᵢⱼ", "the weight from input ᵢ to hidden unit ⱼ", START["Wᵢⱼ"]),
        ("bⱼ", "the bias of hidden unit ⱼ", START["bⱼ"]),
        ("Vᵢⱼ", "the weight from hidden unit ᵢ to output ⱼ", START["Vᵢⱼ"]),
        ("cⱼ", "the bias of output ⱼ", START["cⱼ"]),
    )
    z, h, u, p, loss = forward(network, x, labels)
    yield symbols.step(
        "Forward: the hidden layer",
        "Each hidden unit adds up its inputs times their weights, and adds its bias. The sigmoid "
        "squeezes that sum z into an activation h between 0 and 1.",
        z,
        h,
    )
    yield symbols.step(
        "Forward: the outputs",
        "The outputs do the same to the hidden activations. Each p is the network's probability "
        "that the example is of that output's class.",
        u,
        p,
    )
    yield symbols.step(
        "The loss",
        "The cross-entropy is 0 if each p equals its target, and grows as they part. The code has "
        "the same sum in terms of u, which it calls the logits, so that it cannot overflow.",
        loss,
    )
    yield from backward(symbols, network, x, labels)

    before, optimiser = symbols.values["L"], nn.SGD()
    optimiser.update(network, optimiser.initial_state(network), rate, step=1)
    symbols.values["η"] = rate
    symbols.fade("z", "h", "u", "p", "L", "dz", "dh", "du")
    yield symbols.step(
        "The update",
        "Each parameter moves against its gradient, by the gradient times the learning rate "
        f"η = {rate:g}. In the code, the direction is the gradient.",
        *(WorkedLine(f"{s} ← {s} − η × d{s}", p.value, UPDATE) for s, p in parameters.items()),
    )
    *lines, loss = forward(network, x, labels)
    symbols.fade("dW", "db", "dV", "dc")
    yield symbols.step(
        "Forward again",
        f"With the new parameters, the loss goes from {written(before)} to "
        f"{written(np.sum(loss.values))}. Training repeats these steps on many examples.",
        *lines,
        loss,
    )


def forward(network: nn.Network, x: nn.Array, labels: nn.Array) -> list[WorkedLine]:
    z, h, u = network.activations(x)
    right, wrong = SUBSCRIPTS[labels[0]], SUBSCRIPTS[1 - labels[0]]
    return [
        WorkedLine("zⱼ = x₁ × W₁ⱼ + x₂ × W₂ⱼ + bⱼ", z, SUMS),
        WorkedLine("hⱼ = 1 / (1 + exp(−zⱼ))", h, SIGMOID),
        WorkedLine("uⱼ = h₁ × V₁ⱼ + h₂ × V₂ⱼ + cⱼ", u, SUMS),
        WorkedLine("pⱼ = 1 / (1 + exp(−uⱼ))", sigmoid(u), SIGMOID),
        WorkedLine(
            f"L = −ln(p{right}) − ln(1 − p{wrong})", network.loss.measure(u, labels)[0], LOSS
        ),
    ]


def backward(
    symbols: "SymbolTable", network: nn.Network, x: nn.Array, labels: nn.Array
) -> Iterator[Step]:
    hidden, activation, output = network.layers
    z, through_hidden = hidden.forward(x, None)
    h, through_activation = activation.forward(z, None)
    u, through_output = output.forward(h, None)
    _, du = network.loss.measure(u, labels)
    dh = through_output(du)
    dz = through_activation(dh)
    through_hidden(dz)
    dW, db, dV, dc = (parameter.gradient for parameter in parameters_of(network).values())

    yield symbols.step(
        "Back: the outputs' error terms",
        "A d before a name means the derivative of the loss with respect to it. For a unit's sum "
        "that is its error term, which books call δ. At an output, the derivatives of the "
        "logarithm and the sigmoid cancel, and leave the probability less its target.",
        WorkedLine("duⱼ = pⱼ − tⱼ", du, LOSS_DERIVATIVE),
    )
    yield symbols.step(
        "Back: the output layer's gradients",
        "A weight's gradient is the activation at its start times the error term at its end. A "
        "bias is a weight on an input of 1. In a layer's code, x is its input and dy is the "
        "derivative for its output: here they are h and du.",
        WorkedLine("dVᵢⱼ = hᵢ × duⱼ", dV, WEIGHT_GRADIENT),
        WorkedLine("dcⱼ = duⱼ", dc, BIAS_GRADIENT),
    )
    yield symbols.step(
        "Back: the hidden units' error terms",
        "A hidden unit reaches the loss through both outputs, so it gets the error term of each, "
        "times the weight between them. That is then multiplied by the slope of its sigmoid, "
        "which is h × (1 − h).",
        WorkedLine("dhᵢ = du₁ × Vᵢ₁ + du₂ × Vᵢ₂", dh, INPUT_DERIVATIVE),
        WorkedLine("dzᵢ = dhᵢ × hᵢ × (1 − hᵢ)", dz, SIGMOID_DERIVATIVE),
    )
    yield symbols.step(
        "Back: the hidden layer's gradients",
        "The rule is the same as for the output layer, and so is the code. A deeper network would "
        "only repeat the last two steps for each further layer.",
        WorkedLine("dWᵢⱼ = xᵢ × dzⱼ", dW, WEIGHT_GRADIENT),
        WorkedLine("dbⱼ = dzⱼ", db, BIAS_GRADIENT),
    )


def parameters_of(network: nn.Network) -> dict[str, nn.Parameter]:
    found = (parameter for layer in network.layers for parameter in layer.parameters.values())
    return dict(zip(START, found, strict=True))


class SymbolTable:
    """The numbers so far, by their symbols."""

    def __init__(self) -> None:
        self.values: dict[str, float] = {}
        self.shown: dict[str, str] = {}

    def givens(self, title: str, text: str, *givens: tuple[str, str, ArrayLike]) -> Step:
        digits = str.maketrans(SUBSCRIPTS, "12")
        workings = [
            self.write(symbol, meaning.translate(digits), value)
            for given in givens
            for symbol, meaning, value in for_each_index(*given)
        ]
        return Step(title, text, (), workings, diagram(self.shown, ()))

    def step(self, title: str, text: str, *lines: WorkedLine) -> Step:
        workings = []
        for formula, values, _ in lines:
            left, _sign, right = formula.split(" ", 2)
            for symbol, expression, value in for_each_index(left, right, values):
                workings.append(self.write(symbol, SYMBOL.sub(self.operand, expression), value))
        equations = [Equation(line.formula, *code_at(line.source)) for line in lines]
        new = [working.symbol for working in workings]
        return Step(title, text, equations, workings, diagram(self.shown, new))

    def write(self, symbol: str, arithmetic: str, value: float) -> Working:
        self.values[symbol], self.shown[symbol] = value, written(value)
        return Working(symbol, arithmetic, self.shown[symbol])

    def fade(self, *names: str) -> None:
        """Take these off the diagram, as they are out of date."""
        self.shown = {
            s: text for s, text in self.shown.items() if s.rstrip(SUBSCRIPTS) not in names
        }

    def operand(self, symbol: re.Match[str]) -> str:
        text = written(self.values[symbol[0]])
        return f"({text})" if text.startswith("−") else text


def for_each_index(left: str, right: str, values: ArrayLike) -> Iterator[tuple[str, str, float]]:
    """Both sides, with each choice of 1 and 2 for the subscripts i and j of the left."""
    letters = "".join(re.findall("[ᵢⱼ]", left))
    for index, value in np.ndenumerate(np.reshape(values, (2,) * len(letters))):
        chosen = str.maketrans(letters, "".join(SUBSCRIPTS[i] for i in index))
        yield left.translate(chosen), right.translate(chosen), float(value)


def written(value: float) -> str:
    return f"{value:z.4f}".rstrip("0").rstrip(".").replace("-", "−")


def code_at(source: Source) -> tuple[str, str]:
    """The line and its place, read from the code itself so that they cannot go stale."""
    function, start = source
    lines, first = inspect.getsourcelines(function)
    number, line = next((n, t) for n, t in enumerate(lines, first) if t.strip().startswith(start))
    return line.strip(), f"nn/{Path(inspect.getfile(function)).name}:{number}"
