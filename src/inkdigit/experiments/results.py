"""What an experiment found, and how it is set out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inkdigit.models import Model
from inkdigit.report import ReportTable, Section, write_page
from inkdigit.report.page import PAGE

WORDS = {"mnist": "MNIST", "he": "He start:", "l2": "at lambda", "holdout": "hold-out"}


@dataclass(frozen=True)
class Findings:
    model: Model
    measured: dict[str, float]
    explain: Callable[[], Iterable[Section]]  # draws the figures, so it waits until asked
    published: Mapping[str, float] | None = None  # if they depend on the options
    titles: Mapping[str, str] = field(default_factory=dict)  # of figures that a name leaves unclear


@dataclass(frozen=True)
class Result:
    experiment: str
    summary: str
    model: Model
    measured: dict[str, float]
    published: dict[str, float]
    explain: Callable[[], Iterable[Section]] = field(repr=False)
    notes: tuple[str, ...]
    seconds: float
    train_seconds: float  # of those, the ones spent on fitting
    interrupted: bool
    titles: Mapping[str, str] = field(default_factory=dict)

    def table(self) -> ReportTable:
        """Measured beside published figures."""
        tested = self.measured.get("test_accuracy"), self.measured.get("mnist_test_accuracy")
        is_repeat = tested[0] == tested[1]
        rows = [
            (self.titles.get(name, in_words(name)), *self.figures(name))
            for name in self.measured
            if not (is_repeat and name == "mnist_test_accuracy")
        ]
        return ReportTable(
            ("Figure", "Unfinished" if self.interrupted else "Measured", "Published"), rows
        )

    def figures(self, name: str) -> tuple[str, str]:
        return written(name, self.measured.get(name)), written(name, self.published.get(name))

    def write_report(self, folder: str | Path, *, overwrite: bool = False) -> Path:
        """Write the figures and a page that explains them. Give the page's path."""
        text = " ".join([f"{self.summary}.", *self.notes])
        sections = [Section("Measured beside published", text, [self.table()]), *self.explain()]
        return write_page(
            folder, f"The {self.experiment} experiment", sections, overwrite=overwrite
        )


def summary_table(results: Sequence[Result]) -> ReportTable:
    headings = "Experiment", "Train", "Published", "Test", "Published", "MNIST test", "Seconds"
    rows = [
        (
            result.experiment,
            *result.figures("train_accuracy"),
            *result.figures("test_accuracy"),
            result.figures("mnist_test_accuracy")[0],
            f"{result.seconds:.1f}",
        )
        for result in results
    ]
    return ReportTable(headings, rows, [f"{result.experiment}/{PAGE}" for result in results])


def write_summary(folder: Path, results: Sequence[Result], *, overwrite: bool = False) -> Path:
    """A page that leads to each result's report, in a folder of its own name."""
    text = "Accuracies as measured here, each beside the published one. Each name leads to a page."
    section = Section("Measured beside published", text, [summary_table(results)])
    return write_page(folder, "The classic experiments", [section], overwrite=overwrite)


def in_words(name: str) -> str:
    words = " ".join(WORDS.get(word, word) for word in name.split("_"))
    return words[0].upper() + words[1:]


def written(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    if "accuracy" in name:
        return f"{value:.2%}"
    if "gradient" in name:
        return f"{value:.1e}"
    return f"{value:.6f}" if "cost" in name else f"{value:,g}"
