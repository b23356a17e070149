"""Writing a proposed form's file, and the picture that shows its fields."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from inkdigit.errors import require
from inkdigit.files import check_writable, replacing
from inkdigit.files.pages import open_pages
from inkdigit.reading.forms.fields import Field
from inkdigit.reading.forms.form import VERSION
from inkdigit.reading.forms.proposal import propose_fields
from inkdigit.reading.forms.stack import sample_of
from inkdigit.reading.overlay import SURE_COLOUR, Label, draw_labels

LABELLED, FLAT = "-fields.png", "-flat.png"  # end the names of the pictures beside a form's file
HEADER = """\
# Rename the fields that you need, and delete the rest. Under a field, you may add lines such as
#   min = 0      step = 0.5          choices = "class.csv"    kind = "id"
#   max = 10     pattern = "####"    required = true          kind = "words"
#   digits = 3   options = ["A", "B", "C"]                    kind = "tick"
version = {version}
picture = {picture}
checks = []  # such as ["f1 + f2 == f3", "sum(f4) <= 100"]
"""


@dataclass(frozen=True)
class ProposedForm:
    fields: dict[str, Field]
    labelled: Path  # the picture that shows them
    sheets: int  # that it was made from
    misfits: list[str]  # the sheets that are of another form, or of another page


def is_beside_form(path: Path) -> bool:
    """Whether it is one of the pictures that `write_form` makes, and so is no sheet."""
    stems = (path.name.removesuffix(end) for end in (LABELLED, FLAT) if path.name.endswith(end))
    return any(path.with_name(f"{stem}.toml").exists() for stem in stems)


def write_form(
    pictures: Sequence[Path], out: Path, *, words: bool = False, overwrite: bool = False
) -> ProposedForm:
    """From the pages of these files: one sheet, blank or filled, or better, several filled ones."""
    require(out.suffix.lower() == ".toml", f"{out}: the name must end in .toml")
    labelled, flat = (out.with_name(out.stem + end) for end in (LABELLED, FLAT))
    for path in out, labelled, flat:
        check_writable(path, overwrite=overwrite, inputs=pictures)
    sheets = sample_of([(path, page) for path in pictures for page in range(count_pages(path))])
    require(sheets, "there are no sheets to make a form from")
    proposal = propose_fields([page_of(*sheet) for sheet in sheets], words=words)
    cure = "write its form file by hand"
    require(proposal.fields, f"{pictures[0]}: has no boxes or lines to write in; {cure}")
    picture, page = (flat, 0) if proposal.source is None else sheets[proposal.source]
    if proposal.source is None:
        with replacing(flat, overwrite=overwrite) as draft:
            proposal.picture.save(draft)
    labels = (
        Label(box.corners, "" if row else name, SURE_COLOUR, is_inside=True)
        for name, field in proposal.fields.items()
        for row, box in enumerate(field.boxes)
    )
    with replacing(labelled, overwrite=overwrite) as draft:
        draw_labels(proposal.picture, labels).save(draft)
    relative = Path(os.path.relpath(picture.resolve(), out.parent.resolve()))
    with replacing(out, overwrite=overwrite) as draft:
        draft.write_text(as_toml(relative, page + 1, proposal.fields), encoding="utf-8")
    misfits = [sheets[index] for index in proposal.misfits]
    names = [f"{path}" + f", page {page + 1}" * (page > 0) for path, page in misfits]
    return ProposedForm(proposal.fields, labelled, len(sheets) - len(misfits), names)


def count_pages(path: Path) -> int:
    with open_pages(path) as pages:
        return len(pages)


def page_of(path: Path, index: int) -> Image.Image:
    with open_pages(path) as pages:
        return pages[index]


def as_toml(picture: Path, page: int, fields: dict[str, Field]) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    quoted = json.dumps(picture.as_posix(), ensure_ascii=False) + f"\npage = {page}" * (page > 1)
    text = HEADER.format(version=VERSION, picture=quoted)
    for name, field in fields.items():
        key = name if name.isascii() else f'"{name}"'
        text += f"\n[fields.{key}]\n"
        text += "".join(f"{key} = {json.dumps(value)}\n" for key, value in field.keys.items())
    return text
