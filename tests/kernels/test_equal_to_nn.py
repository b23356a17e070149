"""Every tuned layer gives what `nn` gives in float64, whatever the shapes and thread count."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from inkdigit import nn
from inkdigit.errors import InkdigitError
from inkdigit.kernels import TunedEngine
from inkdigit.kernels.processors import PROCESSORS
from inkdigit.nn.engine import Engine, Rule

SHAPES = sorted({processor._replace(dot="emulated") for processor in PROCESSORS.values()})

seeds = st.integers(0, 2**16)
threads = st.integers(1, 3)
batches = st.integers(1, 9)
channels = st.sampled_from([1, 2, 3, 8, 16, 17, 24, 33])
wide = st.sampled_from([16, 24, 40])
sides = st.integers(4, 13)
biases = st.sampled_from([nn.Gaussian(), None])
activations = st.sampled_from([nn.ReLU(), nn.Sigmoid(), nn.Tanh(), nn.ScaledTanh()])
losses = st.sampled_from(
    [
        nn.SoftmaxCrossEntropy(),
        nn.SoftmaxCrossEntropy(0.1),
        nn.SigmoidCrossEntropy(),
        nn.SquaredError(),
    ]
)


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


convolutions = st.builds(
    nn.Convolution, channels, pairs(1, 4), pairs(1, 2), pairs(0, 2), bias_start=biases
)
pools = st.builds(nn.MaxPool, pairs(1, 3), st.none() | pairs(1, 3))


def assert_close(actual, expected, tolerance=1e-4):
    scale = max(np.abs(expected).max(initial=0), 1e-2)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)


def assert_equal_to_nn(layers, x, threads, seed, loss=None):
    rng = np.random.default_rng(seed)
    try:
        tuned = nn.Network(layers, x.shape[1:], loss, seed=seed)
    except InkdigitError:
        assume(False)  # a window larger than its image
    plain = nn.Network(layers, x.shape[1:], loss, dtype=np.float64)
    processor = SHAPES[seed % len(SHAPES)]
    engine, reference = TunedEngine(tuned, threads, processor=processor), Engine(plain)
    labels = rng.integers(tuned.output_shape[0], size=len(x))
    if isinstance(loss, nn.PixelCrossEntropy):
        labels = rng.choice([0, 100, 254, 255], (len(x), *tuned.output_shape))
    shares = rng.random(len(x))

    for _ in range(2):  # the second round would show anything left over from the first
        tuned.parameters += rng.normal(0, 0.02, tuned.parameters.shape)
        plain.parameters[:] = tuned.parameters
        results = engine.backpropagate(x, labels, shares, np.random.default_rng(seed))
        expected = reference.backpropagate(x, labels, shares, np.random.default_rng(seed))
        assert_close(results[0], expected[0])
        assert_close(results[1], expected[1], 1e-3)
        assert_close(tuned.gradient, plain.gradient)
        assert_close(tuned.statistics, plain.statistics)
        assert_close(engine.logits(x), reference.logits(x))


def random_inputs(seed, *shape, density=1.0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) * (rng.random(shape) < density)).astype(np.float32)


@given(
    st.lists(st.sampled_from([1, 7, 16, 25, 64, 100, 128, 131]), min_size=2, max_size=4),
    st.sampled_from([1, 5, 6, 13, 64, 70]),
    st.sampled_from([0.1, 1.0]),
    activations,
    biases,
    losses,
    threads,
    seeds,
)
def test_dense_networks(sizes, batch, density, activation, bias, loss, threads, seed):
    hidden = [part for size in sizes[1:] for part in (nn.Dense(size, bias_start=bias), activation)]
    x = random_inputs(seed, batch, sizes[0], density=density)
    assert_equal_to_nn([*hidden, nn.Dense(5)], x, threads, seed, loss)


@given(
    st.lists(convolutions | pools | activations, min_size=1, max_size=4),
    st.tuples(batches, sides, sides, channels),
    threads,
    seeds,
)
def test_any_stack_of_image_layers(layers, shape, threads, seed):
    x = random_inputs(seed, *shape)
    assert_equal_to_nn([*layers, nn.Flatten(), nn.Dense(3)], x, threads, seed)


@given(
    convolutions, pools, st.booleans(), st.tuples(batches, sides, sides, channels), threads, seeds
)
def test_convolution_fused_with_pooling(convolution, pool, is_first, shape, threads, seed):
    before = [] if is_first else [nn.Convolution(shape[-1], 1)]
    layers = [*before, convolution, nn.ReLU(), pool, nn.Flatten(), nn.Dense(3)]
    assert_equal_to_nn(layers, random_inputs(seed, *shape), threads, seed)


@given(wide, wide, pairs(0, 2), biases, st.tuples(batches, sides, sides, wide), threads, seeds)
def test_three_by_three_convolutions(first, second, padding, bias, shape, threads, seed):
    layers = [nn.Convolution(count, 3, 1, padding, bias_start=bias) for count in (first, second)]
    x = random_inputs(seed, *shape)
    assert_equal_to_nn([*layers, nn.Flatten(), nn.Dense(3, nn.FanIn(0.3))], x, threads, seed)


@given(channels, st.tuples(st.integers(4, 9), sides, sides, channels), threads, seeds)
def test_batch_normalisation(width, shape, threads, seed):
    block = [nn.Convolution(width, 3, padding=1, bias_start=None), nn.BatchNorm(), nn.ReLU()]
    head = [nn.Flatten(), nn.Dense(7), nn.BatchNorm(), nn.Dense(3)]
    assert_equal_to_nn([*block, *block, *head], random_inputs(seed, *shape), threads, seed)


@given(channels, pairs(1, 3), st.booleans(), activations, batches, threads, seeds)
def test_skip_connections(width, size, is_first, activation, batch, threads, seed):
    convolution = nn.Convolution(width, padding=1, start=nn.FanIn(0.5))
    inner = nn.Residual((activation, convolution, activation))
    outer = nn.Residual((nn.MaxPool(size), convolution, inner, nn.Upsample(size)))
    layers = [*[convolution] * (not is_first), outer, nn.Convolution(2, 1)]
    x = random_inputs(seed, batch, 6, 12, width)
    assert_equal_to_nn(layers, x, threads, seed, nn.PixelCrossEntropy((1.0, 3.0)))


@pytest.mark.parametrize("first", [nn.Rescale(), nn.Rescale((0.01,) * 30, -1.0), nn.Flatten()])
def test_bytes_and_dropout(first):
    x = np.random.default_rng(0).integers(0, 256, (11, 30), np.uint8)
    layers = [first, nn.Dense(20, nn.Gaussian(0.002)), nn.Dropout(0.3), nn.Dense(4)]
    assert_equal_to_nn(layers, x, threads=2, seed=0)


@pytest.mark.parametrize("activation", [nn.Sigmoid(), nn.Tanh(), nn.ScaledTanh()])
def test_activations_over_their_whole_range(activation):
    x = np.r_[np.linspace(-30, 30, 2001), -1e30, 1e30].astype(np.float32)[None]
    network = nn.Network([activation], x.shape[1:])
    assert_close(TunedEngine(network, 2).logits(x), network.forward(x)[0], 1e-6)


@given(
    st.sampled_from([nn.SGD(), nn.SGD(0.9), nn.Adam(), nn.Adam(0.7, 0.9, weight_decay=0.1)]),
    st.integers(1, 40),
    st.sampled_from([0.0, 0.3]),
    threads,
    seeds,
)
def test_optimisers(optimiser, units, l2, threads, seed):
    layers = [nn.Dense(units, bias_start=nn.Gaussian())]
    tuned = nn.Network(layers, (3,), seed=seed)
    plain = nn.Network(layers, (3,), seed=seed, dtype=np.float64)
    engines = TunedEngine(tuned, threads), Engine(plain)
    rules = [Rule(optimiser, optimiser.initial_state(network), l2) for network in (tuned, plain)]
    for step in range(1, 5):
        tuned.gradient[:] = plain.gradient[:] = random_inputs(seed + step, 4 * units, density=0.8)
        for engine, rule in zip(engines, rules, strict=True):
            engine.update(rule, 0.05, step)
    assert_close(tuned.parameters, plain.parameters, 1e-5)
