import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from inkdigit import models, nn, training
from inkdigit.data import Examples
from inkdigit.errors import ChanceWarning, DivergedError, InkdigitError
from inkdigit.models.engines import engine_for
from inkdigit.training import PRESETS, Changes, Observer, Settings, Trainer
from inkdigit.training.scoring import score


def train(digits, preset="mlp", observer=None, **changes):
    return training.train(digits, PRESETS[preset].changed(Changes(**changes)), observer=observer)


@pytest.mark.parametrize(
    "changes",
    [
        {"optimiser": "sgd", "batch_size": 1, "epochs": 1, "rate": 0.02},
        {"optimiser": "sgd", "batch_size": 0, "epochs": 80, "rate": 0.5},
        {"optimiser": "momentum", "activation": "tanh", "schedule": "annealing"},
        {"optimiser": "adamw", "hidden": (30, 20), "dropout": 0.1},
        {"optimiser": "cg", "activation": "sigmoid", "loss": "sigmoid", "epochs": 60},
        {"optimiser": "lbfgs", "hidden": (), "l2": 0.001},
        {"loss": "squared", "start": "fan-in", "shuffle": False, "epochs": 20},
    ],
    ids=str,
)
def test_each_way_of_training_learns(digits, changes):
    model, history = train(digits, **changes)
    assert model.evaluate(digits).accuracy > 0.85
    assert history.epochs[-1]["train"].accuracy > 0.7


def test_the_seed_decides_the_model(digits):
    first, again, other = (train(digits, "cnn", epochs=1, seed=seed)[0] for seed in (1, 1, 2))
    assert_array_equal(first.network.parameters, again.network.parameters)
    assert not np.array_equal(first.network.parameters, other.network.parameters)


def trained_parameters(examples, dtype=np.float32, **settings):
    layers = [nn.Rescale(), nn.Flatten(), nn.Dense(12), nn.Tanh(), nn.Dense(10)]
    network = nn.Network(layers, examples.shape, dtype=dtype)
    Trainer(network, Settings(nn.SGD(0.5), rate=0.1, epochs=2, **settings)).fit(examples)
    return network.parameters


def test_tuned_training_follows_plain_training(digits):
    tuned, plain = (trained_parameters(digits.train, t, l2=0.01) for t in (np.float32, np.float64))
    assert_allclose(tuned, plain, atol=1e-5)


def test_without_shuffling_the_seed_does_not_change_the_order(digits):
    first, second = (trained_parameters(digits.train, shuffle=False, seed=s) for s in (1, 2))
    assert_array_equal(first, second)
    assert not np.array_equal(first, trained_parameters(digits.train, seed=1))


def test_a_weight_counts_as_repeats_even_across_the_pieces_of_a_large_batch(digits):
    examples, counts = digits.train[:700], np.arange(700) % 3
    weighted = trained_parameters(replace(examples, weights=counts), batch_size=None)
    repeated = trained_parameters(examples[np.repeat(np.arange(700), counts)], batch_size=None)
    assert_allclose(weighted, repeated, atol=1e-6)


def test_early_stopping_restores_the_best_weights(digits):
    model, history = train(digits, epochs=200, patience=3, holdout=0.2, schedule="constant")
    losses = [epoch["holdout"].loss for epoch in history.epochs]
    assert history.best_epoch == np.argmin(losses) + 1 == len(losses) - 3
    held = digits.train[digits.train.split(0.2, seed=0)[1]]
    assert score(engine_for(model.network), held).loss == pytest.approx(min(losses))


@pytest.mark.parametrize("preset", ["mlp", "cnn"])
@pytest.mark.parametrize(("optimiser", "rate"), [("sgd", 1e3), ("adam", 10), ("sgd", 1e30)])
def test_divergence_names_a_rate_that_works(digits, preset, optimiser, rate):
    with pytest.raises(DivergedError, match="lower rate") as caught:
        train(digits, preset, optimiser=optimiser, rate=rate)
    advised = float(re.search(r"trial (\S+)", str(caught.value))[1])
    model, _ = train(digits, preset, optimiser=optimiser, rate=advised, epochs=3)
    assert model.evaluate(digits).accuracy > 0.8


def test_a_run_that_learns_nothing_says_so(digits):
    with pytest.warns(ChanceWarning, match="chance level"):
        train(digits, rate=1e-12, epochs=1)


