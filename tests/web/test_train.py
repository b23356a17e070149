import shlex
import time

import numpy as np
import pytest

from inkdigit import models
from inkdigit.web.runs import Runs


def follow(client, until=lambda run: run["state"] != "running"):
    deadline = time.monotonic() + client.timeout.read
    while not until(run := client.get("api/runs").json()[-1]):
        assert run["state"] == "running", run
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return run


def download(client, run, folder):
    (path := folder / "downloaded").write_bytes(client.get(f"api/runs/{run['key']}/model").content)
    return models.load(path)


@pytest.mark.parametrize(
    "plan",
    [
        {
            "name": "mlp",
            "hidden": [16, 12],
            "activation": "tanh",
            "rate": 0.01,
            "momentum": 0.5,
            "l2": 1e-5,
        },
        {
            "name": "relu-softmax",
            "l2": 0.001,
            "seed": 3,
        },  # its figure is a mean over several networks
    ],
    ids=lambda plan: plan["name"],
)
def test_the_command_repeats_the_run(client, inkdigit, tmp_path, plan):
    client.post("api/runs", json=plan | {"epochs": 2}).raise_for_status()
    run = follow(client)
    _, *arguments = shlex.split(run["command"])
    (result,) = inkdigit.json(*arguments, "--out", "repeated")
    assert result.get("measured", result)["test_accuracy"] == run["accuracy"]
    ours, theirs = download(client, run, tmp_path), models.load(tmp_path / "repeated")
    assert (ours.network.parameters == theirs.network.parameters).all()
    assert ours.training == theirs.training

    epochs = [point["epoch"] for point in run["points"]]
    assert epochs == sorted(epochs)
    assert epochs[-1] == 2 * run["points"][-1]["stage"]
    if plan["name"] == "mlp":  # the curve ends at the final score, and not at a sample's
        confusion = np.array(client.get(f"api/runs/{run['key']}/view").json()["confusion"])
        assert confusion.trace() / confusion.sum() == run["accuracy"]
        assert run["points"][-1]["test_accuracy"] == run["accuracy"]


def test_draw_answers_during_a_run_and_stopping_keeps_the_work(client, seven):
    key = client.post("api/runs", json={"name": "mlp", "epochs": 5000, "rate": 0.5}).json()["key"]
    follow(client, until=lambda run: any(p["test_accuracy"] > 0.6 for p in run["points"]))
    assert client.post("api/models/built-in/answer", json={"strokes": seven}).is_success
    assert "in progress" in client.post("api/runs", json={"name": "mlp"}).json()["error"]
    client.post(f"api/runs/{key}/stop")
    run = follow(client)
    assert run["state"] == "stopped"
    assert run["accuracy"] > 0.5
    assert client.post(f"api/models/{key}/answer", json={"strokes": seven}).is_success
    client.delete(f"api/runs/{key}")
    assert key not in client.get("api/models").json()


def test_runs_outlast_the_server_however_it_ends(serve, seven):
    def start(client):
        client.post("api/runs", json={"name": "mlp", "epochs": 5000, "rate": 0.5})
        follow(client, until=lambda run: any(p["test_accuracy"] > 0.6 for p in run["points"]))

    with serve("--threads", 1) as client:
        start(client)
    with serve("--threads", 1) as client:
        start(client)
        client.process.kill()
        client.process.wait()
    with serve() as client:
        follow(client)
        runs = client.get("api/runs").json()
        assert [(run["number"], run["state"]) for run in runs] == [(1, "stopped"), (2, "stopped")]
        for run in runs:
            assert run["accuracy"] > 0.5
            assert client.post(
                f"api/models/{run['key']}/answer", json={"strokes": seven}
            ).is_success


def test_a_run_whose_process_died_is_not_taken_for_a_live_one(tmp_path):
    for key, news in ("a", '{"format": 1, "number": 1, "state": "running"}'), ("b", "{cut"):
        (folder := tmp_path / f"run-{key * 12}").mkdir()
        (folder / "news.json").write_text(news)
    assert [run["state"] for run in Runs(tmp_path).summaries()] == ["interrupted"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": "all"}, "unknown preset"),
        ({"hidden": [1025]}, "1 to 1,024 units"),
        ({"hidden": [8] * 5}, "4 hidden layers"),
        ({"epochs": 5001}, "from 1 to 5,000"),
        ({"rate": 0}, "above 0"),
        ({"rate": "nan"}, "rate must be"),
        ({"momentum": 1}, "below 1"),
        ({"activation": "relu; ls"}, "unknown activation"),
        ({"name": "backprop", "rate": 0.1}, "no effect"),
        ({"seed": "x"}, "seed: "),
    ],
)
def test_bad_settings_start_nothing(client, changes, cause):
    assert cause in client.post("api/runs", json={"name": "mlp"} | changes).json()["error"]
    assert client.get("api/runs").json() == []
