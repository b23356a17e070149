"""A made-up quiz cover, and photographs of it filled in. Writes the manual's sample:

python benchmarks/form_sheets.py docs/quiz
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sheets import handwritten, photograph, printed, stamp

SIZE = 620, 760  # rows and columns
ID_BOX, ID_DIGITS = (260, 170, 264, 60), 6
MARK_BOXES = {name: (50 + 132 * i, 370, 132, 80) for i, name in enumerate(["q1", "q2", "q3", "q4"])}
BOXES = {"student": ID_BOX, **MARK_BOXES, "total": (578, 370, 132, 80)}
CLASS = {f"0{41700 + 37 * n}": (f"Student {n}", "AB"[n % 2]) for n in range(1, 9)}


def blank():
    """Ink from 0 to 1."""
    page = np.zeros(SIZE, np.float32)
    stamp(page, printed("Weekly quiz: cover sheet", 40), 50, 60)
    stamp(page, printed("Write one digit of your number in each box.", 22), 50, 120)
    stamp(page, printed("Student number", 24), 50, 200)
    stamp(page, printed("For the examiner: each question is out of ten.", 22), 50, 290)
    stamp(page, printed("Keep this sheet on top of your answers, and do not fold it.", 22), 50, 520)
    stamp(page, printed("Form Q4, second edition", 18), 500, 575)
    x, y, width, height = ID_BOX
    for left in range(x, x + width, width // ID_DIGITS):
        cv2.rectangle(page, (left, y, width // ID_DIGITS + 1, height), 0.9, 2)
    for name, (x, y, width, height) in list(BOXES.items())[1:]:
        cv2.rectangle(page, (x, y - 44, width + 1, 45), 0.9, 2)
        cv2.rectangle(page, (x, y, width + 1, height), 0.9, 2)
        stamp(page, printed(name.replace("q", "Question ").capitalize(), 21), x + 12, y - 24)
    return page


def filled(texts, rng):
    page = blank()
    for text, (name, (x, y, width, height)) in zip(texts, BOXES.items(), strict=True):
        parts = list(text) if name == "student" else [text]
        for index, part in enumerate(parts):
            ink, room = 0.75 * handwritten(part, rng.uniform(28, 36), rng), width / len(parts)
            left = x + index * room + (room - ink.shape[1]) * rng.uniform(0.3, 0.7)
            stamp(page, ink, left, y + height * rng.uniform(0.42, 0.58))
    return page


def random_texts(rng):
    marks = rng.integers(0, 11, len(MARK_BOXES))
    return [rng.choice(list(CLASS)), *map(str, marks), str(marks.sum())]


def write_form(folder):
    """The blank sheet, the class list and the form's file, whose path this gives."""
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray((245 * (1 - blank())).astype(np.uint8)).save(folder / "blank.png")
    rows = [("id", "name", "group"), *((number, *rest) for number, rest in CLASS.items())]
    (folder / "class.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    lines = ['picture = "blank.png"', 'checks = ["q1 + q2 + q3 + q4 == total"]']
    for name, box in BOXES.items():
        rules = {"student": ['choices = "class.csv"', "required = true"], "total": []}
        lines += ["", f"[fields.{name}]", f"box = {list(box)}"]
        lines += rules.get(name, ["min = 0", "max = 10", "step = 0.5"])
    (folder / "quiz.toml").write_text("\n".join(lines) + "\n")
    return folder / "quiz.toml"


def write_sample(folder):
    """The second photo is sideways, the third is added wrongly, and the last repeats the first."""
    write_form(folder)
    rng, numbers = np.random.default_rng(0), list(CLASS)
    marks = ["7 9 10 6 32", "5 07 8 4 24", "8 6 9 7 31", "10 8.5 6 3 27.5"]
    pages = [filled([numbers[n], *own.split()], rng) for n, own in enumerate(marks)]
    (folder / "photos").mkdir(exist_ok=True)
    for number, page in enumerate([*pages, pages[0]], 1):
        photo = np.rot90(photograph(page, rng), int(number == 2))
        Image.fromarray(photo).save(folder / "photos" / f"{number}.jpg", quality=70)


if __name__ == "__main__":
    write_sample(Path(sys.argv[1]))
