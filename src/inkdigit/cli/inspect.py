"""`inkdigit inspect`"""

from pathlib import Path
from typing import Annotated, Any

from rich import box
from rich.table import Table
from typer import Option

from inkdigit import data
from inkdigit.cli.console import show, show_json
from inkdigit.cli.options import DataPath, Json, Overwrite, png_path, takes_read_options
from inkdigit.data.dataset import in_words
from inkdigit.data.formats.table import listed
from inkdigit.escaping import printable
from inkdigit.files import write_bytes
from inkdigit.report.samples import sample_grid

MOST_CLASSES = 60  # --json lists them all


@takes_read_options
def inspect(
    read_options: data.ReadOptions,
    path: DataPath,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE.png",
            help="Where to draw the samples; by default samples.png, or a free name like it.",
        ),
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Tell how a data set is understood, and draw a labelled grid of its images."""
    dataset = data.load(path, read_options)
    summary, has_images = dataset.summary(), len(dataset.train.shape) == 3
    if not as_json:
        describe(summary)
    if has_images:
        out = png_path(out, "samples.png", overwrite, dataset.files)
        write_bytes(out, sample_grid(dataset), overwrite=overwrite)
    if as_json:
        show_json(summary | {"grid": str(out) if has_images else None})
    else:
        show(f"Drew samples in {out}" if has_images else "A table has no images to draw.")


def describe(summary: dict[str, Any]) -> None:
    counts, classes = summary["class_counts"], summary["classes"]
    for split, count in summary["examples"].items():
        unlabelled = "" if split in counts else ", with no labels"
        show(f"{'Examples' if split == 'all' else split.title()}: {count:,}{unlabelled}")
    show(f"Shape: {in_words(summary['shape'])}")
    show("Range: {:.4g} to {:.4g}".format(*summary["range"]))
    if summary["features"]:
        show(f"Columns: {listed(summary['features'])}")
    for decision in summary["notes"]:
        show(decision)
    if not classes:
        return
    show(f"Classes: {len(classes):,}")
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in "class", *counts:
        table.add_column(heading.replace("all", "count").title(), justify="right", overflow="fold")
    for label, *row in zip(classes[:MOST_CLASSES], *counts.values(), strict=False):
        table.add_row(printable(label), *(f"{count:,}" for count in row))
    if len(classes) > MOST_CLASSES:
        table.add_row("...")
    show(table)
