"""Serving the app, to this computer only."""

import os
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

from inkdigit.errors import InkdigitError, needs_extra

LOOPBACK = "127.0.0.1"
CLOSING_SECONDS = 2


def serve(
    port: int,
    models: Sequence[Path] = (),
    *,
    recogniser: Path | None = None,
    threads: int | None = None,
    runs: Path | None = None,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Run until Ctrl-C. `on_ready` is given the link to the page; port 0 takes any free port."""
    with needs_extra("web", "the web app"):
        import uvicorn
        from platformdirs import user_data_path

        from inkdigit.web.app import create_app

    token, runs = secrets.token_urlsafe(24), runs or user_data_path("inkdigit", False) / "runs"
    app = create_app(token, runs, models, recogniser, threads)
    config = uvicorn.Config(
        app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=CLOSING_SECONDS
    )
    # Requests have a thread each already, and BLAS's own threads would only fight with them.
    with listening(port) as listener, threadpool_limits(1), suppress(KeyboardInterrupt):
        on_ready(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(config).run([listener])


def listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InkdigitError(
            f"cannot listen on port {port}: {cause}; choose another with --port"
        ) from error
    # Connections inherit this. Without it, each answer waits 40 ms behind its own headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
