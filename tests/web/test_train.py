import shlex
import time

import numpy as np
import pytest

from inkdigit import models
from inkdigit.errors import DivergedError
from inkdigit.experiments import EXPERIMENTS
from inkdigit.web import monitor, worker
from inkdigit.web.jobs import Reporter
from inkdigit.web.plans import RunPlan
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
        {"name": "relu-softmax", "l2": 0.001, "seed": 3},  # it trains several networks
    ],
    ids=lambda plan: plan["name"],
)
def test_the_command_repeats_the_run(client, inkdigit, tmp_path, plan):
    client.post("api/runs", json=plan | {"epochs": 2}).raise_for_status()
    run = follow(client)
    _, *arguments = shlex.split(run["command"])
    (result,) = inkdigit.json(*arguments, "--out", "repeated")
    figures = result.get("measured", result)
    assert figures.get("saved_test_accuracy", figures["test_accuracy"]) == run["accuracy"]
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


@pytest.fixture
def followed(tmp_path, monkeypatch):
    """A run's last news, from a worker in this process that looks only at its start and end."""
    monkeypatch.setattr(monitor, "FEWEST_POINTS", 0)
    monkeypatch.setattr(Reporter, "should_stop", lambda _: False)
    reporter = Reporter(tmp_path)

    def followed(name, **changes):
        reporter.tell(worker.follow(reporter, RunPlan(name, **changes), 1))
        return reporter.told

    followed.reporter = reporter
    return followed


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiments_score_is_what_evaluate_gives_for_its_model(followed, name):
    run = followed(name, epochs=None if name == "feedforward" else 1)
    model = models.load(followed.reporter.model)
    evaluation = model.evaluate(model.load_data("mnist"), 1)
    assert run["accuracy"] == evaluation.accuracy
    assert followed.reporter.read("view")["confusion"] == evaluation.confusion.tolist()
    titles = [title for title, figure, _ in run["figures"] if figure == f"{run['accuracy']:.2%}"]
    assert [title for title in titles if "test accuracy" in title.lower() and "mean" not in title]


@pytest.mark.filterwarnings("error")
def test_a_run_at_chance_level_says_so_on_the_page_and_not_in_the_terminal(followed):
    assert "at chance level" in followed("mlp", hidden=(8,), rate=1e-9, epochs=1)["warning"]


def test_a_diverged_run_does_not_end_on_its_untrained_state(followed):
    with pytest.raises(DivergedError):
        followed("mlp", rate=1000, epochs=1)
    assert len(followed.reporter.told["points"]) == 1


def test_the_better_network_has_the_lower_loss_though_it_smooths_its_labels(followed):
    mlp, cnn = (followed(name, epochs=1)["points"][-1] for name in ("mlp", "cnn"))
    assert cnn["test_accuracy"] > mlp["test_accuracy"]
    assert cnn["test_loss"] < mlp["test_loss"]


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
        ({"momentum": 1}, "momentum must be from 0 to below 1"),
        ({"l2": 101}, "L2 must be"),
        ({"name": "one-vs-all", "hidden": [5]}, "hidden layers: would have no effect"),
        ({"activation": "relu; ls"}, "unknown activation"),
        ({"name": "backprop", "rate": 0.1}, "no effect"),
        ({"seed": "x"}, "seed: "),
    ],
)
def test_bad_settings_start_nothing(client, changes, cause):
    assert cause in client.post("api/runs", json={"name": "mlp"} | changes).json()["error"]
    assert client.get("api/runs").json() == []
