"""`inkdigit form`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from inkdigit.cli.console import note
from inkdigit.cli.options import Overwrite, switch
from inkdigit.escaping import printable


def form(
    picture: Annotated[
        Path, Argument(metavar="PICTURE", help="One sheet of the form, upright; blank or filled.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The .toml file to write.")],
    words: Annotated[
        bool, switch("--words", "Name the fields after their labels. Needs the extra 'words'.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Propose a form's fields from one sheet, for `inkdigit read --form`."""
    from inkdigit.reading.forms.drafting import write_form

    draft = write_form(picture, out, words=words, overwrite=overwrite)
    count = len(draft.fields)
    note(f"Wrote {count} field{'s' * (count > 1)} to {printable(out)}")
    note(f"{printable(draft.labelled)} shows them; rename those you need and delete the rest")
