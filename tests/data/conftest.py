import numpy as np
import pytest

from inkdigit import data
from inkdigit.errors import InkdigitError


@pytest.fixture(scope="session")
def images(mnist):
    """Digits that are not among those that readings are compared with."""
    return mnist.train.inputs[-80:, :, :, 0]


@pytest.fixture(scope="session")
def labels(mnist):
    return mnist.train.labels[-80:]


@pytest.fixture(scope="session")
def assert_digits(images, labels):
    def check(dataset):
        assert np.array_equal(dataset.train.inputs, images[..., None])
        assert dataset.train.inputs.dtype == np.uint8
        assert [dataset.classes[i] for i in dataset.train.labels] == labels.tolist()

    return check


@pytest.fixture(scope="session")
def refusal():
    """The message with which a path is refused. It must name the path."""

    def message(path, **options):
        with pytest.raises(InkdigitError) as caught:
            data.load(path, data.ReadOptions(**options))
        assert str(caught.value).startswith(str(path))
        return str(caught.value)

    return message
