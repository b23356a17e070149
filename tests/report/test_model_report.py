import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

from inkdigit import data, models, report, training
from inkdigit.data import Dataset, Examples
from inkdigit.errors import InkdigitError
from inkdigit.report import model_report, pictures
from inkdigit.training import PRESETS, Changes


def trained(dataset, preset, **changes):
    recorder, recipe = report.Recorder(), PRESETS[preset].changed(Changes(**changes))
    model, history = training.train(dataset, recipe, threads=1, observer=recorder)
    return recorder.with_curves(model, history), history


def figures(folder):
    return [path.stem[3:] for path in sorted(folder.glob("*.png"))]


def test_a_saved_models_report_holds_its_curves_and_every_figure(digits, tmp_path):
    model, history = trained(digits, "cnn", epochs=2, holdout=0.1)
    models.save(model, tmp_path / "model.safetensors")
    model = models.load(tmp_path / "model.safetensors")
    assert model.training.curves.epochs == history.epochs

    page = report.write_report(tmp_path, model, digits).read_text("utf-8")
    assert figures(tmp_path) == ["loss", "curves", "confusion", "per-class", "mistakes", "weights"]
    assert f"{model.evaluate(digits).accuracy:.2%}" in page
    assert "labels are smoothed" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    embedded = [b64decode(source.removeprefix("data:image/png;base64,")) for source in sources]
    assert embedded == [path.read_bytes() for path in sorted(tmp_path.glob("*.png"))]


@pytest.mark.parametrize("curves", [None, 3, {"epochs": [{}], "best_epoch": 1, "fine_losses": []}])
def test_missing_or_damaged_curves_are_left_out(saved_model, curves):
    record = models.TrainingRecord.restored((1,), {"curves": curves})
    model = replace(models.load(saved_model), training=record)
    assert not model_report.learning(model).parts


@pytest.mark.parametrize("count", [2, 60])
def test_a_table_with_awkward_class_names(count, tmp_path):
    classes = ("<script>alert(1)</script>", "$\\bad{$ 七", *range(count - 2))
    rng = np.random.default_rng(0)
    dataset = Dataset("<b>.csv", classes, Examples(rng.random((120, 3)), np.arange(120) % count))
    model, _ = trained(dataset, "mlp")
    page = report.write_report(tmp_path, model, dataset).read_text("utf-8")
    assert figures(tmp_path) == ["curves", "confusion", "per-class", "weights"]
    assert "&lt;script&gt;alert" in page
    assert "<script>alert" not in page and "<b>" not in page


def test_mistakes_come_most_confident_first():
    probabilities = np.array([[0.6, 0.4], [0.99, 0.01], [0.9, 0.1], [0.2, 0.8]])
    evaluation = models.Evaluation(
        ("a", "b"), np.array([1, 0, 1, 0]), probabilities.argmax(1), probabilities.max(1)
    )
    (table,) = model_report.mistakes(np.zeros((4, 2)), evaluation).parts
    assert table.rows == [(3, "b", "a", "90.0%"), (4, "a", "b", "80.0%"), (1, "b", "a", "60.0%")]


def test_pictures_are_tiled_in_reading_order():
    tiles = np.arange(1, 7).reshape(3, 1, 2, 1)
    assert pictures.tiled(tiles, 2, 1, 0)[..., 0].tolist() == [
        [1, 2, 0, 3, 4],
        [0] * 5,
        [5, 6, 0, 0, 0],
    ]


def test_the_folder_check_protects_earlier_reports_and_makes_nothing(tmp_path):
    report.check_folder(tmp_path / "new" / "deeper")
    assert not list(tmp_path.iterdir())
    for name in "index.html", "01-curves.png":
        (tmp_path / name).touch()
        with pytest.raises(InkdigitError, match=f"{name}: already exists"):
            report.check_folder(tmp_path)
        with pytest.raises(InkdigitError, match="is a file, not a folder"):
            report.check_folder(tmp_path / name / "inside", overwrite=True)
        report.check_folder(tmp_path, overwrite=True)
        (tmp_path / name).unlink()


@pytest.mark.parametrize("first", ["id", "ignored"])
def test_a_mistake_in_a_hold_out_is_named_as_in_the_file(tmp_path, first):
    def load(mislabelled):
        rows = (f"r{n},{n % 2}.5,{n % 2 ^ (n == mislabelled)}\n" for n in range(1, 201))
        (tmp_path / "a.csv").write_text("".join([f"{first},x,label\n", *rows]))
        options = data.ReadOptions(ignore=("ignored",) * (first != "id"))
        return data.load(tmp_path / "a.csv", options)

    row = next(n for n in range(100, 200) if n - 1 in load(n).test_split(0)[1])
    dataset = load(row).with_test()
    page = report.write_report(tmp_path, trained(dataset, "mlp")[0], dataset).read_text("utf-8")
    (name,) = re.findall(r"<tr>\s*<td>(\w+)", page.partition("most confident")[2])
    assert name == (f"r{row}" if first == "id" else str(row))
