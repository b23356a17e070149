"""What the commands do when the disk, a name or a size is against them."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
import typer.main
from PIL import Image
from typer.testing import CliRunner

from inkdigit import models, nn
from inkdigit.cli.commands import app
from inkdigit.cli.console import show_json
from inkdigit.errors import InkdigitError
from inkdigit.training.outputs import checkpoint_of, claimed

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's names and limits")
QUICK = "--model mlp --epochs 1"


def run(command):
    """In this process, which is much quicker than a new one."""
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.fixture
def files(tmp_path, monkeypatch, digits, saved_model):
    monkeypatch.chdir(tmp_path)
    images, labels = digits.train.inputs[:60], digits.train.labels[:60]
    rows = np.column_stack([labels, images.reshape(60, -1)])
    (tmp_path / "split").mkdir()
    for name in "data.csv", "split/train.csv", "split/test.csv":
        np.savetxt(name, rows, "%d", ",")
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (tmp_path / f"pictures/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(f"pictures/{label}/{number}.png")
    shutil.copy(saved_model, "m.safetensors")
    (tmp_path / "class.csv").write_text("id\n12\n")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "predict m.safetensors data.csv --out data.csv",
        "predict m.safetensors split --out split/test.csv",
        "predict m.safetensors pictures --show pictures/5/0.png",
        f"train {QUICK} --data data.csv --out ./data.csv",
        "inspect pictures --out pictures/5/0.png",
        "compare rate 0.1 --data pictures --out pictures/5/0.png",
        "reproduce backprop --data data.csv --out data.csv",
        "read pictures --choices class.csv --out class.csv",
    ],
)
def test_no_command_replaces_its_own_input(files, command):
    before = contents(files)
    with pytest.raises(InkdigitError, match="is one of the inputs"):
        run(f"{command} --overwrite")
    assert contents(files) == before


@on_linux
@pytest.mark.parametrize(
    "command",
    [
        f"train {QUICK} --data data.csv --out out",
        "predict m.safetensors mnist --out out.csv",
        "evaluate m.safetensors --data data.csv --report out",
        "read pictures/5/0.png --out out.xlsx",
    ],
)
def test_a_full_disk_gets_a_message_and_spoils_nothing(files, command):
    import resource

    before = contents(files)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "inkdigit", *command.split()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: out")
    assert "cannot write" in done.stderr and "Traceback" not in done.stderr
    assert contents(files) == before


@on_linux
def test_names_that_are_not_utf_8(files):
    name = os.fsdecode(b"caf\xe9")
    (files / "pictures/5/0.png").rename(f"pictures/5/{name}.png")
    (files / "pictures/5").rename(f"pictures/{name}")
    (files / "pictures").rename(name)
    for command in [
        f"train {QUICK} --data {name} --out {name}.model --report {name}.report --json",
        f"predict {name}.model {name} --out {name}.csv --show {name}.png",
        f"inspect {name} --json",
        f"export {name}.model {name}.onnx --json",
    ]:
        assert run(command).exit_code == 0
    assert r"caf\udce9.png" in (files / f"{name}.csv").read_text("utf-8")


def test_a_live_run_is_left_alone_and_not_called_stopped(files):
    train = f"train {QUICK} --data data.csv --threads 1"
    with claimed(None, resume=False) as live:
        checkpoint_of(live).write_text("in use")
        for options in f"--out {live}", f"--out {live} --overwrite", "--resume":
            with pytest.raises(InkdigitError, match="another run is still training it"):
                run(f"{train} {options}")
        assert "model-2.safetensors" in run(train).stdout
    assert checkpoint_of(live).read_text() == "in use"
    with pytest.raises(InkdigitError, match="holds a stopped run"):
        run(f"{train} --out {live}")
    assert not list(files.glob("*.lock"))


def test_json_holds_no_nan(capsys):
    show_json({"measured": {"cost": float("nan"), "range": [-np.inf, 1.5]}})
    assert json.loads(capsys.readouterr().out) == {"measured": {"cost": None, "range": [None, 1.5]}}


@on_linux
def test_the_most_classes_take_little_memory(tmp_path):
    count = 20_000
    models.save(models.Model(nn.Network([nn.Dense(count)], (3,)), (*range(count),)), tmp_path / "m")
    np.savez(tmp_path / "d", x=np.random.default_rng(0).random((count, 3)), y=np.arange(count))
    code = (
        "from inkdigit.cli.commands import app\n"
        "app('evaluate m --data d.npz --json --report r'.split(), standalone_mode=False)\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[-1]) < 1_000_000  # kB


def test_version():
    assert run("--version").stdout == f"inkdigit {version('inkdigit')}\n"


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_help_shows_no_value_after_a_flag(command):
    text = run(f"{command} --help").stdout
    assert "--help" in text
    assert "<bool" not in text
