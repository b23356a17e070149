"""Where output goes: results to standard output, and everything else to standard error."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from inkdigit.cli import INTERRUPTED as INTERRUPTED
from inkdigit.nn import Array
from inkdigit.training import History, Observer

# Markup is off, so that a file name with brackets in it stays text.
results = Console(markup=False, highlight=False, emoji=False)
messages = Console(markup=False, highlight=False, emoji=False, stderr=True)

COMPILING = "Compiling the kernels for this processor; later runs skip this."
LINES_A_RUN = 20  # epochs beyond this many are reported at intervals


def show(result: RenderableType) -> None:
    results.print(result, soft_wrap=isinstance(result, str))


def show_json(result: Mapping[str, Any]) -> None:
    """JSON has no NaN or infinity, so they become null."""
    try:
        print(json.dumps(result, allow_nan=False))
    except ValueError:
        print(json.dumps(json.loads(json.dumps(result), parse_constant=lambda _: None)))


def note(message: str) -> None:
    messages.print(message, soft_wrap=True)


def complain(message: str) -> None:
    messages.print(f"Error: {message}", style="red", soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    title = TextColumn("{task.description}", markup=False)
    columns = title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=messages, transient=True, disable=not messages.is_terminal
    ) as progress:
        yield progress


class TrainingDisplay(Observer):
    """Moves a progress bar, and prints the scores as epochs end."""

    def __init__(self, progress: Progress, title: str, epochs: int) -> None:
        self.progress, self.epochs = progress, epochs
        self.task = progress.add_task(title, total=1)

    def on_compile(self) -> None:
        note(COMPILING)

    def on_progress(self, done: float) -> None:
        self.progress.update(self.task, completed=done)

    def on_epoch(self, history: History, losses: Array) -> bool:
        if len(history.epochs) % -(-self.epochs // LINES_A_RUN) == 0:
            note(history.in_words(self.epochs))
        return False
