"""Windows' shells leave wildcards to the program."""

import os
from types import SimpleNamespace

import pytest
import typer.core

from inkdigit import cli
from inkdigit.cli import commands


@pytest.fixture
def given_to_read(monkeypatch, tmp_path):
    """The arguments that `read` would get on Windows, in a folder of a few files."""
    for name in "b.jpg", "a.jpg", "1.jpg", "[1].jpg", "12":
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(commands, "SHELL_EXPANDS", False)
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))

    def given_to_read(*arguments):
        given = []
        monkeypatch.setattr(
            commands.Command, "invoke", lambda _, c: given.extend(c.params.values())
        )
        monkeypatch.setattr("sys.argv", ["inkdigit", "read", *arguments])
        with pytest.raises(SystemExit, match="0"):
            cli.main()
        return given

    return given_to_read


def test_paths_are_expanded_and_patterns_are_not(given_to_read):
    given = given_to_read("[ab].*", "[1].jpg", "none*.png", "--pattern", "[0-9]*")
    assert ("a.jpg", "b.jpg", "[1].jpg", "none*.png") in given
    assert ["[0-9]*"] in given
