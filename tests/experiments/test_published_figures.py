"""Each experiment against its tolerance, at its default settings."""

import numpy as np
import pytest
from pytest import approx

from inkdigit.experiments import EXPERIMENTS, Options, datasets, load_weights


def measured(name, **options):
    return EXPERIMENTS[name].run(Options(**options)).measured


def test_the_20x20_set_is_the_courses():
    train = datasets.course_digits().train
    assert train.inputs.shape == (5000, 20, 20, 1)
    assert np.array_equal(train.labels, np.arange(5000) // 500)
    ends = np.array([train.inputs.min(), train.inputs.max()]) / 255
    assert ends == approx([-0.131963, 1.127688], abs=1e-6)


def test_online_sgd_meets_5421_of_each_digit_in_turn(mnist):
    examples = datasets.interleaved(mnist.train)
    assert np.array_equal(examples.labels, np.arange(54210) % 10)
    assert np.array_equal(
        examples.inputs[3::10], mnist.train.inputs[mnist.train.labels == 3][:5421]
    )


def test_one_vs_all():
    assert 0.947 <= measured("one-vs-all")["train_accuracy"] <= 0.966


def test_feedforward_with_our_own_weights():
    figures = measured("feedforward")
    assert figures["train_accuracy"] >= 0.9752
    assert figures["mnist_test_accuracy"] > 0.92


def test_feedforward_with_the_courses_weights(samples):
    figures = measured("feedforward", weights=load_weights(samples / "weights/ex4weights.mat"))
    assert (figures["train_accuracy"], figures["test_accuracy"]) == (0.9752, 0.9339)
    costs = [round(figures[f"cost_l2_{n}"], 6) for n in (0, 1, 3)]
    assert costs == [0.287629, 0.383770, 0.576051]


def test_backprop():
    figures = measured("backprop")
    assert figures["train_accuracy"] >= 0.992
    assert figures["untrained_accuracy"] == approx(0.1, abs=0.05)
    assert max(figures["gradient_error_l2_0"], figures["gradient_error_l2_3"]) < 1e-9


def test_online_sgd_at_threshold_20():
    figures = measured("online-sgd", threshold=20)
    assert figures["test_accuracy"] >= 0.931
    assert figures["epochs"] == approx(46, abs=6)


def test_online_sgds_saved_weights_give_the_published_figures_on_unscaled_pixels(samples):
    weights = load_weights(samples / "weights/DigitRecognition.mat")
    result = EXPERIMENTS["online-sgd"].run(Options(weights=weights))
    assert result.measured["test_accuracy"] == 0.9625
    unscaled = {k: round(v, 4) for k, v in result.measured.items() if k.startswith("unscaled")}
    assert len(unscaled) == 11
    assert unscaled == {name: result.published[name] for name in unscaled}


def test_relu_softmax():
    figures = measured("relu-softmax")
    assert figures["train_accuracy"] >= 0.84
    assert figures["lowest_train_accuracy"] < figures["highest_train_accuracy"]
    assert figures["he_train_accuracy"] >= 0.89


def test_holdout_cg():
    figures = measured("holdout-cg")
    assert figures["train_accuracy"] >= 0.997
    assert figures["test_accuracy"] >= 0.915


@pytest.mark.parametrize(("rung", "least"), [("baseline", 0.963), ("tuned", 0.976)])
def test_the_ends_of_the_ladder(rung, least):
    assert measured("tricks", rungs=(rung,))["test_accuracy"] >= least
