import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine, make_classification
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from inkdigit import Classifier, models

ROUNDING = "it asks for agreement to 1e-7, which is finer than float32 sums in another order give"


def expected_failures(estimator):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(checks, ROUNDING) if estimator.dtype == "float32" else {}


@parametrize_with_checks(
    [Classifier(), Classifier(dtype="float32", threads=1)], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def wine():
    """Thirteen columns in very different units."""
    X, y = load_wine(return_X_y=True, as_frame=True)
    return X, np.array(["Barolo", "Grignolino", "Barbera"])[y]


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs", "cg"])
def test_a_raw_table_needs_no_scaler(wine, solver):
    assert cross_val_score(Classifier(solver=solver, random_state=0), *wine, cv=3).mean() > 0.93


def test_grid_search_over_a_pipeline_in_two_processes(digits):
    pipeline = make_pipeline(PCA(30, random_state=0), Classifier(max_iter=60, random_state=0))
    search = GridSearchCV(
        pipeline, {"classifier__hidden_layer_sizes": [(1,), (60,)]}, cv=2, n_jobs=2
    )
    search.fit(digits.train.inputs.reshape(2000, -1), digits.train.labels)
    assert search.best_params_ == {"classifier__hidden_layer_sizes": (60,)}
    assert search.best_score_ > 0.8


def test_convolutions_give_the_same_on_any_pixel_range(digits, tmp_path):
    X, y, test = digits.train.inputs[..., 0], digits.train.labels, digits.test
    network = Classifier(convolutions=(8, 16), max_iter=4, batch_size=32, random_state=0, threads=1)
    assert network.fit(X, y).score(test.inputs, test.labels) > 0.93
    scaled = clone(network).fit(X.reshape(2000, -1) / 255, y)
    rows = test.inputs.reshape(1000, -1) / 255
    assert np.mean(scaled.predict(rows) == network.predict(test.inputs)) > 0.98

    scaled.save(path := tmp_path / "m.safetensors")
    assert np.array_equal(Classifier.load(path).predict_proba(rows), scaled.predict_proba(rows))
    assert models.load(path).evaluate(digits, 1).accuracy > 0.93


def test_the_file_keeps_parameters_names_and_answers(wine, tmp_path):
    fitted = Classifier((7, 5), "tanh", class_weight={"Barolo": 2}, max_iter=5).fit(*wine)
    fitted.save(tmp_path / "m.safetensors")
    loaded = Classifier.load(tmp_path / "m.safetensors")
    assert loaded.get_params() == fitted.get_params()
    assert np.array_equal(loaded.predict_proba(wine[0]), fitted.predict_proba(wine[0]))
    assert [weights.shape for weights in loaded.coefs_] == [(13, 7), (7, 5), (5, 3)]
    with pytest.raises(ValueError, match="same order"):
        loaded.predict(wine[0].iloc[:, ::-1])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_instalments_with_pickling_between_equal_one_fit(wine, dtype):
    X, y = wine
    whole = Classifier(
        max_iter=4, batch_size=50, dropout=0.2, random_state=0, dtype=dtype, threads=1
    )
    parts = clone(whole)
    for _ in range(4):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(X, y, classes=y)))
    assert parts.loss_curve_ == whole.fit(X, y).loss_curve_
    assert np.array_equal(parts.predict_proba(X), whole.predict_proba(X))


def test_weights_move_the_answer_as_probability_says():
    X, y = np.zeros((100, 1)), np.arange(100) < 10

    def chance(sample_weight=None, **parameters):
        fitted = Classifier((), solver="lbfgs", **parameters).fit(X, y, sample_weight)
        return fitted.predict_proba(X)[0, 1]

    assert chance() == pytest.approx(0.1, abs=1e-3)
    assert chance(class_weight="balanced") == pytest.approx(0.5, abs=1e-3)
    assert chance(class_weight={True: 3}) == pytest.approx(0.25, abs=1e-3)
    assert chance(sample_weight=1 + 2 * y) == pytest.approx(0.25, abs=1e-3)


def test_early_stopping_keeps_the_lowest_validation_loss(capsys):
    X, y = make_classification(200, flip_y=0.3, random_state=0)
    fitted = Classifier(early_stopping=True, learning_rate_init=0.01, verbose=True, random_state=0)
    fitted.fit(X[:100], y[:100], X_val=X[100:], y_val=y[100:])
    curve = fitted.validation_loss_curve_
    assert len(curve) == fitted.n_iter_ == np.argmin(curve) + 11
    kept = -fitted.predict_log_proba(X[100:])[np.arange(100), y[100:]].mean()
    assert kept == pytest.approx(min(curve))
    assert f"Epoch {fitted.n_iter_}: " in capsys.readouterr().err


def test_a_warm_start_goes_on_from_the_last_fit(wine):
    fitted = Classifier(max_iter=20, warm_start=True, random_state=0).fit(*wine).fit(*wine)
    assert len(fitted.loss_curve_) == 40
    assert fitted.loss_curve_[20] < fitted.loss_curve_[19]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"activation": "swish"}, "choose from relu"),
        ({"convolutions": (8,)}, "image_shape"),
        ({"hidden_layer_sizes": (0,)}, "at least one unit"),
        ({"dropout": 1}, "dropout"),
        ({"batch_size": 0}, "batch_size"),
    ],
)
def test_bad_parameters_are_named(wine, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        Classifier(**parameters).fit(pd.DataFrame(wine[0]), wine[1])
