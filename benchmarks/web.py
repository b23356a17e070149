"""How soon the web app answers a stroke: alone, during training, and among 20 clients at once.

    python benchmarks/web.py [--seconds 60] [--clients 20]

It starts its own server on loopback. The peer is the same server sending its smallest file, which
shows the cost of HTTP alone. It exits with 1 if any request failed.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

SAMPLE = Path(__file__).parents[1] / "docs" / "images" / "sample.jpg"
PATIENCE = 120  # seconds for one request, or for training to get under way
SEVEN = np.r_[np.linspace((0.25, 0.2), (0.75, 0.2), 40), np.linspace((0.75, 0.2), (0.4, 0.85), 60)]


@contextmanager
def serving():
    command = [sys.executable, "-m", "inkdigit", "serve", "--port", "0", "--runs"]
    with (
        tempfile.TemporaryDirectory() as runs,
        subprocess.Popen([*command, runs], stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.send_signal(signal.SIGINT)


def connect(address):
    base, _, token = address.partition("?token=")
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=base, headers=headers, timeout=PATIENCE, trust_env=False)


def stroke(client, rng):
    """A 7 of 100 points, never the same twice. A wrong answer counts as a failure."""
    points = (SEVEN + rng.normal(0, 0.003, SEVEN.shape)).round(3).tolist()
    answer = client.post("api/models/built-in/answer", json={"strokes": [points]})
    classes = answer.raise_for_status().json()["classes"]
    if max(classes, key=lambda each: each["probability"])["name"] != "7":
        raise ValueError("a 7 was taken for another digit")


def small_file(client, rng):
    client.get("icon.svg").raise_for_status()


def point_at_unit(client, rng):
    client.get(f"api/models/built-in/layers/2/units/{rng.integers(64)}").raise_for_status()


def follow_runs(client, rng):
    client.get("api/runs").raise_for_status()


def read_sheet(client, rng):
    answer = client.post("api/setups/default/file?name=sample.jpg", content=SAMPLE.read_bytes())
    if error := json.loads(answer.raise_for_status().text).get("error"):
        raise ValueError(error)


def repeat(address, jobs, seconds, seed=0):
    """One client doing these jobs in turn, with no pause: each job's times, and the failures."""
    times, failures, rng = {job: [] for job in jobs}, [], np.random.default_rng(seed)
    with connect(address) as client:
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            for job in jobs:
                started = time.perf_counter()
                try:
                    job(client, rng)
                except (httpx.HTTPError, ValueError) as error:
                    failures.append(f"{job.__name__}: {error!r}")
                times[job].append(1000 * (time.perf_counter() - started))
    return times, failures


def report(title, results):
    strokes, files = (
        [each for times, _ in results for each in times.get(job, ())]
        for job in (stroke, small_file)
    )
    requests = sum(len(each) for times, _ in results for each in times.values())
    failures = [failure for _, own in results for failure in own]
    median, slow = np.percentile(strokes, [50, 95])
    print(
        f"{title}: a stroke takes {median:.1f} ms (95% within {slow:.1f} ms), "
        f"{median / np.median(files):.1f} times a small file; "
        f"{len(failures)} of {requests:,} requests failed",
        *failures[:5],
        sep="\n  ",
    )
    return len(failures)


@contextmanager
def training(address):
    with connect(address) as client:
        key = client.post("api/runs", json={"name": "cnn", "epochs": 5000}).json()["key"]
        deadline = time.perf_counter() + PATIENCE
        while len(client.get("api/runs").json()[-1]["points"]) < 2:
            if time.perf_counter() > deadline:
                sys.exit("training did not start")
            time.sleep(0.2)
        yield
        if client.get("api/runs").json()[-1]["state"] != "running":
            sys.exit("training ended before the measurement did")
        client.post(f"api/runs/{key}/stop")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60, help="how long the crowd stays")
    parser.add_argument("--clients", type=int, default=20)
    options = parser.parse_args()
    drawing, briefly = [stroke, small_file], min(options.seconds, 4)
    with serving() as address:
        failed = report("One client", [repeat(address, drawing, briefly)])
        with training(address):
            failed += report("One client, during training", [repeat(address, drawing, briefly)])
        roles = [[*drawing, point_at_unit, follow_runs]] * (options.clients - 1) + [[read_sheet]]
        with ThreadPoolExecutor(options.clients) as crowd:
            visits = [
                crowd.submit(repeat, address, jobs, options.seconds, seed)
                for seed, jobs in enumerate(roles)
            ]
        title = f"{options.clients} clients for {options.seconds:g} s, one of them reading sheets"
        failed += report(title, [visit.result() for visit in visits])
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
