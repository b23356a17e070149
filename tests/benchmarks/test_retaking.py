import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def retaking(benchmarks):
    import retaking

    return retaking


@pytest.fixture
def stack(tmp_path):
    (sheets := tmp_path / "stack" / "sheets").mkdir(parents=True)
    pixels = np.random.default_rng(0).integers(0, 256, (90, 120, 4), np.uint8)
    Image.fromarray(pixels).save(sheets / "transparent.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    for path in sheets / "sideways.JPG", sheets.parent / "form.jpg":
        Image.fromarray(pixels[..., 0]).save(path, exif=exif)
    (sheets.parent / "truth.csv").write_text("7")
    return sheets.parent


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.*")}


def test_a_seed_gives_its_own_photos_and_keeps_the_labels_and_the_form(retaking, stack):
    first, again, other = (contents(f) for _, f in retaking.takes(stack, "stack", [1, 1, 2]))
    assert first == again
    for differing in other, contents(stack):
        assert {name for name in first if first[name] == differing[name]} == {
            "form.jpg",
            "truth.csv",
        }


def test_the_whole_sheet_is_in_the_photo(retaking):
    for seed in range(20):
        photo = retaking.retake(Image.new("RGB", (60, 90), "lime"), np.random.default_rng(seed))
        red, green, _ = np.asarray(photo, int).transpose(2, 0, 1)
        is_sheet = (green > 100) & (red < 10)
        assert is_sheet.sum() > 0.8 * 60 * 90
        assert is_sheet.sum() == is_sheet[1:-1, 1:-1].sum()


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_photos_are_those_of_the_samples_own_script(retaking, samples, stack, tmp_path, seed):
    script = samples.parent / "tools" / "retake.py"
    subprocess.run([sys.executable, script, stack, tmp_path / "theirs", str(seed)], check=True)
    retaking.retake_folder(stack, tmp_path / "ours", seed)
    assert contents(tmp_path / "ours") == contents(tmp_path / "theirs")
