import json

import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def picture(paper, tmp_path):
    paper(400, 200).write("372", 40, 60).write("58", 250, 60).image.save(tmp_path / "a.png")


def test_a_bad_file_does_not_stop_the_rest(inkdigit, tmp_path):
    (tmp_path / "bad.jpg").write_text("no picture")
    done = inkdigit("read", "bad.jpg", "a.png", "--json")
    bad, good = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert "bad.jpg" in bad["error"]
    assert (good["file"], good["page"], good["text"]) == ("a.png", 1, "372 58")
    assert set(good["numbers"][0]) == {
        "text",
        "confidence",
        "sure",
        "doubts",
        "alternatives",
        "box",
    }


def test_a_page_with_no_table_says_so(inkdigit):
    done = inkdigit("read", "a.png", "--table")
    assert "no table" in done.stderr
    assert done.stdout.replace("?", "") == "372 58\n"


def test_an_overlay_replaces_no_file(inkdigit, tmp_path):
    (tmp_path / "a-read.png").write_text("mine")
    assert inkdigit("read", "a.png", "--overlay", ".").returncode == 0
    assert (tmp_path / "a-read.png").read_text() == "mine"
    assert Image.open(tmp_path / "a-read-2.png").mode == "RGB"


def test_debug_draws_each_stage_and_a_later_run_skips_the_drawings(inkdigit, paper, tmp_path):
    paper().write_rows([["372", "45"], ["58", "26"]]).image.save(tmp_path / "a.png")
    (plain,), (debugged,) = inkdigit.json("read", "."), inkdigit.json("read", ".", "--debug", ".")
    names = "1-detect", "2-layout", "3-recognise", "4-decide"
    assert {path.name for path in tmp_path.glob("a-*")} == {f"a-{name}.png" for name in names}
    assert [debugged] == [plain] == inkdigit.json("read", ".")
