"""`inkdigit check-gradients`"""

import runpy
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from inkdigit import nn
from inkdigit.cli.console import show, show_json
from inkdigit.cli.options import Json, sizes
from inkdigit.errors import InkdigitError, require
from inkdigit.nn.gradient_check import TOLERANCE


def check_gradients(
    layer: Annotated[
        str | None,
        Option(metavar="FILE.py:NAME", help="Run this file, and check the layer that it names."),
    ] = None,
    shape: Annotated[
        str, Option(metavar="SIZES", help="One input of that layer, such as 5,5,2.")
    ] = "6",
    as_json: Json = False,
) -> None:
    """Check every layer's and loss's derivative against central differences, in float64."""
    checks = [check_own(layer, sizes(shape) or ())] if layer else nn.check_gradients()
    for check in checks:
        if as_json:
            verdict = {"name": check.name, "error": min(1.0, check.error), "passed": check.passed}
            show_json(verdict | {"faults": [str(fault) for fault in check.faults]})
        else:
            show(str(check))
    passed = sum(check.passed for check in checks)
    if not as_json:
        show(f"{passed} of {len(checks)} have a relative error below {TOLERANCE:g}.")
    if passed < len(checks):
        raise Exit(1)


def check_own(reference: str, shape: nn.Shape) -> nn.GradientCheck:
    file, _, name = reference.rpartition(":")
    require(Path(file).is_file(), f"{reference}: expected FILE.py:NAME, with a file that exists")
    try:
        found = runpy.run_path(file)[name]
        return nn.check_layer(found() if isinstance(found, type) else found, shape)
    except Exception as error:  # the user's own code may raise anything
        raise InkdigitError(f"{reference}: {type(error).__name__}: {error}") from error
