"""Augmentation, weight averaging and checkpoints."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from inkdigit import nn
from inkdigit.errors import InkdigitError
from inkdigit.training import PRESETS, Augmentation, Checkpoint, Observer, Settings, Trainer
from inkdigit.training.trainer import spans


@pytest.mark.parametrize("shape", [(3, 28, 28, 1), (2, 9, 14, 3)])
def test_no_distortion_changes_nothing(shape):
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, shape, np.uint8)
    assert_array_equal(Augmentation(0, 0, 0, 0).apply(images, rng), images)


@pytest.mark.parametrize(
    ("amounts", "spread"),  # of a dot 10 pixels right of the centre, down and across
    [
        ((0.05, 0, 0, 0), (2, 2)),
        ((0, 5.73, 0, 0), (1, 0)),
        ((0, 0, 0.1, 0), (0, 1)),
        ((0, 0, 0, 0.025), (1, 1)),
    ],
)
def test_each_distortion_moves_ink_by_its_amount(amounts, spread):
    images = np.zeros((500, 41, 41, 1), np.float32)
    images[:, 20, 30] = 1
    moved = Augmentation(*amounts).apply(images, np.random.default_rng(0))[..., 0]
    centres = np.einsum("nyx,ayx->an", moved, np.indices((41, 41))) / moved.sum(axis=(1, 2))
    assert_allclose(centres.std(axis=1), spread, atol=0.2)


@pytest.mark.parametrize(
    ("share", "counts"), [(1.5, [4, 4, 2, 1]), (0.5, [4, 1, 1, 1, 1, 1, 1, 1]), (-2, [1] * 11)]
)
def test_steps_that_are_averaged_are_taken_one_at_a_time(share, counts):
    runs = list(spans(105, 10, 4, share))
    assert [count for _, count in runs] == counts
    assert [row for span, _ in runs for row in range(105)[span]] == list(range(105))


def test_averaging_gives_the_mean_of_the_last_steps(digits):
    network, seen = PRESETS["mlp"].network(digits.train, 10), []

    class Recorder(Observer):
        def on_epoch(self, history, losses):
            seen.append(network.parameters.copy())

    settings = Settings(nn.SGD(), rate=0.1, epochs=8, batch_size=None, averaging=0.5)
    Trainer(network, settings, observer=Recorder()).fit(digits.train)
    assert_allclose(network.parameters, np.mean(seen[4:], axis=0), atol=1e-6)


class Killed(Exception):
    pass


class Killer(Observer):
    def on_progress(self, done):
        if done > 0.8:
            raise Killed


@pytest.mark.parametrize("extra", [{"averaging": 0.6}, {"holdout": 0.2, "patience": 3}])
def test_a_resumed_run_equals_an_unbroken_one(digits, tmp_path, extra):
    examples, recipe = digits.train[:300], replace(PRESETS["best"], dropout=0.1)

    def run(checkpoint=None, observer=None, **changes):
        settings = replace(recipe.settings, epochs=4, **extra, **changes)
        trainer = Trainer(recipe.network(examples, 10), settings, observer=observer)
        history = trainer.fit(examples, checkpoint=checkpoint)
        return trainer.network, history

    checkpoint = Checkpoint(tmp_path / "checkpoint", examples.inputs, every_seconds=0)
    with pytest.raises(Killed):
        run(checkpoint, Killer())
    with pytest.raises(InkdigitError, match="other settings"):
        run(checkpoint, seed=1)
    (resumed, resumed_history), (unbroken, history) = run(checkpoint), run()
    assert_array_equal(resumed.parameters, unbroken.parameters)
    assert_array_equal(resumed.statistics, unbroken.statistics)
    assert resumed_history.epochs == history.epochs


def test_no_image_takes_pixels_from_its_neighbour():
    levels = np.arange(700) % 256  # more than are resampled in one call
    images = np.broadcast_to(levels[:, None, None, None], (700, 28, 28, 1)).astype(np.uint8)
    assert_array_equal(
        Augmentation(shift=0.5, thickness=1).apply(images, np.random.default_rng(0)), images
    )


def test_strokes_grow_and_shrink_by_their_amount():
    images = np.zeros((500, 9, 20, 1), np.float32)
    images[:, :, 8:12] = 1
    changed = Augmentation(0, 0, 0, 0, thickness=0.2).apply(images, np.random.default_rng(0))
    widths = changed[:, 4].sum(axis=(1, 2))
    assert_allclose([widths.mean(), widths.std()], [4, 2 * 0.2], atol=0.05)


def test_distortion_fades_over_a_run(digits, monkeypatch):
    shifts = []
    monkeypatch.setattr(Augmentation, "apply", lambda self, x, _: shifts.append(self.shift) or x)
    settings = Settings(epochs=4, batch_size=None, augmentation=Augmentation(0.1, final=0.2))
    Trainer(PRESETS["mlp"].network(digits.train, 10), settings).fit(digits.train)
    assert_allclose(shifts, [0.1, 0.08, 0.06, 0.04])


def test_a_checkpoint_that_cannot_be_written_warns_once_and_the_run_goes_on(digits, tmp_path):
    checkpoint = Checkpoint(tmp_path / "gone" / "checkpoint", every_seconds=0)
    trainer = Trainer(PRESETS["mlp"].network(digits.train, 10), Settings(epochs=4), threads=1)
    with pytest.warns(UserWarning, match="checkpoint: cannot write") as warned:
        assert len(trainer.fit(digits.train, checkpoint=checkpoint).epochs) == 4
    assert len(warned) == 1
