"""The form editor's requests."""

import asyncio
from typing import Any

from fastapi import APIRouter, Response

from inkdigit.errors import InkdigitError
from inkdigit.web import forms
from inkdigit.web.routes import DESK, attachment
from inkdigit.web.uploads import File


def routes() -> APIRouter:
    router = APIRouter(prefix="/api/forms")

    @router.post("/proposal")
    async def propose(files: list[File], words: bool = False) -> dict[str, Any]:
        return await asyncio.wrap_future(DESK.submit(forms.proposed, files, words))

    @router.post("/opened")
    def open_files(files: list[File]) -> dict[str, Any]:
        return forms.opened(files)

    @router.post("/faults")
    def faults(draft: forms.FormRequest) -> dict[str, str]:
        """A form in the making often has one, so it is an answer and not a refusal."""
        try:
            warnings = draft.form().warnings
        except InkdigitError as error:
            return {"error": str(error)}
        return {"error": warnings[0]} if warnings else {}

    @router.post("/form.zip")
    def save(draft: forms.FormRequest) -> Response:
        return attachment(draft.zipped(), "form.zip")

    return router
