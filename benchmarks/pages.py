"""How well `inkdigit read --table` reads real pages, and how fast, beside img2table with RapidOCR.

    INKDIGIT_SAMPLES=FOLDER python benchmarks/pages.py [--readers inkdigit] [--sets misses/pages]

page_scores.py has the measures, and retaking.py makes the photos for `--retake SEED...`. Each
reader runs in a process of its own, is warmed up on three pages, and is timed from a file's name
to its cells.
"""

import argparse
import multiprocessing
import os
import re
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from page_scores import count_page, labelled_pages, summary
from retaking import takes

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before a peer imports ONNX Runtime

WARM_UP = 3
# Single pages of "unseen" are never shown, so that nothing can be tuned to them.
BY_PAGE = "situations", "misses/pages", "misses/situations"
SETS = "pages", "unseen", *BY_PAGE


def inkdigit_reader():
    from inkdigit import read

    return lambda path: read(path, table=True).as_json()["cells"]


def img2table_reader():
    """It gives no confidence for a cell, so all count as sure."""
    from img2table.document import Image
    from img2table.ocr import RapidOCR

    settings = {"Global.log_level": "error", "EngineConfig.onnxruntime.enable_cpu_mem_arena": True}
    ocr = RapidOCR(settings | {"Global.use_cls": False})

    def cell(text):
        kind = "empty" if not text else "other" if re.search(r"[^\W\d]", text) else "number"
        return {"text": text, "kind": kind, "sure": True}

    def read(path):
        tables = Image(str(path)).extract_tables(ocr, borderless_tables=True, min_confidence=1)
        return [[[cell(c.value or "") for c in row] for row in t.content.values()] for t in tables]

    return read


READERS = {"inkdigit": inkdigit_reader, "img2table": img2table_reader}


def run(reader, paths):
    """Each page's cells, the seconds that one takes, and the peak memory in MB."""
    read = READERS[reader]()
    for path in paths[:WARM_UP]:
        read(path)
    start = time.perf_counter()
    cells = [read(path) for path in paths]
    seconds = (time.perf_counter() - start) / len(paths)
    return cells, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def print_row(title, reader, counts, cost=("", "")):
    shares = [f"{share:.1%}" for share in summary(counts).values()]
    print(f"| {' | '.join([title, reader, *shares, *cost])} |", flush=True)


def report(title, paths, reader, by_page):
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        cells, seconds, peak = process.submit(run, reader, paths).result()
    counts = list(map(count_page, paths, cells))
    print_row(title, reader, counts, (f"{seconds:.2f}", f"{peak:.0f}"))
    if by_page:
        for path, count in zip(paths, counts, strict=True):
            print_row(path.stem, reader, [count])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--readers", nargs="+", choices=READERS, default=list(READERS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=["pages", "situations"])
    parser.add_argument("--retake", nargs="+", type=int, metavar="SEED", help="read new photos")
    options = parser.parse_args()
    if "INKDIGIT_SAMPLES" not in os.environ:
        parser.error("set INKDIGIT_SAMPLES to the folder of sample data")
    print(
        "| Set | Reader | Right | Right and sure | Lost with no flag | Precision of sure "
        "| False alarms | Stray lines | Seconds | Peak MB |"
    )
    print("|---" * 10 + "|")
    for name in options.sets:
        original = Path(os.environ["INKDIGIT_SAMPLES"], "evaluate", name)
        for title, folder in takes(original, name, options.retake):
            for reader in options.readers if name == "pages" else ["inkdigit"]:
                report(title, labelled_pages(folder), reader, by_page=name in BY_PAGE)


if __name__ == "__main__":
    main()
