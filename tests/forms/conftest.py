import shutil
from pathlib import Path

import pytest

from inkdigit.reading import Form

ROOT = Path(__file__).parents[2]


@pytest.fixture
def quiz(tmp_path):
    """A copy of the manual's sample."""
    return shutil.copytree(ROOT / "docs" / "quiz", tmp_path, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def form():
    return Form.load(ROOT / "docs" / "quiz" / "quiz.toml")
