"""Made-up forms, each with a stack of photographed sheets. Writes them as forms.py reads them:

python benchmarks/form_generator.py FOLDER [COUNT]
"""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sheets import HEADINGS, handwritten, photograph, printed, random_number, stamp

WIDTH, HEIGHT, MARGIN = 1100, 1500, 80
SHEETS = 5
LABELS = (*HEADINGS, "Adults", "Visitors", "Boxes sold", "Returned", "Room", "Litres", "Hours")
LABELS += ("Spoiled", "Deposit", "Balance", "Crates", "Distance", "Members", "Absent", "Rainfall")
PROSE = (
    "write each number clearly and hand this sheet to the office before the end of the day; "
    "keep one copy for your own records, and sign it below when every total has been checked"
)
WORDS = PROSE.split()
COLOURS = (0, 0, 0), (0, 0, 0), (30, 60, 150), (20, 110, 60), (190, 50, 40), (120, 120, 120)
PAPERS = (255, 255, 255), (255, 255, 255), (255, 245, 200), (215, 235, 245), (250, 220, 225)


class MadeUpForm:
    """Sections of boxes, combs, underlines, bare columns and grids, one under another."""

    def __init__(self, rng):
        self.rng, self.fields = rng, {}  # each field's box, rows, and digit boxes
        self.text, self.rules, self.shade = np.zeros((3, HEIGHT, WIDTH), np.float32)
        self.labels = list(rng.permutation(LABELS))
        self.size, self.thickness = int(rng.integers(19, 27)), int(rng.integers(1, 4))
        self.colour, self.paper = rng.choice(COLOURS), rng.choice(PAPERS)
        self.is_shaded = rng.random() < 0.4
        stamp(
            self.text, printed(f"{rng.choice(LABELS)} return, form {rng.integers(99)}", 40), 80, 90
        )
        y = self.sentence(145)
        sections = self.boxes, self.combs, self.underlines, self.bare_column, self.grid
        for section in rng.permutation(sections)[:3]:
            if y < HEIGHT - 480:
                y = self.sentence(section(y) + 35)
        self.sentence(HEIGHT - 70)

    def sentence(self, y):
        start = self.rng.integers(len(WORDS) - 11)
        line = " ".join(WORDS[start : start + self.rng.integers(6, 12)]).capitalize()
        stamp(self.text, printed(line, self.size - 2), MARGIN, y)
        return y + 45

    def rectangle(self, x, y, width, height, shade=0.0):
        cv2.rectangle(self.rules, (x, y, width + 1, height + 1), 1.0, self.thickness)
        self.shade[y : y + height, x : x + width] = shade * self.is_shaded

    def labelled(self, y, width, height, gap):
        """Yields the name and the box of each of a few fields, having printed its label."""
        x = int(self.rng.integers(300, 520))
        for _ in range(self.rng.integers(2, 5)):
            stamp(self.text, printed(label := self.labels.pop(), self.size), MARGIN, y + height / 2)
            yield label.lower().replace(" ", "_"), (x, y, width, height)
            y += height + gap

    def boxes(self, y):
        width, height = self.rng.integers((150, 48), (330, 75)).tolist()
        for name, box in self.labelled(y, width, height, int(self.rng.choice([0, 18]))):
            self.rectangle(*box, shade=0.1)
            self.fields[name] = box, 1, 0
        return box[1] + height

    def combs(self, y):
        count, tooth, height = self.rng.integers((3, 38, 48), (7, 60, 66)).tolist()
        for name, box in self.labelled(y, count * tooth, height, int(self.rng.choice([0, 18]))):
            for n in range(count):
                self.rectangle(box[0] + n * tooth, box[1], tooth, height)
            self.fields[name] = box, 1, count
        return box[1] + height

    def underlines(self, y):
        width, step = int(self.rng.integers(200, 400)), int(self.rng.choice([1, 7]))
        for name, box in self.labelled(y, width, 58, 8):
            for x in range(box[0], box[0] + width, step):
                cv2.line(self.rules, (x, box[1] + 46), (x + 2, box[1] + 46), 1.0, 2)
            self.fields[name] = box, 1, 0
        return box[1] + 58

    def bare_column(self, y):
        """Its rows have no rules between them."""
        width, height = self.rng.integers((130, 44), (220, 60)).tolist()
        for name, box in self.labelled(y, width, height, 0):
            self.fields[name] = box, 1, 0
        self.rectangle(box[0], y, width, box[1] + height - y)
        return box[1] + height

    def grid(self, y):
        columns, width, height = self.rng.integers((2, 120, 42), (5, 180, 56)).tolist()
        rows = int(min(self.rng.integers(3, 13), (HEIGHT - 190 - y) // height - 1))
        for column in range(columns + 1):
            x = MARGIN + column * width
            for row in range(rows + 1):
                self.rectangle(x, y + row * height, width, height, 0.25 * (not row * column))
                if row and not column:
                    stamp(
                        self.text,
                        printed(f"Day {row}", self.size),
                        x + 12,
                        y + (row + 0.5) * height,
                    )
            if column:
                label = self.labels.pop()
                stamp(self.text, printed(label, 20), x + 10, y + height / 2)
                box = x, y + height, width, rows * height
                self.fields[label.lower().replace(" ", "_")] = box, rows, 0
        return y + (rows + 1) * height

    def picture(self, pen=0.0):
        """In colour, from 0 to 1."""
        tinted = np.maximum(self.rules, self.shade)[..., None] * (1 - self.colour / 255)
        written = np.multiply.outer(pen, (0.95, 0.85, 0.55))
        return self.paper / 255 * (1 - tinted) * (1 - 0.9 * self.text[..., None]) * (1 - written)

    def filled(self):
        """One sheet's handwriting, and its texts by field and row."""
        rng, pen, texts = self.rng, np.zeros((HEIGHT, WIDTH), np.float32), {}
        for name, ((x, y, width, height), rows, teeth) in self.fields.items():
            for row in range(rows):
                text = random_number(rng.integers(1, 4), rng) * int(rng.random() > 0.12)
                text = "".join(map(str, rng.integers(0, 10, teeth))) if teeth and text else text
                parts = list(text) if teeth else [text] * bool(text)
                for n, part in enumerate(parts):
                    ink = handwritten(part, min(height / rows, 56) * rng.uniform(0.5, 0.66), rng)
                    room = width / len(parts)
                    left = x + n * room + (room - ink.shape[1]) * rng.uniform(0.2, 0.7)
                    stamp(pen, ink, left, y + (row + rng.uniform(0.42, 0.58)) * height / rows)
                texts[name, row + 1] = text
        return pen * rng.uniform(0.45, 0.95), texts

    def photo(self, pen):
        """Each channel is photographed in the same way."""
        seed, channels = self.rng.integers(2**32), np.moveaxis(self.picture(pen), 2, 0)
        ink = (1 - channels).astype(np.float32)
        return np.dstack([photograph(each, np.random.default_rng(seed)) for each in ink])


def write_stack(folder, seed, sheets=SHEETS):
    form = MadeUpForm(np.random.default_rng(seed))
    (folder / "sheets").mkdir(parents=True)
    Image.fromarray((250 * form.picture()).astype(np.uint8)).save(folder / "form.jpg", quality=90)
    lines = ['picture = "form.jpg"']
    for name, (box, rows, _) in form.fields.items():
        lines += ["", f"[fields.{name}]", f"box = {list(box)}", f"rows = {rows}"]
    (folder / "form.toml").write_text("\n".join(lines) + "\n")
    with (folder / "truth.csv").open("w", newline="") as file:
        (truth := csv.writer(file)).writerow(["file", "row", "field", "text"])
        for number in range(1, sheets + 1):
            pen, texts = form.filled()
            Image.fromarray(form.photo(pen)).save(folder / "sheets" / f"{number}.jpg", quality=90)
            truth.writerows((f"{number}.jpg", row, name, t) for (name, row), t in texts.items())
    return folder


if __name__ == "__main__":
    for index in range(int(sys.argv[2]) if len(sys.argv) > 2 else 10):
        write_stack(Path(sys.argv[1], f"form-{index:03}"), index)
