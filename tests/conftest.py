import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from inkdigit import data

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before any test imports ONNX Runtime

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mnist():
    return data.mnist()


@pytest.fixture(scope="session")
def digits(mnist):
    """A small data set that trains in a blink."""
    return data.Dataset("digits", mnist.classes, mnist.train[:2000], mnist.train[-1000:])


@pytest.fixture(scope="session")
def samples():
    """The folder of real sample data, which is not part of the project."""
    folder = os.environ.get("INKDIGIT_SAMPLES")
    if not folder or not Path(folder).is_dir():
        pytest.skip("INKDIGIT_SAMPLES does not name the folder of sample data")
    return Path(folder).resolve()


@pytest.fixture
def benchmarks(monkeypatch):
    """Makes the benchmarks' generators and measures importable."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")


@pytest.fixture(scope="session")
def saved_model():
    return Path(__file__).parent / "fixtures" / "format-1.safetensors"


class CommandLine:
    """Runs `inkdigit` as its own process, in an empty folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments):
        command = [sys.executable, "-m", "inkdigit", *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def json(self, *arguments):
        done = self(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def error(self, *arguments):
        done = self(*arguments)
        assert done.returncode != 0
        assert "Traceback" not in done.stderr
        return done.stderr


@pytest.fixture
def inkdigit(tmp_path):
    return CommandLine(tmp_path)
