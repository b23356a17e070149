import bz2
import pickle
import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from PIL import Image
from sklearn.datasets import dump_svmlight_file, load_iris

from inkdigit import data, models, training
from inkdigit.data import InputSpec, ReadOptions
from inkdigit.errors import InkdigitError
from inkdigit.training.runs import recipe_for

VALUES = np.random.default_rng(0).normal(size=(30, 2)).round(3)
KINDS = ["oak", "elm tree", "yew"] * 10
TREES = pd.DataFrame(VALUES, columns=["a", "b"]).assign(label=KINDS)


def answers(dataset):
    return [dataset.classes[index] for index in dataset.train.labels]


def assert_trees(dataset):
    assert np.array_equal(dataset.train.inputs, VALUES.astype(np.float32))
    assert (answers(dataset), dataset.features) == (KINDS, ("a", "b"))


def test_workbooks(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame(["About these trees"]).to_excel(
            book, sheet_name="Notes", index=False, header=False
        )
        TREES.to_excel(book, sheet_name="Trees", index=False, startrow=2, startcol=1)
    assert_trees(data.load(path))
    with pd.ExcelWriter(path) as book:
        TREES[:9].to_excel(book, sheet_name="Test")
        TREES.to_excel(book, sheet_name="Train")
    assert_trees(dataset := data.load(path))
    assert len(dataset.test) == 9


@pytest.mark.parametrize("row", ["{a}, {b},'{label}'", "{{0 {a}, 1 {b}, 2 '{label}'}}"])
def test_arff(tmp_path, row):
    header = "%Trees\n" * 99 + "@RELATION t\n@attribute a real\n@ATTRIBUTE 'b' NUMERIC\n"
    rows = [row.format(**tree).replace(", 2 'oak'", "") for tree in TREES.to_dict("records")]
    text = header + "@attribute kind {oak,'elm tree', yew}\n\n@data\n% rows\n" + "\n".join(rows)
    (tmp_path / "t.arff").write_text(text)
    assert_trees(data.load(tmp_path / "t.arff"))


def test_libsvm_images(tmp_path, images, labels, assert_digits):
    dump_svmlight_file(images.reshape(80, -1) / 255, labels, str(tmp_path / "d"), zero_based=False)
    assert_digits(data.load(tmp_path / "d"))


def test_libsvm_columns_that_one_file_lacks(tmp_path):
    (tmp_path / "train.svm").write_text("+1 0:1 2:3 # first\n-1 1:2\n")
    (tmp_path / "test.svm").write_text("-1 1:5\n")
    dataset = data.load(tmp_path)
    assert (dataset.classes, dataset.test.inputs.tolist()) == ((-1, 1), [[0, 5, 0]])
    alone = data.load(tmp_path / "test.svm", like=InputSpec.of(dataset))
    assert alone.train.inputs.tolist() == [[0, 5, 0]]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        *((f"1 {pair}", "is not a label and") for pair in ("3", "3:", "3:x", "1.5:2", "1:2:3")),
        ("1,2 3:4", "has several labels"),
    ],
)
def test_a_faulty_libsvm_line_is_named(tmp_path, line, fault):
    lines = ["1 qid:7 1:0.5 3:2", "# a comment", "0"] * 9000
    (tmp_path / "d.svm").write_text("\n".join([*lines, line, *lines[:9]]))
    with pytest.raises(InkdigitError, match=f"line 27001 {fault}"):
        data.load(tmp_path / "d.svm")


def test_parquet_indices_and_tensors(tmp_path, images, labels, assert_digits):
    TREES.set_index(pd.Index(range(60, 0, -2), name="plot").astype(float)).to_parquet(
        tmp_path / "t"
    )
    assert_trees(dataset := data.load(tmp_path / "t"))
    assert dataset.ids[0] == 60
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ascontiguousarray(images))
    pq.write_table(pa.table({"image": tensors, "label": labels}), tmp_path / "d")
    assert_digits(data.load(tmp_path / "d"))


