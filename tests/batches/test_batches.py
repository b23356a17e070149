import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from inkdigit import models
from inkdigit.batches import batch, pools, read_batch, work
from inkdigit.errors import InkdigitError
from inkdigit.reading import Rule
from inkdigit.reading.decision.column_options import parse_columns
from inkdigit.reading.recognition.recogniser import SHIPPED, Recogniser


@pytest.fixture
def reader(stand_ins):
    return stand_ins.ShadeReader(table=True)


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr(batch, "FEW_PAGES", 100)


@pytest.fixture
def stopped(stand_ins, reader, no_workers):
    """A batch of five pages that was interrupted after three."""
    stand_ins.shades("in/1.png", 1)
    stand_ins.shades("in/2.tif", 2, 3, 4)
    stand_ins.shades("in/3.png", 5)

    def stop(out="out.csv"):
        with pytest.raises(KeyboardInterrupt):
            read_batch("in", reader, out=out, observer=stand_ins.Listener(stop_after=3))
        assert not Path(out).exists()
        reader.log.unlink()

    return stop


def shades_read(reader):
    return [grey for grey, *_ in reader.visits()]


def test_folders_are_read_in_natural_order(stand_ins, reader, no_workers, rows_in):
    names = ["z.png", "in/a.png", "in/a (2).png", "in/B 2/9.png", "in/B 2/10.PNG", "in/b 10.png"]
    for grey, name in enumerate([*names, "in/._a.png", "in/__MACOSX/a.png"]):
        stand_ins.shades(name, grey)
    Path("in/notes.txt").write_text("no picture")
    Path("in/loop").symlink_to(".")
    read_batch(["z.png", "in"], reader, out="in/out.csv", observer=(heard := stand_ins.Listener()))
    assert rows_in("in/out.csv") == [(name, 1, str(grey)) for grey, name in enumerate(names)]
    assert heard.notes == [f"Skipped, as not named like pictures: {Path('in/notes.txt')}"]


def test_two_pictures_start_no_workers(stand_ins, reader):
    stand_ins.shades("a.tif", 1, 2)
    read_batch("a.tif", reader)
    assert [process for _, process, _ in reader.visits()] == [os.getpid()] * 2


def test_a_long_file_is_opened_once(stand_ins, reader, no_workers, monkeypatch):
    opened, open_pages = [], work.open_pages
    monkeypatch.setattr(work, "open_pages", lambda *a: opened.append(a) or open_pages(*a))
    stand_ins.shades("a.pdf", *range(9))
    assert (read_batch("a.pdf", reader).pages, len(opened)) == (9, 1)


def test_crashes_and_bad_files_cost_only_their_own_pages(stand_ins, reader, rows_in):
    stand_ins.shades("in/a.tif", 1, stand_ins.RAISES, 2, stand_ins.KILLS, 3, 4)
    Path("in/b.jpg").write_text("no picture")
    stand_ins.shades("in/c.png", 5)
    summary = read_batch("in", reader, out="out.csv", workers=2)
    cells = [cell for *_, cell in rows_in("out.csv")]
    wanted = ["1", "ZeroDivisionError", "2", "crashed", "3", "4", "not a picture", "5"]
    assert all(word in cell for word, cell in zip(wanted, cells, strict=True))
    assert (summary.pages, summary.failures) == (5, 3)
    assert all(pid != os.getpid() and threads == 1 for _, pid, threads in reader.visits())


def test_a_resumed_workbook_is_the_same_as_one_made_at_once(stopped, reader):
    def contents(path):
        book = openpyxl.load_workbook(path)
        return [(list(s.values), [picture.ref.read() for picture in s._images]) for s in book]

    stopped("out.xlsx")
    summary = read_batch("in", reader, out="out.xlsx")
    assert shades_read(reader) == [4, 5]
    assert summary == read_batch("in", reader, out="whole.xlsx")
    assert contents("out.xlsx") == contents("whole.xlsx")
    assert len(contents("out.xlsx")[1][1]) == 5
    assert sorted(os.listdir()) == ["in", "log", "out.xlsx", "whole.xlsx"]  # noqa: PTH208


