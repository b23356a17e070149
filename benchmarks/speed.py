"""Times inkdigit beside PyTorch, torch.compile, JAX, scikit-learn and ONNX Runtime: `make bench`.

Each contender waits, warmed up, in a process of its own, and they take turns. Linux only.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import dataclass
from math import prod
from pathlib import Path
from statistics import median

import numpy as np
from matplotlib.figure import Figure
from works import WORKS, Work

from inkdigit import data, models, nn, training
from inkdigit.kernels.processors import host
from inkdigit.training import PRESETS

HERE = Path(__file__).parent
THREADS = len(os.sched_getaffinity(0))
SETTLE = 0.2  # seconds for the last contender's threads to stop spinning
US = "inkdigit"


@dataclass
class Result:
    seconds: float
    accuracy: float
    megabytes: float


def race(name: str, rounds: int, trained: Path) -> dict[str, Result]:
    workers, times = {}, {}
    for contender in US, *WORKS[name].peers:
        command = [
            sys.executable,
            "-m",
            "contenders.worker",
            name,
            contender,
            str(THREADS),
            trained,
        ]
        workers[contender] = subprocess.Popen(
            command, cwd=HERE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        if workers[contender].stdout.readline() != "ready\n":
            sys.exit(f"{contender} could not start {name}")
    for _ in range(rounds):
        for contender, worker in workers.items():
            time.sleep(SETTLE)
            worker.stdin.write("run\n")
            times.setdefault(contender, []).append(float(worker.stdout.readline()))
    return {
        c: Result(median(times[c]), **json.loads(w.communicate()[0])) for c, w in workers.items()
    }


def run_process(*arguments: object) -> Result:
    # Timed by a small go-between, as a child's peak memory starts from its parent's.
    probe = (
        "import resource as r, subprocess as s, sys, time; t = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, stderr=s.DEVNULL);"
        "print(time.perf_counter() - t, r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", probe, sys.executable, *map(str, arguments)]
    report, usage = subprocess.check_output(command, text=True).splitlines()
    seconds, megabytes = map(float, usage.split())
    return Result(seconds, json.loads(report)["test_accuracy"], megabytes)


def race_processes(rounds: int, out: Path) -> dict[str, Result]:
    commands = {
        US: ("-m", "inkdigit", "train", "--json", "--overwrite", "--out", out),
        "pytorch": (HERE / "pytorch_script.py", out),
    }
    turns = [{c: run_process(*command) for c, command in commands.items()} for _ in range(rounds)]
    return {
        c: sorted((t[c] for t in turns), key=lambda r: r.seconds)[rounds // 2] for c in commands
    }


def slowdown_beside_a_busy_core(rounds: int) -> float:
    def seconds() -> float:
        return training.train(data.mnist(), PRESETS["cnn"])[1].train_seconds

    ratios = []
    for _ in range(rounds):
        quiet = seconds()
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
            try:
                ratios.append(seconds() / quiet)
            finally:
                hog.kill()
    return median(ratios)


def processor() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    registers, lanes = host()
    return f"{[*names, platform.machine()][0]} ({registers} registers of {lanes})"


def matrix_rate() -> float:
    a = np.ones((2048, 2048), np.float32)
    return 2 * len(a) ** 3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=8))


def operations(work: Work) -> float:
    """As the textbook counts them. The kernels skip some, so their rate can pass 100%."""
    train, test, network = work.load()
    products = [
        layer.weights.value.size * prod(shape[:-1])
        for layer, shape in zip(network.layers, network.shapes[1:], strict=True)
        if isinstance(layer, nn.Dense | nn.Convolution)
    ]
    if work.predicts:
        return 2 * sum(products) * len(test)
    return 2 * (3 * sum(products) - products[0]) * len(train)  # the first layer needs no dx


def fastest_peer(results: dict[str, Result]) -> str:
    return min(results.keys() - {US}, key=lambda peer: results[peer].seconds)


def lead_of(results: dict[str, Result]) -> float:
    return results[fastest_peer(results)].seconds / results[US].seconds


def print_row(title: str, results: dict[str, Result], share: str = "") -> None:
    cells = {
        c: f"{r.seconds:.3g} s, {r.accuracy:.2%}, {r.megabytes:.0f} MB" for c, r in results.items()
    }
    others = "; ".join(
        f"{c}: {text}" for c, text in cells.items() if c not in (US, "pytorch", "jax")
    )
    columns = (
        title,
        f"**{lead_of(results):.1f}x**",
        share,
        cells[US],
        cells["pytorch"],
        cells.get("jax", ""),
        others,
    )
    print(f"| {' | '.join(columns)} |", flush=True)


def chart(table: dict[str, dict[str, Result]], path: Path) -> None:
    figure = Figure(figsize=(8, 0.4 * len(table) + 1.2), layout="constrained")
    axes = figure.subplots()
    labels = [f"{lead_of(results):.1f}x {fastest_peer(results)}" for results in table.values()]
    bars = axes.barh(list(table), [lead_of(results) for results in table.values()], color="#2f6690")
    axes.bar_label(bars, labels, padding=4)
    axes.axvline(1, color="#d1495b", linestyle="--")
    axes.set(xlabel="inkdigit's speed over the fastest peer's (dashed: a tie)", xmargin=0.25)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    everything = [*WORKS, "process", "busy"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=everything, help=", ".join(everything))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="a PNG file to draw the result in")
    options = parser.parse_args()

    rate, table = matrix_rate(), {}
    print(f"{processor()}, {THREADS} threads; matrix products reach {rate / 1e9:.0f} GFLOP/s.\n")
    print("| Work | Lead | Rate | inkdigit | PyTorch | JAX | Others |", "|---" * 7 + "|", sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        trained = Path(folder, "cnn.safetensors")
        models.save(training.train(data.mnist(), PRESETS["cnn"])[0], trained)
        for name in filter(WORKS.__contains__, options.works):
            work = WORKS[name]
            if work.source != "mnist" and not work.source.exists():
                print(f"| {work.title} | skipped: {work.source} is missing |")
                continue
            table[work.title] = results = race(name, options.rounds, trained)
            print_row(work.title, results, f"{operations(work) / results[US].seconds / rate:.0%}")
        if "process" in options.works:
            title = "The whole `inkdigit train`"
            table[title.replace("`", "")] = results = race_processes(options.rounds, trained)
            print_row(title, results)
    if "busy" in options.works:
        slowdown = slowdown_beside_a_busy_core(options.rounds)
        print(f"\nWith one core busy, cnn takes {slowdown:.1f} times its quiet time.")
    if options.chart:
        chart(table, options.chart)


if __name__ == "__main__":
    main()
