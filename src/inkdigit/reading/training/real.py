"""Crops of real handwriting. Some sources are left out of training, to fit the confidence."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image

from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.recognition.notation import END, LETTER, MARK
from inkdigit.reading.training.packing import Labelled

MOST_ALIKE = 60  # crops of one text; a few fees fill whole registers
UNSEEN_REGISTERS = "lectaurep-riant-4", "lectaurep-random-set-2"  # kept to fit the confidence
UNSEEN_WORDS = 10  # and so is one writer of words in this many


def register_crops(folder: Path, *, unseen: bool = False) -> list[Labelled]:
    """Numbers, words and ditto marks from French notaries' registers."""
    crops, counts = [], Counter[str]()
    for row, picture in labelled(folder / "lectaurep.zip"):
        text = row["text"]
        counts[text] += row["page"].startswith(UNSEEN_REGISTERS) == unseen
        if row["page"].startswith(UNSEEN_REGISTERS) != unseen or counts[text] > MOST_ALIKE:
            continue
        if row["kind"] != "number":
            crops.append(
                Labelled(picture, (MARK if row["kind"] == "mark" else letters(text)) + END)
            )
        elif re.fullmatch(r"\d+([.,]\d+)?\.?", text):  # a space may stand for a printed rule
            crops.append(Labelled(picture, text + END))
    return crops


def word_crops(folder: Path, *, unseen: bool = False) -> list[Labelled]:
    """German words, on white."""
    crops, words = [], list(labelled(folder / "dhsd-words.zip"))
    writers = sorted({row["writer"] for row, _ in words})[::UNSEEN_WORDS]
    for row, picture in words:
        if (row["writer"] in writers) == unseen and row["text"].isalpha() and len(row["text"]) < 13:
            columns = np.flatnonzero(picture.min(axis=0) < 200)
            own = picture[:, max(columns[0] - 6, 0) : columns[-1] + 6]
            crops.append(Labelled(own, letters(row["text"]) + END))
    return crops


def labelled(path: Path) -> Iterator[tuple[dict[str, str], Array]]:
    with ZipFile(existing(path)) as archive:
        for row in csv.DictReader(io.StringIO(archive.read("labels.csv").decode())):
            yield row, np.asarray(Image.open(archive.open(row["file"])).convert("L"))


def letters(text: str) -> str:
    return END.join(LETTER * len(word) for word in text.split())


def existing(path: Path) -> Path:
    require(path.is_file(), f"{path}: no such file")
    return path