def test_a_damaged_journal_is_named_and_can_be_replaced(stopped, reader, rows_in):
    stopped()
    os.truncate("out.csv.partial", Path("out.csv.partial").stat().st_size // 2)
    with pytest.raises(InkdigitError, match=r"out\.csv\.partial: .*damaged.*--overwrite"):
        read_batch("in", reader, out="out.csv")
    read_batch("in", reader, out="out.csv", overwrite=True)
    assert [cell for *_, cell in rows_in("out.csv")] == list("12345")


def test_changed_and_added_files_are_read_on_resuming(stopped, stand_ins, reader, rows_in):
    stopped()
    stand_ins.shades("in/0.png", 8)
    stand_ins.shades("in/1.png", 9)
    read_batch("in", reader, out="out.csv", observer=(heard := stand_ins.Listener()))
    assert shades_read(reader) == [8, 9, 4, 5]
    assert [cell for *_, cell in rows_in("out.csv")] == list("892345")
    assert "changed or gone: 1" in heard.notes[-1]


def another_recogniser():
    model = models.load(SHIPPED)
    model.network.parameters[0] += 1
    return Recogniser(model)


@pytest.mark.parametrize(
    ("option", "change"),
    [
        ("--table", lambda: {"table": False}),
        ("--pattern", lambda: {"expected": Rule.expecting(["##"])}),
        ("--choices", lambda: {"expected": Rule.expecting(choices=["12"])}),
        ("--model", lambda: {"recogniser": another_recogniser()}),
    ],
)
def test_other_settings_never_resume(stopped, reader, option, change):
    stopped()
    other, kept = replace(reader, **change()), Path("out.csv.partial").read_bytes()
    with pytest.raises(InkdigitError, match=f"a different {option};"):
        read_batch("in", other, out="out.csv")
    assert Path("out.csv.partial").read_bytes() == kept
    read_batch("in", other, out="out.csv", overwrite=True)
    assert shades_read(reader) == [1, 2, 3, 4, 5]


def test_two_batches_cannot_share_an_output(stopped, stand_ins, reader):
    stopped()

    class Rival(stand_ins.Listener):
        def on_start(self, pages, already_read):
            with pytest.raises(InkdigitError, match="another batch"):
                read_batch("in", reader, out="out.csv", overwrite=True)
            self.was_refused = True

    assert read_batch("in", reader, out="out.csv", observer=(rival := Rival())).pages == 5
    assert rival.was_refused


def test_an_output_that_appears_meanwhile_is_kept_and_so_is_the_work(stand_ins, reader, rows_in):
    class Rival(stand_ins.Listener):
        def on_page(self, entry, title):
            Path("out.csv").write_text("mine")

    stand_ins.shades("a.png", 1)
    with pytest.raises(InkdigitError, match=r"is in out-2\.csv"):
        read_batch("a.png", reader, out="out.csv", observer=Rival())
    assert (Path("out.csv").read_text(), rows_in("out-2.csv")) == ("mine", [("a.png", 1, "1")])


def test_the_class_list_is_never_replaced(stand_ins, reader):
    Path("class.csv").write_text("id\n12\n")
    reader = replace(reader, columns=parse_columns(["1: choices='class.csv'"]))
    with pytest.raises(InkdigitError, match="one of the inputs"):
        read_batch("a.png", reader, out="class.csv", overwrite=True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_any_file_name_is_read_and_drawn(stand_ins, reader, no_workers, out):
    stems = "x" * 249, "x" * 248 + "y", "七" * 83, os.fsdecode(b"caf\xe9")
    for stem in stems:
        stand_ins.shades(f"in/{stem}.png", 1)
    assert read_batch("in", reader, out=out, overlay="drawn").pages == len(stems)
    assert len(list(Path("drawn").iterdir())) == len(stems)


def test_a_script_needs_no_guard_for_its_workers(write, tmp_path):
    write(tmp_path / "a.tif", "372", "58", "14")
    script = "from inkdigit.batches import read_batch\nprint(read_batch('a.tif', workers=1).cells)"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.stdout.split(), done.stderr) == ([b"3"], b"")


@pytest.mark.parametrize("mine", ["out.csv", "out.csv.partial"])
def test_no_file_is_replaced_unasked(stand_ins, reader, mine):
    stand_ins.shades("a.png", 1)
    Path(mine).write_text("mine")
    with pytest.raises(InkdigitError, match="--overwrite"):
        read_batch("a.png", reader, out="out.csv")
    assert Path(mine).read_text() == "mine"


def test_a_mistyped_folder_does_not_empty_the_spreadsheet(reader):
    Path("out.csv").write_text("mine")
    assert read_batch("missing", reader, out="out.csv", overwrite=True).failures == 1
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_overlays_of_namesakes_are_all_kept_and_never_read(stand_ins, reader, no_workers):
    stand_ins.shades("in/a.png", 1)
    stand_ins.shades("in/more/a.png", 2)
    for _ in range(2):
        assert read_batch("in", reader, overlay="in/drawn", overwrite=True).pages == 2
    assert {path.name for path in Path("in/drawn").iterdir()} == {"a-read.png", "a-read-2.png"}


def test_a_later_run_takes_no_overlay_for_a_sheet(stand_ins, reader, no_workers):
    stand_ins.shades("in/a.png", 1)
    read_batch("in", reader, overlay="in")
    stand_ins.shades("in/meter-read.png", 2)
    for paths in "in", sorted(Path("in").glob("*.png")):
        read_batch(paths, reader, observer=(listener := stand_ins.Listener()))
        assert [Path(title).name for title in listener.titles] == ["a.png", "meter-read.png"]
    with pytest.raises(InkdigitError, match="only overlays"):
        read_batch("in/a-read.png", reader)


def test_a_worker_that_ends_with_a_pdf_open_says_nothing(write, tmp_path, monkeypatch, capfd):
    """PDFium speaks up only if the real reader has run before it was imported."""
    stop = pools.Processes.stop
    # The lifeline and the executor race to end a worker. Here the executor wins.
    monkeypatch.setattr(pools.Processes, "stop", lambda p: (p.executor.shutdown(), stop(p)))
    write(tmp_path / "a.png", "1")
    write(tmp_path / "b.pdf", "2", "3")
    assert read_batch(tmp_path, workers=1).pages == 3
    assert capfd.readouterr().err == ""


def test_rules_for_a_column_that_no_table_has_are_not_dropped_in_silence(stand_ins, reader):
    stand_ins.shades("a.png", 1)
    reader = replace(reader, columns=parse_columns(["1: max=9", "2: max=9"]))
    read_batch("a.png", reader, observer=(heard := stand_ins.Listener()))
    assert heard.notes == ["No table has a column 2, so its rules were not used"]
