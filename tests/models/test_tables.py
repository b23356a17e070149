"""A model of a table: its columns' names, its scores, and data that would mislead it."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image
from sklearn.datasets import load_diabetes, load_iris
from sklearn.metrics import precision_recall_fscore_support
from typer.testing import CliRunner

from inkdigit import Classifier, data, models, training
from inkdigit.cli.commands import app
from inkdigit.data import Dataset, Examples
from inkdigit.data.outliers import Outliers
from inkdigit.errors import InkdigitError
from inkdigit.experiments import EXPERIMENTS, Options
from inkdigit.report import model_report

IRIS = load_iris()
FLOWERS = pd.DataFrame(IRIS.data, columns=[*"abcd"]).assign(label=IRIS.target_names[IRIS.target])
REVERSED = FLOWERS.iloc[:, ::-1]


def loaded(frame, path):
    frame.to_csv(path, index=False)
    return data.load(path)


def trained(dataset, **changes):
    recipe = training.recipe_for(dataset, changes=training.Changes(**changes))
    return training.train(dataset, recipe, threads=1, warns=False)[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flowers")
    models.save(trained(loaded(FLOWERS, folder / "iris.csv").with_test()), folder / "model")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return models.load(folder / "model")


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame,
        lambda frame: frame.rename(columns=str.upper).convert_dtypes(),
        lambda frame: frame.iloc[0],
        lambda frame: frame.iloc[0].to_dict(),
        lambda frame: frame.to_records(),
        lambda frame: pa.Table.from_pandas(frame),
        lambda frame: pa.RecordBatch.from_pandas(frame),
    ],
)
def test_columns_are_matched_by_name(model, form):
    given = form(REVERSED)
    plain = IRIS.data[: len(model.as_seen(given))]
    np.testing.assert_allclose(model.as_seen(given), plain, rtol=1e-6)
    np.testing.assert_allclose(model.probabilities(given, 1), model.probabilities(plain, 1))
    assert model.predict(given, 1)[0] == model.predict(plain, 1)[0]


def test_a_loaded_file_and_its_splits_keep_their_columns_and_classes(model, tmp_path):
    answers = model.predict(IRIS.data[50:], 1)[0]
    accuracy = np.mean(FLOWERS.label[50:] == answers)
    assert accuracy > 0.9
    dataset = loaded(REVERSED[50:], tmp_path / "two-classes.csv")
    for given in dataset, dataset.train, dataset.train[::-1], REVERSED[50:]:
        assert model.evaluate(given, 1).accuracy == accuracy
    assert model.predict(dataset, 1)[0] == model.predict(dataset.train, 1)[0] == answers
    assert model.evaluate(Examples(IRIS.data[50:], IRIS.target[50:]), 1).accuracy == accuracy


def test_columns_without_names_are_taken_in_order(model):
    assert (model.as_seen(pd.DataFrame(IRIS.data)) == IRIS.data).all()


def test_pixels_are_put_in_the_order_of_their_names(saved_model, mnist):
    images = mnist.test[:20]
    frame = pd.DataFrame(images.inputs.reshape(20, -1)).add_prefix("pixel").sort_index(axis=1)
    model = models.load(saved_model)
    assert (model.as_seen(frame) == images.inputs).all()
    labelled = pd.concat([frame, pd.Series(images.labels, name="label")], axis=1)
    assert model.evaluate(labelled, 1).accuracy == model.evaluate(images, 1).accuracy


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (FLOWERS.rename(columns={"b": "x"}), "lacks columns that the model was trained on: 'b'"),
        (FLOWERS[["b", "a", "c", "d", "a", "label"]], "more than one column named 'a'"),
        (FLOWERS.assign(c=FLOWERS.c.shift()), "row 1, column 'c': the value is missing"),
    ],
)
def test_columns_that_do_not_fit_are_refused(model, frame, cause):
    for use in model.predict, model.evaluate:
        with pytest.raises(InkdigitError, match=cause):
            use(frame)


def test_activations_are_each_layers_output(model):
    scaled, _, sums, hidden, logits = model.activations(REVERSED[:3])
    dense = model.network.layers[2]
    np.testing.assert_allclose(sums, scaled @ dense.weights.value + dense.biases.value, 1e-5)
    assert (hidden == sums.clip(0)).all()
    probabilities = model.network.loss.probabilities(logits)
    np.testing.assert_allclose(probabilities, model.probabilities(IRIS.data[:3], 1), atol=1e-5)


def test_precision_and_recall_are_scikit_learns():
    labels, predictions = np.array([0, 0, 0, 1, 1, 2, 0]), np.array([0, 1, 1, 1, 3, 0, -1])
    evaluation = models.Evaluation((*"abcde",), labels, predictions, np.ones(7))
    scores = precision_recall_fscore_support(
        labels, predictions, labels=range(5), zero_division=np.nan
    )
    for ours, theirs in zip((evaluation.precision, evaluation.recall), scores, strict=False):
        np.testing.assert_allclose([ours.get(label, np.nan) for label in "abcde"], theirs)
    assert model_report.per_class(evaluation).parts[1].rows == [
        ("a", "4", "50.00%", "25.00%"),
        ("b", "2", "33.33%", "50.00%"),
        ("c", "1", "-", "0.00%"),
        ("d", "0", "0.00%", "-"),
    ]


def test_evaluate_says_that_it_scored_training_rows(model, folder, tmp_path):
    def output(*options):
        command = "evaluate", folder / "model", "--data", tmp_path / "copy.csv", "--threads", 1
        return CliRunner().invoke(app, [*map(str, command + options)]).stdout

    REVERSED.to_csv(tmp_path / "copy.csv", index=False)
    held_out = model.evaluate(data.load(folder / "iris.csv").with_test(), 1)
    assert held_out.notes == ()
    text, facts = output("--report", tmp_path / "report"), json.loads(output("--json"))
    assert facts["held_out_accuracy"] == held_out.accuracy != facts["accuracy"]
    for shown in text, facts["notes"][-1], (tmp_path / "report/index.html").read_text("utf-8"):
        assert "trained on 120 of these 150 examples" in shown
        assert f"On the other 30 it is {held_out.accuracy:.2%}" in shown
    row = next(line for line in text.splitlines() if line.split()[:1] == ["virginica"])
    assert row.split()[1:3] == [f"{facts[key]['virginica']:.2%}" for key in ("precision", "recall")]

    others = loaded(FLOWERS.assign(a=FLOWERS.a + 0.1), tmp_path / "others.csv")
    assert model.evaluate(others, 1).notes == ()
    assert "trained on this data" in trained(others, epochs=1).evaluate(others, 1).notes[0]


def test_a_folder_of_pictures_is_known_again(mnist, tmp_path):
    for number, (image, label) in enumerate(mnist.train[:30][n] for n in range(30)):
        (tmp_path / str(label % 2)).mkdir(exist_ok=True)
        Image.fromarray(image[..., 0]).save(tmp_path / f"{label % 2}/{number}.png")
    dataset = data.load(tmp_path).with_test()
    model = training.runs.untrained(dataset, training.PRESETS["mlp"])
    assert "24 of these 30" in model.evaluate(model.load_data(tmp_path), 1).notes[0]


@pytest.mark.parametrize(
    ("rows", "columns", "wild"),
    [([16], [*"abcd"], -999999), ([16, 70], ["c"], 999), (range(16, 150, 7), ["a"], -999)],
)
def test_outliers_are_named_and_do_no_harm(rows, columns, wild, tmp_path):
    spoilt = FLOWERS.copy()
    spoilt.loc[rows, columns] = wild
    dataset = loaded(spoilt, tmp_path / "spoilt.csv")
    assert f"Example 17 has {wild} in column '{columns[0]}'" in dataset.notes[-1]
    models.save(trained(dataset), tmp_path / "model")
    model = models.load(tmp_path / "model")
    assert model.evaluate(FLOWERS, 1).accuracy >= 0.96
    assert model.evaluate(spoilt, 1).accuracy >= 0.96


def test_the_estimator_withstands_an_outlier_too():
    spoilt = IRIS.data.copy()
    spoilt[16] = -999999
    with pytest.warns(UserWarning, match="Example 17 has -999999 in column 1"):
        classifier = Classifier(solver="lbfgs", random_state=0).fit(spoilt, IRIS.target)
    assert classifier.score(IRIS.data, IRIS.target) >= 0.96


def test_sparse_skewed_and_binary_columns_have_no_outliers():
    rng = np.random.default_rng(0)
    is_filled = rng.random((4, 1000)) < [[0.003], [0.02], [0.26], [1]]
    columns = [*is_filled, *is_filled * rng.lognormal(size=(4, 1000)), *is_filled * 5000.0]
    table = np.column_stack(columns)
    assert Outliers.of(table) is None
    table[7, 2] = -99  # among 0s and 1s
    assert np.argwhere(Outliers.of(table).is_outlier).tolist() == [[7, 2]]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (load_diabetes().target, "measurements or ids, not classes: 442 examples have 214"),
        ([f"patient {n}" for n in range(442)], "the labels are ids"),
    ],
)
def test_ids_and_measurements_are_refused_before_training(labels, cause, tmp_path):
    frame = pd.DataFrame(load_diabetes().data).add_prefix("x").assign(target=labels)
    dataset = loaded(frame, tmp_path / "d.csv")
    with pytest.raises(InkdigitError, match=f"d.csv: .*{cause}"):
        trained(dataset.with_test())
    with pytest.raises(InkdigitError, match=cause):
        EXPERIMENTS["backprop"].run(Options(data=dataset))


def test_many_small_classes_are_not_taken_for_ids():
    examples = Examples(np.eye(100), np.arange(100) // 2)
    model = trained(Dataset("pairs", (*range(50),), examples).with_test(), epochs=1)
    assert len(model.classes) == 50
