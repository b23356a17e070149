from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.io import savemat

from inkdigit import nn
from inkdigit.data import Dataset, Examples
from inkdigit.errors import InkdigitError
from inkdigit.experiments import (
    EXPERIMENTS,
    Options,
    StageObserver,
    backprop_by_hand,
    datasets,
    load_weights,
    tricks,
)
from inkdigit.nn.activations import sigmoid
from inkdigit.training import Changes


def run(name, data, observer=None, changes=None, **options):
    changes = Changes(**{"epochs": 3} | (changes or {}))
    experiment, options = EXPERIMENTS[name], Options(changes, data, **options)
    return experiment.run(experiment.share_of(options), threads=1, observer=observer)


@pytest.fixture(scope="module")
def few(digits):
    return replace(digits, train=digits.train[:300], test=digits.test[:100])


@pytest.mark.parametrize(
    ("name", "figures"),
    {
        "one-vs-all": "examples weights two-methods predictions",
        "feedforward": "examples two-methods weights predictions",
        "backprop": "examples sigmoid curves weights",
        "online-sgd": "examples loss curves stopping per-class image predictions",
        "relu-softmax": "examples network relu accuracy seeds right wrong",
        "holdout-cg": "examples weights curves confusion-train confusion-test predictions",
        "tricks": "examples baseline shuffling fan-in momentum tanh doubled two-layers tuned",
    }.items(),
)
def test_each_report_has_its_figures_in_order(name, figures, few, tmp_path):
    page = run(name, few, image=("7", 2)).write_report(tmp_path)
    assert [path.stem[3:] for path in sorted(tmp_path.glob("*.png"))] == figures.split()
    assert page.read_text("utf-8").count('alt="') >= len(figures.split())


@pytest.mark.parametrize("name", sorted(EXPERIMENTS.keys() - {"feedforward"}))
def test_a_table_of_three_named_classes_sorted_by_class(name):
    labels = np.arange(300) // 100
    table = np.eye(3, 4)[labels] * 5 + np.random.default_rng(0).normal(size=(300, 4))
    dataset = Dataset("table", ("a", "b", "c"), Examples(table, labels))
    result = run(name, dataset, changes={"epochs": 40}, rungs=("tuned",), train_examples=150)
    assert result.measured["train_accuracy"] > 0.9
    assert "mnist_test_accuracy" not in result.measured
    assert list(result.explain())


def test_options_reach_the_network_and_its_training(few):
    changes = {"hidden": (7, 5), "loss": "squared"}
    result = run("holdout-cg", few, None, changes, lambda_=4, train_examples=200, spread=0.01)
    assert result.model.network.shapes[-3:] == [(5,), (5,), (10,)]
    assert result.model.network.loss == nn.SquaredError()
    assert result.model.network.layers[-1].bias_start == nn.Uniform(0.01)
    assert result.model.training.settings["l2"] == 4 / 200


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("backprop", Options(threshold=2), "--threshold: would have no effect"),
        ("backprop", Options(Changes(rate=0.1)), "--rate: would have no effect"),
        ("feedforward", Options(Changes(epochs=1)), "--epochs: would have no effect"),
        ("backprop", Options(train_examples=5001), "there are only 5,000"),
        ("holdout-cg", Options(Changes(holdout=0)), "needs a hold-out"),
        ("tricks", Options(rungs=("top",)), "unknown rung 'top'"),
        ("online-sgd", Options(image=("7", 9999)), "class 7 has images 1 to 6265"),
    ],
)
def test_options_that_cannot_apply_are_refused(name, options, message):
    with pytest.raises(InkdigitError, match=message):
        EXPERIMENTS[name].run(options)


def test_an_interruption_ends_all_the_stages_and_keeps_the_work(few):
    class Impatient(StageObserver):
        stages = 0

        def on_stage(self, title):
            self.stages += 1

        def on_progress(self, done):
            if self.stages == 2:
                raise KeyboardInterrupt

    for name in "one-vs-all", "relu-softmax", "tricks":
        observer = Impatient()
        result = run(name, few, observer)
        assert result.interrupted
        assert result.table().headings[1] == "Unfinished"
        assert observer.stages == 2


