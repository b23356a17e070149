"""Every tuned layer gives what `nn` gives in float64, whatever the shapes and thread count."""

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from inkdigit import nn
from inkdigit.errors import InkdigitError
from inkdigit.kernels import TunedEngine
from inkdigit.kernels.processors import AVX2, AVX512, NEON, SSE
from inkdigit.nn.engine import Batches, Engine, UpdateRule

PROCESSORS = AVX2, AVX512, NEON, SSE  # any tile runs anywhere, as LLVM splits wide vectors

seeds = st.integers(0, 2**16)
threads = st.integers(1, 3)
batches = st.integers(1, 9)
channels = st.sampled_from([1, 2, 3, 8, 16, 17, 24, 33])
wide = st.sampled_from([16, 24, 40])
sides = st.integers(4, 13)
deep_shapes = st.tuples(st.integers(6, 30), sides, sides, wide)  # enough for Winograd's algorithm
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


def assert_equal_to_nn(
    layers, x, threads, seed, loss=None, processor=None, labels=None, prepare=None
):
    rng = np.random.default_rng(seed)
    try:
        tuned = nn.Network(layers, x.shape[1:], loss, seed=seed)
    except InkdigitError:
        assume(False)  # a window larger than its image
    plain = nn.Network(layers, x.shape[1:], loss, dtype=np.float64)
    processor = processor or PROCESSORS[seed % len(PROCESSORS)]
    engine, reference = TunedEngine(tuned, threads, processor=processor), Engine(plain)
    if prepare:
        prepare(tuned)
    if labels is None:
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
    st.lists(st.sampled_from([1, 7, 16, 25, 64, 100, 128, 131, 300]), min_size=2, max_size=4),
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


@given(wide, wide, pairs(0, 2), biases, deep_shapes, threads, seeds)
def test_three_by_three_convolutions(first, second, padding, bias, shape, threads, seed):
    layers = [nn.Convolution(count, 3, 1, padding, bias_start=bias) for count in (first, second)]
    x = random_inputs(seed, *shape)
    assert_equal_to_nn([*layers, nn.Flatten(), nn.Dense(3, nn.FanIn(0.3))], x, threads, seed)


@given(channels, st.tuples(st.integers(4, 9), sides, sides, channels), threads, seeds)
def test_batch_normalisation(width, shape, threads, seed):
    block = [nn.Convolution(width, 3, padding=1, bias_start=None), nn.BatchNorm(), nn.ReLU()]
    head = [nn.Flatten(), nn.Dense(7), nn.BatchNorm(), nn.Dense(3)]
    assert_equal_to_nn([*block, *block, *head], random_inputs(seed, *shape), threads, seed)


@given(wide, wide, pairs(1, 5), pairs(0, 3), deep_shapes, threads, seeds)
def test_windows_of_any_shape_over_many_channels(
    first, second, size, padding, shape, threads, seed
):
    layers = [
        nn.Convolution(first, 1),
        nn.Convolution(second, size, 1, padding, bias_start=nn.Gaussian()),
    ]
    x = random_inputs(seed, *shape)
    assert_equal_to_nn([*layers, nn.Flatten(), nn.Dense(3, nn.FanIn(0.3))], x, threads, seed)


