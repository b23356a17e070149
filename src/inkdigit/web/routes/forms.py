"""The form editor's requests."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response

from inkdigit.errors import InkdigitError
from inkdigit.web import forms
from inkdigit.web.routes import DESK, FileName, attachment
from inkdigit.web.uploads import File


def routes() -> APIRouter:
    router = APIRouter(prefix="/api/forms")

    @router.post("/proposal")
    async def propose(request: Request, name: FileName, words: bool = False) -> dict[str, Any]:
        job = DESK.submit(forms.proposed, await request.body(), name, words)
        return await asyncio.wrap_future(job)

    @router.post("/opened")
    def open_files(files: list[File]) -> dict[str, Any]:
        return forms.opened(files)

    @router.post("/faults")
    def faults(draft: forms.Draft) -> dict[str, str]:
        """A form in the making often has one, so it is an answer and not a refusal."""
        try:
            draft.form()
        except InkdigitError as error:
            return {"error": str(error)}
        return {}

    @router.post("/form.zip")
    def save(draft: forms.Draft) -> Response:
        return attachment(draft.zipped(), "form.zip")

    return router
