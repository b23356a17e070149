"""Run the tests with the oldest release that pyproject.toml allows of each library.

    python scripts/oldest.py FOLDER [PYTEST ARGUMENT...]

FOLDER gets a virtual environment. Use the oldest Python that is supported, as the old releases
have no wheels for the newest.
"""

import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
OWN_EXTRAS = "test", "lint", "bench", "teach"  # users do not need these


def oldest_releases():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [v for name, v in project["optional-dependencies"].items() if name not in OWN_EXTRAS]
    bounds = (
        re.fullmatch(r"(\S+)>=(\S+)", r) for g in (project["dependencies"], *extras) for r in g
    )
    return [f"{bound[1]}=={bound[2]}" for bound in bounds if bound]


def main(folder, *arguments):
    venv.create(folder, with_pip=True)
    python = Path(folder, "Scripts" if sys.platform == "win32" else "bin", "python").absolute()
    install = [python, "-m", "pip", "install", "--quiet", "--editable", ".[test]"]
    subprocess.run([*install, *oldest_releases()], cwd=ROOT, check=True)
    sys.exit(subprocess.run([python, "-m", "pytest", *arguments], cwd=ROOT).returncode)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
