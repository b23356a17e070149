import os
from pathlib import Path

import pytest

from inkdigit.batches import read_batch
from inkdigit.errors import InkdigitError

distributed = pytest.importorskip("distributed")


def loopback(**options):
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        host="127.0.0.1", dashboard_address=None, scheduler_kwargs=no_dashboard, **options
    )


@pytest.fixture
def cluster(stand_ins, tmp_path):
    """Two workers, in a folder from which they cannot see the files."""
    with loopback(n_workers=2, threads_per_worker=1, local_directory=tmp_path / "dask") as started:
        (tmp_path / "clerk").mkdir()
        os.chdir(tmp_path / "clerk")
        yield started


def test_a_cluster_reads_every_page_once_though_a_worker_is_killed(
    cluster, stand_ins, tmp_path, rows_in, monkeypatch
):
    from inkdigit.batches import cluster as sending

    sent, content_of = [], sending.content_of
    monkeypatch.setattr(sending, "content_of", lambda d: sent.append(d.file) or content_of(d))
    greys = [*range(12), stand_ins.KILLS_ONCE, *range(12, 24)]
    stand_ins.shades("long.tif", *greys)
    stand_ins.shades("short.png", 99)
    Path("bad.jpg").write_text("no picture")
    reader = stand_ins.ShadeReader(log=tmp_path / "log", seconds=0.1)
    files, address = ["long.tif", "bad.jpg", "short.png"], cluster.scheduler_address

    summary = read_batch(files, reader, out="out.csv", scheduler=address)
    *long, bad, short = rows_in("out.csv")
    assert long == [("long.tif", page, str(grey)) for page, grey in enumerate(greys, 1)]
    assert ("not a picture" in bad[2], short, summary.failures) == (True, ("short.png", 1, "99"), 1)
    assert sent == ["long.tif", "short.png"]
    killed, survivor = [pid for grey, pid, _ in reader.visits() if grey == stand_ins.KILLS_ONCE]
    assert len({killed, survivor, os.getpid()}) == 3


@pytest.mark.parametrize("address", ["", "foo://127.0.0.1:1", "127.0.0.1"])
def test_a_malformed_address_is_refused_at_once(address):
    with pytest.raises(InkdigitError, match="is not an address"):
        read_batch("a.png", scheduler=address)


def test_a_cluster_without_workers_says_so(stand_ins):
    class Impatient(stand_ins.Listener):
        def on_note(self, message):
            raise SystemExit(message)

    stand_ins.shades("a.png", 1)
    with loopback(n_workers=0) as empty, pytest.raises(SystemExit, match="has no workers"):
        read_batch("a.png", scheduler=empty.scheduler_address, observer=Impatient())
