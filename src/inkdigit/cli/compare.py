"""`inkdigit compare`"""

from pathlib import Path
from typing import Annotated, Any, get_args, get_type_hints

from typer import Argument, Exit, Option

from inkdigit import data as datasets
from inkdigit import experiments
from inkdigit.cli.console import INTERRUPTED, note, progress_bar, show_json
from inkdigit.cli.options import (
    Data,
    Json,
    Overwrite,
    Preset,
    Threads,
    png_path,
    sizes,
    takes_changes,
    takes_read_options,
)
from inkdigit.cli.reproduce import StageDisplay, show_table
from inkdigit.errors import InkdigitError
from inkdigit.experiments.comparison import SETTINGS
from inkdigit.experiments.options import flag
from inkdigit.files import write_bytes
from inkdigit.training import Changes
from inkdigit.training.recipes import named

BY_FLAG = {flag(name).removeprefix("--"): name for name in SETTINGS}
CHART = "comparison.png"
BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}


@takes_changes
@takes_read_options
def compare(
    changes: Changes,
    read_options: datasets.ReadOptions,
    setting: Annotated[str, Argument(metavar="SETTING", help=f"One of {', '.join(BY_FLAG)}.")],
    values: Annotated[list[str], Argument(metavar="VALUE...", help="The values to try.")],
    seeds: Annotated[int, Option(metavar="N", help="How many runs for each value.")] = 3,
    data: Data = "mnist",
    preset: Preset = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE.png",
            help="Where to draw the chart; by default comparison.png, or a free name like it.",
        ),
    ] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Train with each value of one setting and several seeds, for one table and one chart."""
    name = named("setting", setting, BY_FLAG)
    texts = values if name == "hidden" else " ".join(values).replace(",", " ").split()
    parsed = [value_of(name, text) for text in texts]
    dataset = datasets.load(data, read_options)
    png_path(out, CHART, overwrite, dataset.files)
    with progress_bar() as progress:
        comparison = experiments.compare(
            dataset,
            name,
            parsed,
            seeds=seeds,
            preset=preset,
            changes=changes,
            threads=threads,
            observer=StageDisplay(progress),
        )
    if as_json:
        for value, trials in comparison.trials.items():
            accuracies = [trial and trial.accuracy for trial in trials]
            show_json({"setting": setting, "value": value, "holdout_accuracies": accuracies})
    else:
        show_table(comparison.table())
    for line in comparison.notes:
        note(line)
    if comparison.trials:
        out = out or png_path(None, CHART, overwrite)  # another run may have taken the name
        write_bytes(out, comparison.chart().png, overwrite=overwrite)
        note(f"Drew the chart in {out}")
    if comparison.interrupted:
        note("Interrupted; these figures are for the runs that finished.")
        raise Exit(INTERRUPTED)


def value_of(name: str, text: str) -> Any:
    if name == "hidden":
        return sizes(text)
    kind = str if name == "model" else get_args(get_type_hints(Changes)[name])[0]
    if kind is bool:
        return named("value", text, BOOLEANS)
    try:
        return kind(text)
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise InkdigitError(f"{flag(name)} takes {wanted}, not {text!r}") from None
