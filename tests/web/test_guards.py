import queue
import socket
import subprocess
import sys
import webbrowser
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest

from inkdigit.web import launching
from inkdigit.web.server import listening


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("api/runs", headers=headers).status_code == 403
    assert client.post("api/runs", json={"name": "mlp"}, headers=headers).status_code == 403
    assert client.get("api/runs").json() == []


def test_the_page_may_be_linked_to_and_tunnelled_but_not_framed(client):
    page = client.get("", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    tunnelled = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.get("api/runs", headers=tunnelled).status_code == 200


@pytest.mark.parametrize("token", ["", "wrong", "é"])
def test_another_account_gets_nothing_without_the_token(client, token):
    with httpx.Client(base_url=client.base_url, params={"token": token}, trust_env=False) as other:
        for path in "runs", "models", "choices", "learning", "learning/model":
            assert other.get(f"api/{path}").status_code == 403
        for path in "runs", "setups/default", "setups/default/file", "forms/proposal", "learning":
            assert other.post(f"api/{path}", json={"name": "mlp"}).status_code == 403
        page = other.get("")
        assert client.link.partition("=")[2] not in page.text + str(page.headers)
    assert httpx.get(client.link.replace("?", "api/runs?"), trust_env=False).json() == []


def test_the_browser_is_not_given_the_token_as_an_argument(monkeypatch, tmp_path):
    opened = queue.Queue()
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(webbrowser, "open", opened.put)
    launching.open_privately("http://127.0.0.1:8428/?token=secret")
    (file,) = tmp_path.iterdir()
    assert opened.get(timeout=60) == file.as_uri()
    assert "?token=secret" in file.read_text()
    assert file.stat().st_mode & 0o077 == 0


def test_it_listens_on_loopback_only():
    with listening(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/api/setups/default/file?name=a", {"Content-Length": "100000001"}, 413),
        ("/api/models?name=a", {"Content-Length": "100000001"}, 413),
        ("/api/runs", {"Content-Length": "1000001"}, 413),
        ("/api/setups/default/file?name=a", {"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_too_much_is_refused_before_it_is_sent(client, path, headers, status):
    connection = HTTPConnection(client.base_url.host, client.base_url.port, timeout=60)
    connection.request("POST", path, headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_no_request_reaches_a_file_by_its_path(client, saved_model):
    assert client.get("%2e%2e/app.py").status_code == 404
    assert client.get("docs").status_code == 404
    named = client.post("api/models", params={"name": str(saved_model)})
    assert "is not a model file" in named.json()["error"]
    plan = client.post("api/runs", json={"name": "mlp", "data": str(saved_model)})
    assert plan.status_code == 400
    fields = [{"name": "a", "box": [0, 0, 9, 9]}]
    form = {"name": "f", "picture": str(saved_model), "fields": fields, "files": []}
    assert client.post("api/forms/faults", json=form).json()["error"].endswith("is missing")
    assert "no longer kept" in client.delete("api/runs/%2e%2e").json()["error"]


def test_a_port_in_use_is_named(inkdigit):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in inkdigit.error("serve", "--port", port)


def test_a_missing_framework_gives_the_install_command():
    program = "import sys; sys.modules['uvicorn'] = None; from inkdigit.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "serve"], capture_output=True, text=True)
    assert done.returncode == 1
    assert 'pip install ".[web]"' in done.stderr


def test_a_host_is_served_only_when_it_is_given(serve, server, tmp_path, inkdigit):
    other = "127.0.0.2"
    assert server.get("api/runs", headers={"Host": other}).status_code == 403
    with serve("--host", other) as client:
        link = client.process.stdout.readline().decode().split()[-1]
        assert link == client.link.replace("127.0.0.1", other)
        runs = link.replace("?", "api/runs?")
        assert httpx.get(runs, trust_env=False).json() == client.get("api/runs").json() == []
        assert httpx.get(runs.partition("?")[0], trust_env=False).status_code == 403
    assert "not encrypted" in (tmp_path / "server.log").read_text()
    assert "this computer's address" in inkdigit.error("serve", "--host", "my-laptop")
