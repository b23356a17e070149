"""How well stacks of forms are read, with their boxes given or proposed, and what a sheet costs.

    INKDIGIT_SAMPLES=FOLDER python benchmarks/forms.py [--cost] [--errors] [--retake SEED...]
    python benchmarks/forms.py --generated COUNT [--seed FIRST] [--sheets COUNT]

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
import numpy as np
from form_generator import SHEETS, write_stack
from retaking import takes
from threadpoolctl import threadpool_limits

from inkdigit.errors import InkdigitError
from inkdigit.reading import Form, Reader, open_pages
from inkdigit.reading.forms.drafting import write_form

STACKS = "class-list", "creased-tally", "digit-boxes", "exam-cover"  # those of "forms"
SETS = "forms", "misses/forms"
FOUND = 0.5  # the intersection over union from which a proposed box is the true one
COLUMNS = "Stack | Numbers | Right | Right and sure | Of the sure, right | False alarms"
COLUMNS += (
    " | Lost with no flag | Refused | Right, unedited | Fields proposed | Not in the truth | Unused"
)


def stacks_in(folder):
    return sorted(form.parent for form in folder.glob("*/form.toml"))


def photos_in(folder):
    for path in sorted((folder / "sheets").iterdir()):
        with open_pages(path) as pages:
            yield path.name, pages[0]


def fields_in(photos, form):
    """By file, or None where the sheet is refused."""
    reader, found = Reader(form=form), {}
    for name, image in photos:
        try:
            found[name] = reader.read_page(image).fields
        except InkdigitError:
            found[name] = None
    return found


def truths_in(folder, sheets):
    """Each true text, with the cell that was read in its place."""
    with (folder / "truth.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["text"] != "?" and row["file"] in sheets]
    for row in rows:
        fields = sheets[row["file"]]
        yield row, fields and fields[row["field"]][int(row["row"]) - 1]


def is_right(cell, truth):
    return truth["text"] not in ("", "#") and cell.text.replace(",", ".") == truth["text"]


def score_stack(folder, first=None, on_error=lambda *_: None, *, with_proposal=False):
    photos = list(photos_in(folder))[:first]
    sheets = fields_in(photos, Form.load(folder / "form.toml"))
    score, truths = Counter(refused=[*sheets.values()].count(None)), [*truths_in(folder, sheets)]
    for truth, cell in truths:
        is_number = truth["text"] not in ("", "#")
        score["numbers" if is_number else "others"] += 1
        if cell:
            score["right"] += is_right(cell, truth)
            score["right and sure"] += is_right(cell, truth) and cell.sure
            score["sure"] += cell.sure and cell.kind == "number"
            score["lost"] += is_number and cell.sure and cell.kind != "number"
            score["false alarms"] += not is_number and not cell.sure
            if not is_right(cell, truth) and (is_number or cell.kind == "number"):
                on_error(folder.name, *truth.values(), "read as", cell.marked_text)
    return score + score_unedited(folder, photos, truths) if with_proposal else score


def proposed_from(pictures):
    with tempfile.TemporaryDirectory() as scratch:
        write_form(pictures, out := Path(scratch, "form.toml"))
        return Form.load(out)


def score_unedited(folder, photos, truths):
    """With the file that `inkdigit form SHEETS` writes. A cell is known by its place in a photo."""
    form = proposed_from([folder / "sheets" / name for name, _ in photos])
    sheets, score, wanted = fields_in(photos, form), Counter(fields=len(form.fields)), set()
    for truth, true_cell in (pair for pair in truths if pair[1]):
        fields = sheets[truth["file"]] or {}
        cells = [(name, cell) for name, own in fields.items() for cell in own]
        shares = [shared_area(true_cell.corners, cell.corners) for _, cell in cells]
        if max(shares, default=0) >= FOUND:
            name, cell = cells[np.argmax(shares)]
            wanted.add(name)
            score["unedited"] += is_right(cell, truth)
    read = [fields for fields in sheets.values() if fields]
    used = {name for fields in read for name, own in fields.items() if any(c.text for c in own)}
    others = form.fields.keys() - wanted
    return score + Counter(others_proposed=len(others), unused=len(others - used))


def shared_area(one, other):
    """As a share of the smaller, since a box round a line to write on may have any size."""
    one, other = np.float32(one), np.float32(other)
    smaller = max(min(cv2.contourArea(one), cv2.contourArea(other)), 1)
    return cv2.intersectConvexConvex(one, other)[0] / smaller


def overlap(a, b):
    width = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    shared = max(width, 0) * max(min(a.y + a.height, b.y + b.height) - max(a.y, b.y), 0)
    return shared / (a.width * a.height + b.width * b.height - shared)


def score_proposal(folder):
    """From the form's own picture alone."""
    true = Form.load(folder / "form.toml").boxes.values()
    proposed = proposed_from([folder / "form.jpg"]).boxes.values()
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
    def share(part, whole):
        return f"{s[part] / s[whole]:.1%}" if s[whole] else ""

    cells = name, s["numbers"], share("right", "numbers"), share("right and sure", "numbers")
    cells += (
        share("right and sure", "sure"),
        share("false alarms", "others"),
        s["lost"],
        s["refused"],
    )
    if s["fields"]:
        cells += share("unedited", "numbers"), s["fields"], s["others_proposed"], s["unused"]
    return f"| {' | '.join(map(str, cells))} |"


def report(title, stacks, options):
    total, on_error = Counter(), print if options.errors else lambda *_: None
    for stack in stacks:
        total += (score := score_stack(stack, None, on_error, with_proposal=not options.given))
        print(row_of(stack.name, score), flush=True)
    print(row_of(f"all of {title}", total))
    return total


def generated(seeds, sheets):
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            yield write_stack(Path(scratch, f"form-{seed}"), seed, sheets)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cost", action="store_true", help="time --form against --table instead")
    parser.add_argument("--errors", action="store_true", help="list each cell that is misread")
    parser.add_argument("--given", action="store_true", help="do not propose the forms too")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--retake", nargs="+", type=int, metavar="SEED", help="read new photos")
    parser.add_argument("--generated", type=int, metavar="COUNT", help="read made-up forms instead")
    parser.add_argument("--seed", type=int, default=1000, help="of the first made-up form")
    parser.add_argument("--sheets", type=int, default=SHEETS, help="of each made-up form")
    options = parser.parse_args()
    if not options.generated and "INKDIGIT_SAMPLES" not in os.environ:
        parser.error("set INKDIGIT_SAMPLES to the folder of sample data")
    samples = Path(os.environ.get("INKDIGIT_SAMPLES", ""), "evaluate")
    threadpool_limits(1)
    cv2.setNumThreads(1)
    if options.cost:
        for folder in (stack for name in options.sets for stack in stacks_in(samples / name)):
            images = [image for _, image in photos_in(folder)]
            readers = Reader(form=Form.load(folder / "form.toml")), Reader(table=True)
            form, table = (seconds_a_sheet(reader, images) for reader in readers)
            print(f"{folder.name}: --form {form:.2f} s, --table {table:.2f} s, {form / table:.2f}x")
        return
    print(f"| {COLUMNS} |\n" + "|---" * (COLUMNS.count("|") + 1) + "|")
    if options.generated:
        seeds = range(options.seed, options.seed + options.generated)
        report("them", generated(seeds, options.sheets), options)
        return
    folders = (
        take for name in options.sets for take in takes(samples / name, name, options.retake)
    )
    totals = [report(title, stacks_in(folder), options) for title, folder in folders]
    print(row_of("all", sum(totals, Counter())))


if __name__ == "__main__":
    main()
