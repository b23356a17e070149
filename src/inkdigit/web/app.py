"""The app's parts, put together."""

import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from inkdigit.errors import InkdigitError
from inkdigit.reading.recognition.recogniser import Recogniser
from inkdigit.web.guards import Guard, refusal
from inkdigit.web.learning import Learning
from inkdigit.web.library import Library
from inkdigit.web.routes import draw, forms, learn, read, train
from inkdigit.web.runs import Runs
from inkdigit.web.setups import Setups, UnknownSetupError
from inkdigit.web.uploads import in_plain_words

STATIC = Path(__file__).parent / "static"


def create_app(
    token: str,
    folder: Path,
    models: Sequence[Path] = (),
    recogniser: Path | None = None,
    threads: int | None = None,
    host: str | None = None,
) -> FastAPI:
    """Draw offers `models` too, Read uses `recogniser`, and Train keeps its runs in `folder`."""
    runs = Runs(folder, threads)
    library, learning = Library(runs, models), Learning(recogniser, runs.threads)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(runs), closing(learning):
            yield

    app = FastAPI(openapi_url=None, lifespan=lifespan)  # its API pages would load remote scripts
    app.add_middleware(Guard, token=token, host=host)

    @app.exception_handler(InkdigitError)
    async def on_bad_input(_: Request, error: InkdigitError) -> JSONResponse:
        return refusal(400, in_plain_words(error))

    @app.exception_handler(UnknownSetupError)
    async def on_unknown_setup(_: Request, error: UnknownSetupError) -> JSONResponse:
        return refusal(409, "send the settings first")

    @app.exception_handler(RequestValidationError)
    async def on_bad_request(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        name = [part for part in first["loc"] if isinstance(part, str)][-1]
        return refusal(400, f"{name}: {first['msg'].lower()}")

    app.include_router(draw.routes(library))
    app.include_router(train.routes(runs))
    app.include_router(read.routes(Setups(Recogniser.load(recogniser))))
    app.include_router(forms.routes())
    app.include_router(learn.routes(learning))
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers block
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app
