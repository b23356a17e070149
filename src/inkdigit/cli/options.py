"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from inkdigit.errors import InkdigitError
from inkdigit.training import Changes, recipes

Command = Callable[..., None]

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file from `inkdigit train`.")]
Data = Annotated[str, Option(metavar="mnist|PATH", help="MNIST, or IDX files.")]
Json = Annotated[bool, Option("--json", help="Print only JSON, one object a line.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace output files that exist.")]
Threads = Annotated[
    int | None, Option(help="Threads to use; by default one for each usable core, up to 8.")
]


def change(kind: Any, panel: str, text: str, *flags: str, choices: Iterable[str] = ()) -> Any:
    described = f"{text}: {', '.join(choices)}." if choices else f"{text}."
    return Annotated[kind | None, Option(*flags, help=described, rich_help_panel=panel)]


CHANGES = {
    "hidden": change(str, "Network", "Units in each hidden layer, such as 256,64; or none"),
    "activation": change(str, "Network", "Activation", choices=recipes.ACTIVATIONS),
    "start": change(str, "Network", "Starting weights of dense layers", choices=recipes.STARTS),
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
    "holdout": change(float, "Training", "Share of the training data that is only scored"),
    "patience": change(
        int,
        "Training",
        "Stop after this many epochs without a lower hold-out loss, and keep the best weights",
        "--early-stopping",
    ),
    "seed": change(int, "Training", "The same seed and threads give the same model"),
}


def takes_changes(command: Command) -> Command:
    """Offer a command's `changes` argument as one option for each field of `Changes`."""

    @functools.wraps(command)
    def with_changes(**options: Any) -> None:
        given = {name: options.pop(name) for name in CHANGES}
        given["hidden"] = sizes(given["hidden"])
        command(changes=Changes(**given), **options)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "changes"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in CHANGES.items()
    ]
    vars(with_changes)["__signature__"] = inspect.Signature(own + added)
    with_changes.__annotations__ = {p.name: p.annotation for p in own + added}
    return with_changes


def sizes(text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    try:
        return () if text.lower() == "none" else tuple(map(int, text.replace(",", " ").split()))
    except ValueError:
        raise InkdigitError(f"expected sizes such as 256,64, not {text!r}") from None
