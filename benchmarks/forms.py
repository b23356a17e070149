"""How well real stacks of forms are read, and their boxes proposed, and what a sheet costs.

    INKDIGIT_SAMPLES=FOLDER python benchmarks/forms.py [--cost] [--errors] [--retake SEED...]

The labels are model-labelled. A number is right if its text is exactly the label's, in its field.
"""

import argparse
import csv
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
from retaking import takes
from threadpoolctl import threadpool_limits

from inkdigit.errors import InkdigitError
from inkdigit.reading import Form, Reader, open_pages
from inkdigit.reading.forms.drafting import write_form

STACKS = "class-list", "creased-tally", "digit-boxes", "exam-cover"  # those of "forms"
SETS = "forms", "misses/forms"
FOUND = 0.5  # the intersection over union from which a proposed box is the true one


def stacks_in(folder):
    return sorted(form.parent for form in folder.glob("*/form.toml"))


def photos_in(folder):
    for path in sorted((folder / "sheets").iterdir()):
        with open_pages(path) as pages:
            yield path.name, pages[0]


def score_stack(folder, first=None, on_error=lambda *_: None):
    reader, score = Reader(form=Form.load(folder / "form.toml")), Counter()
    with (folder / "truth.csv").open(encoding="utf-8") as file:
        truths = [row for row in csv.DictReader(file) if row["text"] != "?"]
    for name, image in list(photos_in(folder))[:first]:
        try:
            fields = reader.read_page(image).fields
        except InkdigitError:
            fields = None
        for truth in (row for row in truths if row["file"] == name):
            is_number = truth["text"] not in ("", "#")
            score["numbers" if is_number else "others"] += 1
            if fields:
                cell = fields[truth["field"]][int(truth["row"]) - 1]
                is_right = is_number and cell.text.replace(",", ".") == truth["text"]
                score["right"] += is_right
                score["right and sure"] += is_right and cell.sure
                score["sure"] += cell.sure and cell.kind == "number"
                score["lost"] += is_number and cell.sure and cell.kind != "number"
                score["false alarms"] += not is_number and not cell.sure
                if not is_right and (is_number or cell.kind == "number"):
                    on_error(folder.name, *truth.values(), "read as", cell.marked_text)
    return score


def overlap(a, b):
    width = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    shared = max(width, 0) * max(min(a.y + a.height, b.y + b.height) - max(a.y, b.y), 0)
    return shared / (a.width * a.height + b.width * b.height - shared)


def score_proposal(folder):
    true = Form.load(folder / "form.toml").boxes.values()
    with tempfile.TemporaryDirectory() as scratch:
        write_form(folder / "form.jpg", out := Path(scratch, "form.toml"))
        proposed = Form.load(out).boxes.values()
    found = sum(any(overlap(box, each) >= FOUND for each in proposed) for box in true)
    return Counter(boxes=len(true), found=found, proposed=len(proposed))


def seconds_a_sheet(reader, images):
    """Processor time on one thread, once the reader is warm."""
    reader.read_page(images[0])
    start = time.process_time()
    for image in images:
        reader.read_page(image)
    return (time.process_time() - start) / len(images)


def row_of(name, s):
    shares = (s["right"], s["numbers"]), (s["right and sure"], s["numbers"])
    shares += (s["right and sure"], s["sure"]), (s["false alarms"], s["others"])
    cells = [f"{part / whole:.1%}" if whole else "" for part, whole in shares]
    boxes = f"{s['found']} of {s['boxes']}, among {s['proposed']}"
    return f"| {name} | {s['numbers']} | {' | '.join(cells)} | {s['lost']} | {boxes} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cost", action="store_true", help="time --form against --table instead")
    parser.add_argument("--errors", action="store_true", help="list each cell that is misread")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--retake", nargs="+", type=int, metavar="SEED", help="read new photos")
    options = parser.parse_args()
    if "INKDIGIT_SAMPLES" not in os.environ:
        parser.error("set INKDIGIT_SAMPLES to the folder of sample data")
    samples = Path(os.environ["INKDIGIT_SAMPLES"], "evaluate")
    threadpool_limits(1)
    cv2.setNumThreads(1)
    if options.cost:
        for folder in (stack for name in options.sets for stack in stacks_in(samples / name)):
            images = [image for _, image in photos_in(folder)]
            readers = Reader(form=Form.load(folder / "form.toml")), Reader(table=True)
            form, table = (seconds_a_sheet(reader, images) for reader in readers)
            print(f"{folder.name}: --form {form:.2f} s, --table {table:.2f} s, {form / table:.2f}x")
        return
    on_error = print if options.errors else lambda *_: None
    print("| Stack | Numbers | Right | Right and sure | Of the sure, right | False alarms ", end="")
    print("| Lost with no flag | Boxes proposed |\n" + "|---" * 8 + "|")
    for name in options.sets:
        for title, folder in takes(samples / name, name, options.retake):
            total = Counter()
            for stack in stacks_in(folder):
                total += (score := score_stack(stack, on_error=on_error) + score_proposal(stack))
                print(row_of(stack.name, score), flush=True)
            print(row_of(f"all of {title}", total))


if __name__ == "__main__":
    main()