@pytest.mark.parametrize("name", ["{r}x{c}", "pixel_{r}_{c}", "x{c}_y{r}", "V{n}", "{n}"])
def test_names_give_each_pixel_its_place(tmp_path, images, labels, assert_digits, name):
    names = [name.format(n=n, r=n // 28 + 1, c=n % 28 + 1) for n in range(784)]
    frame = pd.DataFrame(images.reshape(80, -1), columns=names).assign(label=labels)
    frame.sort_index(axis=1).to_csv(tmp_path / "d.csv", index=False)
    assert_digits(data.load(tmp_path / "d.csv"))


@pytest.mark.parametrize("side", [1, -1])
def test_one_hot_columns_beside_pixels(tmp_path, images, labels, assert_digits, side):
    rows = np.hstack([images.reshape(80, -1), np.eye(10)[labels]][::side])
    np.savetxt(path := tmp_path / "d.data", rows, "%d")
    assert_digits(data.load(path))
    assert_digits(data.load(path, ReadOptions(labels="last" if side > 0 else "first")))


def test_one_hot_columns_in_a_table_need_a_name_or_an_option(tmp_path, refusal):
    pd.get_dummies(TREES, dtype=int).to_csv(path := tmp_path / "t.csv", index=False)
    assert_trees(data.load(path))
    pd.get_dummies(TREES, prefix="kind", dtype=int).to_csv(path, index=False)
    assert "one-hot" in refusal(path)
    assert_trees(data.load(path, ReadOptions(labels="3-5")))


@pytest.mark.parametrize("marker", ["NA", "", "?", "null"])
@pytest.mark.parametrize("kinds", [KINDS, [1, 2, 3] * 10])
def test_examples_with_no_label_are_left_out_except_to_predict(tmp_path, marker, kinds):
    TREES.assign(label=[*kinds[:4], marker, *kinds[5:]]).to_csv(path := tmp_path / "t", index=False)
    assert answers(dataset := data.load(path)) == kinds[:4] + kinds[5:]
    assert "missing: number 5." in dataset.notes[-1]
    assert len(data.load(path, ReadOptions(keeps_rows=True)).train) == 30


@pytest.mark.parametrize("kinds", [["007", "07", "7"], ["EU", "NA", "AS"]])
def test_codes_stay_as_written(tmp_path, kinds):
    ids = [f"{n}" for n in range(100, 199)] + ["0099", "12345678901234567891", "5"]
    frame = pd.DataFrame({"id": ids, "a": ["01", "2.5"] * 51, "label": kinds * 34})
    frame.to_csv(tmp_path / "t.csv", index=False)
    dataset = data.load(tmp_path / "t.csv")
    assert (answers(dataset), [*map(str, dataset.ids)]) == (kinds * 34, ids)
    assert dataset.train.inputs[:2, 0].tolist() == [1, 2.5]


def test_classes_that_cannot_be_learned_are_mentioned(tmp_path):
    TREES.assign(label=[*KINDS[:-1], "yew."]).to_csv(tmp_path / "train.csv", index=False)
    TREES.assign(label="ash").to_csv(tmp_path / "test.csv", index=False)
    notes = " ".join(data.load(tmp_path).notes)
    assert "Only the test split has the label 'ash'" in notes
    assert "is 'yew.' a slip for 'yew'?" in notes


def test_an_empty_example_never_shifts_the_answers(tmp_path, refusal):
    (path := tmp_path / "t.csv").write_text("a,b\n.1,.2\n,\n.3,.4\n")
    assert "line 3: the example is empty" in refusal(path)
    path.write_text("a,b\n.1,.2\n\n.3,.4\n,\n")
    assert len(data.load(path).train) == 2


@pytest.mark.parametrize("factor", [1, 10], ids=["fractions", "whole"])
def test_a_large_offset_costs_nothing(tmp_path, factor):
    X, y = load_iris(return_X_y=True)
    pd.DataFrame(X * factor + 1.7e9, columns=[*"abcd"]).assign(label=y).to_csv(
        path := tmp_path / "t"
    )
    dataset = data.load(path)
    models.save(training.train(dataset, recipe_for(dataset))[0], tmp_path / "m")
    model = models.load(tmp_path / "m")
    assert model.evaluate(model.load_data(path)).accuracy > 0.95


def test_packings(tmp_path, images, labels, assert_digits):
    (tmp_path / "t.bz2").write_bytes(bz2.compress(TREES.to_csv().encode(), 1))
    assert_trees(data.load(tmp_path / "t.bz2"))
    with h5py.File(tmp_path / "d.h5", "w", userblock_size=2048) as file:
        file["x"], file["y"] = images, labels
    assert_digits(data.load(tmp_path / "d.h5"))
    Image.fromarray(images[0]).save(tmp_path / "a.png")
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        for name in "set\\cat\\a.png", "set\\dog\\a.png":
            archive.writestr(name, (tmp_path / "a.png").read_bytes())
    assert data.load(tmp_path / "p.zip").classes == ("cat", "dog")


@pytest.mark.parametrize(
    "other",
    ["testfunc_7.4_GLNX86", "some_functions", "test_empty_struct", "testobject_7.4_GLNX86"],
)
def test_a_mat_file_may_hold_other_things(tmp_path, images, labels, assert_digits, other):
    """SciPy ships files from MATLAB itself, and variables can be added at a file's end."""
    path = Path(scipy.io.matlab.__file__).parent / "tests" / "data" / f"{other}.mat"
    scipy.io.savemat(tmp_path / "d.mat", {"X": images, "y": labels, "about": "digits", "no": {}})
    (tmp_path / "d.mat").write_bytes(path.read_bytes() + (tmp_path / "d.mat").read_bytes()[128:])
    assert_digits(data.load(tmp_path / "d.mat"))


def test_pickles_are_refused_with_the_cure(tmp_path, refusal):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([1], protocol=0))
    (tmp_path / "b.pkl").write_bytes(pickle.dumps([1]))
    assert "numpy.savez" in refusal(tmp_path / "a.pkl")
    assert "numpy.savez" in refusal(tmp_path)
    with zipfile.ZipFile(tmp_path / "c.pt", "w") as archive:
        archive.writestr("c/data.pkl", pickle.dumps([1]))
    assert "PyTorch" in refusal(tmp_path / "c.pt")


def test_no_file_in_a_class_folder_is_dropped_silently(tmp_path):
    for name in "07", "007":
        (tmp_path / name).mkdir()
        shutil.copy(Path(__file__).parents[1] / "files/fixtures/corner.heic", tmp_path / name)
    (tmp_path / "07" / "a.svg").write_text("<svg/>")
    dataset = data.load(tmp_path)
    assert dataset.classes == ("007", "07")
    assert "'07/a.svg'" in dataset.notes[0]


def test_pictures_labelled_by_a_list(tmp_path, images, labels, assert_digits):
    for n, image in enumerate(images):
        Image.fromarray(image).save(tmp_path / f"{n}.png")
    frame = pd.DataFrame({"who": "me", "file": [f"{n}.png" for n in range(80)], "digit": labels})
    frame[::-1].to_csv(tmp_path / "list.csv", sep=";", index=False)
    assert_digits(data.load(tmp_path))


@pytest.mark.parametrize(
    "name",
    [
        *["two-scales", "sorted-columns.csv.gz", "one-hot-columns.data.gz", "digits.arff"],
        *["digits.libsvm.gz", "wide-labels", "tra-and-tes"],
    ],
)
def test_real_digits(samples, saved_model, name):
    assert data.load(path := samples / "cases" / name).classes == tuple(range(10))
    model = models.load(saved_model)
    assert model.evaluate(model.load_data(path), 1).accuracy > (0.6 if "tes" in name else 0.8)
