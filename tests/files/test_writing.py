import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from inkdigit.errors import InkdigitError
from inkdigit.files import check_folder_writable, check_writable, replacing, write_bytes


def test_writers_at_once_all_keep_their_work(tmp_path):
    def write(number):
        with suppress(InkdigitError):
            write_bytes(tmp_path / "out.csv", b"%d" % number, overwrite=False)
            return number

    with ThreadPoolExecutor(8) as pool:
        (winner,) = {*pool.map(write, range(40))} - {None}
    assert int((tmp_path / "out.csv").read_text()) == winner
    assert sorted(int(path.read_text()) for path in tmp_path.iterdir()) == list(range(40))


def test_a_failure_leaves_the_earlier_file_and_no_draft(tmp_path):
    (path := tmp_path / "out.csv").write_text("mine")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "data.csv").write_text("mine")
    os.link(tmp_path / "data.csv", tmp_path / "link.csv")
    with pytest.raises(InkdigitError, match="one of the inputs"):
        check_writable(tmp_path / "link.csv", overwrite=True, inputs=[tmp_path / "data.csv"])


def refuse(*_, **__):
    raise PermissionError(13, "Permission denied")


def test_a_workbook_that_is_open_in_excel(tmp_path, monkeypatch):
    """Windows then refuses to open it for writing, or to replace it."""
    (path := tmp_path / "marks.xlsx").write_text("open")
    open_file, replace = Path.open, Path.replace
    monkeypatch.setattr(
        Path, "open", lambda p, *a, **k: (refuse if p == path else open_file)(p, *a, **k)
    )
    monkeypatch.setattr(Path, "replace", lambda p, to: (refuse if to == path else replace)(p, to))
    with pytest.raises(InkdigitError, match=r"marks\.xlsx: .*open in another program"):
        check_writable(path, overwrite=True)
    with pytest.raises(InkdigitError, match=r"result is in .*marks-2\.xlsx"):
        write_bytes(path, b"work")
    assert (tmp_path / "marks-2.xlsx").read_text() == "work"


def test_a_file_that_another_process_polls_is_replaced_once_it_lets_go(tmp_path, monkeypatch):
    (path := tmp_path / "news.json").write_text("old")
    attempts = iter([refuse, refuse, refuse, Path.replace])
    monkeypatch.setattr(Path, "replace", lambda draft, to: next(attempts)(draft, to))
    write_bytes(path, b"new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["new"]


def test_a_folder_that_takes_no_files_is_found_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "touch", refuse)
    with pytest.raises(InkdigitError, match="cannot write in"):
        check_writable(tmp_path / "out.csv", overwrite=False)
    with pytest.raises(InkdigitError, match="cannot write in"):
        check_folder_writable(tmp_path / "new" / "deeper")
