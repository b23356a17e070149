"""The workbook: the numbers, as they lie on paper or as a form's records, and what to check."""

import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from inkdigit.reading import Form
from inkdigit.spreadsheets.entries import Entry, Target, opened
from inkdigit.spreadsheets.form_book import FormBook
from inkdigit.spreadsheets.table_book import TableBook


def write_xlsx(entries: Iterable[Entry], target: Target, form: Form | None = None) -> None:
    """Write to a path or a binary file. Rows wait on disk, so memory stays flat."""
    with opened(target) as file, tempfile.TemporaryDirectory() as scratch:
        try:
            with Workbook(file, {"constant_memory": True, "tmpdir": scratch}) as workbook:
                folder = Path(scratch)
                book = FormBook(workbook, folder, form) if form else TableBook(workbook, folder)
                with closing(book.doubts):
                    for entry in entries:
                        book.add(entry)
                    book.finish()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk
