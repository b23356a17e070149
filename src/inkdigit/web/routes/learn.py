"""The requests for learning from corrections. They run on the event loop, so no two overlap."""

from typing import Annotated, Any

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.errors import InkdigitError
from inkdigit.web.downloads import CheckedCrop, crops_folder, enough_to_learn
from inkdigit.web.learning import Learning
from inkdigit.web.routes import attachment


class Corrections(BaseModel):
    examples: list[CheckedCrop]
    model: Base64Bytes | None = None  # to start from
    epochs: Annotated[int, Field(ge=1, le=1000)] | None = None


def routes(learning: Learning) -> APIRouter:
    router = APIRouter(prefix="/api/learning")

    @router.post("")
    async def start(given: Corrections) -> None:
        crops = await run_in_threadpool(crops_folder, enough_to_learn(given.examples))
        learning.start(crops, given.model, given.epochs)

    @router.get("")
    async def news() -> dict[str, Any] | None:
        return learning.job.news() if learning.job else None

    @router.get("/model")
    async def model() -> Response:
        if not learning.job or not learning.job.model.exists():
            raise InkdigitError("no model has been learned")
        return attachment(learning.job.model.read_bytes(), "learned.safetensors")

    @router.delete("")
    async def discard() -> None:
        learning.close()

    return router
