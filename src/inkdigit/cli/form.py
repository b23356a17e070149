"""`inkdigit form`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from inkdigit.cli.console import note
from inkdigit.cli.options import Overwrite, switch
from inkdigit.errors import require
from inkdigit.escaping import printable


def form(
    pictures: Annotated[
        list[str],
        Argument(
            metavar="PICTURE...",
            help="Several filled sheets, or a folder of them. One upright sheet will do.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The .toml file to write.")],
    words: Annotated[
        bool, switch("--words", "Name the fields after their labels. Needs the extra 'words'.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Propose a form's fields from its sheets, for `inkdigit read --form`."""
    from inkdigit.batches.documents import Search
    from inkdigit.reading.forms.drafting import is_beside_form, write_form

    documents = [each for path in pictures for each in Search(is_beside_form).documents(path)]
    files = [Path(each.file) for each in documents if not each.error]
    require(files, documents[0].error or "")
    for error in filter(None, (each.error for each in documents)):
        note(f"Left out {printable(error)}")
    draft = write_form(files, out, words=words, overwrite=overwrite)
    for misfit in draft.misfits:
        note(f"Left out {printable(misfit)}, as it is not laid out like the others")
    fields, sheets = len(draft.fields), draft.sheets
    source = f"{sheets} sheets" if sheets > 1 else "one sheet; several filled ones do better"
    note(f"Wrote {fields} field{'s' * (fields > 1)} to {printable(out)}, from {source}")
    note(f"{printable(draft.labelled)} shows them; rename those you need and delete the rest")
