"""How fast data loads beside pandas, and how time and memory grow from 60,000 to 600,000 images.

    python benchmarks/loading.py [csv] [fractions] [growth-idx] [growth-csv]

Every measurement is a process of its own, so that its peak memory is its own.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from inkdigit import data, training

ROUNDS = 3


def write(folder, kind, copies):
    """MNIST's training set, repeated, in this format."""
    train, folder = data.mnist().train, Path(folder, f"{kind}-{copies}")
    folder.mkdir()
    images, labels = train.inputs[..., 0], train.labels.astype(np.uint8)
    if kind in ("csv", "fractions"):
        values = range(256) if kind == "csv" else (np.arange(256) / 255).round(4).tolist()
        names = np.array(list(map(str, values)), object)
        rows = zip(labels, images.reshape(len(images), -1), strict=True)
        body = "".join(f"{label},{','.join(names[row])}\n" for label, row in rows)
        with (folder / "train.csv").open("w") as file:
            file.write(",".join(["label", *(f"pixel{i}" for i in range(784))]) + "\n")
            file.writelines([body] * copies)
        return folder / "train.csv"
    images, labels = np.tile(images, (copies, 1, 1)), np.tile(labels, copies)
    for name, array in ("images-idx3", images), ("labels-idx1", labels):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (folder / f"train-{name}-ubyte").write_bytes(header + array.tobytes())
    return folder


def measure(job, path):
    """Runs in the child process. Imports are not timed."""
    if job == "pandas":
        from pandas import read_csv as load
    else:
        load = data.load
    started = time.perf_counter()
    loaded = load(path)
    result = {"load": time.perf_counter() - started}
    if job == "train":
        from inkdigit.training import PRESETS

        loaded = loaded.with_test()
        model, history = training.train(loaded, PRESETS["cnn"])
        model.evaluate(loaded)
        # Scaled to all the examples, as the two sizes hold out different shares.
        result["epoch"] = history.train_seconds * (1 + len(loaded.test) / len(loaded.train))
    print(json.dumps(result | {"peak": peak_megabytes()}))


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # Linux's getrusage would count the parent's peak too
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def in_child(job, path):
    command = [sys.executable, __file__, "--child", job, str(path)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def beside_pandas(folder, kind):
    path = write(folder, kind, 1)
    rounds = [[in_child(job, path)["load"] for job in ("load", "pandas")] for _ in range(ROUNDS)]
    ours, theirs = np.min(rounds, axis=0)
    print(f"60,000 rows, {kind}: {ours:.2f} s; pandas {theirs:.2f} s; ratio {ours / theirs:.2f}")


def growth(folder, kind):
    paths = [write(folder, kind, copies) for copies in (1, 10)]
    rounds = [[in_child("train", path) for path in paths] for _ in range(ROUNDS)]
    for name in "load", "epoch":
        small, large = np.median([[result[name] for result in pair] for pair in rounds], axis=0)
        print(f"{kind} {name}: {small:.2f} s, then {large:.2f} s: {large / small:.1f} times")
    peak = max(large["peak"] for _, large in rounds)
    allowed = 3 * 600_000 * 784 / 1e6 + 500
    print(f"{kind} peak memory: {peak:,.0f} MB of the {allowed:,.0f} MB allowed")


def main(jobs):
    for job in jobs or ["csv", "fractions", "growth-idx", "growth-csv"]:
        with tempfile.TemporaryDirectory() as folder:
            if job in ("csv", "fractions"):
                beside_pandas(folder, job)
            else:
                growth(folder, job.removeprefix("growth-"))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        measure(*sys.argv[2:])
    else:
        main(sys.argv[1:])
