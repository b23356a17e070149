import subprocess
import sys
import time

from numpy.testing import assert_array_equal

from inkdigit import models

TRAIN = ["train", "--model", "mlp", "--epochs", "100", "--hidden", "64", "--threads", "1"]


def test_a_killed_run_resumes_to_the_same_model(inkdigit, tmp_path):
    checkpoint = tmp_path / "model.safetensors.checkpoint"
    with subprocess.Popen([sys.executable, "-m", "inkdigit", *TRAIN], cwd=tmp_path) as process:
        while process.poll() is None and not checkpoint.exists():
            time.sleep(0.02)
        process.kill()
    assert "--resume" in inkdigit.error(*TRAIN, "--out", "model.safetensors")
    assert "other settings" in inkdigit.error(*TRAIN, "--resume", "--seed", 1)

    (unbroken,), resumed = inkdigit.json(*TRAIN), inkdigit(*TRAIN, "--resume")
    assert "Resuming" in resumed.stderr
    assert not checkpoint.exists()
    first, second = (models.load(tmp_path / n) for n in ("model.safetensors", unbroken["model"]))
    assert unbroken["model"] == "model-2.safetensors"
    assert_array_equal(first.network.parameters, second.network.parameters)
    assert first.training == second.training


def test_train_and_evaluate_write_reports(inkdigit, tmp_path):
    (trained,) = inkdigit.json("train", "--model", "mlp", "--epochs", 2, "--report", "first")
    inkdigit.json("evaluate", trained["model"], "--report", "second")
    for folder in "first", "second":
        page = next((tmp_path / folder).glob("*.html")).read_text()
        assert f"{trained['test_accuracy']:.2%}" in page
        assert list((tmp_path / folder).glob("*curves.png"))
    assert "--overwrite" in inkdigit.error("train", "--report", "first")
