"""The reader's tuned forward pass is held equal to `nn`."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from inkdigit import nn
from inkdigit.reading.forward import scores_of

sizes = st.tuples(st.integers(1, 3), st.integers(1, 3))
steps = st.tuples(st.integers(1, 2), st.integers(1, 2))
margins = st.tuples(st.integers(0, 2), st.integers(0, 2))
layers = st.one_of(
    st.builds(
        nn.Convolution,
        st.integers(1, 4),
        sizes,
        steps,
        margins,
        bias_start=st.sampled_from([None, nn.Fill()]),
    ),
    st.builds(nn.MaxPool, sizes, steps),
    st.sampled_from([nn.BatchNorm(), nn.ReLU(), nn.Tanh()]),
)


@given(st.lists(layers, min_size=1, max_size=3), st.integers(1, 3), st.integers(0, 99))
def test_any_layers_give_what_nn_gives(layers, channels, seed):
    rng = np.random.default_rng(seed)
    network = nn.Network(layers, (17, 22, channels))
    network.parameters[:] = rng.normal(size=len(network.parameters))
    network.statistics[:] = rng.uniform(0.5, 2, len(network.statistics))
    image = rng.normal(size=network.input_shape).astype(np.float32)
    before = image.copy()
    assert_allclose(scores_of(network, image), network.forward(image[None])[0][0], 1e-4, 1e-3)
    assert_array_equal(image, before)
