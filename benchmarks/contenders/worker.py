"""Holds one contender ready, and runs its job once for each line of standard input."""

import importlib
import json
import re
import sys
import time
from pathlib import Path

from works import WORKS

from contenders import PRECISIONS
from inkdigit import models


def main(work_name: str, contender: str, threads: str, trained_file: str) -> None:
    work = WORKS[work_name]
    if not work.allows_bfloat16:
        PRECISIONS.remove("bfloat16")
    library = importlib.import_module(f"contenders.with_{re.sub('[-.]', '_', contender)}")
    train, test, network = work.load()
    if work.predicts:
        job = library.predict(models.load(trained_file).network, None, test, int(threads))
    else:
        job = library.train(network, work.recipe.settings, train, int(threads))
    print("ready", flush=True)

    while sys.stdin.readline() == "run\n":
        started = time.perf_counter()
        outcome = job()
        print(time.perf_counter() - started, flush=True)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    labels = outcome if work.predicts else outcome(test.inputs)
    print(json.dumps({"accuracy": float((labels == test.labels).mean()), "megabytes": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
