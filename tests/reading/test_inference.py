import pickle

import numpy as np
import pytest

from inkdigit import nn
from inkdigit.reading.detection import Finder
from inkdigit.reading.detection.finder import tiles
from inkdigit.reading.inference import Predictor
from inkdigit.reading.recognition import Recogniser


@pytest.mark.parametrize("patience", [0, 10**9], ids=["kernels", "numpy"])
@pytest.mark.parametrize(("load", "shape"), [(Finder.load, (64, 96)), (Recogniser.load, (32, 64))])
def test_a_predictor_gives_what_its_network_gives(load, shape, patience, monkeypatch):
    monkeypatch.setattr(Predictor, "uses_kernels", False)
    shipped = load().predictor.network
    plain = nn.Network(shipped.layers, (*shape, 1), dtype=np.float64)
    plain.parameters[:], plain.statistics[:] = shipped.parameters, shipped.statistics
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    expected = plain.forward(image[None])[0][0]
    predictor = pickle.loads(pickle.dumps(Predictor(shipped, patience)))  # as a worker gets it
    for _ in range(2):  # the second call keeps the first one's work on the weights
        logits = predictor.logits(image)
        np.testing.assert_allclose(logits, expected, atol=1e-3 * np.abs(expected).max())
    assert Predictor.uses_kernels == (patience == 0)


@pytest.mark.parametrize("length", [1, 64, 65, 415, 416, 417, 768, 769, 2001])
def test_tiles_cover_each_pixel_once(length):
    kept = [
        start // 2 + i for start, _, part in tiles(length) for i in range(part.start, part.stop)
    ]
    assert kept[: -(-length // 2)] == list(range(-(-length // 2)))
