"""Options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from inkdigit.data import ReadOptions
from inkdigit.data.formats.registry import NAMES
from inkdigit.errors import InkdigitError, require
from inkdigit.files import check_writable, unused_name
from inkdigit.training import PRESETS, Changes, recipes

Command = Callable[..., None]


def switch(flag: str, text: str) -> Any:
    """Help would otherwise show <bool> after it, as if it took a value."""
    return Option(flag, metavar="", help=text)


FORMATS = f"{NAMES}, or a folder of pictures"
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file from `inkdigit train`.")]
Data = Annotated[str, Option(metavar="mnist|PATH", help=f"MNIST, or {FORMATS}.")]
DataPath = Annotated[str, Argument(metavar="PATH", help=f"{FORMATS}; or mnist.")]
Preset = Annotated[
    str | None,
    Option(
        "--model",
        metavar="|".join(PRESETS),
        help="The preset to start from; by default cnn for images and mlp for a table.",
    ),
]
Json = Annotated[bool, switch("--json", "Print only JSON, one object a line.")]
Overwrite = Annotated[bool, switch("--overwrite", "Replace output files that exist.")]
Report = Annotated[
    Path | None, Option("--report", metavar="DIR", help="Write figures and an HTML page here.")
]
Threads = Annotated[
    int | None,
    Option(metavar="N", help="Threads to use; by default one for each usable core, up to 8."),
]


def change(kind: Any, panel: str, text: str, *flags: str, choices: Iterable[str] = ()) -> Any:
    described = f"{text}: {', '.join(choices)}." if choices else f"{text}."
    metavar = {bool: "", int: "N", float: "X", str: "NAME" if choices else "TEXT"}.get(kind, "FILE")
    return Annotated[
        kind | None, Option(*flags, metavar=metavar, help=described, rich_help_panel=panel)
    ]


CHANGES = {
    "hidden": change(str, "Network", "Units in each hidden layer, such as 256,64; or none"),
    "activation": change(str, "Network", "Activation", choices=recipes.ACTIVATIONS),
    "start": change(
        str, "Network", "Starting weights of dense layers", choices=recipes.INITIALISERS
    ),
    "dropout": change(float, "Network", "Share of hidden units dropped at each step"),
    "loss": change(str, "Network", "Loss", choices=recipes.LOSSES),
    "optimiser": change(str, "Training", "Optimiser", choices=recipes.OPTIMISERS),
    "momentum": change(float, "Training", "Momentum; for Adam, its first beta"),
    "rate": change(float, "Training", "Learning rate; for one-cycle, its peak"),
    "schedule": change(str, "Training", "Schedule of the rate", choices=recipes.SCHEDULES),
    "epochs": change(int, "Training", "Passes over the data; for cg and lbfgs, iterations"),
    "batch_size": change(int, "Training", "Examples a step; 0 for all", "--batch"),
    "shuffle": change(bool, "Training", "Visit the examples in a new order each epoch"),
    "l2": change(float, "Training", "Adds l2/2 times the squared weights to the mean loss"),
    "holdout": change(float, "Training", "Share that is only scored; 0 trains on every example"),
    "patience": change(
        int,
        "Training",
        "Stop after this many epochs without a lower hold-out loss, and keep the best weights",
        "--early-stopping",
    ),
    "seed": change(int, "Training", "The same seed and threads give the same model"),
}


PANEL = "Reading data (each is worked out unless given)"
READ_OPTIONS = {
    "labels": change(
        str,
        PANEL,
        "Where labels are: a column's name or number, first, last, one-hot columns such as 5-7, "
        "an array, a file; or none",
        "--labels",
        "--label",
    ),
    "images": change(str, PANEL, "The array, file or Parquet column that holds the inputs"),
    "ignore": change(str, PANEL, "Columns to leave out, by name or number, such as name,date"),
    "shape": change(str, PANEL, "Size of an image, such as 28x28 or 32x32x3; or table"),
    "order": change(str, PANEL, "Whether pixels are stored by rows or by columns"),
    "pixel_range": change(str, PANEL, "The pixel values that become 0 and 255, such as 0,16"),
    "label_ten": change(str, PANEL, "What 10 means in labels from 1 to 10: zero, nine or ten"),
}


def offered_as(
    argument: str, offered: dict[str, Any], build: Callable[..., object]
) -> Callable[[Command], Command]:
    """A decorator that shows one argument of a command as several options, and builds it."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**options: Any) -> None:
            built = build(**{name: options.pop(name) for name in offered})
            command(**options, **{argument: built})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != argument]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for name, option in offered.items()
        ]
        vars(with_options)["__signature__"] = inspect.Signature(own + added)
        with_options.__annotations__ = {p.name: p.annotation for p in own + added}
        return with_options

    return decorate


def parse_changes(hidden: str | None, **given: Any) -> Changes:
    return Changes(hidden=sizes(hidden), **given)


def parse_read_options(
    ignore: str | None, shape: str | None, pixel_range: str | None, **given: Any
) -> ReadOptions:
    try:
        ends: Any = tuple(map(float, pixel_range.split(","))) if pixel_range else None
    except ValueError:
        raise InkdigitError(
            f"--pixel-range is two numbers such as 0,16, not {pixel_range!r}"
        ) from None
    try:
        sides = sizes(shape and shape.lower().replace("table", "none").replace("x", ","))
    except InkdigitError:
        raise InkdigitError(f"--shape is a size such as 28x28, or table, not {shape!r}") from None
    names = tuple(name.strip() for name in ignore.split(",")) if ignore else ()
    return ReadOptions(ignore=names, shape=sides, pixel_range=ends, **given)


takes_changes = offered_as("changes", CHANGES, parse_changes)
takes_read_options = offered_as("read_options", READ_OPTIONS, parse_read_options)


def png_path(given: Path | None, usual: str, overwrite: bool, inputs: Iterable[str] = ()) -> Path:
    """Where to draw: the given file, once checked, or else the usual name or a free one like it."""
    given = given or (Path(usual) if overwrite else unused_name(Path(usual)))
    require(given.suffix.lower() == ".png", f"{given}: the picture is a PNG; end its name in .png")
    check_writable(given, overwrite=overwrite, inputs=inputs)
    return given


def sizes(text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    require(not re.search(r",0\d", text), f"write sizes with no comma for thousands, not {text!r}")
    try:
        return () if text.lower() == "none" else tuple(map(int, text.replace(",", " ").split()))
    except ValueError:
        raise InkdigitError(f"expected sizes such as 256,64, not {text!r}") from None
