"""Crops of real handwriting. Some sources are left out of training, to fit the confidence."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
from PIL import Image

from inkdigit.data import Examples
from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.recognition.notation import END, LETTER, MARK
from inkdigit.reading.training.packing import Labelled

MOST_ALIKE = 60  # crops of one text; a few fees fill whole registers
UNSEEN_REGISTERS = "lectaurep-riant-4", "lectaurep-random-set-2"  # kept to fit the confidence
UNSEEN_WORDS = 10  # and so is one writer of words in this many
LONGEST_WORD = 9  # letters; a longer word is cut, since squeezed it would look like no writing
STROKE = np.ones((15, 15), np.uint8)  # wider than any stroke in the registers
DIGIT_SIDE = 64  # pixels; the height of the registers' crops
LOWEST_DIGIT = 17  # pixels; the loops of a smaller one are blotted
THINNEST = 0.3  # of its length; a bare stroke may be a digit that lost its hairlines
SPECK = 0.3  # of the tallest digit; a longer mark is part of a digit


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
        text = row["text"][:LONGEST_WORD].strip()
        if (row["writer"] in writers) == unseen and re.fullmatch(r"[^\W\d]+", text):
            left, *_, right = np.flatnonzero(picture.min(axis=0) < 200)
            right = left + (right - left) * len(text) // len(row["text"])
            crops.append(Labelled(picture[:, max(left - 6, 0) : right + 6], letters(text) + END))
    return crops


def single_digits(crops: Iterable[Labelled]) -> Examples:
    """The digits of those numbers that come apart into one component for each; light on dark."""
    images, labels = [], []
    for picture, text, _ in crops:
        ink = cv2.morphologyEx(picture, cv2.MORPH_BLACKHAT, STROKE)
        mask = cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[1]
        _, components, boxes, _ = cv2.connectedComponentsWithStats(mask)
        left, top, width, height, _ = boxes.T
        side, end = picture.shape
        is_inside = (left > 0) & (top > 0) & (left + width < end) & (top + height < side)
        is_large = np.maximum(width, height) > SPECK * (height * is_inside).max()
        found, digits = np.flatnonzero(is_inside & is_large), re.findall(r"\d", text)
        if len(found) != len(digits) or not digits or height[found].min() < height[found].max() / 2:
            continue
        if (width[found] > 1.3 * height[found]).any():  # two digits, joined
            continue
        for component, digit in zip(found[np.argsort(left[found])], digits, strict=True):
            pixels = (components == component).view(np.uint8)
            short, long = sorted(cv2.minAreaRect(cv2.findNonZero(pixels))[1])
            if height[component] < LOWEST_DIGIT or short < THINNEST * long:
                continue
            own = ink * cv2.dilate(pixels, np.ones((3, 3)))
            own = own[top[component] - 1 :, left[component] - 1 :]
            images.append(np.pad(own, (0, DIGIT_SIDE))[:DIGIT_SIDE, :DIGIT_SIDE])
            labels.append(int(digit))
    return Examples(np.stack(images), np.array(labels))


def labelled(path: Path) -> Iterator[tuple[dict[str, str], Array]]:
    with ZipFile(existing(path)) as archive:
        for row in csv.DictReader(io.StringIO(archive.read("labels.csv").decode())):
            yield row, np.asarray(Image.open(archive.open(row["file"])).convert("L"))


def letters(text: str) -> str:
    return END.join(LETTER * len(word) for word in text.split())


def existing(path: Path) -> Path:
    require(path.is_file(), f"{path}: no such file")
    return path
