"""A clerk's whole job from the shell, with the real reader. Whatever it misreads is corrected."""

import csv
import json
import math
import tomllib

import openpyxl

NAMES = "q1", "q2", "q3", "q4", "total"
TRUTH = {"2.jpg": ["5", "07", "8", "4", "24"], "3.jpg": ["8", "6", "9", "7", "31"]}


def set_up(inkdigit, quiz):
    """Keeps and names the proposed fields that hold the marks."""
    assert inkdigit("form", "blank.png", "--out", "new.toml").returncode == 0
    wanted, new = (tomllib.loads((quiz / name).read_text()) for name in ("quiz.toml", "new.toml"))
    lines = [f"picture = {json.dumps(new['picture'])}", f"checks = {json.dumps(wanted['checks'])}"]
    for name in NAMES:
        place = wanted["fields"][name]["box"]
        boxes = (each["box"] for each in new["fields"].values())
        box = min(boxes, key=lambda box: math.dist(box, place))
        lines += [f"[fields.{name}]", f"box = {box}"]
    (quiz / "new.toml").write_text("\n".join(lines))


def correct(path):
    """Doubts on To check, and any error that was not flagged on Numbers."""
    book, read = openpyxl.load_workbook(path), openpyxl.load_workbook(path, data_only=True)
    for _, typed, right, _, _, field, file, *_ in book["To check"].iter_rows(min_row=2):
        if field.value:
            typed.value, right.value = TRUTH[file.value[-5:]][NAMES.index(field.value)], "x"
    for row in book["Numbers"].iter_rows(min_row=2):
        for cell, truth in zip(row[4:], TRUTH[row[0].value[-5:]], strict=True):
            if cell.data_type != "f" and read["Numbers"][cell.coordinate].value != float(truth):
                cell.value = float(truth)
    book.save(path)


def test_set_up_read_correct_add_a_batch_and_end_with_the_truth(quiz, inkdigit):
    def read(photos, out, *options):
        paths = (f"photos/{name}" for name in photos)
        done = inkdigit(
            "read", *paths, "--form", "new.toml", "--workers", 1, "--out", out, *options
        )
        assert (done.returncode, "no place" in done.stderr) == (0, False), done.stderr

    set_up(inkdigit, quiz)
    read(["3.jpg"], "one.xlsx")
    correct(quiz / "one.xlsx")
    read(TRUTH, "two.xlsx", "--corrections", "one.xlsx")
    listed = openpyxl.load_workbook(quiz / "two.xlsx")["To check"]["G"]
    assert "photos/3.jpg" not in [cell.value for cell in listed]
    correct(quiz / "two.xlsx")
    read(TRUTH, "marks.csv", "--corrections", "two.xlsx")
    with (quiz / "marks.csv").open(encoding="utf-8-sig") as file:
        assert [row[2:] for row in csv.reader(file)][1:] == [
            ["ok", "", *TRUTH["2.jpg"], ""],
            ["check", "q1 + q2 + q3 + q4 == total", *TRUTH["3.jpg"], ""],
        ]
