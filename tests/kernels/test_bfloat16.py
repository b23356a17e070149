"""bfloat16 gives what `nn` gives for rounded operands: emulated, and by the processor if it can."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from inkdigit import models, nn
from inkdigit.kernels import TunedEngine
from inkdigit.kernels.ops.bfloat16 import paired_columns
from inkdigit.kernels.ops.convolution import convolution
from inkdigit.kernels.ops.dense import dense
from inkdigit.kernels.processors import AVX512, host
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.runtime.threads import ThreadPool

processors = st.sampled_from([AVX512, host()])
threads = st.integers(1, 3)
seeds = st.integers(0, 2**16)


def even(most):
    return st.integers(1, most // 2).map(lambda half: 2 * half)


def rounded(x):
    """To eight significant bits, a tie going to the even one."""
    fractions, exponents = np.frexp(x)
    return np.ldexp(np.rint(fractions * 256) / 256, exponents)


def random_buffer(rng, shape, density=1.0):
    x = buffer(*shape)
    x[:] = rng.normal(size=shape) * (rng.random(shape) < density)
    return x


def assert_rounds_its_operands(record, layer, shape, density, processor, threads, seed):
    rng = np.random.default_rng(seed)
    tuned, plain = (nn.Network([layer], shape[1:], dtype=t) for t in (np.float32, np.float64))
    x = random_buffer(rng, shape, density)
    dy = random_buffer(rng, (len(x), *tuned.output_shape), density)
    plan = Recording(ThreadPool(threads, lambda: None), processor, training=True, bfloat16=True)
    plan.needs_dx = True
    y, backward = record(plan, x, tuned.layers[0])
    dx = backward(dy)
    plan.run()

    plain.parameters[:] = rounded(tuned.parameters)
    expected_y, expected_backward = plain.forward(rounded(x))
    expected_dx = expected_backward(rounded(dy).astype(float))
    for ours, theirs in (y, expected_y), (dx, expected_dx), (tuned.gradient, plain.gradient):
        assert_allclose(ours, theirs, rtol=0, atol=1e-5 * max(np.abs(theirs).max(), 1))


@given(even(140), even(300), even(140), st.sampled_from([0.05, 1.0]), processors, threads, seeds)
def test_dense_layers(examples, inputs, units, density, processor, threads, seed):
    layer, shape = nn.Dense(units, bias_start=None), (examples, inputs)
    assert_rounds_its_operands(
        partial(dense, in_panels=False), layer, shape, density, processor, threads, seed
    )


@given(
    even(6), even(20), even(40), st.integers(1, 4), st.integers(1, 2), processors, threads, seeds
)
def test_convolutions(examples, inputs, channels, size, stride, processor, threads, seed):
    layer, shape = (
        nn.Convolution(channels, size, stride, 1, bias_start=None),
        (examples, 7, 6, inputs),
    )
    assert_rounds_its_operands(convolution, layer, shape, 1.0, processor, threads, seed)


def test_ties_go_to_the_even_number_and_nothing_finite_becomes_nan():
    x = buffer(1, 6)
    x[:] = 1 + 2**-8, 1 + 3 * 2**-8, -0.0, np.finfo("f4").max, -np.inf, np.nan
    plan = Recording(ThreadPool(1, lambda: None), host())
    halves = paired_columns(plan, x).view(np.uint16)
    plan.run()
    widened = (halves.astype(np.uint32) << 16).view(np.float32)
    assert_array_equal(widened[0], [1, 1 + 2**-6, 0, np.inf, -np.inf, np.nan])


@given(st.integers(1, 5), st.sampled_from([1, 3, 16]), st.integers(1, 200), threads, seeds)
def test_a_whole_network_of_any_sizes_stays_near_float32(examples, channels, units, threads, seed):
    layers = [nn.Convolution(channels), nn.Tanh(), nn.Convolution(16), nn.MaxPool(), nn.Flatten()]
    network = nn.Network([*layers, nn.Dense(units), nn.Tanh(), nn.Dense(3)], (9, 9, 2), seed=seed)
    rng, engine = np.random.default_rng(seed), TunedEngine(network, threads, bfloat16=True)
    x, labels = random_buffer(rng, (examples, 9, 9, 2)), rng.integers(3, size=examples)
    logits, _ = engine.backpropagate(x, labels, np.ones(examples), rng)
    assert 1e-6 < np.abs(logits - network.forward(x)[0]).max() < 0.1
    assert_allclose(engine.logits(x), network.forward(x)[0], atol=1e-4)  # it predicts in float32


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_run_learns_and_records_its_precision(inkdigit, precision):
    choice = ("--precision", precision) if precision == "bfloat16" else ()
    (result,) = inkdigit.json("train", "--model", "mlp", "--epochs", 1, *choice)
    assert result["test_accuracy"] > 0.95
    assert result["precision"] == precision
    assert (
        models.load(inkdigit.folder / result["model"]).training.settings["precision"] == precision
    )
