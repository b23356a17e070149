import pickle
import tracemalloc
from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import (
    load_digits,
    load_wine,
    make_classification,
    make_multilabel_classification,
)
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from inkdigit import Classifier, models

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::inkdigit.errors.ChanceWarning"
)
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


def test_early_stopping_keeps_the_best_validation_score(capsys):
    X, y = make_classification(200, flip_y=0.3, random_state=0)
    fitted = Classifier(early_stopping=True, learning_rate_init=0.01, verbose=True, random_state=0)
    fitted.fit(X[:100], y[:100], X_val=X[100:], y_val=y[100:])
    scores = fitted.validation_scores_
    assert len(fitted.validation_loss_curve_) == fitted.n_iter_ == np.argmax(scores) + 12
    assert fitted.score(X[100:], y[100:]) == max(scores) > scores[-1]
    assert f"Iteration {fitted.n_iter_}, loss = " in capsys.readouterr().out


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "parameters",
    [
        {"solver": "sgd"},
        {"solver": "sgd", "nesterovs_momentum": False, "learning_rate": "invscaling"},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.1},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.05, "n_iter_no_change": 2},
        {"solver": "adam", "learning_rate": "invscaling", "tol": 0.05},
    ],
    ids=str,
)
def test_from_the_same_weights_it_follows_mlp_classifier(parameters, classes):
    X, y = make_classification(60, 6, n_informative=4, n_classes=classes, random_state=0)
    shared = {"learning_rate_init": 0.05, "alpha": 0, "warm_start": True} | parameters
    theirs = MLPClassifier(5, max_iter=1, random_state=0, **shared).fit(X, y)
    ours = Classifier(5, max_iter=40, **shared)
    ours.coefs_, ours.intercepts_ = deepcopy((theirs.coefs_, theirs.intercepts_))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    ours.t_, ours.best_loss_ = theirs.t_, theirs.best_loss_
    ours.fit(X, y), theirs.set_params(max_iter=40).fit(X, y)
    for name in "n_iter_", "t_", "n_layers_", "n_outputs_", "out_activation_":
        assert getattr(ours, name) == getattr(theirs, name)
    assert_allclose(ours.loss_curve_, theirs.loss_curve_[1:], atol=1e-4)
    assert_allclose(ours.coefs_[0], theirs.coefs_[0], atol=1e-3)


def test_nesterovs_momentum_is_the_same_in_the_kernels(wine):
    tuned, plain = (
        Classifier(solver="sgd", max_iter=9, random_state=0, dtype=dtype, threads=1).fit(*wine)
        for dtype in ("float32", "float64")
    )
    assert_allclose(tuned.loss_curve_, plain.loss_curve_, rtol=1e-4)


def test_coefficients_apply_to_raw_inputs_and_can_be_edited(wine):
    X, y = wine[0].to_numpy(), wine[1] == "Barolo"
    fitted = Classifier(4, max_iter=9, random_state=0).fit(X, y)
    for _ in range(2):
        (w, v), (b, c) = fitted.coefs_, fitted.intercepts_
        expected = expit(np.maximum(X @ w + b, 0) @ v + c)[:, 0]
        assert_allclose(fitted.predict_proba(X)[:, 1], expected)
        assert_allclose(fitted.model_.probabilities(X)[:, 1], expected)
        w[0] *= 1.05


@pytest.mark.parametrize("labels", [1, 3])
def test_logistic_outputs_survive_the_file(tmp_path, labels):
    X, y = make_multilabel_classification(40, n_classes=labels, n_labels=1, random_state=0)
    fitted = Classifier(max_iter=5).fit(X, y.squeeze())
    fitted.save(tmp_path / "m.safetensors")
    loaded = Classifier.load(tmp_path / "m.safetensors")
    assert_allclose(loaded.predict_proba(X), fitted.predict_proba(X))
    assert np.array_equal(loaded.predict(X), fitted.predict(X))
    assert loaded.coefs_[-1].shape == (100, labels)


def test_faint_components_are_not_blown_up():
    X, y = load_digits(return_X_y=True)
    X = PCA().fit_transform(X[:600])
    ours, theirs = (
        kind(random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:600])
        for kind in (partial(Classifier, threads=1), MLPClassifier)
    )
    assert ours > theirs - 0.01


def test_sparse_input_is_never_dense_as_a_whole():
    y = np.arange(8000) % 2
    X = csr_array((np.ones(8000), (np.arange(8000), np.arange(8000) % 100 * 49)), (8000, 5000))
    tracemalloc.start()
    fitted = Classifier(4, max_iter=1, learning_rate_init=0.1, dtype="float64", random_state=0)
    assert fitted.fit(X, y).score(X, y) > 0.9
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 8000 * 5000 / 2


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


def test_a_row_gets_the_same_answer_alone_as_in_a_large_batch():
    X, y = load_digits(return_X_y=True)
    classifier = Classifier(max_iter=3, dtype="float32", random_state=0).fit(X, y)
    assert_allclose(classifier.predict_proba(X[:1]), classifier.predict_proba(X)[:1], atol=1e-5)
