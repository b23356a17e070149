"""Serving the app, to this computer only unless a host is given."""

import errno
import ipaddress
import os
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

from inkdigit.errors import InkdigitError, needs_extra, require

LOOPBACK = "127.0.0.1"
CLOSING_SECONDS = 2


def serve(
    port: int,
    models: Sequence[Path] = (),
    *,
    host: str | None = None,
    recogniser: Path | None = None,
    threads: int | None = None,
    runs: Path | None = None,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Run until Ctrl-C. `on_ready` is given the link to the page; port 0 takes any free port.

    `host` is this computer's address in a network, where the same link then works too.
    """
    if host is not None:
        check_host(host)
    with needs_extra("web", "the web app"):
        import uvicorn
        from platformdirs import user_data_path

        from inkdigit.web.app import create_app

    token, runs = secrets.token_urlsafe(24), runs or user_data_path("inkdigit", False) / "runs"
    app = create_app(token, runs, models, recogniser, threads, host)
    config = uvicorn.Config(
        app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=CLOSING_SECONDS
    )
    # Requests have a thread each already, and BLAS's own threads would only fight with them.
    with ExitStack() as stack, threadpool_limits(1), suppress(KeyboardInterrupt):
        listeners = [stack.enter_context(listening(port))]
        port = listeners[0].getsockname()[1]
        if host not in (None, LOOPBACK):
            listeners.append(stack.enter_context(listening(port, str(host))))
        on_ready(f"http://{LOOPBACK}:{port}/?token={token}")
        uvicorn.Server(config).run(listeners)


def check_host(host: str) -> None:
    """One address, and not all of them, so that no other network is served unawares."""
    hint = "give this computer's address in your network, such as 192.168.1.20"
    try:
        address = ipaddress.IPv4Address(host)
    except ValueError:
        raise InkdigitError(f"--host {host}: {hint}") from None
    require(not address.is_unspecified, f"--host {host}: {hint}")


def listening(port: int, host: str = LOOPBACK) -> socket.socket:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        require(
            error.errno != errno.EADDRNOTAVAIL, f"--host {host}: is not this computer's address"
        )
        cause = os.strerror(error.errno or 0).lower()
        raise InkdigitError(
            f"cannot listen on port {port}: {cause}; choose another with --port"
        ) from error
    # Connections inherit this. Without it, each answer waits 40 ms behind its own headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
