import csv
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont


@pytest.fixture
def stand_ins(monkeypatch, tmp_path):
    """The module beside this file, made importable here and in workers."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.chdir(tmp_path)
    import batch_stand_ins

    return batch_stand_ins


@pytest.fixture(scope="session")
def write():
    def write(path, *texts):
        """A file with one clear number on each page."""
        pages = [Image.new("L", (320, 140), 240) for _ in texts]
        for page, text in zip(pages, texts, strict=True):
            ImageDraw.Draw(page).text((40, 40), text, 30, ImageFont.load_default(44))
        path.parent.mkdir(parents=True, exist_ok=True)
        pages[0].save(path, save_all=len(pages) > 1, append_images=pages[1:])

    return write


@pytest.fixture(scope="session")
def rows_in():
    def rows_in(path):
        """Each row's file, page, and first cell or else its note."""
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            return [
                (Path(row["file"]).as_posix(), int(row["page"]), row["1"] or row["note"])
                for row in csv.DictReader(file)
            ]

    return rows_in
