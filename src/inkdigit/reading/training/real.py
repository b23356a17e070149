"""Crops of real handwriting. A tenth of the writers are held out, to fit the confidence."""

import csv
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from zipfile import ZipFile

import cv2
import numpy as np
from PIL import Image

from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.recognition.crops import HEIGHT, PAPER, normalised
from inkdigit.reading.recognition.notation import END, LETTER, MARK
from inkdigit.reading.training.packing import Labelled

HELD_OUT = 10  # one writer in this many
HELD_OUT_REGISTERS = "lectaurep-riant-4", "lectaurep-random-set-2"  # their pages share clerks
MOST_ALIKE = 30  # crops of one text; a few fees and years fill whole sources
NUMBER = re.compile(r"-?\d+([.,/]\d+)*\.?")  # in other labels, a space may stand for a rule
LONGEST_WORD = 9  # letters; a longer word is cut, since squeezed it would look like no writing
STROKE = np.ones((15, 15), np.uint8)  # wider than any stroke in these crops
LOWEST_CHARACTER = 15  # pixels; the loops of a smaller one are blotted
THINNEST = 0.3  # of its length; a bare stroke may be a digit that lost its hairlines
SPECK = 0.3  # of the tallest character; a longer mark is part of one
# Runs that are longer than any stroke, level and upright, each with the give that a tilt needs.
RULES = (np.ones((1, 21)), np.ones((2, 1))), (np.ones((27, 1)), np.ones((1, 3)))
FAINT = 0.3  # of the darkest ink; anything fainter does not show where the writing is
STRAY_INK = 0.025  # the share of the ink that may lie above the writing, and below
LOWEST_WRITING = 0.28  # of a cell's height


@dataclass(frozen=True)
class Packs:
    """The folder of real handwriting that docs/reader.md describes, and which part of it to use."""

    NAMES: ClassVar = (
        *("bhmsds.npz", "hwd1000.npz", "saral.npz", "swiss.npz", "pendigits.json.gz"),
        *("copiste.zip", "dhsd-words.zip", "lab-cells.zip", "lectaurep.zip", "poilus.zip"),
    )

    folder: Path
    held_out: bool = False

    def takes(self, writer: str) -> bool:
        return (zlib.crc32(writer.encode()) % HELD_OUT == 0) == self.held_out

    def path(self, name: str) -> Path:
        require((self.folder / name).is_file(), f"{self.folder / name}: no such file")
        return self.folder / name

    def rows(self, name: str) -> Iterator[tuple[dict[str, str], Array]]:
        with ZipFile(self.path(name)) as archive:
            for row in csv.DictReader(io.StringIO(archive.read("labels.csv").decode())):
                yield row, np.asarray(Image.open(archive.open(row["file"])).convert("L"))

    def numbers(self, name: str) -> list[Labelled]:
        return capped(
            Labelled(picture, row["text"] + END, writer=row["group"])
            for row, picture in self.rows(name)
            if self.takes(row["group"]) and NUMBER.fullmatch(row["text"])
        )

    def registers(self) -> list[Labelled]:
        """Numbers, words and ditto marks from French notaries' registers."""
        crops = []
        for row, picture in self.rows("lectaurep.zip"):
            text, page = row["text"], row["page"]
            label = {"number": text, "mark": MARK}.get(row["kind"], letters(text))
            is_usable = row["kind"] != "number" or NUMBER.fullmatch(text)
            if is_usable and page.startswith(HELD_OUT_REGISTERS) == self.held_out:
                crops.append(Labelled(picture, label + END, writer=page))
        return capped(crops)

    def words(self) -> list[Labelled]:
        """German words on white, with their own letters as their text."""
        return [
            Labelled(picture, row["text"], writer=row["writer"])
            for row, picture in self.rows("dhsd-words.zip")
            if self.takes(row["writer"])
        ]

    def digits(self, name: str) -> list[Labelled]:
        """Where a file names no writers, each picture counts as one's."""
        with np.load(self.path(name)) as file:
            images, labels, writers = file["images"], file["labels"], file.get("writers")
        return [
            Labelled(image, f"{label}{END}", writer=name if writers is None else str(writers[i]))
            for i, (image, label) in enumerate(zip(images, labels, strict=True))
            if self.takes(str(i if writers is None else writers[i]))
        ]


