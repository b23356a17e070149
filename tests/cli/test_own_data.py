import csv
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image
from sklearn.datasets import load_wine

from inkdigit import models
from inkdigit.training import Changes
from inkdigit.training.runs import recipe_for

FASHION = Path("/usr/share/datasets/fashion-mnist")


def test_a_table_from_training_to_answers_and_export(inkdigit, tmp_path):
    table, kinds = load_wine(return_X_y=True, as_frame=True)
    names = np.array(["=1+1", "[bold]red, dry", "\x1b[31m"])[kinds]
    table.assign(wine=names).to_csv(tmp_path / "wine.csv", index=False, sep=";", decimal=",")
    (trained,) = inkdigit.json("train", "--data", "wine.csv", "--threads", 1)
    assert trained["test_accuracy"] > 0.9
    assert "36 of the 178 examples are held out" in trained["notes"][-1]

    shown = inkdigit("evaluate", trained["model"], "--data", "wine.csv").stdout
    assert "[bold]red, dry" in shown
    assert "\x1b" not in shown

    table.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    predict = "predict", trained["model"], "new.csv", "--out", "answers.csv", "--confidence"
    labels = [row["label"] for row in inkdigit.json(*predict)]
    assert np.mean(labels == names) > 0.95
    rows = list(csv.reader((tmp_path / "answers.csv").read_text().splitlines()))
    assert [rows[0], rows[1][:2]] == [["ImageId", "Label", "Confidence"], ["1", "'=1+1"]]
    assert "--overwrite" in inkdigit.error(*predict)

    inkdigit.json("export", trained["model"], "wine.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "wine.onnx")
    assert session.run(["label"], {"input": table.to_numpy(np.float32)})[0].tolist() == labels
    assert "--overwrite" in inkdigit.error("export", trained["model"], "wine.onnx")


def test_a_few_images_get_enough_steps(inkdigit, tmp_path, mnist):
    few = mnist.train[:500]
    np.savez(tmp_path / "few.npz", x=255 - few.inputs, y=few.labels)
    (trained,) = inkdigit.json("train", "--data", "few.npz", "--threads", 1)
    assert trained["epochs"] == 100
    (scored,) = inkdigit.json("evaluate", trained["model"])
    assert scored["accuracy"] > 0.9
    assert "Inverted" in scored["notes"][0]


def test_only_default_epochs_on_small_data_are_lengthened(digits, mnist):
    assert recipe_for(digits).settings.epochs > 1
    assert recipe_for(digits, changes=Changes(epochs=1)).settings.epochs == 1
    assert recipe_for(mnist).settings.epochs == 1
    assert recipe_for(mnist, "mlp", Changes(batch_size=0)).settings.epochs == 10


def test_kaggles_form(inkdigit, tmp_path, mnist, saved_model):
    np.savetxt(tmp_path / "test.csv", mnist.test.inputs[:3].reshape(3, -1), "%d", ",")
    assert inkdigit("predict", saved_model, "test.csv", "--out", "a.csv").returncode == 0
    assert (tmp_path / "a.csv").read_text() == "ImageId,Label\n1,7\n2,2\n3,1\n"


def test_inspect(inkdigit, tmp_path):
    images = np.zeros((5, 12 * 9))
    images[3:] = 16
    np.savez(tmp_path / "d.npz", x=images, y=["$a$", "$a$", "$a$", "b", "b"])
    (told,) = inkdigit.json("inspect", "d.npz", "--shape", "12x9", "--pixel-range", "0,32")
    assert (told["shape"], told["range"]) == ([12, 9, 1], [0, 127.5])
    assert (told["classes"], told["class_counts"]) == (["$a$", "b"], {"all": [3, 2]})
    grid = np.asarray(Image.open(tmp_path / told["grid"]).convert("L"))
    assert (grid == 0).sum() / (grid == 127).sum() == pytest.approx(3 / 2, abs=0.15)
    assert "rows of 108 values" in inkdigit("inspect", "d.npz").stdout


def test_a_class_name_outside_the_terminals_encoding(inkdigit, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (tmp_path / "t.csv").write_text("label,a\ncafé,0.5\ntea,0.7\n", encoding="utf-8")
    assert "caf\\xe9" in inkdigit("inspect", "t.csv").stdout


def test_one_class_is_refused(inkdigit, tmp_path):
    (tmp_path / "t.csv").write_text("label,a\n" + "1,0.5\n" * 9)
    assert "t.csv: has only one class" in inkdigit.error("train", "--data", "t.csv")


@pytest.mark.skipif(not FASHION.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist_trains_as_it_is(inkdigit, tmp_path):
    (trained,) = inkdigit.json("train", "--data", FASHION, "--epochs", 5)
    assert trained["test_accuracy"] >= 0.9
    assert models.load(tmp_path / trained["model"]).training.settings["epochs"] == 5


def test_several_paths_with_a_blank_among_them(inkdigit, tmp_path, mnist, saved_model):
    Image.fromarray(255 - mnist.train.inputs[1, :, :, 0]).resize((300, 300)).save(
        tmp_path / "a.png"
    )
    Image.new("RGB", (90, 70), "tan").save(tmp_path / "b.jpg")
    np.save(tmp_path / "c.npy", mnist.train.inputs[2:4])
    paths = "a.png", "b.jpg", "c.npy"
    inkdigit.json("predict", saved_model, *paths, "--out", "o.csv", "--show", "seen.png")
    expected = "ImageId,Label\na.png,0\nb.jpg,\nc.npy:1,4\nc.npy:2,1\n"
    assert (tmp_path / "o.csv").read_text() == expected
    assert Image.open(tmp_path / "seen.png").width > 300


def test_no_hold_out_trains_on_everything(inkdigit, tmp_path):
    (tmp_path / "t.csv").write_text("label,a\n" + "1,0.5\n2,0.5\n" * 10)
    done = inkdigit("train", "--data", "t.csv", "--holdout", 0, "--epochs", 2)
    assert "Training accuracy: 50.00% on 20 examples" in done.stdout
    assert "on 20 examples" in done.stderr
    assert "chance level" in done.stderr
