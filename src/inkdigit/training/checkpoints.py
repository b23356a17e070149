"""A run's whole state between two epochs, so that it can go on exactly as if never stopped."""

import json
import time
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from inkdigit.errors import InkdigitError, require
from inkdigit.files import replacing
from inkdigit.models.record import Score
from inkdigit.nn import Array

if TYPE_CHECKING:
    from inkdigit.training.trainer import Trainer


class Checkpoint:
    """`data` is whatever arrays decide what the run sees; a run on other data cannot resume it."""

    def __init__(self, path: Path, *data: Array, every_seconds: float = 2.0) -> None:
        self.path, self.data, self.every_seconds = path, data, every_seconds
        self.written = time.monotonic()

    def save_if_due(self, trainer: "Trainer") -> None:
        if time.monotonic() - self.written < self.every_seconds:
            return
        facts = {
            "run": self._fingerprint(trainer),
            "epochs": trainer.history.epochs,
            "train_seconds": trainer.history.train_seconds,
            "steps": trainer.steps,
            "averaged": trainer.average.count,
            "best": (trainer.best.loss, trainer.best.epoch),
            "guard": asdict(trainer.guard),
        }
        with replacing(self.path) as draft:
            draft.write_bytes(
                safetensors.numpy.save(arrays_of(trainer), {"run": json.dumps(facts)})
            )
        self.written = time.monotonic()

    def restore(self, trainer: "Trainer") -> None:
        """Bring a new trainer to where the checkpoint was written, if there is one."""
        if not self.path.exists():
            return
        try:
            with safe_open(self.path, "numpy") as file:
                facts = json.loads(file.metadata()["run"])
                require(
                    facts["run"] == self._fingerprint(trainer),
                    f"{self.path}: is from a run with other settings or data; repeat that command",
                )
                for name, array in arrays_of(trainer).items():
                    array[:] = file.get_tensor(name)
        except (SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise InkdigitError(f"{self.path}: is not a checkpoint, or is damaged") from error
        trainer.history.epochs = [{k: Score(*v) for k, v in e.items()} for e in facts["epochs"]]
        trainer.history.train_seconds = facts["train_seconds"]
        trainer.steps, trainer.average.count = facts["steps"], facts["averaged"]
        trainer.best.loss, trainer.best.epoch = facts["best"]
        vars(trainer.guard).update(facts["guard"])

    def _fingerprint(self, trainer: "Trainer") -> list[int]:
        run = repr((trainer.settings, trainer.network.layers, trainer.network.loss)).encode()
        return [zlib.crc32(run), *(zlib.crc32(np.ascontiguousarray(a).data) for a in self.data)]


def arrays_of(trainer: "Trainer") -> dict[str, Array]:
    holders = {"now": trainer.network, "best": trainer.best, "average": trainer.average}
    return {"optimiser": trainer.state} | {
        f"{name}.{vector}": getattr(holder, vector)
        for name, holder in holders.items()
        for vector in ("parameters", "statistics")
    }
