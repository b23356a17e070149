import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect, sync_playwright

sys.path.insert(0, str(Path(__file__).parent))
from web_driving import Desk

PATIENCE = 600  # seconds; the first training run compiles its kernels
BROWSERS = "chromium", "chromium-browser", "google-chrome"
QUIET = "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"


@contextmanager
def serving(folder, *arguments):
    """A client of `inkdigit serve`, which must then end cleanly at Ctrl-C."""
    command = [sys.executable, "-m", "inkdigit", "serve", "--port", "0", "--runs", "runs"]
    command += map(str, arguments)
    with (
        (folder / "server.log").open("w+") as log,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            link = server.stdout.readline().decode().rpartition(" ")[2].strip()
            assert link, (folder / "server.log").read_text()
            address, _, token = link.partition("?token=")
            options = {"headers": {"Authorization": f"Bearer {token}"}, "trust_env": False}
            with httpx.Client(base_url=address, timeout=PATIENCE, **options) as client:
                client.link, client.process = link, server
                yield client
            if server.poll() is None:
                server.send_signal(signal.SIGINT)
                assert server.wait(PATIENCE) == 0
            assert "Traceback" not in (folder / "server.log").read_text()
        finally:
            server.kill()


@pytest.fixture
def serve(tmp_path):
    return lambda *arguments: serving(tmp_path, *arguments)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), "--threads", 1) as client:
        yield client


@pytest.fixture
def client(server):
    """The shared server. A test's runs are removed after it."""
    yield server
    while runs := server.get("api/runs").json():
        server.post(f"api/runs/{runs[0]['key']}/stop")
        server.delete(f"api/runs/{runs[0]['key']}")


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("there is no Chromium on PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, client):
    """Opens the printed link. An error in the page, or a request elsewhere, fails the test."""
    address, faults, requests = str(client.base_url), [], []

    def on_console(line):
        if line.type == "error" and not line.text.startswith("Failed to load resource"):
            faults.append(line.text)

    def visit(tab, **device):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 860}} | device)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(1000 * PATIENCE)
        context.on("console", on_console)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.goto(f"{client.link}#{tab}")
        return page

    yield visit
    for context in browser.contexts:
        faults += filter(None, (page.inner_text("#messages") for page in context.pages))
        context.close()
    assert faults == []
    assert [url for url in requests if not url.removeprefix("blob:").startswith(address)] == []


@pytest.fixture
def desk(visit):
    return Desk(visit("read"))


@pytest.fixture(scope="session")
def seven():
    """Strokes, in shares of the pad."""
    return [[(0.28, 0.22), (0.72, 0.22), (0.44, 0.82)]]


@pytest.fixture
def sheet():
    """Two lines of clear writing, with room to spare below: 7 and 47, then 74 and 4."""
    strokes = {
        "7": [[(0, 0), (34, 0), (12, 56)]],
        "4": [[(8, 0), (0, 34), (38, 34)], [(29, 6), (27, 56)]],
    }
    image = Image.new("L", (800, 600), 245)
    for text, left, top in ("7", 150, 90), ("47", 480, 90), ("74", 150, 250), ("4", 480, 250):
        for place, digit in enumerate(text):
            for stroke in strokes[digit]:
                path = [(left + 50 * place + x, top + y) for x, y in stroke]
                ImageDraw.Draw(image).line(path, 30, 5, joint="curve")
    return image
