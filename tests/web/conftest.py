import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from PIL import Image, ImageDraw

PATIENCE = 300  # seconds; the first training run compiles its kernels
BROWSERS = "chromium", "chromium-browser", "google-chrome"
QUIET = "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"


@contextmanager
def serving(folder, *arguments):
    """A client of `inkdigit serve`, which must then end cleanly at Ctrl-C."""
    command = [sys.executable, "-m", "inkdigit", "serve", "--port", "0", *map(str, arguments)]
    with (
        (folder / "server.log").open("w+") as log,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            address = server.stdout.readline().decode().rpartition(" ")[2].strip()
            assert address, (folder / "server.log").read_text()
            with httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client:
                yield client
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
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=1000 * PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser, client):
    """Fails the test at any console error, and at any request to another host."""
    address, faults, requests = str(client.base_url), [], []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(1000 * PATIENCE)
        context.on("console", lambda line: line.type == "error" and faults.append(line.text))
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.goto(address)
        yield page
        assert page.locator("#messages").inner_text() == ""
    assert faults == []
    assert [url for url in requests if not url.removeprefix("blob:").startswith(address)] == []


@pytest.fixture(scope="session")
def seven():
    """Strokes, in shares of the pad."""
    return [[(0.28, 0.22), (0.72, 0.22), (0.44, 0.82)]]


@pytest.fixture(scope="session")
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
