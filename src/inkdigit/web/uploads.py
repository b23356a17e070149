"""Files that the page sends. Their names are only ever shown, and never opened."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.errors import InkdigitError


class File(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=255)]
    content: Base64Bytes


@contextmanager
def all_on_disk(files: Mapping[str, bytes]) -> Iterator[dict[str, Path]]:
    """For code that takes paths. Its errors name each file as the user knows it."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{number}.upload") for number, name in enumerate(files)}
        for name, path in paths.items():
            path.write_bytes(files[name])
        try:
            yield paths
        except InkdigitError as error:
            message = in_plain_words(error)
            for name, path in paths.items():
                message = message.replace(str(path), name)
            raise InkdigitError(message) from None


@contextmanager
def on_disk(content: bytes, name: str) -> Iterator[Path]:
    with all_on_disk({name: content}) as paths:
        yield paths[name]


def in_plain_words(error: InkdigitError) -> str:
    """Without what a library said of a damaged file, which helps only a programmer."""
    return re.sub(r"(is damaged or cut short) \(.*", r"\1", str(error), flags=re.DOTALL)
