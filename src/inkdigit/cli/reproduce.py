"""`inkdigit reproduce`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import rich.table
from rich import box
from rich.progress import Progress
from typer import Argument, Exit, Option

from inkdigit import data as datasets
from inkdigit import experiments, models, report
from inkdigit.cli.console import COMPILING, INTERRUPTED, note, progress_bar, show, show_json
from inkdigit.cli.options import (
    Json,
    Overwrite,
    Report,
    Threads,
    change,
    offered_as,
    takes_changes,
    takes_read_options,
)
from inkdigit.errors import require
from inkdigit.escaping import printable
from inkdigit.experiments import EXPERIMENTS, Options, Result, StageObserver
from inkdigit.experiments.options import flag
from inkdigit.experiments.tricks import LADDER
from inkdigit.files import check_writable
from inkdigit.nn import Array
from inkdigit.training import Changes, History
from inkdigit.training.recipes import named

SECONDS_A_LINE = 10
PANEL = "Experiment"
OPTIONS = {
    "train_examples": change(int, PANEL, "How many examples to train on"),
    "holdout_examples": change(int, PANEL, "How many to hold out"),
    "test_examples": change(int, PANEL, "How many to test on"),
    "lambda_": change(float, PANEL, "Regularisation: L2 times the number of examples", "--lambda"),
    "spread": change(float, PANEL, "A Gaussian start's deviation, or a uniform one's limit"),
    "weights": change(
        list[Path],
        PANEL,
        "Trained weights, as .mat or a model file; repeat it if each matrix has a file",
    ),
    "threshold": change(float, PANEL, "online-sgd: stop when the summed error moves by less"),
    "image": change(str, PANEL, "online-sgd: a training image for the report, as CLASS:NUMBER"),
    "seeds": change(int, PANEL, "relu-softmax: how many seeds to average"),
    "rungs": change(str, PANEL, "tricks: the rungs to run, with commas between", choices=LADDER),
}


def parse_options(
    weights: list[Path] | None, image: str | None, rungs: str | None, **given: Any
) -> Options:
    if image is not None:
        label, _, number = image.rpartition(":")
        require(
            label and number.isdecimal(), f"--image is CLASS:NUMBER, such as 7:12, not {image!r}"
        )
        given["image"] = label, int(number)
    if weights:
        given["weights"] = experiments.load_weights(*weights)
    return Options(rungs=tuple(rungs.replace(",", " ").split()) if rungs else None, **given)


@takes_read_options
@takes_changes
@offered_as("options", OPTIONS, parse_options)
def reproduce(
    options: Options,
    changes: Changes,
    read_options: datasets.ReadOptions,
    name: Annotated[
        str | None, Argument(metavar="NAME|all", help="Leave it out for a list.")
    ] = None,
    data: Annotated[
        str | None, Option(metavar="mnist|PATH", help="Other data than the original's.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="PATH", help="Save the model here; for all, in this folder.")
    ] = None,
    folder: Report = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Run a classic experiment, and show its measured figures beside the published ones."""
    if name is None:
        return show_list(as_json)
    chosen = named(
        "experiment",
        name,
        {n: [e] for n, e in EXPERIMENTS.items()} | {"all": [*EXPERIMENTS.values()]},
    )
    is_all = len(chosen) > 1
    require(folder or not options.image, "--image is drawn in the report, so give --report too")
    require(data or read_options == datasets.ReadOptions(), "the options for reading need --data")
    files = (
        {e.name: out / f"{e.name}.safetensors" if is_all else out for e in chosen} if out else {}
    )
    folders = {e.name: folder / e.name if is_all else folder for e in chosen} if folder else {}
    for place in {folder, *folders.values()} if folder else ():
        report.check_folder(place, overwrite=overwrite)
    if out and is_all:
        require(out.is_dir() or not out.exists(), f"{out}: is a file, and all needs a folder")
        out.mkdir(parents=True, exist_ok=True)
    dataset = datasets.load(data, read_options) if data else None
    for file in files.values():
        check_writable(
            file, overwrite=overwrite, inputs=[data, *(dataset.files if dataset else ())]
        )
    options = replace(options, changes=changes, data=dataset)

    results = []
    for experiment in chosen:
        note(f"{experiment.name}: {experiment.summary}.")
        own = experiment.share_of(options) if is_all else options
        if left := sorted(map(flag, options.given - own.given)):
            note(f"It has no use for {', '.join(left)}.")
        with progress_bar() as progress:
            result = experiment.run(own, threads=threads, observer=StageDisplay(progress))
        results.append(result)
        show_result(result, as_json)
        if out:
            models.save(result.model, files[experiment.name], overwrite=overwrite)
            note(f"Saved the model to {files[experiment.name]}")
        if result.interrupted:
            note("Interrupted; these figures are for the work so far.")
            raise Exit(INTERRUPTED)
        if folder:
            note(f"Wrote {result.write_report(folders[experiment.name], overwrite=overwrite)}")
    if is_all and folder:
        note(f"Wrote {experiments.write_summary(folder, results, overwrite=overwrite)}")
    if is_all and not as_json:
        show_table(experiments.summary_table(results))
    return None


def show_list(as_json: bool) -> None:
    table = rich.table.Table("Name", "What it is", box=box.SIMPLE_HEAD, pad_edge=False)
    for e in EXPERIMENTS.values():
        table.add_row(e.name, e.summary)
        if as_json:
            show_json({"experiment": e.name, "summary": e.summary, "published": e.published})
    if not as_json:
        show(table)
        show("Run one with `inkdigit reproduce NAME`, or every one with `inkdigit reproduce all`.")


def show_result(result: Result, as_json: bool) -> None:
    if as_json:
        keys = "experiment", "measured", "published", "seconds", "interrupted", "notes"
        show_json({key: getattr(result, key) for key in keys})
    else:
        show_table(result.table())
    for line in result.notes:
        note(line)


def show_table(content: report.ReportTable) -> None:
    table = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(content.headings):
        table.add_column(heading, justify="right" if index else "left", overflow="fold")
    for row in content.rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    show(table)


class StageDisplay(StageObserver):
    """A bar for the network in training, and a line now and then, which a log keeps too."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.task = progress, progress.add_task("Preparing", total=1)
        self.title, self.done, self.last_line = "", 0.0, progress.get_time()

    def on_compile(self) -> None:
        note(COMPILING)

    def on_stage(self, title: str) -> None:
        self.title = printable(title)
        self.progress.reset(self.task, description=self.title)

    def on_progress(self, done: float) -> None:
        self.done = done
        self.progress.update(self.task, completed=done)

    def on_epoch(self, history: History, losses: Array) -> bool:
        if self.progress.get_time() - self.last_line > SECONDS_A_LINE:
            self.last_line, score = self.progress.get_time(), history.epochs[-1]["train"]
            note(
                f"{self.title}, {self.done:.0%} done: epoch {len(history.epochs)}, "
                f"loss {score.loss:.4f}, accuracy {score.accuracy:.2%}"
            )
        return False
