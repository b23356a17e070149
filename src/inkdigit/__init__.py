"""Handwritten digit recognition with neural networks written from scratch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inkdigit.display import Displayed

if TYPE_CHECKING:
    from inkdigit.estimator import Classifier as Classifier
    from inkdigit.reading import read as read

# Each is imported from its package on first use, as they need heavy libraries.
LAZY = {"Classifier": "inkdigit.estimator", "read": "inkdigit.reading"}

Displayed.render = lambda thing: import_module("inkdigit.report.notebook").as_html(thing)


def __getattr__(name: str) -> Any:
    if name not in LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(LAZY[name]), name)
