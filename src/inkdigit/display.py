"""The hook by which an object shows itself in a notebook."""

from importlib import import_module


class Displayed:
    """`inkdigit.report.notebook` does the drawing, and is imported only when a notebook asks."""

    def _repr_html_(self) -> str:
        return import_module("inkdigit.report.notebook").as_html(self)
