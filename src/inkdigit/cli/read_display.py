"""What `inkdigit read` shows while it works."""

import sys
from collections.abc import Sequence
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from inkdigit.batches import BatchObserver, Summary
from inkdigit.cli.console import complain, messages, note, show, show_json
from inkdigit.escaping import printable
from inkdigit.reading import Page, Table
from inkdigit.reading.forms.attendance import Finding
from inkdigit.reading.results import NOT_A_NUMBER
from inkdigit.spreadsheets import Entry
from inkdigit.spreadsheets.entries import rows_in

MOST_ABSENT = 100  # that are named on the screen


class ReadingDisplay(BatchObserver):
    """Moves a progress bar, and prints each page unless a spreadsheet is to hold it."""

    def __init__(self, out: Path | None, as_json: bool) -> None:
        self.out, self.as_json = out, as_json
        self.pages = 0
        self.progress = Progress(
            *("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()),
            console=messages,
            transient=True,
            redirect_stdout=False,  # or results that are sent to a file would land on the screen
            disable=not messages.is_terminal,
        )
        self.bar = self.progress.add_task("Finding pages", total=None)

    def on_note(self, message: str) -> None:
        note(printable(message))

    def on_start(self, pages: int, already_read: int) -> None:
        self.pages = pages
        self.progress.reset(self.bar, description="Reading", total=pages, completed=already_read)

    def on_overlay(self, path: Path) -> None:
        if not self.out:
            note(f"Wrote {printable(path)}")

    def on_page(self, entry: Entry, title: str) -> None:
        self.progress.advance(self.bar, entry.pages)
        if entry.error:
            complain(printable(title + entry.error.removeprefix(entry.page.file or "")))
        if self.out and not self.as_json:
            if entry.remark and not entry.error:
                note(f"{printable(title)}: {printable(entry.remark)}")
            return
        if shares_screen := sys.stdout.isatty() and messages.is_terminal:
            self.progress.stop()
        if self.as_json:
            show_json(entry.as_json())
        elif not entry.error:
            show_page(
                entry.page, printable(title), with_title=self.pages > 1 or bool(entry.page.sheet)
            )
        sys.stdout.flush()
        if shares_screen:
            self.progress.start()

    def sum_up(self, summary: Summary) -> None:
        if self.out and summary.pages:
            is_csv = self.out.suffix.lower() == ".csv"
            where = "named in the column 'doubts'" if is_csv else "on the sheet 'To check'"
            doubt = f"check the {summary.doubtful:,} of {summary.cells:,} cells {where}"
            pages = f"{summary.pages:,} page{'s' * (summary.pages > 1)}"
            doubt = doubt if summary.doubtful else "no cell is doubtful"
            note(f"Wrote {pages} to {printable(self.out)}; {doubt}")
        elif self.out:
            note(f"Nothing was read, so {printable(self.out)} was not written")
        if summary.corrected:
            note(f"Corrections and confirmations carried along: {summary.corrected:,}")
        if summary.unplaced:
            note(f"Corrections that found no place, and were left out: {len(summary.unplaced):,}")
            for each in summary.unplaced:
                note(f"  {printable(each)}")
        if summary.failed_checks and self.pages > 1:
            note(f"Sheets that failed a check: {summary.failed_checks:,}")
        if summary.duplicates:
            note(f"Sheets that were photographed before: {summary.duplicates:,}")
        if self.pages > 1:
            note_findings(summary.findings)
        if summary.failures and self.pages > 1:
            complain(f"{summary.failures:,} of {self.pages:,} pages could not be read")


def note_findings(findings: Sequence[Finding]) -> None:
    absent = [each for each in findings if not each.sheets]
    if absent:
        note(f"On a list, but with no sheet: {len(absent):,}")
    for each in absent[:MOST_ABSENT]:
        note(printable(f"  {each.field} {each.text}"))
    if absent[MOST_ABSENT:]:
        note(f"  and {len(absent) - MOST_ABSENT:,} more, whom a workbook lists")
    for name, text, titles in (each for each in findings if each.sheets):
        note(printable(f"{name} {text} is on {len(titles):,} sheets: {'; '.join(titles[:5])}"))


def show_page(page: Page, title: str, *, with_title: bool) -> None:
    if with_title:
        show(f"==> {title} <==")
    if remark := Entry(page).remark:
        note(f"{title}: {remark}")
    if page.fields:
        show_fields(page)
        return
    if page.tables:
        show_tables(page.tables, title)
        if page.outside_tables:
            show(f"\nOutside the table{'s' * (len(page.tables) > 1)}:\n{Page(page.outside_tables)}")
        return
    if page.numbers:
        show(page.marked_text)
    if doubtful := sum(not number.sure for number in page.numbers):
        note(f"{title}: check the {doubtful} of {len(page.numbers)} marked with ?")


def show_fields(page: Page) -> None:
    fields = page.fields or {}
    width = max(map(len, fields))
    for name, cells in fields.items():
        texts = " | ".join(cell.marked_text for cell in cells)
        details = [text for cell in cells[:1] for _, text in cell.details if len(cells) == 1]
        notes = {n: None for c in cells for n in c.doubts if not n.startswith("fails ")}
        remarks = ", ".join(filter(None, [*details, *notes]))
        show(printable(f"{name:{width}}  {texts}{f'  ({remarks})' if remarks else ''}".rstrip()))
    for verdict in page.checks:
        word, outcome = "passed" if verdict.passed else "FAILED", verdict.outcome
        show(
            printable(
                f"{word}{rows_in(verdict)}: {verdict.check}{outcome and f', which {outcome}'}"
            )
        )


def show_tables(tables: Sequence[Table], title: str) -> None:
    show("\n\n".join(map(str, tables)))
    cells = [cell for table in tables for row in table.rows for cell in row]
    if any(cell.text == NOT_A_NUMBER for cell in cells):
        note(f"{title}: # marks a cell that is not a number")
    if doubtful := sum(not cell.sure for cell in cells):
        note(f"{title}: check the {doubtful} of {len(cells)} cells marked with ?")
