import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from inkdigit import data, models
from inkdigit.data import Dataset, Examples, InputSpec, ReadOptions


@pytest.mark.parametrize("count", [1, 80])
@pytest.mark.parametrize(("train", "test"), [(1, 255), (255, 1)])
def test_each_split_has_its_own_scale(tmp_path, images, labels, train, test, count):
    splits = {"x_train": images / train, "x_test": images[:count] / test}
    np.savez(tmp_path / "d.npz", **splits, y_train=labels, y_test=labels[:count])
    dataset = data.load(tmp_path / "d.npz")
    assert np.array_equal(dataset.train.inputs[..., 0], images)
    assert np.array_equal(dataset.test.inputs[..., 0], images[:count])


def test_an_unusual_range_is_asked_for(tmp_path, images, labels, refusal, assert_digits):
    np.savez(path := tmp_path / "d.npz", x=images / 255 - 0.5, y=labels)
    assert "--pixel-range=-0.5,0.5" in refusal(path)
    assert_digits(data.load(path, ReadOptions(pixel_range=(-0.5, 0.5))))


@pytest.mark.parametrize("order", "CF")
def test_unlabelled_digits_in_a_mat_file_are_stood_upright(tmp_path, images, order):
    savemat(tmp_path / "d.mat", {"X": images.reshape(80, -1, order=order)})
    assert np.array_equal(data.load(tmp_path / "d.mat").train.inputs[..., 0], images)


def test_an_order_that_cannot_be_told_is_asked_for(tmp_path, images, refusal):
    noise = np.random.default_rng(0).integers(256, size=(80, 784))
    savemat(path := tmp_path / "d.mat", {"X": noise, "y": np.arange(80) % 10 + 1})
    assert "--order" in refusal(path)
    dataset = data.load(path, ReadOptions(order="columns"))
    assert np.array_equal(dataset.train.inputs[0, :, 0, 0], noise[0, :28])
    assert dataset.classes == tuple(range(1, 11))
    np.save(path := tmp_path / "d.npy", images.swapaxes(1, 2))
    assert "--order" in refusal(path)


def test_shapes_like_one_digit_alone_do_not_settle_the_order(tmp_path, mnist, refusal):
    dashes = mnist.train.inputs[mnist.train.labels == 1][-50:].swapaxes(1, 2)
    savemat(tmp_path / "d.mat", {"X": dashes.reshape(50, -1)})
    assert "--order" in refusal(tmp_path / "d.mat")


def test_a_ten_is_never_scored_against_zero(tmp_path, saved_model):
    noise = np.random.default_rng(0).integers(256, size=(20, 28, 28))
    np.savez(path := tmp_path / "d.npz", x=noise, y=np.arange(20) % 10 + 1)
    model = models.load(saved_model)
    with pytest.raises(ValueError, match="--label-ten zero"):
        model.evaluate(data.load(path))
    assert model.evaluate(data.load(path, ReadOptions(label_ten="zero"))).labels[9] == 0


@pytest.mark.parametrize("order", ["rows", "columns"])
def test_flat_rows_of_another_shape(tmp_path, images, labels, order):
    narrow = images[:, :, 4:24]
    rows = narrow.reshape(80, -1, order="C" if order == "rows" else "F")
    np.savez(tmp_path / "d.npz", x=rows, y=labels)
    dataset = data.load(tmp_path / "d.npz", ReadOptions(shape=(28, 20), order=order))
    assert np.array_equal(dataset.train.inputs[..., 0], narrow)


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)], ids=["interleaved", "planes"])
def test_flat_rows_of_colour(tmp_path, images, labels, axes):
    colour = np.stack([images, images // 2, 255 - images], axis=3)
    np.savez(tmp_path / "d.npz", x=colour.transpose(axes).reshape(80, -1), y=labels)
    dataset = data.load(tmp_path / "d.npz", ReadOptions(shape=(28, 28, 3)))
    assert np.array_equal(dataset.train.inputs, colour)


@pytest.mark.parametrize(
    ("box", "side", "is_inverted"),
    [((0, 0, 28, 28), 20, False), ((4, 4, 24, 24), 16, False), ((-14, -9, 42, 47), 64, True)],
)
def test_other_digits_are_fitted_to_the_model(digits, saved_model, box, side, is_inverted):
    model, test = models.load(saved_model), digits.test[:300]
    others = np.array(
        [Image.fromarray(x[..., 0]).crop(box).resize((side, side)) for x in test.inputs]
    )
    others = (255 - others if is_inverted else others)[..., None]
    dataset = Dataset("other", digits.classes, Examples(others, test.labels))
    original = model.evaluate(Dataset("same", digits.classes, test), 1)
    assert model.evaluate(dataset, 1).accuracy > original.accuracy - 0.03
    assert f"Fitted the {side}x{side} images" in model.fitted(dataset).notes[0]


def test_ink_is_inverted_only_to_match(digits):
    light = Dataset("light", digits.classes, Examples(255 - digits.test.inputs))
    assert np.array_equal(data.fit(light, InputSpec.of(digits)).train.inputs, digits.test.inputs)
    assert data.fit(light, InputSpec.of(light)) is light


def test_a_test_split_is_held_out_when_there_is_none(digits):
    dataset = Dataset("all", digits.classes, digits.test).with_test()
    assert (len(dataset.train), len(dataset.test)) == (800, 200)
    assert not {x.tobytes() for x in dataset.train.inputs} & {
        x.tobytes() for x in dataset.test.inputs
    }
    assert "200 of the 1,000" in dataset.notes[0]
    assert digits.with_test() is digits
