"""Draw's requests."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from inkdigit.errors import require
from inkdigit.web import drawing, views
from inkdigit.web.library import Library
from inkdigit.web.routes import FileName

MAX_POINTS = 10_000
Share = Annotated[float, Field(ge=0, le=1)]
Stroke = Annotated[list[tuple[Share, Share]], Field(min_length=1)]


def routes(library: Library) -> APIRouter:
    router = APIRouter(prefix="/api/models")

    @router.get("")
    def names() -> dict[str, str]:
        return library.names()

    @router.post("")
    async def upload(request: Request, name: FileName) -> dict[str, str]:
        return {"key": await run_in_threadpool(library.upload, await request.body(), name)}

    @router.post("/{key}/answer")
    def answer(key: str, strokes: Annotated[list[Stroke], Body(embed=True)]) -> dict[str, Any]:
        require(
            sum(map(len, strokes)) <= MAX_POINTS,
            f"the drawing is over the limit of {MAX_POINTS:,} points; clear the pad",
        )
        return drawing.answer(library[key], strokes)

    @router.get("/{key}/layers/{layer}/units/{unit}")
    def weights(key: str, layer: int, unit: int) -> dict[str, Any]:
        return views.unit_weights(library[key], layer, unit)

    return router
