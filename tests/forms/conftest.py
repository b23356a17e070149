import shutil
import subprocess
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


@pytest.fixture(scope="session")
def resave(tmp_path_factory):
    """Has LibreOffice work a workbook out and save it, under another path."""
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}"

    def resave(path):
        command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved"]
        subprocess.run([*command, path.name], cwd=path.parent, check=True, capture_output=True)
        return path.parent / "saved" / path.name

    return resave