def capped(crops: Iterable[Labelled]) -> list[Labelled]:
    """Short numbers and words are few in kind, so they are all kept."""
    counts, kept = Counter[str](), []
    for crop in crops:
        counts[crop.text] += len(re.findall(r"\d", crop.text)) > 2
        if counts[crop.text] <= MOST_ALIKE:
            kept.append(crop)
    return kept


def letters(text: str) -> str:
    return END.join(LETTER * len(word) for word in text.split())


def first_letters(words: Iterable[Labelled]) -> Iterator[Labelled]:
    for word in words:
        text = word.text[:LONGEST_WORD].strip()
        if re.fullmatch(r"[^\W\d]+", text):
            left, *_, right = np.flatnonzero(word.picture.min(axis=0) < 200)
            right = left + (right - left) * len(text) // len(word.text)
            picture = word.picture[:, max(left - 6, 0) : right + 6]
            yield word._replace(picture=picture, text=letters(text) + END)


def with_box(cell: Labelled) -> Labelled:
    """With the rows that its writing takes up, leaving aside its rules and its edges."""
    ink = normalised(cell.picture) - PAPER
    rules = (cv2.morphologyEx(cv2.dilate(ink, give), cv2.MORPH_OPEN, run) for run, give in RULES)
    ink = cv2.subtract(ink, np.maximum(*rules))
    edge = min(ink.shape[1] // 8, 3)
    ink = ink[:, edge : ink.shape[1] - edge]
    weights = np.interp(range(HEIGHT), [0, 4, HEIGHT - 5, HEIGHT - 1], [0.3, 1, 1, 0.3])
    above = np.cumsum(np.maximum(ink - FAINT * ink.max(), 0).sum(axis=1) * weights)
    top, bottom = np.searchsorted(above, above[-1] * np.array([STRAY_INK, 1 - STRAY_INK]))
    middle, half = (top + bottom + 1) / 2, max(bottom - top + 3, LOWEST_WRITING * HEIGHT) / 2
    return cell._replace(box=np.array([0, (middle - half) / HEIGHT, 1, (middle + half) / HEIGHT]))


def ink_of(picture: Array) -> Array:
    """Light on black, cut to the ink."""
    ink = cv2.morphologyEx(picture, cv2.MORPH_BLACKHAT, STROKE)
    ink = cv2.convertScaleAbs(ink, alpha=255 / max(int(ink.max()), 1))
    x, y, width, height = cv2.boundingRect((ink > FAINT * 255).view(np.uint8))
    return ink[y : y + max(height, 1), x : x + max(width, 1)]


def characters_in(crop: Labelled) -> Iterator[tuple[str, Array]]:
    """Each with its ink, if the crop comes apart into one component for each."""
    ink = cv2.morphologyEx(crop.picture, cv2.MORPH_BLACKHAT, STROKE)
    mask = cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[1]
    _, components, boxes, _ = cv2.connectedComponentsWithStats(mask)
    left, top, width, height, _ = boxes.T
    side, end = ink.shape
    is_inside = (left > 0) & (top > 0) & (left + width < end) & (top + height < side)
    is_large = np.maximum(width, height) > SPECK * (height * is_inside).max()
    found, text = np.flatnonzero(is_inside & is_large), "".join(filter(str.isalnum, crop.text))
    if not 0 < len(found) == len(text) or (width[found] > 1.3 * height[found]).any():
        return
    if text.isdigit() and height[found].min() < height[found].max() / 2:
        return
    for index, character in zip(found[np.argsort(left[found])], text, strict=True):
        pixels = (components == index).view(np.uint8)
        short, long = sorted(cv2.minAreaRect(cv2.findNonZero(pixels))[1])
        if height[index] >= LOWEST_CHARACTER and short >= THINNEST * long:
            own = (ink * cv2.dilate(pixels, np.ones((3, 3))))[top[index] - 1 :, left[index] - 1 :]
            own = own[: height[index] + 2, : width[index] + 2]
            yield character, cv2.convertScaleAbs(own, alpha=255 / int(own.max()))
