"""Crops of real handwriting, varied so that they can be shown many times."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
from PIL import Image

from inkdigit.nn import Array
from inkdigit.reading.recognition.crops import HEIGHT, trimmed
from inkdigit.reading.recognition.notation import END, LETTER, MARK
from inkdigit.reading.training.packing import WIDEST, Labelled
from inkdigit.reading.training.synthesis import paper
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import existing
from inkdigit.training import Augmentation

MOST_ALIKE = 60  # crops of one text; a few fees fill whole registers
UNSEEN_REGISTERS = "lectaurep-riant-4", "lectaurep-random-set-2"  # kept to fit the confidence
UNSEEN_WORDS = 10  # and so is one writer of words in this many
WOBBLE = Augmentation(shift=0.025, rotation=2.5, scale=0.07, elastic=0.016)


def load_real(folder: Path, *, unseen: bool = False) -> list[Labelled]:
    """Numbers, words and ditto marks from French registers, and German words."""
    crops, counts = [], Counter[str]()
    for row, picture in labelled(folder / "lectaurep.zip"):
        text = row["text"]
        counts[text] += row["page"].startswith(UNSEEN_REGISTERS) == unseen
        if row["page"].startswith(UNSEEN_REGISTERS) != unseen or counts[text] > MOST_ALIKE:
            continue
        if row["kind"] != "number":
            crops.append(Labelled(picture, (MARK if row["kind"] == "mark" else letters(text)) + END))
        elif re.fullmatch(r"\d+([.,]\d+)?\.?", text):  # a space may stand for a printed rule
            crops.append(Labelled(picture, text + END))
    words = list(labelled(folder / "dhsd-words.zip"))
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


def varied(crop: Labelled, rng: Rng) -> Labelled:
    """Bent a little, wider or narrower, and squeezed if it would not fit in an example."""
    picture = trimmed(crop.picture) if rng.maybe(0.85) else crop.picture
    height, width = picture.shape
    width = min(round(width * rng.uniform(0.75, 1.25) * 2 * HEIGHT / height), 2 * WIDEST)
    method = cv2.INTER_AREA if height > 2 * HEIGHT else cv2.INTER_CUBIC
    large = cv2.resize(picture, (max(width, 2), 2 * HEIGHT), interpolation=method)
    return crop._replace(picture=WOBBLE.apply(large[None, :, :, None], rng.arrays)[0, :, :, 0])


def worn(crop: Labelled, rng: Rng) -> Labelled:
    """`varied`, and then as another pen, slant, paper and camera would have given it."""
    picture = varied(crop, rng).picture
    slant = rng.gauss(-0.1, 0.2)
    shear = np.array([[1, -slant, slant * HEIGHT], [0, 1, 0]])
    picture = cv2.warpAffine(picture, shear, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    if rng.maybe(0.3):
        picture = cv2.erode(picture, np.ones((2, 2), np.uint8))
    ink = np.maximum(1 - picture / np.float32(max(np.median(picture), 1)), 0)
    layers = [ink / max(ink.max(), 0.05)]
    if rng.maybe(0.2):
        layers.append(paper.ruling(ink.shape, 1.7 * HEIGHT, 1.3 * HEIGHT, rng.maybe(0.5), rng) / 2)
    if rng.maybe(0.15):
        layers.append(paper.security_print(ink.shape, rng) * rng.uniform(0.05, 0.2))
    return crop._replace(picture=paper.photograph(layers, rng.triangular(0.3, 1.8, 0.3), rng))
