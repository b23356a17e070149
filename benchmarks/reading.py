"""Accuracy, doubt, speed and memory of `inkdigit.read`, beside RapidOCR and Tesseract.

    INKDIGIT_SAMPLES=FOLDER python benchmarks/reading.py [--readers inkdigit] [--sets photos]

Each reader runs in a process of its own, is warmed up, and is timed from the file's
name to its text. The peers are told whether a picture is a crop or a page; inkdigit is not.
A picture is empty if no digit was read in it. retaking.py makes the photos for `--retake SEED...`.
"""

import argparse
import csv
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image, ImageOps
from retaking import retake_file

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before a peer imports ONNX Runtime

NUMBERS = ("logbook-cells", "exam-marks", "register-numbers")  # signs, points and halves count
PAGES = ("photos", "misses/photos", "12-megapixels")
SETS = (*NUMBERS, "cheque-amounts", "swiss-digits", "mnist", *PAGES)


def inkdigit_reader(name, model):
    from inkdigit.reading import Reader, open_pages
    from inkdigit.reading.recognition import Recogniser

    reader = Reader(Recogniser.load(model))

    def read(path):
        with open_pages(path) as pages:
            page = reader.read_page(pages[0])
        return page.text, bool(page.numbers) and all(number.sure for number in page.numbers)

    return read


def rapidocr_reader(name, model):
    """Crops skip its detector. Nothing is upside down, so everything skips its classifier."""
    from rapidocr import RapidOCR

    settings = {
        "Global.log_level": "error",
        "Global.text_score": 0.0,
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
    }
    engine = RapidOCR(params=settings)

    def read(path):
        found = engine(str(path), use_det=name in PAGES, use_cls=False)
        if name in PAGES and not getattr(found, "txts", None):  # its detector misses lone digits
            found = engine(str(path), use_det=False, use_cls=False)
        return "\n".join(found.txts or ()), None

    return read


def tesseract_reader(name, model):
    """Digits only, with the page layout that fits the set, and on one thread, which is faster."""
    layout = "6" if name in PAGES else "10" if name in ("swiss-digits", "mnist") else "7"
    options = ["--psm", layout, "-c", "tessedit_char_whitelist=0123456789.,-"]

    def read(path):
        done = subprocess.run(
            ["tesseract", path, "-", *options],
            capture_output=True,
            text=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )
        return done.stdout.strip(), None

    return read


READERS = {"inkdigit": inkdigit_reader, "rapidocr": rapidocr_reader, "tesseract": tesseract_reader}


def examples(name, scratch, limit):
    """Each picture's path and right text."""
    if name == "mnist":
        from inkdigit import data

        test = data.mnist().test[:limit]
        for number, pixels in enumerate(test.inputs):
            Image.fromarray(pixels.reshape(28, 28)).save(scratch / f"{number}.png")
        return [(scratch / f"{n}.png", str(label)) for n, label in enumerate(test.labels)]
    folder = Path(os.environ["INKDIGIT_SAMPLES"], "evaluate", "grids" if "12" in name else name)
    with (folder / "labels.csv").open(newline="") as file:
        rows = [(folder / row["file"], row["text"]) for row in csv.DictReader(file)][:limit]
    if name == "12-megapixels":  # for memory: the photos of puzzles, at the size a phone takes
        for path, _ in rows[:2]:
            ImageOps.fit(Image.open(path), (3000, 4000)).save(scratch / path.name, quality=90)
        return [(scratch / path.name, text) for path, text in rows[:2]]
    return rows


def retaken(rows, scratch, seed):
    """The same examples in new photos. They are taken by name, as `retake_folder` takes them."""
    rng, folder = np.random.default_rng(seed), scratch / f"retaken-{seed}"
    folder.mkdir(exist_ok=True)
    for path, _ in sorted(rows):
        retake_file(path, folder / path.name, rng)
    return [(folder / path.name, text) for path, text in rows]


def tighter(crop):
    return ImageOps.crop(crop, (round(0.06 * crop.width), round(0.06 * crop.height)))


def wider(crop):
    return crop.resize((round(1.5 * crop.width), crop.height), Image.Resampling.BICUBIC)


