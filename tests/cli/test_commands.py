import signal
import subprocess
import sys

import numpy as np
import pytest

from inkdigit import models


def test_train_evaluate_and_predict_agree(inkdigit, mnist):
    (trained,) = inkdigit.json("train")
    assert trained["test_accuracy"] >= 0.99
    assert trained["precision"] == "float32"
    assert trained["train_seconds"] > 0

    (scored,) = inkdigit.json("evaluate", trained["model"])
    assert scored["accuracy"] == trained["test_accuracy"]
    assert scored["examples"] == np.sum(scored["confusion"]) == 10_000
    assert scored["per_class"]["1"] == scored["confusion"][1][1] / 1135

    predicted = inkdigit.json("predict", trained["model"], "mnist")
    assert np.mean([row["label"] for row in predicted] == mnist.test.labels) == scored["accuracy"]
    mean_confidence = np.mean([row["confidence"] for row in predicted])
    assert mean_confidence == pytest.approx(scored["accuracy"], abs=0.015)


def test_options_reach_the_model(inkdigit, tmp_path):
    options = "--hidden 20,15 --activation tanh --optimiser momentum --batch 50 --l2 0.001"
    inkdigit.json("train", "--model", "mlp", "--epochs", 1, "--early-stopping", 2, *options.split())
    model = models.load(tmp_path / "model.safetensors")
    assert model.network.shapes[-5:] == [(20,), (20,), (15,), (15,), (10,)]
    assert model.training.settings["optimiser"] == {
        "type": "SGD",
        "momentum": 0.9,
        "nesterov": False,
    }
    assert [model.training.settings[key] for key in ("batch_size", "l2", "holdout")] == [
        50,
        0.001,
        0.1,
    ]


def test_no_file_is_overwritten_unasked(inkdigit, tmp_path):
    mine, quick = tmp_path / "model.safetensors", ("train", "--model", "mlp", "--epochs", 1)
    mine.write_text("mine")
    assert inkdigit.json(*quick)[0]["model"] == "model-2.safetensors"
    assert "--overwrite" in inkdigit.error(*quick, "--out", mine)
    assert mine.read_text() == "mine"
    inkdigit.json(*quick, "--out", mine, "--overwrite")
    assert models.load(mine).training.settings["epochs"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --out missing/model.safetensors", "cannot write in missing"),
        ("train --model mlp --optimiser sgd --rate 1e6", "lower rate"),
        ("train --epochs 0", "at least 1"),
        ("train --activation swish", "choose from relu"),
        ("train --hidden big", "such as 256,64"),
        ("train --hidden 1,024", "no comma for thousands"),
        ("train --data nowhere", "nowhere: no such"),
        ("evaluate [bold]x", "[bold]x: no such file"),
    ],
)
def test_mistakes_get_a_message_and_leave_no_file(inkdigit, tmp_path, arguments, cause):
    message = inkdigit.error(*arguments.split())
    assert cause in message
    assert "Epoch" not in message
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_keeps_the_work(tmp_path, mnist):
    command = [sys.executable, "-m", "inkdigit", "train", "--epochs", "20"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # background jobs ignore it
    ) as process:
        next(line for line in process.stderr if line.startswith("Epoch 1/"))
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.stderr.read()
    assert process.returncode == 130
    assert models.load(tmp_path / "model.safetensors").evaluate(mnist).accuracy > 0.9


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("module", ["typer", "numpy", "numba"])
def test_ctrl_c_while_starting_prints_no_traceback(tmp_path, module):
    program = (
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def press(event, details):\n"
        f"    if event == 'import' and details[0] == {module!r}:\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "sys.addaudithook(press)\n"
        "from inkdigit.cli import main\n"
        "main()"
    )
    command = [sys.executable, "-c", program, "train"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 130
    assert "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_check_gradients(inkdigit, tmp_path):
    assert {check["passed"] for check in inkdigit.json("check-gradients")} == {True}
    (tmp_path / "mine.py").write_text(
        "from inkdigit import nn\n"
        "class Square(nn.Layer):\n"
        "    def forward(self, x, rng): return x**2, lambda dy: dy * x\n"
    )
    done = inkdigit("check-gradients", "--layer", "mine.py:Square")
    assert (done.returncode, done.stdout.split()[:2]) == (1, ["WRONG", "Square"])
    assert "The derivative for the input is wrong: at [" in done.stdout


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "inkdigit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "scipy", "matplotlib", "pandas", "pyarrow", "sklearn", "cv2"}


def test_a_short_run_learns_and_reports_its_precision(inkdigit):
    (result,) = inkdigit.json("train", "--model", "mlp", "--epochs", 1)
    assert result["test_accuracy"] > 0.95
    assert result["precision"] == "float32"