@pytest.mark.filterwarnings("error")
def test_plain_arrays_train_as_examples_do(digits):
    X, y = digits.train.inputs.reshape(-1, 784), digits.train.labels
    results = []
    for given in [digits.train], [X, y], [list(X), y.astype(float)], [X, np.eye(10)[y]]:
        network = nn.Network([nn.Rescale(), nn.Dense(10)], (784,), dtype=float)
        Trainer(network, Settings(rate=0.01, epochs=1)).fit(*given)
        results.append(network.parameters)
    assert np.ptp(results, axis=0).max() == 0
    image, label = digits.train[0]
    assert (image.shape, label) == ((28, 28, 1), 5)
    with pytest.raises(InkdigitError, match="X, y"):
        Trainer(network).fit(X)


def test_an_interruption_keeps_the_work(digits):
    class Impatient(Observer):
        def on_progress(self, done):
            if done > 0.5:
                raise KeyboardInterrupt

    model, history = train(digits, observer=Impatient(), epochs=10)
    assert history.interrupted
    assert len(history.epochs) == 5
    assert model.evaluate(digits).accuracy > 0.85


@dataclass
class LeakyReLU(nn.ReLU):
    """A subclass, which must not be mistaken for the built-in layer."""

    def build(self, shape):
        self.leak = nn.Parameter(shape, nn.Fill(0.1))
        return shape

    def forward(self, x, rng):
        def backward(dy):
            self.leak.gradient[:] = (dy * np.minimum(x, 0)).sum(axis=0)
            return dy * np.where(x > 0, 1, self.leak.value)

        return np.where(x > 0, x, self.leak.value * x), backward


def test_a_users_layer_trains_beside_tuned_ones_and_can_be_saved(digits, tmp_path):
    model, _ = training.train(digits, replace(PRESETS["cnn"], activation=LeakyReLU()))
    assert model.network.layers[3].leak.value.std() > 0.001
    models.save(model, tmp_path / "own")
    with pytest.raises(InkdigitError, match="LeakyReLU"):
        models.load(tmp_path / "own")
    assert models.load(tmp_path / "own", custom=[LeakyReLU]).evaluate(digits).accuracy > 0.9


@pytest.mark.parametrize(
    ("inputs", "labels", "cause"),
    [
        ((4, 3), [0, 1, 2, 0], "0 to 1"),
        ((4, 5), [0, 1, 1, 0], "shape"),
        ((4, 3), None, "no labels"),
    ],
)
def test_unfit_examples_are_refused(inputs, labels, cause):
    examples = Examples(np.zeros(inputs), None if labels is None else np.array(labels))
    with pytest.raises(InkdigitError, match=cause):
        Trainer(nn.Network([nn.Dense(2)], (3,)), Settings()).fit(examples)


@pytest.mark.parametrize("batch_size", [1, 7, 100, 333, 2000])
def test_the_steps_in_a_call_do_not_change_the_model(digits, monkeypatch, batch_size):
    recipe = PRESETS["mlp"].changed(Changes(epochs=2, batch_size=batch_size, dropout=0.2))

    def parameters():
        return training.train(digits, recipe, warns=False)[0].network.parameters

    together = parameters()
    monkeypatch.setattr("inkdigit.nn.engine.MOST_STEPS", 1)
    assert_array_equal(parameters(), together)


@pytest.mark.parametrize("part", ["inputs", "labels", "weights"])
def test_nan_is_named_as_that_and_not_as_divergence(part):
    good = Examples(np.eye(4), np.arange(4), np.ones(4))
    spoilt = getattr(good, part).astype(float)
    spoilt[2] = np.nan
    bad, trainer = replace(good, **{part: spoilt}), Trainer(nn.Network([nn.Dense(4)], (4,)))
    cause = f"the {part}: row 3 has a value that is missing .NaN."
    with pytest.raises(InkdigitError, match=f"^{cause}"):
        trainer.fit(bad)
    with pytest.raises(InkdigitError, match=f"^the holdout set: {cause}"):
        trainer.fit(good, {"holdout": bad})


def test_forgotten_brackets_are_pointed_out():
    with pytest.raises(InkdigitError, match=r"write ReLU\(\)"):
        nn.Network([nn.Dense(2), nn.ReLU], (3,))
    with pytest.raises(InkdigitError, match=r"write SquaredError\(\)"):
        nn.Network([nn.Dense(2)], (3,), nn.SquaredError)
    with pytest.raises(InkdigitError, match=r"write Adam\(\)"):
        Settings(nn.Adam)