def test_the_backprop_report_has_the_worked_example_and_says_what_each_figure_is(few, tmp_path):
    result = run("backprop", few)
    page = result.write_report(tmp_path).read_text("utf-8")
    for step in backprop_by_hand():
        assert step.diagram in page
        assert all(working.arithmetic in page for working in step.workings)
    assert "Train accuracy of pre-trained weights" in [row[0] for row in result.table().rows]


def test_fewer_examples_do_not_leave_the_baseline_a_run_of_one_class(digits):
    class Witness(StageObserver):
        def on_data(self, dataset):
            self.labels = dataset.train.labels

    run("tricks", digits, witness := Witness(), rungs=("baseline",), train_examples=1450)
    assert np.bincount(witness.labels[-60:]).max() < 15


def test_summed_rates_count_each_example_once():
    factors = tricks.Summed(nn.Constant(), 128, 300).factors(np.arange(1, 7), 3, 2)
    assert factors.tolist() == [128, 128, 44] * 2


@given(st.lists(st.integers(0, 3), min_size=1), st.integers(1, 20))
def test_a_few_examples_are_spread_over_the_classes(labels, count):
    chosen = datasets.first(Examples(np.arange(len(labels)), np.array(labels)), count)
    assert len(chosen) == min(count, len(labels))
    assert len(set(chosen.labels)) == min(count, len(set(labels)))
    assert (np.diff(chosen.inputs) > 0).all()


def test_the_courses_layout_in_a_file_for_each_layer(tmp_path):
    rng = np.random.default_rng(0)
    images = rng.random((5, 4, 4))
    x = np.array([image.ravel("F") for image in images])
    for number, shape in enumerate([(6, 17), (3, 7), (10, 4)], 1):
        theta = rng.normal(size=shape)
        savemat(tmp_path / f"{number}.mat", {f"Theta{number}": theta})
        x = sigmoid(np.c_[np.ones(5), x] @ theta.T)
    model = load_weights(*tmp_path.iterdir())
    expected = x[:, [9, *range(9)]] / x.sum(axis=1, keepdims=True)
    assert_allclose(model.probabilities(255 * images), expected)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.eye(2)}, "expected Theta1 and Theta2, or weight1 and weight2, but found X"),
        ({"Theta1": np.ones((3, 5))}, "if Theta2 is in another file"),
        ({"weight1": np.ones((3, 4)), "weight2": np.ones((10, 4))}, "4 columns, where 3 would"),
        ({"Theta1": np.full((10, 5), np.nan)}, "finite numbers"),
    ],
)
def test_bad_weights_name_the_file_and_the_cause(arrays, message, tmp_path):
    savemat(tmp_path / "bad.mat", arrays)
    with pytest.raises(InkdigitError, match=f"bad.mat: .*{message}"):
        load_weights(tmp_path / "bad.mat")


def test_octaves_text_files_are_read_as_layers(samples, tmp_path):
    files = sorted(samples.glob("weights/octave_text_*"))
    savemat(tmp_path / "last.mat", {"Theta3": np.zeros((10, 26))})
    network = load_weights(*files, tmp_path / "last.mat").network
    assert network.layers[2].weights.shape == (784, 25)
    assert network.layers[4].biases.value[0] == pytest.approx(0.2664519432723809)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("gap", "is_chance"), [(5, False), (0, True)])
def test_one_vs_all_is_at_chance_only_if_its_regressions_are_together(gap, is_chance):
    labels = np.arange(300) % 3  # no line parts the middle class from the rest
    inputs = np.random.default_rng(0).normal(size=(300, 1)) + gap * labels[:, None]
    dataset = Dataset("line", (0, 1, 2), Examples(inputs, labels))
    result = run("one-vs-all", dataset, changes={"epochs": 20})
    assert any("chance level" in note for note in result.notes) == is_chance
