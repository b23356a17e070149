"""A checked workbook's numbers, cut from their photos, as the folder that fine-tuning takes."""

import csv
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from inkdigit.errors import InkdigitError, naming, require
from inkdigit.reading import Box, Cell, open_pages
from inkdigit.reading.quantities import NUMBER
from inkdigit.reading.straightening import upright_piece
from inkdigit.reading.training.fine_tuning import FEWEST, LONGEST
from inkdigit.spreadsheets.checked import Checked, Source
from inkdigit.spreadsheets.entries import digest_of

MARGIN = 0.1  # of a cell's height, as writing often touches its edge


def is_example(text: str) -> bool:
    """Whether fine-tuning takes it as a label."""
    return bool(NUMBER.fullmatch(text)) and len(text) <= LONGEST


def write_crops(workbook: Path, folder: Path) -> None:
    rows = []
    for number, (text, crop) in enumerate(examples_in(workbook)):
        crop.save(folder / f"{number}.png")
        rows.append((f"{number}.png", text))
    require(
        len(rows) >= FEWEST,
        f"{workbook}: has {len(rows)} numbers that were corrected or confirmed; "
        f"fine-tuning takes {FEWEST} or more",
    )
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("file", "text"), *rows])


def examples_in(workbook: Path) -> Iterator[tuple[str, Image.Image]]:
    for source, corrections in Checked.load(workbook).pages.items():
        with naming(workbook):
            require(
                all(each.corners for each in corrections),
                "does not say where its cells lie; make a new one with read --corrections first",
            )
        if usable := [each for each in corrections if is_example(each.text) and not each.doubt]:
            with open_pages(photo_of(source, workbook)) as pages:
                image = pages[source.page - 1]
            for each in usable:
                cell = Cell(each.text, 1, Box.around(each.corners), each.corners)
                yield each.text, upright_piece(image, cell, 0, MARGIN)


def photo_of(source: Source, workbook: Path) -> Path:
    for path in Path(source.file), workbook.parent / source.file:
        if path.is_file() and source.digest in ("", digest_of(path)):
            return path
    raise InkdigitError(
        f"{workbook}: {source.file} is missing or has changed; run this where the photos were read"
    )