@given(
    channels,
    pools | st.just(nn.MaxPool()),
    st.tuples(batches, sides, sides, channels),
    threads,
    seeds,
)
def test_batch_normalisation_before_pooling_with_gains_of_any_sign(
    width, pool, shape, threads, seed
):
    def vary_gains(network):
        network.layers[1].gamma.value[:] = np.resize([1, -0.5, 2], width)

    block = [nn.Convolution(width, 3, padding=1, bias_start=None), nn.BatchNorm(), nn.ReLU(), pool]
    x = random_inputs(seed, shape[0], shape[1] // 2 * 2, shape[2] // 2 * 2, shape[3])
    assert_equal_to_nn([*block, nn.Flatten(), nn.Dense(3)], x, threads, seed, prepare=vary_gains)


@given(
    st.integers(1, 30),
    st.integers(1, 8),
    st.booleans(),
    st.sampled_from([1, 8]),
    batches,
    threads,
    seeds,
)
def test_ctc(frames, symbols, has_spans, contrast, batch, threads, seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(1, 4, (batch, symbols))
    labels[np.arange(symbols) >= rng.integers(symbols + 1, size=(batch, 1))] = 0
    if has_spans:
        firsts = np.sort(rng.integers(-2, frames, labels.shape))
        labels = np.stack([labels, firsts, firsts + rng.integers(9, size=labels.shape)], axis=1)
    x, layers = (
        contrast * random_inputs(seed, batch, 1, frames, 3),
        [nn.Convolution(4, 1), nn.Frames(4)],
    )
    assert_equal_to_nn(layers, x, threads, seed, nn.CTC(), labels=labels)


def test_ctc_refuses_a_symbol_that_has_no_output():
    engine = TunedEngine(nn.Network([nn.Dense(8), nn.Frames(4)], (3,), nn.CTC()), 1)
    with pytest.raises(InkdigitError, match="from 0 to 3"):
        engine.backpropagate(np.ones((1, 3)), np.array([[4]]), np.ones(1), np.random.default_rng(0))


@given(st.lists(st.sampled_from([1, 5, 16, 33, 200]), min_size=2, max_size=4), threads, seeds)
def test_muon(sizes, threads, seed):
    optimiser, layers = nn.Muon(0.8, weight_decay=0.1), list(map(nn.Dense, sizes[1:]))
    tuned, plain = (nn.Network(layers, sizes[:1], dtype=kind) for kind in (np.float32, np.float64))
    for engine in TunedEngine(tuned, threads), Engine(plain):
        network = engine.network
        rule = UpdateRule(optimiser, optimiser.initial_state(network), l2=0.3)
        for step in range(1, 4):
            network.gradient[:] = random_inputs(seed + step, len(network.gradient), density=0.8)
            engine.update(rule, 0.05, step)
    assert_close(tuned.parameters, plain.parameters)


@given(channels, pairs(1, 3), st.booleans(), activations, batches, threads, seeds)
def test_skip_connections(width, size, is_first, activation, batch, threads, seed):
    convolution = nn.Convolution(width, padding=1, start=nn.FanIn(0.5))
    inner = nn.Residual((activation, convolution, activation))
    outer = nn.Residual((nn.MaxPool(size), convolution, inner, nn.Upsample(size)))
    layers = [*[convolution] * (not is_first), outer, nn.Convolution(2, 1)]
    x = random_inputs(seed, batch, 6, 12, width)
    assert_equal_to_nn(layers, x, threads, seed, nn.PixelCrossEntropy((1.0, 3.0)))


@pytest.mark.parametrize("processor", PROCESSORS, ids=["avx2", "avx512", "neon", "sse"])
def test_every_shape_of_tile(processor):
    for width in {tile.width - 1 for tile in processor.dense_tiles + processor.sparse_tiles}:
        for density in 0.05, 1.0:
            x = random_inputs(width, 13, 70, density=density)
            assert_equal_to_nn([nn.Dense(width), nn.Dense(3)], x, 2, 0, processor=processor)
    for tile in processor.dense_tiles:
        layers = [nn.Convolution(tile.width, 2), nn.MaxPool(), nn.Flatten(), nn.Dense(3)]
        assert_equal_to_nn(layers, random_inputs(0, 3, 8, 7, 3), 2, 0, processor=processor)


@given(pairs(1, 6), st.integers(0, 2), st.sampled_from([0.0, -0.42]), channels, threads, seeds)
def test_images_that_are_mostly_blank_paper(size, padding, paper, width, threads, seed):
    x = random_inputs(seed, 3, 21, 18, 1, density=0.015) + np.float32(paper)
    convolution = nn.Convolution(width, size, 1, padding, bias_start=nn.Gaussian())
    layers = [convolution, nn.MaxPool(), nn.ReLU(), nn.Flatten(), nn.Dense(3)]
    assert_equal_to_nn(layers, x, threads, seed)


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


@given(losses, st.sampled_from([2, 17, 1000]), st.sampled_from([0.1, 5, 300]), threads, seeds)
@example(nn.SquaredError(), 2, 300, 1, 885)
def test_losses_over_their_whole_range(loss, classes, spread, threads, seed):
    x, shares = random_inputs(seed, 37, classes) * np.float32(spread), np.ones(37)
    labels = np.random.default_rng(seed).integers(classes, size=len(x))
    layers = [nn.Dense(classes, nn.Fill(0.0))]
    tuned, plain = (nn.Network(layers, (classes,), loss, dtype=t) for t in (np.float32, float))
    for network in tuned, plain:
        network.layers[0].weights.value[:] = np.eye(classes)
    _, measured = TunedEngine(tuned, threads).backpropagate(x, labels, shares, None)
    _, expected = plain.backpropagate(x, labels, shares)
    np.testing.assert_allclose(measured, expected, rtol=1e-5, atol=1e-6)
    assert_close(tuned.gradient, plain.gradient, 1e-5)


@pytest.mark.parametrize("loss", [nn.SoftmaxCrossEntropy(), nn.SigmoidCrossEntropy()])
def test_a_logit_that_is_not_a_number_shows_in_its_own_loss_alone(loss):
    x, network = np.array([[1], [np.nan], [2]], np.float32), nn.Network([nn.Dense(3)], (1,), loss)
    _, measured = TunedEngine(network, 1).backpropagate(x, np.arange(3), np.ones(3), None)
    assert np.isnan(measured).tolist() == [False, True, False]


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
    rules = [
        UpdateRule(optimiser, optimiser.initial_state(network), l2) for network in (tuned, plain)
    ]
    for step in range(1, 5):
        tuned.gradient[:] = plain.gradient[:] = random_inputs(seed + step, 4 * units, density=0.8)
        for engine, rule in zip(engines, rules, strict=True):
            engine.update(rule, 0.05, step)
    assert_close(tuned.parameters, plain.parameters, 1e-5)


class Doubled(nn.Layer):
    """A user's own layer, which runs in Python between the kernels."""

    def forward(self, x, rng):
        return 2 * x, lambda dy: 2 * dy


@given(
    st.sampled_from([nn.SGD(0.9, nesterov=True), nn.Adam(epsilon=0.01, weight_decay=0.1)]),
    st.sampled_from([nn.ReLU(), nn.Dropout(0.2), nn.BatchNorm(), Doubled()]),
    st.sampled_from([np.uint8, np.float32, np.float64]),
    st.sampled_from("CF"),
    st.integers(1, 5),
    threads,
    seeds,
)
def test_many_steps_in_one_call(optimiser, middle, dtype, order, steps, threads, seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(256, size=(40, 100)).astype(dtype, order=order)
    rows = rng.integers(len(x), size=(steps, 9))
    batches = Batches(x, rows, rng.integers(4, size=rows.shape), rng.random(rows.shape) / 9)
    layers, rates = [nn.Rescale(), nn.Dense(70), middle, nn.Dense(4)], rng.random(steps) / 100
    tuned, plain = (nn.Network(layers, (100,), dtype=kind) for kind in (np.float32, np.float64))
    results = []
    for engine in TunedEngine(tuned, threads), Engine(plain):
        rule = UpdateRule(optimiser, optimiser.initial_state(engine.network), l2=0.01)
        rng = np.random.default_rng(seed)
        engine.descend(rule, batches, rates, 1, rng)
        results.append(engine.descend(rule, batches, rates, 1 + steps, rng))
    for ours, theirs in zip(*results, strict=True):
        assert_close(1.0 * ours, 1.0 * theirs)
    assert_close(tuned.parameters, plain.parameters)
    assert_close(tuned.statistics, plain.statistics)


@pytest.mark.parametrize("examples", [1, 257, 20_001])
def test_predicting_takes_any_number_of_examples(examples):
    network, x = nn.Network([nn.Dense(3)], (5,)), random_inputs(0, 2 * examples, 5)[::-2]
    assert_close(TunedEngine(network, 2).logits(x), network.forward(x)[0])
