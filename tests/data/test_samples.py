"""Real files, as people have them. None needs an option."""

import numpy as np
import pytest

from inkdigit import data, models


@pytest.mark.parametrize(
    ("name", "split", "count"),
    [
        ("no-header.csv", "train", 100),
        ("mac-zipped.csv.zip", "test", 100),
        ("keras.npz", "test", 100),
        ("struct.mat", "test", 10_000),
        ("v73.mat", "test", 100),
        ("hugging-face.parquet", "test", 100),
    ],
)
def test_copies_of_mnist_equal_it(samples, mnist, name, split, count):
    read, true = data.load(samples / "formats" / name), getattr(mnist, split)[:count]
    assert np.array_equal(read.to_score.inputs, true.inputs)
    assert np.array_equal(np.array(read.classes)[read.to_score.labels], true.labels)


@pytest.mark.parametrize(
    ("name", "count", "side"),
    [
        ("kaggle-train.csv", 500, 28),
        ("label-last.csv.gz", 5000, 28),
        ("mnist_all.mat", 200, 28),
        ("14x14.npz", 2000, 14),
        ("course-layout.mat", 100, 20),
        ("labels-1-to-10.mat", 3000, 28),
        ("usps-zip.test.gz", 2007, 16),
    ],
)
def test_other_digits_are_recognised(samples, saved_model, name, count, side):
    dataset = data.load(samples / "formats" / name)
    assert (dataset.train.inputs.shape, dataset.classes) == ((count, side, side, 1), (*range(10),))
    assert models.load(saved_model).evaluate(dataset, 1).accuracy > 0.9


def test_kaggles_test_file_has_no_labels(samples, mnist):
    examples = data.load(samples / "formats" / "kaggle-test.csv").train
    assert examples.labels is None
    assert np.array_equal(examples.inputs, mnist.test.inputs[:100])


@pytest.mark.parametrize("kind", ["lfs_pointer", "error-page"])
def test_failed_downloads(samples, refusal, kind):
    assert "failed download" in refusal(samples / "formats" / f"{kind}-images-idx3-ubyte.gz")
