"""The command line: parse, call, show. Heavy imports wait until a command needs them."""

import io
import sys
import warnings

import typer

from inkdigit.cli import (
    check_gradients,
    compare,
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
from inkdigit.cli.console import complain, note
from inkdigit.errors import InkdigitError, ignore_library_warnings

app = typer.Typer(
    help="Recognise handwritten digits with neural networks written from scratch.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(predict.predict)
app.command()(compare.compare)
app.command()(inspect.inspect)
app.command()(export.export)
app.command()(check_gradients.check_gradients)
app.command()(reproduce.reproduce)
app.command()(read.read)
app.command()(form.form)
app.command()(fine_tune.fine_tune)
app.command()(serve.serve)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a class name may not be in its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: note(str(message))  # with no source line
    ignore_library_warnings()
    try:
        app(prog_name="inkdigit")
    except (InkdigitError, OSError) as error:
        complain(str(error))
        sys.exit(1)
    except MemoryError:
        complain("out of memory: try less data, a smaller network or a smaller batch")
        sys.exit(1)
