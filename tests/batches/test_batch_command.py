import json
import os
import signal
import subprocess
import sys

import openpyxl
import pytest


def test_a_folder_becomes_a_workbook_and_a_bad_file_shows(inkdigit, write, tmp_path):
    write(tmp_path / "in/=1.png", "372")
    (tmp_path / "in/bad.jpg").write_text("no picture")
    done = inkdigit("read", "in", "--out", "out.XLSX")
    assert (done.returncode, done.stdout) == (1, "")
    assert "bad.jpg: is damaged" in done.stderr
    with (tmp_path / "out.XLSX").open("rb") as file:
        _, good, bad = openpyxl.load_workbook(file).worksheets[0].values
    assert good[1:] == (1, None, 1, None, 372)
    assert bad[4].startswith("not read")


def test_a_number_is_expected_if_it_fits_any_pattern_or_choice(inkdigit, write, tmp_path):
    write(tmp_path / "a.tif", "372", "58")
    (tmp_path / "ids.csv").write_text("Name;ID\nfirst;372\nsecond;9146\n")

    def read(*options):
        pages = inkdigit.json("read", "a.tif", "--choices", "ids.csv", *options)
        return [page["numbers"][0] for page in pages]

    listed, unlisted = read()
    assert (listed["text"], unlisted["sure"]) == ("372", False)
    # cmd.exe leaves single quotes in place.
    listed, fitting = read("--pattern", "'##'", "--pattern", "#####.#")
    assert (listed["text"], fitting["text"]) == ("372", "58")
    assert min(listed["confidence"], fitting["confidence"]) > unlisted["confidence"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_batch_survives_ctrl_c_and_a_kill(write, tmp_path, rows_in):
    texts = ["372", "58"] * 8
    write(tmp_path / "a.tif", *texts)
    command = [sys.executable, "-m", "inkdigit", "read", "a.tif", "--out", "out.csv", "--json"]
    pages = []

    def run(stop):
        with subprocess.Popen(
            [*command, "--workers", "1"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            first = process.stdout.readline()
            stop(process)
            # A worker that outlived the batch would hold this pipe open.
            pages.extend(json.loads(line)["page"] for line in [first, *process.stdout])
            assert "Traceback" not in process.stderr.read()
        return process.returncode

    assert run(lambda process: os.killpg(process.pid, signal.SIGINT)) == 130
    assert run(lambda process: process.kill()) == -signal.SIGKILL
    assert run(lambda process: None) == 0
    assert pages == sorted(set(pages))
    assert rows_in(tmp_path / "out.csv") == [("a.tif", n, t) for n, t in enumerate(texts, 1)]


def test_an_unknown_format_is_refused(inkdigit):
    assert ".csv or .xlsx" in inkdigit.error("read", "a.png", "--out", "out.xls")