def slanted(crop):
    shear, paper = (1, 0.2, -0.1 * crop.height, 0, 1, 0), int(np.median(crop))
    return crop.transform(crop.size, Image.AFFINE, shear, Image.Resampling.BICUBIC, fillcolor=paper)


def distorted(rows, scratch, distort):
    for path, _ in rows:
        distort(Image.open(path).convert("L")).save(scratch / f"{path.stem}.png")
    return [(scratch / f"{path.stem}.png", text) for path, text in rows]


def is_empty(text):
    return not re.search(r"[\d½]", text)


def score(name, text, truth):
    if name in NUMBERS:
        return float(as_number(text) == as_number(truth))
    text, truth = re.sub(r"\D", "", text), re.sub(r"\D", "", truth)
    return max(1 - edits(text, truth) / len(truth), 0) if name in PAGES else float(text == truth)


def as_number(text):
    return re.sub(r"[^\d½.-]", "", text.replace(",", ".").replace("1/2", "½")).rstrip(".-")


def edits(one, other):
    row = list(range(len(other) + 1))
    for i, a in enumerate(one, 1):
        above, row = row, [i]
        for j, b in enumerate(other):
            row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def run(reader, name, paths, model):
    """The answers, the milliseconds that one takes, and the peak memory in MB."""
    read = READERS[reader](name, model)
    for path in paths[: 8 if name in PAGES else 400]:
        read(path)
    start = time.perf_counter()
    answers = [read(path) for path in paths]
    milliseconds = 1000 * (time.perf_counter() - start) / len(paths)
    who = resource.RUSAGE_CHILDREN if reader == "tesseract" else resource.RUSAGE_SELF
    peak = resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return answers, milliseconds, peak


def report(title, name, rows, options):
    paths, truths = zip(*rows, strict=True)
    ours = None
    for reader in options.readers:
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
            job = process.submit(run, reader, name, paths, options.model)
            answers, milliseconds, peak = job.result()
        scores = [
            score(name, text, truth) for (text, _), truth in zip(answers, truths, strict=True)
        ]
        sure = [right for right, (_, is_sure) in zip(scores, answers, strict=True) if is_sure]
        ours = milliseconds if reader == "inkdigit" else ours
        empty = sum(is_empty(text) for text, _ in answers)
        cells = [title, reader, str(len(rows)), f"{mean(scores):.2%}", str(empty)]
        cells += [f"{len(sure) / len(rows):.1%}", f"{mean(sure):.2%}"] if sure else ["", ""]
        cells += [
            f"{milliseconds:.1f}",
            f"{milliseconds / ours:.1f}" if ours else "",
            f"{peak:.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        for (path, truth), (text, is_sure), right in zip(rows, answers, scores, strict=True):
            if options.errors and right < 1:
                print(f"  {path.name}: {text!r}{' (sure)' * bool(is_sure)} for {truth!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--readers", nargs="+", choices=READERS, default=list(READERS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--limit", type=int, help="read only the first pictures of each set")
    parser.add_argument("--errors", action="store_true", help="list the pictures that were misread")
    parser.add_argument("--model", help="a model other than the shipped one")
    parser.add_argument("--retake", nargs="+", type=int, metavar="SEED", help="read new photos")
    parser.add_argument("--distort", action="store_true", help="cut each crop in three other ways")
    options = parser.parse_args()
    if set(options.sets) != {"mnist"} and "INKDIGIT_SAMPLES" not in os.environ:
        parser.error("set INKDIGIT_SAMPLES to the folder of sample data, or pass --sets mnist")
    print(
        "| Set | Reader | Pictures | Score | Found empty | Sure | Sure and right "
        "| ms | Times ours | Peak MB |"
    )
    print("|---" * 10 + "|")
    for name in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            rows = examples(name, Path(scratch), options.limit)
            if not options.retake:
                report(name, name, rows, options)
            for distort in (tighter, wider, slanted) * options.distort:
                title = f"{name}, {distort.__name__}"
                report(title, name, distorted(rows, Path(scratch), distort), options)
            for seed in options.retake or ():
                report(f"{name}, retaken {seed}", name, retaken(rows, Path(scratch), seed), options)


if __name__ == "__main__":
    main()
