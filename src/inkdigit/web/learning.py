"""Fine-tuning the reader on a person's corrections. The crops are on disk only while it lasts."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from inkdigit import models
from inkdigit.errors import require
from inkdigit.training import Observer
from inkdigit.web.jobs import Job, News, Reporter

STEP = 0.01  # of the work, between two reports of progress


class Learning:
    """One job at a time. The page takes its model, and then discards it."""

    def __init__(self, recogniser: Path | None, threads: int) -> None:
        self.recogniser, self.threads = recogniser, threads
        self.job: Job | None = None

    def start(self, crops: Mapping[str, bytes], model: bytes | None, epochs: int | None) -> None:
        """`crops` are the files of a folder for `inkdigit fine-tune`."""
        is_busy = self.job and self.job.news()["state"] == "running"
        require(not is_busy, "the reader is learning already")
        self.close()
        self.job = Job(Path(tempfile.mkdtemp(prefix="inkdigit-")))
        (folder := self.job.folder / "crops").mkdir()
        for name, content in crops.items():
            (folder / name).write_bytes(content)
        start = self.recogniser
        if model:
            (start := self.job.folder / "start.safetensors").write_bytes(model)
        self.job.start({}, learn, folder, start, epochs, self.threads)

    def close(self) -> None:
        if job := self.job:
            self.job = None
            job.end(0)
            shutil.rmtree(job.folder, ignore_errors=True)


class Progress(Observer):
    def __init__(self, reporter: Reporter) -> None:
        self.reporter, self.told = reporter, 0.0

    def on_compile(self) -> None:
        self.reporter.tell({"doing": "Compiling for this processor, which later runs skip"})

    def on_progress(self, done: float) -> None:
        if self.reporter.should_stop():
            raise KeyboardInterrupt
        if done > self.told + STEP:
            self.told = float(done)
            self.reporter.tell({"done": self.told, "doing": None})


def learn(
    reporter: Reporter, folder: Path, start: Path | None, epochs: int | None, threads: int
) -> News:
    from inkdigit.reading.training.fine_tuning import EPOCHS, fine_tune

    try:
        result = fine_tune(
            folder,
            model=start,
            epochs=epochs or EPOCHS,
            threads=threads,
            observer=Progress(reporter),
        )
    finally:
        shutil.rmtree(folder)
    require(not result.interrupted, "it was interrupted")
    models.save(result.model, reporter.model)
    facts = {name: value for name, value in vars(result).items() if name != "model"}
    return facts | {"is_kept": result.is_kept}
