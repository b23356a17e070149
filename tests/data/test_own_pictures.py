"""Digits as people draw and photograph them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from inkdigit import data, models, training
from inkdigit.data import InputSpec
from inkdigit.errors import InkdigitError
from inkdigit.training import PRESETS, Changes

FASHION = Path("/usr/share/datasets/fashion-mnist")
PATHS = {
    2: [(1, 2), (3, 0), (6, 1), (6, 3), (0, 10), (7, 10)],
    3: [(1, 1), (4, 0), (6, 2), (3, 5), (6, 7), (4, 10), (0, 9)],
    7: [(0, 0), (7, 0), (3, 10)],
}
COLOURS = [("white", "black"), ("black", "white"), ("gray", "navy"), ("white", "orange")]


def drawn(digit, size=(400, 300), span=0.5, place=(0.5, 0.5), pen=0.04, colours=COLOURS[0]):
    height = span * min(size)
    corner = 0.2 * height + np.multiply(place, np.subtract(size, 1.4 * height))
    picture = Image.new("RGBA", size, colours[0])
    path = corner + np.array(PATHS[digit]) * height / 10
    ImageDraw.Draw(picture).line(
        [*map(tuple, path)], colours[1], max(int(pen * height), 1), "curve"
    )
    return picture


@pytest.fixture(scope="module")
def model(mnist):
    """The default model."""
    return training.train(mnist, PRESETS["cnn"])[0]


@settings(max_examples=30)
@given(
    digit=st.sampled_from(list(PATHS)),
    size=st.tuples(st.integers(100, 700), st.integers(100, 700)),
    span=st.floats(0.2, 0.7),
    place=st.tuples(st.floats(0, 1), st.floats(0, 1)),
    pen=st.floats(0, 0.2),
    colours=st.sampled_from([*COLOURS, ((0, 0, 0, 0), "black"), ((0, 0, 0, 0), "white")]),
)
def test_size_place_pen_and_colour_do_not_matter(model, digit, size, span, place, pen, colours):
    assert model.predict(drawn(digit, size, span, place, pen, colours), 1)[0] == [digit]


def shadowed(page):
    return page * np.interp(np.arange(400), [170, 230], [0.9, 0.45])


def grainy(page):
    return page * 0.7 + np.random.default_rng(0).normal(0, 9, page.shape)


def squared(page):
    y, x = np.indices(page.shape)
    return np.minimum(page, np.where(((y + x // 30) % 45 < 2) | ((x - y // 30) % 45 < 2), 130, 255))


def on_a_desk(page):
    return np.asarray(
        Image.fromarray(np.pad(page, 110, constant_values=50)).rotate(6, fillcolor=50)
    )


def specked(page):
    page = page.copy()
    page[20:22, 30:32] = page[270:273, 370:372] = 0
    return page


@pytest.mark.parametrize("paper", [shadowed, grainy, squared, on_a_desk, specked])
def test_photographed_paper(model, paper):
    pages = [np.asarray(drawn(digit).convert("L")) for digit in PATHS]
    pages.append(np.full_like(pages[0], 255))
    photos = [paper(page).clip(0, 255).astype(np.uint8) for page in pages]
    assert model.predict(photos, 1)[0] == [*PATHS, None]


def test_an_answer_does_not_depend_on_the_folder(model, tmp_path, images):
    for n, colours in enumerate(COLOURS):
        drawn(3, (200 + 90 * n, 300), colours=colours).save(tmp_path / f"{n}.png")
    for n, image in enumerate([images[0], 255 - images[1]], 4):
        Image.fromarray(image).save(tmp_path / f"{n}.png")
    together = model.load_data(tmp_path).train.inputs
    alone = [model.load_data(tmp_path / f"{n}.png").train.inputs[0] for n in range(6)]
    assert np.array_equal(together, alone)
    assert np.array_equal(together[4:, :, :, 0], images[:2])


def test_every_way_to_give_one_image(model, images, tmp_path):
    image, expected = images[0], model.probabilities(images[:1], 1)
    Image.fromarray(image).save(path := tmp_path / "a.png")
    forms = [image, image / 255, image.ravel(), image[..., None], image[None] / 255, 255 - image]
    for spec in *forms, image.tolist(), [image], Image.open(path), path, [str(path)]:
        assert np.allclose(model.probabilities(spec, 1), expected, atol=1e-6)
    with pytest.raises(InkdigitError, match="from 0 to 255, or from 0 to 1"):
        model.probabilities((images - 33.0) / 78)
    with pytest.raises(InkdigitError, match="takes 28x28 images"):
        model.probabilities(np.zeros((5, 400)))


def test_a_blank_is_a_mistake_unless_the_model_learned_from_blanks(model, digits):
    inputs = digits.train.inputs * (digits.train.labels > 0)[:, None, None, None]
    emptied = data.Dataset(
        "zeros erased", digits.classes, data.Examples(inputs, digits.train.labels)
    )
    evaluation = model.evaluate(emptied, 1)
    assert (evaluation.per_class[0], evaluation.confusion[0].sum()) == (0, 0)
    taught, _ = training.train(emptied, PRESETS["mlp"], threads=1)
    assert taught.predict(Image.new("L", (99, 99), "white"), 1)[0] == [0]


@pytest.mark.skipif(not FASHION.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_pictures_that_are_not_strokes_are_left_alone(tmp_path):
    clothes = data.load(FASHION)
    for n, image in enumerate(originals := clothes.train.inputs[:200]):
        Image.fromarray(image[..., 0]).save(tmp_path / f"{n}.png")
    assert np.array_equal(data.load(tmp_path, like=InputSpec.of(clothes)).train.inputs, originals)


@pytest.mark.parametrize("radius", [4, 12, 40])
def test_a_dot_is_no_digit(model, radius):
    picture = Image.new("L", (300, 300), "white")
    ImageDraw.Draw(picture).ellipse((150 - radius,) * 2 + (150 + radius,) * 2, "black")
    assert model.predict(picture, 1)[0] == [None]


def test_real_drawings_and_photographs_over_five_seeds(mnist, samples):
    files = sorted((samples / "cases/drawings").iterdir())
    digits = [int(file.stem[-1]) for file in files]
    recipes = (PRESETS["cnn"].changed(Changes(seed=seed)) for seed in range(5))
    trained = [training.train(mnist, recipe, threads=2)[0] for recipe in recipes]
    accuracies = [np.mean(np.equal(model.predict(files)[0], digits)) for model in trained]
    assert accuracies[0] >= 0.97
    assert np.mean(accuracies) >= 0.97
    stored = models.load(Path(data.__file__).parents[1] / "web/digits.safetensors")
    assert np.mean(np.equal(stored.predict(files)[0], digits)) >= 0.97

    photographs = trained[0].load_data(samples / "evaluate/swiss-digits")
    accuracies = [model.evaluate(photographs).accuracy for model in trained]
    assert accuracies[0] >= 0.93  # one seed's score moves by points with the processor
    assert np.mean(accuracies) >= 0.945


def test_the_further_frames_of_an_example_are_not_dropped_silently(tmp_path):
    for name, grey in ("a", 0), ("b", 90):
        (tmp_path / name).mkdir()
        first, second = Image.new("L", (8, 8), grey), Image.new("L", (8, 8), 255)
        first.save(tmp_path / name / "1.gif", save_all=True, append_images=[second])
    with pytest.warns(UserWarning, match=r"1\.gif: only the first"):
        assert data.load(tmp_path).train.inputs.max() == 90
