"""The errors that a user can act on. The command line shows them without a traceback."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class InkdigitError(ValueError):
    """Bad input or a bad setting. The message names the cause and, where it can, the cure."""


class DivergedError(InkdigitError):
    """Training blew up, so the network's weights are of no use."""


class ChanceWarning(UserWarning):
    """Training ended no better than a guess."""


class MissingExtraError(InkdigitError, ImportError):
    """A feature needs a library that is not installed."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InkdigitError(message)


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Put a file's name before any error that does not yet start with it."""
    try:
        yield
    except OSError as error:
        raise InkdigitError(f"{error.filename or file}: {error.strerror or error}") from error
    except InkdigitError as error:
        if isinstance(error, MissingExtraError) or str(error).startswith((f"{file}:", f"{file}/")):
            raise
        raise InkdigitError(f"{file}: {error}") from error


@contextmanager
def parsing(file: object) -> Iterator[None]:
    """As `naming`, around a library that reads the file. Each has its own ways to fail."""
    with naming(file):
        try:
            yield
        except (InkdigitError, ImportError, MemoryError, PermissionError, FileNotFoundError):
            raise
        except Exception as error:
            raise InkdigitError(f"is damaged or cut short ({str(error).strip()})") from error


def ignore_library_warnings() -> None:
    """Those that a user cannot act on. Filters are global, so only our own processes set them."""
    warnings.filterwarnings("ignore", module="PIL|openpyxl")  # odd metadata and styles
    # From Matplotlib, Dask and loky.
    warnings.filterwarnings("ignore", "Glyph|Sending large graph|A worker (stopped|was restarted)")


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional feature, so that a missing one gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{purpose} needs {error.name}: run pip install ".[{extra}]" in the inkdigit folder'
        ) from error
