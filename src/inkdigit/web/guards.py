"""What every request must pass.

Any site that the user visits can send some to this computer, and so can its other accounts.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 100_000_000
MAX_MESSAGE_BYTES = 1_000_000  # for a request that carries no file and no readings
UPLOADS = re.compile(r"/api/(models|(setups|forms)/.*|learning|digest|checked-crops.zip)")
OWN_HOSTS = "127.0.0.1", "localhost"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, host: str | None = None) -> None:
        self.app, self.token, self.hosts = app, token, {*OWN_HOSTS, host or "localhost"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        refused = objection(scope["path"], request.headers, self.hosts)
        answer = refused or self.challenge(request) or self.app
        return await answer(scope, receive, send_with_headers)

    def challenge(self, request: HTTPConnection) -> JSONResponse | None:
        """The page's own files hold nothing of anyone's, so a reload needs no token."""
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = request.query_params.get("token", bearer)
        is_known = secrets.compare_digest(given.encode(), self.token.encode())
        if is_known or not request.scope["path"].startswith("/api/"):
            return None
        return refusal(403, "Open the link that inkdigit serve printed. It is new at each start.")


def objection(path: str, headers: Headers, hosts: set[str]) -> JSONResponse | None:
    host = headers.get("host", "")
    if re.sub(r":\d+$", "", host.lower()) not in hosts:  # a tunnel moves the port
        return refusal(403, "inkdigit answers only at the address that it printed")
    is_foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    # An image or a link on another site sends no Origin. A link may lead to the page itself.
    is_led_here = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if is_foreign or (is_led_here and path != "/"):
        return refusal(403, "inkdigit answers only its own page")
    if "transfer-encoding" in headers:
        return refusal(411, "a request must state its length")
    limit = MAX_UPLOAD_BYTES if UPLOADS.fullmatch(path) else MAX_MESSAGE_BYTES
    if int(headers.get("content-length", 0)) > limit:
        return refusal(413, f"the request is over the limit of {limit // 10**6} MB")
    return None


def refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)
