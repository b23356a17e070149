"""How the time and memory of `inkdigit read --out` grow from 100 pages to 1,000.

    python benchmarks/batches.py [--form] [--pages 100] [--format xlsx|csv] [--one-file]

Pages are small tables, or with --form, sheets of a small form. Processor time and peak memory are
those of the command and its workers together. Needs psutil.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from form_sheets import filled, random_texts, write_form
from PIL import Image
from sheets import handwritten, photograph, random_number, rule, stamp

GROWTH = 10


def small_page(rng):
    """A ruled table of two rows and two columns."""
    ink, xs, ys = np.zeros((160, 280), np.float32), (20, 140, 260), (20, 80, 140)
    for x, y in zip(xs, ys, strict=True):
        rule(ink, (x, ys[0]), (x, ys[-1]), 0.7, 0, rng)
        rule(ink, (xs[0], y), (xs[-1], y), 0.7, 0, rng)
    for x in xs[:-1]:
        for y in ys[:-1]:
            stamp(ink, 0.8 * handwritten(random_number(2, rng), 28, rng), x + 25, y + 30)
    return Image.fromarray((235 * (1 - ink)).astype(np.uint8))


def small_sheet(rng):
    return Image.fromarray(photograph(filled(random_texts(rng), rng), rng)).reduce(2)


def write(folder, pages, one_file):
    folder.mkdir()
    if one_file:
        pages[0].save(folder / "all.tif", save_all=True, append_images=pages[1:])
    else:
        for number, page in enumerate(pages):
            page.save(folder / f"{number}.jpg", quality=90)


def usage(process, seconds):
    """Gives the megabytes in use, and notes the processor time of each process so far."""
    megabytes = 0
    with suppress(psutil.Error):
        for member in process, *process.children(recursive=True):
            megabytes += member.memory_info().rss / 1e6
            seconds[member.pid] = sum(member.cpu_times()[:2])
    return megabytes


def measure(folder, out, pages, options):
    """Seconds in all, processor seconds, those from the first page on, and peak megabytes."""
    command = [sys.executable, "-m", "inkdigit", "read", folder, "--out", out, "--json", *options]
    samples, seconds, ended, started = [], {}, threading.Event(), time.perf_counter()

    def watch():
        while not ended.wait(0.1):
            samples.append(usage(process, seconds))

    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        threading.Thread(target=watch, daemon=True).start()
        arrivals = [
            sum(seconds.copy().values()) for line in process.stdout if "text" in json.loads(line)
        ]
    finished = time.perf_counter()
    ended.set()
    if len(arrivals) != pages or not out.exists():
        sys.exit(f"only {len(arrivals)} of {pages} pages were read")
    return finished - started, (spent := sum(seconds.values())), spent - arrivals[0], max(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--pages", type=int, default=100, help="in the smaller batch")
    parser.add_argument("--format", choices=("xlsx", "csv"), default="xlsx")
    parser.add_argument("--form", action="store_true", help="read with --form, not --table")
    parser.add_argument("--workers", help="as for inkdigit read")
    parser.add_argument("--one-file", action="store_true", help="one TIFF, not a JPEG a page")
    options, rng, results = parser.parse_args(), np.random.default_rng(0), []
    pages = [(small_sheet if options.form else small_page)(rng) for _ in range(options.pages)]
    with tempfile.TemporaryDirectory() as scratch:
        mode = ["--form", write_form(Path(scratch, "form"))] if options.form else ["--table"]
        mode += ["--workers", options.workers] if options.workers else []
        for copies in 1, GROWTH:
            folder, count = Path(scratch, str(copies)), copies * len(pages)
            write(folder, pages * copies, options.one_file)
            results.append(measure(folder, folder.with_suffix(f".{options.format}"), count, mode))
            seconds, spent, _, peak = results[-1]
            print(
                f"{count:,} pages: {seconds:.1f} s, {spent:.1f} s of processor time, {peak:.0f} MB"
            )
    _, whole, running, memory = np.divide(results[1], results[0])
    print(
        f"processor time: {whole:.1f} times ({running:.1f} without start-up); "
        f"memory: {memory:.2f} times"
    )


if __name__ == "__main__":
    main()
