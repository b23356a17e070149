"""A form as the page holds it: its file's keys, with the files that they name beside them."""

import io
import zipfile
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from copy import deepcopy
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import tomlkit
from pydantic import BaseModel, ConfigDict
from pydantic import Field as Limits

from inkdigit.errors import naming, parsing, require
from inkdigit.reading import Form, open_pages
from inkdigit.reading.forms.form import MAX_CELLS, VERSION, form_of
from inkdigit.reading.forms.proposal import propose_fields
from inkdigit.reading.forms.stack import sample_of
from inkdigit.reading.forms.syntax import read_keys
from inkdigit.web.guards import MAX_UPLOAD_BYTES
from inkdigit.web.sheets import as_jpeg, shrunk
from inkdigit.web.uploads import File, all_on_disk, on_disk

Keys = dict[str, Any]
Name = Annotated[str, Limits(min_length=1, max_length=255)]

MAX_FILES = 200  # in a form's zip


class NamedField(BaseModel):
    model_config = ConfigDict(extra="allow")  # its other keys are judged as in a form's file

    name: Name


class FormRequest(BaseModel):
    name: Name
    picture: Name | list[Name]
    page: int = 1
    checks: list[str] = []
    fields: Annotated[list[NamedField], Limits(max_length=MAX_CELLS)]
    files: list[File]

    @property
    def keys(self) -> Keys:
        fields = {field.name: field.model_extra for field in self.fields}
        require(fields, "the form has no fields; draw a box on its picture")
        require(len(fields) == len(self.fields), "two fields have the same name")
        page = {"page": self.page} if self.page > 1 else {}
        top = {"version": VERSION, "picture": self.picture, **page, "checks": self.checks}
        return top | {"fields": fields}

    @property
    def contents(self) -> dict[str, bytes]:
        return {file.name: file.content for file in self.files}

    def form(self) -> Form:
        return form_from(self.keys, self.contents)

    def zipped(self) -> bytes:
        """Its file, with the picture and the lists. It is saved even if it has faults."""
        keys = renamed(self.keys, {name: bare(name) for name in self.contents})
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr(f"{bare(self.name)}.toml", tomlkit.dumps(keys))
            for name in named_files(self.keys):
                archive.writestr(bare(name), self.contents[name])
        return file.getvalue()


def bare(path: str) -> str:
    return PureWindowsPath(path).name  # which knows both kinds of slash


def tables_in(keys: Keys) -> list[tuple[Any, Any]]:
    """Each table or list that names a file, and the key or the index under which it does."""
    fields, pictures = keys.get("fields"), keys.get("picture")
    own = fields.values() if isinstance(fields, dict) else ()
    places = [(keys, "picture"), *((field, "choices") for field in own if isinstance(field, dict))]
    listed = enumerate(pictures) if isinstance(pictures, list) else ()
    return [
        *((pictures, index) for index, name in listed if isinstance(name, str)),
        *((table, key) for table, key in places if isinstance(table.get(key), str)),
    ]


def named_files(keys: Keys) -> list[str]:
    return list(dict.fromkeys(table[key] for table, key in tables_in(keys)))


def renamed(keys: Keys, names: Mapping[str, object]) -> Keys:
    """Only files that were sent may be named, so no form can reach one of the server's."""
    keys = deepcopy(keys)
    for table, key in tables_in(keys):
        require(table[key] in names, f"{table[key]} is missing")
        table[key] = str(names[table[key]])
    return keys


def form_from(keys: Keys, contents: Mapping[str, bytes]) -> Form:
    with all_on_disk(contents) as paths:
        return form_of(renamed(keys, paths), Path())


def proposed(files: Sequence[File], words: bool) -> Keys:
    with ExitStack() as stack:
        opened = [stack.enter_context(open_pages(io.BytesIO(f.content), f.name)) for f in files]
        sheets = sample_of([(n, page) for n, own in enumerate(opened) for page in range(len(own))])
        require(sheets, "choose some sheets of the form")
        proposal = propose_fields([shrunk(opened[n][page]) for n, page in sheets], words=words)
    names = [files[n].name + f", page {page + 1}" * (page > 0) for n, page in sheets]
    keys = {"picture": "form.jpg", "fields": {n: f.keys for n, f in proposal.fields.items()}}
    form = for_page("form", keys, {"form.jpg": as_jpeg(proposal.picture)})
    return {"form": form, "misfits": [names[index] for index in proposal.misfits]}


def opened(files: Iterable[File]) -> Keys:
    """From a form's files, loose or zipped: the `form`, or the names that are `missing`."""
    contents = {bare(name): content for file in files for name, content in unpacked(file).items()}
    found = [name for name in contents if name.lower().endswith(".toml")]
    require(len(found) == 1, "choose one form's .toml file, with its picture and its lists")
    with on_disk(contents[found[0]], found[0]) as path, naming(path):
        keys = read_keys(path)
        names = {name: bare(name) for name in named_files(keys)}
        require(len({*names.values()}) == len(names), "names two files that have the same name")
    if missing := [name for name in names.values() if name not in contents]:
        return {"missing": missing}
    keys, own = renamed(keys, names), {name: contents[name] for name in names.values()}
    with naming(found[0]):
        form_from(keys, own)
    return {"form": for_page(Path(found[0]).stem, keys, own)}


def unpacked(file: File) -> dict[str, bytes]:
    if not file.name.lower().endswith(".zip"):
        return {file.name: file.content}
    with parsing(file.name), zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and "MACOSX" not in m.filename]
        has_form = any(member.filename.lower().endswith(".toml") for member in members)
        require(has_form, "holds no form; to read the photos in it, unzip it first")
        size = sum(member.file_size for member in members)
        require(len(members) <= MAX_FILES and size <= MAX_UPLOAD_BYTES, "is too large for a form")
        return {member.filename: archive.read(member) for member in members}


def for_page(name: str, keys: Keys, contents: Mapping[str, bytes]) -> Keys:
    page, checks = keys.get("page", 1), keys.get("checks", [])
    previews, is_booklet = [], isinstance(keys["picture"], list)
    for file in keys["picture"] if is_booklet else [keys["picture"]]:
        with open_pages(io.BytesIO(contents[file]), file) as pages:
            for index in range(len(pages)) if is_booklet else [page - 1]:
                preview = b64encode(as_jpeg(shrunk(image := pages[index]))).decode()
                previews.append({"picture": preview, "size": image.size})
    return {
        "name": name,
        "picture": keys["picture"],
        "page": page,
        "checks": checks if isinstance(checks, list) else [checks],
        "fields": [{"name": each, **own} for each, own in keys["fields"].items()],
        "files": [{"name": n, "content": b64encode(c).decode()} for n, c in contents.items()],
        "previews": previews,
    }
