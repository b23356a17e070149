"""Checked sheets, as the page sends them back, and the files that are made of them."""

import csv
import hashlib
import io
import zipfile
from collections import Counter
from collections.abc import Sequence

from PIL import Image
from pydantic import Base64Bytes, BaseModel

from inkdigit.batches.rows import rows_of
from inkdigit.errors import require
from inkdigit.reading import Box, Cell, Reader, open_pages
from inkdigit.reading.training.fine_tuning import FEWEST
from inkdigit.spreadsheets import WRITERS, Entry
from inkdigit.spreadsheets.entries import crop
from inkdigit.spreadsheets.examples import is_example
from inkdigit.web.review import StoredSheet, with_twins

CROPS_FOLDER = "checked-crops"


class SheetWithCrops(StoredSheet):
    digest: str = ""  # of its file
    crops: tuple[tuple[Box, Base64Bytes], ...] = ()  # of the cells that a workbook shows

    def entry(self, reader: Reader) -> Entry:
        crops = {box: thumbnail(content) for box, content in self.crops}
        return Entry(self.corrected(reader).page, crops, self.error, self.digest)


class CheckedCrop(BaseModel):
    text: str
    crop: Base64Bytes


def picture(content: bytes) -> Image.Image:
    with open_pages(io.BytesIO(content), "a crop") as pages:
        return pages[0]


def thumbnail(content: bytes) -> bytes:
    image = picture(content)
    return crop(image, Cell("", 0, Box(0, 0, *image.size)), margin=0)


def spreadsheet(sheets: Sequence[SheetWithCrops], suffix: str, reader: Reader) -> bytes:
    rows = with_twins((sheet.entry(reader), sheet.title) for sheet in sheets)
    entries = (entry for entry, _ in rows_of(rows, reader.form))
    WRITERS[suffix](entries, file := io.BytesIO(), reader.form)
    return file.getvalue()


def crops_folder(examples: Sequence[CheckedCrop]) -> dict[str, bytes]:
    """The files that `fine-tune` takes. Names follow content, so that folders can be merged."""
    require(examples, "no numbers are checked yet; confirm or correct some first")
    files, rows, seen = {}, [("file", "text")], Counter[str]()
    for example in examples:
        require(not example.text or is_example(example.text), "a label is not a number")
        seen[stem := hashlib.sha256(example.crop).hexdigest()[:16]] += 1
        name = f"{stem}-{seen[stem]}.png" if seen[stem] > 1 else f"{stem}.png"
        picture(example.crop).save(png := io.BytesIO(), "PNG")
        files[name] = png.getvalue()
        rows.append((name, example.text))
    csv.writer(labels := io.StringIO()).writerows(rows)
    return {"labels.csv": labels.getvalue().encode()} | files


def enough_to_learn(examples: Sequence[CheckedCrop]) -> list[CheckedCrop]:
    """Fine-tuning takes a set that is mostly blank for one that was left unlabelled."""
    numbers = [each for each in examples if each.text]
    chosen = numbers + [each for each in examples if not each.text][: len(numbers) // 2]
    require(
        len(chosen) >= FEWEST,
        f"Learning takes {FEWEST} checked numbers or more, and there are {len(chosen)} so far.",
    )
    return chosen


def crops_zip(examples: Sequence[CheckedCrop]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in crops_folder(examples).items():
            archive.writestr(f"{CROPS_FOLDER}/{name}", content)
    return file.getvalue()
