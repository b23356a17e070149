"""The list of commands, and how their errors are shown."""

import atexit
import gc
import glob
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from inkdigit.cli import (
    check_gradients,
    compare,
    epilogs,
    evaluate,
    export,
    fine_tune,
    form,
    inspect,
    predict,
    read,
    reproduce,
    serve,
    train,
)
from inkdigit.cli.console import complain, note, show
from inkdigit.errors import InkdigitError, ignore_library_warnings

SHELL_EXPANDS = os.name != "nt"  # wildcards and ~


class PlainHelp:
    """Typer would show <bool> after --help, as if it took a value."""

    def get_help_option(self, context: Any) -> Any:
        option = super().get_help_option(context)  # type: ignore[misc]
        option.metavar = ""
        return option


class Group(PlainHelp, TyperGroup):
    pass


class Command(PlainHelp, TyperCommand):
    """Expands paths where no shell does. Typer would expand patterns and checks too."""

    def parse_args(self, context: Any, args: list[str]) -> list[str]:
        if SHELL_EXPANDS:
            return super().parse_args(context, args)
        args = [os.path.expanduser(a) if a.startswith(("~/", "~\\")) else a for a in args]  # noqa: PTH111
        rest = super().parse_args(context, args)
        for name in (each.name for each in self.params if each.nargs == -1):
            if values := context.params.get(name):
                context.params[name] = tuple(expanded(map(str, values)))
        return rest


def expanded(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        matches = [] if os.path.lexists(path) else glob.glob(path, recursive=True)  # noqa: PTH207
        yield from sorted(matches) or [path]


app = typer.Typer(
    cls=Group,
    help="Recognise handwritten digits with neural networks written from scratch.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
COMMANDS: dict[Callable[..., None], str] = {
    train.train: epilogs.TRAIN,
    evaluate.evaluate: epilogs.EVALUATE,
    predict.predict: epilogs.PREDICT,
    compare.compare: epilogs.COMPARE,
    inspect.inspect: epilogs.INSPECT,
    export.export: epilogs.EXPORT,
    check_gradients.check_gradients: epilogs.CHECK_GRADIENTS,
    reproduce.reproduce: epilogs.REPRODUCE,
    read.read: "",
    form.form: "",
    fine_tune.fine_tune: epilogs.FINE_TUNE,
    serve.serve: "",
}
for command, epilog in COMMANDS.items():
    app.command(cls=Command, epilog=epilogs.unwrapped(epilog))(command)


def show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        show(f"inkdigit {version('inkdigit')}")
        raise typer.Exit


@app.callback()
def common_options(
    version: Annotated[
        bool,
        typer.Option("--version", metavar="", callback=show_version, help="Show the version."),
    ] = False,
) -> None:
    pass


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a class name may not be in its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: note(str(message))  # with no source line
    ignore_library_warnings()
    atexit.register(gc.freeze)  # collecting garbage on the way out takes a fifth of a second
    try:
        app(prog_name="inkdigit", windows_expand_args=False)
    except InkdigitError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
    except MemoryError:
        complain("out of memory: try less data, a smaller network or a smaller batch")
        sys.exit(1)
