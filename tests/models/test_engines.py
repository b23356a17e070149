"""A model keeps its engine between predictions."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
from numpy.testing import assert_allclose

from inkdigit.models import Model
from inkdigit.training import PRESETS


def expected(model, images):
    return model.network.loss.probabilities(model.network.forward(images)[0])


def test_predictions_follow_the_weights_and_a_copy_has_its_own(digits):
    model, images = (
        Model(PRESETS["best"].network(digits.train, 10), digits.classes),
        digits.test.inputs[:9],
    )
    model.probabilities(images)
    copy = deepcopy(model)
    model.network.parameters *= 1.5
    model.network.statistics += 0.1
    assert not np.allclose(expected(model, images), expected(copy, images), atol=1e-3)
    for each in model, copy:
        assert_allclose(each.probabilities(images), expected(each, images), atol=1e-4)


def test_many_threads_predict_with_one_model(digits):
    model = Model(PRESETS["cnn"].network(digits.train, 10), digits.classes)
    batches = np.split(digits.test.inputs, 20)
    with ThreadPoolExecutor(4) as pool:
        for images, result in zip(batches, pool.map(model.probabilities, batches), strict=True):
            assert_allclose(result, expected(model, images), atol=1e-5)
