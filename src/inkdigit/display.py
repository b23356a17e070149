"""The hook by which an object shows itself in a notebook."""

from collections.abc import Callable
from typing import ClassVar


class Displayed:
    """The package's root supplies `render`, so that no low layer needs to know what draws it."""

    render: ClassVar[Callable[[object], str]]

    def _repr_html_(self) -> str:
        return Displayed.render(self)
