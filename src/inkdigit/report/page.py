"""A report: PNG files, and one page that holds them all and needs nothing else."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inkdigit.files import check_folder_writable, check_writable, write_bytes
from inkdigit.report.steps import Step

PAGE = "index.html"
FIGURES = "[0-9][0-9]-*.png"


@dataclass(frozen=True)
class Figure:
    name: str  # part of the file's name
    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png


@dataclass(frozen=True)
class ReportTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    links: Sequence[str] = ()  # if given, where each row's first cell leads

    def _repr_html_(self) -> str:
        return rendered("cell.html", parts=[self])


@dataclass(frozen=True)
class Stepper:
    """Pictures to look at one at a time, cut from a sheet that holds them all."""

    sheet: bytes
    height: int
    width: int
    classes: Sequence[str]
    examples: Sequence[tuple[int, int, float]]  # label, prediction and confidence


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    parts: Sequence[Figure | ReportTable | Stepper | Step] = ()


def check_folder(folder: str | Path, *, overwrite: bool = False) -> None:
    """Fail now, before any long work, if a report could not or should not be written there."""
    check_folder_writable(folder := Path(folder))
    for path in *folder.glob(PAGE), *folder.glob(FIGURES):
        check_writable(path, overwrite=overwrite)


def rendered(template: str, **values: object) -> str:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    templates.filters["address"] = lambda png: f"data:image/png;base64,{b64encode(png).decode()}"
    return templates.get_template(template).render(values)


def write_page(
    folder: str | Path, title: str, sections: Iterable[Section], *, overwrite: bool = False
) -> Path:
    """Write the figures and the page, and give the page's path."""
    folder, sections = Path(folder), list(sections)
    check_folder(folder, overwrite=overwrite)
    page = rendered("page.html", title=title, sections=sections)

    figures = [part for section in sections for part in section.parts if isinstance(part, Figure)]
    files = {f"{n:02}-{figure.name}.png": figure.png for n, figure in enumerate(figures, 1)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (files | {PAGE: page.encode(errors="replace")}).items():
        write_bytes(folder / name, content, overwrite=overwrite)
    return folder / PAGE
