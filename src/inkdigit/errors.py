"""The errors that a user can act on. The command line shows them without a traceback."""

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
def blaming(file: object) -> Iterator[None]:
    """Put a file's name before any error that does not yet start with it."""
    try:
        yield
    except InkdigitError as error:
        if isinstance(error, MissingExtraError) or str(error).startswith((f"{file}:", f"{file}/")):
            raise
        raise InkdigitError(f"{file}: {error}") from error


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional feature, so that a missing one gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{purpose} needs {error.name}: run pip install ".[{extra}]" in the inkdigit folder'
        ) from error
