"""A batch from start to end: find the pages, read those not yet read, and write the spreadsheet."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from loky import cpu_count

from inkdigit.batches.carrying import Carrier, check_replaceable, key_of
from inkdigit.batches.documents import Document, PageTask, Search, tasks_of
from inkdigit.batches.journal import Journal, journal_path, settings_of
from inkdigit.batches.overlays import Overlays, is_named_as_overlay, is_overlay
from inkdigit.batches.pools import Pool, Processes, ThisProcess, in_order
from inkdigit.batches.rows import Row, marked, rows_of, with_digests
from inkdigit.batches.work import ReadingJob
from inkdigit.errors import require
from inkdigit.files import check_folder_writable, check_writable, replacing
from inkdigit.reading import Form, Reader
from inkdigit.reading.forms.attendance import Attendance, Finding
from inkdigit.spreadsheets import WRITERS, Entry
from inkdigit.spreadsheets.checked import Checked

MAX_WORKERS = 256
FEW_PAGES = 2  # are read in this process

AnyPath = str | os.PathLike[str]


class BatchObserver:
    """Hears how a batch is going. Override what you need."""

    def on_note(self, message: str) -> None:
        pass

    def on_start(self, pages: int, already_read: int) -> None:
        pass

    def on_page(self, entry: Entry, title: str) -> None:
        """In order, for each sheet but those that an earlier run read."""

    def on_overlay(self, path: Path) -> None:
        pass


@dataclass
class Summary:
    """Of the whole batch, with what earlier runs read."""

    pages: int = 0  # that were read
    failures: int = 0
    cells: int = 0
    doubtful: int = 0
    failed_checks: int = 0  # pages that failed any
    duplicates: int = 0
    corrected: int = 0  # cells that a person has corrected or confirmed
    unplaced: list[str] = field(default_factory=list)  # corrections that were not carried
    findings: list[Finding] = field(default_factory=list)  # who has no sheet, or several

    def count(self, entry: Entry) -> None:
        self.pages += entry.pages * (not entry.error)
        self.failures += bool(entry.error)
        self.cells += len(entry.cells)
        self.doubtful += len(entry.doubtful)
        has_failed = not all(check.passed for check in entry.page.checks)
        self.failed_checks += has_failed and not entry.page.same_as
        self.corrected += sum(cell.read_as is not None for cell in entry.cells)
        self.duplicates += bool(entry.page.same_as)


def read_batch(
    paths: AnyPath | Iterable[AnyPath],
    reader: Reader | None = None,
    *,
    out: AnyPath | None = None,
    corrections: AnyPath | None = None,
    overlay: AnyPath | None = None,
    debug: AnyPath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    observer: BatchObserver | None = None,
) -> Summary:
    """Read files and folders into `out`, a .csv or .xlsx file, resuming an unfinished run.

    `corrections` is a checked workbook, which is only read.
    """
    reader, observer = reader or Reader(), observer or BatchObserver()
    out, overlay, debug = (None if path is None else Path(path) for path in (out, overlay, debug))
    check_options(reader, out, [overlay, debug], overwrite, workers, scheduler)
    workbook = None if corrections is None else Path(corrections)
    checked = Checked.load(workbook) if workbook else Checked()
    if out:
        check_writable(out, overwrite=overwrite, inputs=[workbook])
        check_replaceable(out, checked)
    settings = settings_of(reader, overlay, key_of(checked))
    summary, failures, attendance = Summary(), dict[str, Sequence[Entry]](), Attendance(reader.form)
    with ExitStack() as stack:
        journal = stack.enter_context(closing(Journal(journal_path(out)))) if out else None
        if journal and (why := journal.resume(settings, overwrite=overwrite)):
            observer.on_note(f"Starting afresh: {journal.path} {why}")
        documents = find_documents(paths, out, overlay, observer)
        carrier = Carrier(checked, documents)
        summary.unplaced = carrier.unplaced

        done = take_up(journal, documents, observer) if journal else set()
        total = sum(document.pages for document in documents)
        observer.on_start(total, len(done))

        is_workbook = bool(out and out.suffix.lower() == ".xlsx")
        job = ReadingJob(reader, is_workbook, bool(overlay), bool(debug), carrier.corrections)
        overlays, stages = (
            Overlays(f, documents, overwrite) if f else None for f in (overlay, debug)
        )
        pool = pool_for(job, total, total - len(done), workers, scheduler, observer)
        is_resuming = True

        def read() -> Iterator[tuple[PageTask, Entry]]:
            nonlocal is_resuming
            for task in tasks_of(documents):
                if journal and task.key in done:
                    yield from ((task, entry) for entry in journal[task.key])
            is_resuming = False
            for task, outcome in in_order(
                pool, (t for t in tasks_of(documents) if t.key not in done)
            ):
                if overlays and outcome.overlay:
                    observer.on_overlay(overlays.save(task, outcome.overlay))
                if stages:
                    for name, png in outcome.stages.items():
                        observer.on_overlay(stages.save(task, png, name))
                if outcome.entries[0].error:  # not for the journal: the next run tries again
                    failures[task.key] = outcome.entries
                elif journal:
                    journal.add(task.key, outcome.entries)
                yield from ((task, entry) for entry in outcome.entries)

        def accounted() -> Iterator[Row]:
            for task, entry, title in marked(read()):
                if entry.pages:
                    carrier.account_for(task, entry)
                yield entry, title

        widest = 0  # of the tables
        with closing(pool):
            for entry, title in rows_of(accounted(), reader.form):
                summary.count(entry)
                attendance.add(entry.page, title)
                widest = max([widest, *(len(table.rows[0]) for table in entry.page.tables or ())])
                if not is_resuming:
                    observer.on_page(entry, title)
        summary.findings = list(attendance.findings())
        for note in reader.notes_on(widest):
            observer.on_note(note)

        if out and journal and summary.pages:
            check_replaceable(out, checked)  # it may have been corrected in the meantime
            entries = entries_of(documents, journal, failures, reader.form)
            with replacing(out, overwrite=overwrite) as draft, draft.open("wb") as file:
                WRITERS[out.suffix.lower()](entries, file, reader.form)
            journal.is_needed = False
    return summary


def check_options(
    reader: Reader,
    out: Path | None,
    folders: list[Path | None],
    overwrite: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    if out:
        require(out.suffix.lower() in WRITERS, f"{out}: the name must end in .csv or .xlsx")
        fields = reader.form.fields.values() if reader.form else ()
        rules = [*reader.columns.values(), *(field.rule for field in fields)]
        lists = (rule.choices.path for rule in rules if rule.choices)
        check_writable(out, overwrite=overwrite, inputs=lists)
    for folder in filter(None, folders):
        check_folder_writable(folder)
    if workers is not None:
        require(1 <= workers <= MAX_WORKERS, f"--workers is from 1 to {MAX_WORKERS}, not {workers}")
        require(scheduler is None, "give --workers or --scheduler: a cluster has its own workers")


def find_documents(
    paths: AnyPath | Iterable[AnyPath],
    out: Path | None,
    overlay: Path | None,
    observer: BatchObserver,
) -> list[Document]:
    own = (out.name, journal_path(out).name, f"{journal_path(out).name}-wal") if out else ()
    has_forms = cache(lambda folder: any(folder.glob("*.toml")))

    def is_output(path: Path) -> bool:
        if has_forms(path.parent):
            from inkdigit.reading.forms.drafting import is_beside_form  # slow to import

            if is_beside_form(path):
                return True
        is_in_overlays = overlay is not None and is_named_as_overlay(path, overlay)
        return path.name in own or is_in_overlays or is_overlay(path)

    search = Search(is_output)
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    documents = []
    for path in paths:
        if is_overlay(Path(path)):  # as *.png gives them
            observer.on_note(f"Skipped {path}, as it is an overlay that inkdigit drew")
        else:
            documents += search.documents(os.fspath(path))
    require(documents or not paths, "only overlays were given; give the pictures that they show")
    if skipped := search.skipped:
        names = ", ".join(map(str, skipped[:3]))
        more = f" and {len(skipped) - 3:,} more" if len(skipped) > 3 else ""
        observer.on_note(f"Skipped, as not named like pictures: {names}{more}")
    return documents


def take_up(journal: Journal, documents: list[Document], observer: BatchObserver) -> set[str]:
    """The keys of the pages that an earlier run read from files that are unchanged."""
    keys = [task.key for task in tasks_of(documents) if task.key in journal.keys]
    if keys:
        observer.on_note(f"Resuming from {journal.path}; pages already read: {len(keys):,}")
    if stale := len(journal.keys) - len(set(keys)):
        observer.on_note(f"Pages not kept, as their files have changed or gone: {stale:,}")
    return set(keys)


def pool_for(
    job: ReadingJob,
    total: int,
    left: int,
    workers: int | None,
    scheduler: str | None,
    observer: BatchObserver,
) -> Pool:
    if scheduler is not None and left:
        from inkdigit.batches.cluster import Cluster

        return Cluster(job, scheduler, observer.on_note)
    if total <= FEW_PAGES or not left:
        return ThisProcess(job)
    return Processes(job, min(workers or cpu_count(), left))


def entries_of(
    documents: list[Document],
    journal: Journal,
    failures: dict[str, Sequence[Entry]],
    form: Form | None,
) -> Iterator[Entry]:
    """Afresh, as a resumed batch may have met the sheets in another order."""
    read = (
        (t, entry) for t in tasks_of(documents) for entry in failures.get(t.key) or journal[t.key]
    )
    return (entry for entry, _ in rows_of(with_digests(marked(read)), form))
