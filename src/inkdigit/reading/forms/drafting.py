"""Writing a proposed form's file, and the picture that shows its fields."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from inkdigit.errors import require
from inkdigit.files import check_writable, replacing
from inkdigit.files.pages import open_pages
from inkdigit.reading.forms.form import VERSION, Field
from inkdigit.reading.forms.proposal import propose_fields
from inkdigit.reading.overlay import SURE_COLOUR, Label, draw_labels

LABELLED, FLAT = "-fields.png", "-flat.png"  # end the names of the pictures beside a form's file
HEADER = """\
# Rename the fields that you need, and delete the rest. Under a field, you may add lines such as
#   min = 0      step = 0.5          choices = "class.csv"    kind = "id"
#   max = 10     pattern = "####"    required = true          kind = "words"
version = {version}
picture = {picture}
checks = []  # such as ["f1 + f2 == f3", "sum(f4) <= 100"]
"""


@dataclass(frozen=True)
class Draft:
    fields: dict[str, Field]
    labelled: Path  # the picture that shows them


def is_beside_form(path: Path) -> bool:
    """Whether it is one of the pictures that `write_form` makes, and so is no sheet."""
    stems = (path.name.removesuffix(end) for end in (LABELLED, FLAT) if path.name.endswith(end))
    return any(path.with_name(f"{stem}.toml").exists() for stem in stems)


def write_form(picture: Path, out: Path, *, words: bool = False, overwrite: bool = False) -> Draft:
    require(out.suffix.lower() == ".toml", f"{out}: the name must end in .toml")
    labelled, flat = (out.with_name(out.stem + end) for end in (LABELLED, FLAT))
    for path in out, labelled, flat:
        check_writable(path, overwrite=overwrite, inputs=[picture])
    with open_pages(picture) as pages:
        given = pages[0]
    fields, image = propose_fields(given, words=words)
    require(fields, f"{picture}: has no boxes or lines to write in; write its form file by hand")
    if image is not given:
        with replacing(picture := flat, overwrite=overwrite) as draft:
            image.save(draft)
    labels = (
        Label(box.corners, "" if row else name, SURE_COLOUR, is_inside=True)
        for name, field in fields.items()
        for row, box in enumerate(field.boxes)
    )
    with replacing(labelled, overwrite=overwrite) as draft:
        draw_labels(image, labels).save(draft)
    relative = Path(os.path.relpath(picture.resolve(), out.parent.resolve()))
    with replacing(out, overwrite=overwrite) as draft:
        draft.write_text(as_toml(relative, fields), encoding="utf-8")
    return Draft(fields, labelled)


def as_toml(picture: Path, fields: dict[str, Field]) -> str:
    quoted = json.dumps(picture.as_posix(), ensure_ascii=False)  # its strings are TOML's too
    text = HEADER.format(version=VERSION, picture=quoted)
    for name, field in fields.items():
        key = name if name.isascii() else f'"{name}"'
        text += f"\n[fields.{key}]\nbox = {list(field.box)}\n"
        text += f"rows = {field.rows}\n" * (field.rows > 1)
    return text
