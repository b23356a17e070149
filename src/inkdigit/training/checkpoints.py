"""A run's whole state between two epochs, so that it can go on exactly as if never stopped."""

import json
import os
import time
import warnings
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from inkdigit.errors import InkdigitError, require
from inkdigit.files import write_bytes
from inkdigit.models.record import Score
from inkdigit.nn import Array
from inkdigit.training.state import RunState

RETRY_SECONDS = 60.0  # after a failure to write, as a full disk may be cleared


class Checkpoint:
    """`data` is whatever arrays decide what the run sees; a run on other data cannot resume it."""

    def __init__(self, path: Path, *data: Array, every_seconds: float = 2.0) -> None:
        self.path, self.data, self.every_seconds = path, data, every_seconds
        self.written = time.monotonic()

    def save_if_due(self, run: RunState) -> None:
        if time.monotonic() - self.written < self.every_seconds:
            return
        facts = {
            "run": self._fingerprint(run),
            "epochs": run.history.epochs,
            "train_seconds": run.history.train_seconds,
            "steps": run.steps,
            "averaged": run.average.count,
            "best": (run.best.loss, run.best.epoch),
            "guard": asdict(run.guard),
        }
        content = safetensors.numpy.save(arrays_of(run), {"run": json.dumps(facts)})
        try:
            write_bytes(self.path, content)
        except InkdigitError as error:  # the run is worth more than its checkpoint
            warnings.warn(f"{error}. Training goes on without this checkpoint.", stacklevel=2)
            self.every_seconds = max(self.every_seconds, RETRY_SECONDS)
        self.written = time.monotonic()

    def exists(self) -> bool:
        return os.path.isfile(self.path)  # noqa: PTH113 (Path's own raises for an overlong name)

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    def restore(self, run: RunState) -> None:
        """Bring a new run to where the checkpoint was written, if there is one."""
        if not self.exists():
            return
        try:
            with safe_open(self.path, "numpy") as file:
                facts = json.loads(file.metadata()["run"])
                require(
                    facts["run"] == self._fingerprint(run),
                    f"{self.path}: is from a run with other settings or data; repeat that command",
                )
                for name, array in arrays_of(run).items():
                    array[:] = file.get_tensor(name)
        except (SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise InkdigitError(f"{self.path}: is not a checkpoint, or is damaged") from error
        run.history.epochs = [{k: Score(*v) for k, v in e.items()} for e in facts["epochs"]]
        run.history.train_seconds = facts["train_seconds"]
        run.steps, run.average.count = facts["steps"], facts["averaged"]
        run.best.loss, run.best.epoch = facts["best"]
        vars(run.guard).update(facts["guard"])

    def _fingerprint(self, run: RunState) -> list[int]:
        plan = repr((run.settings, run.network.layers, run.network.loss)).encode()
        return [zlib.crc32(plan), *(zlib.crc32(np.ascontiguousarray(a).data) for a in self.data)]


def arrays_of(run: RunState) -> dict[str, Array]:
    holders = {"now": run.network, "best": run.best, "average": run.average}
    return {"optimiser": run.state} | {
        f"{name}.{vector}": getattr(holder, vector)
        for name, holder in holders.items()
        for vector in ("parameters", "statistics")
    }
