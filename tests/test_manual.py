"""Every example in the manual runs, a page at a time, in a folder with the files that they name.

Training is cut short here, so other tests check the figures.
"""

import json
import os
import re
import shlex
import shutil
import sys
import types
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import typer.main
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

from inkdigit.batches import batch
from inkdigit.cli.commands import app
from inkdigit.reading.training import fine_tuning
from inkdigit.training import Trainer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:as `(\S+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_A_PEER = {"serve", "--scheduler"}  # only parsed here; they have tests of their own

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def named_files(tmp_path_factory, digits, saved_model):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "docs", folder / "docs")
    shutil.copytree(ROOT / "docs/quiz", folder, dirs_exist_ok=True, ignore=lambda *_: ["photos"])
    for name in "photos", "more-pictures", "crops", "src/inkdigit/web":
        (folder / name).mkdir(parents=True)
    shutil.copy(ROOT / "docs/quiz/photos/3.jpg", folder / "photos")
    shutil.copy(saved_model, folder / "model.safetensors")

    images, labels = digits.train.inputs[:300, ..., 0], digits.train.labels[:300]
    rows = images.reshape(len(images), -1)
    scipy.io.savemat(folder / "digits.mat", {"X": rows, "y": labels})
    np.savetxt(folder / "digits.csv", np.column_stack([labels, rows]), "%d", ",")
    np.savetxt(folder / "test.csv", rows, "%d", ",")
    for name, image in zip(["mine.png", "more-pictures/a.png"], images, strict=False):
        Image.fromarray(255 - image).resize((200, 200)).save(folder / name)
    for number in (numbers := range(101, 999, 31)):
        crop = Image.new("L", (110, 56), 235)
        ImageDraw.Draw(crop).text((14, 4), str(number), 30, ImageFont.load_default(40))
        crop.save(folder / f"crops/{number}.png")
    lines = ["file,text", *(f"{number}.png,{number}" for number in numbers)]
    (folder / "crops/labels.csv").write_text("\n".join(lines))
    shutil.copytree(folder / "crops", folder / "checked-crops")
    return folder


@pytest.fixture
def hurried(monkeypatch):
    def fit(trainer, examples, watched, checkpoint, whole=Trainer._fit):
        trainer.settings = replace(trainer.settings, epochs=min(trainer.settings.epochs, 2))
        few = {name: each[:200] for name, each in watched.items()}
        whole(trainer, examples[:: len(examples) // 300 + 1], few, checkpoint)

    monkeypatch.setattr(Trainer, "_fit", fit)
    monkeypatch.setattr(fine_tuning, "GENERATED_AN_EPOCH", 150)
    monkeypatch.setattr(fine_tuning, "EPOCHS", 1)
    monkeypatch.setattr(fine_tuning, "FEWEST_TO_CALIBRATE", 20)
    monkeypatch.setattr(batch, "FEW_PAGES", 100)


def run_command(line):
    match shlex.split(line, comments=True):
        case ["cd", folder]:
            os.chdir(folder)
        case ["inkdigit", name, *rest] if NEEDS_A_PEER & {name, *rest}:
            typer.main.get_command(app).commands[name].make_context(name, rest)
        case ["inkdigit", *words]:
            assert "'" not in re.sub('".*?"', "", line), "cmd.exe passes single quotes on"
            if "--out" in words:  # each example may be the first that a reader tries
                Path(words[words.index("--out") + 1]).unlink(missing_ok=True)
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"
        case ["python", script, *_] if script.endswith(".py"):
            assert (ROOT / script).is_file()


@each_page
@pytest.mark.filterwarnings("ignore::UserWarning")  # so little training ends at chance level
def test_the_examples_run(page, named_files, hurried, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "folder"))
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    for name, language, text in BLOCK.findall(page.read_text("utf-8")):
        if name:
            Path(name).write_text(text)
        if language == "python":
            exec(compile(text, page.name, "exec"), vars(module))
        elif language in ("", "sh", "console"):
            for line in text.replace("\\\n", "").splitlines():
                run_command(line)


def test_the_help_names_every_key_of_the_json(named_files, hurried, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "folder"))
    for line in (
        "train --data digits.csv",
        "evaluate model.safetensors --data digits.csv",
        "predict model.safetensors mine.png",
        "compare hidden 8 --data digits.csv --seeds 1",
        "check-gradients",
    ):
        name, *rest = line.split()
        printed = CliRunner().invoke(app, [name, *rest, "--json"]).stdout.splitlines()[0]
        told = CliRunner().invoke(app, [name, "--help"]).stdout.partition("--json gives")[2]
        assert set(json.loads(printed)) <= set(re.findall(r"\w+", told)), name


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
