"""Read's requests. The server keeps nothing of a sheet: the browser does."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import Field

from inkdigit.reading import Page
from inkdigit.reading.forms import Duplicates
from inkdigit.reading.forms.fingerprints import LENGTH
from inkdigit.web import downloads
from inkdigit.web.routes import DESK, FileName, attachment
from inkdigit.web.setups import Setup, Setups
from inkdigit.web.sheets import Again, Review, read_upload

Fingerprint = Annotated[str, Field(pattern=f"^[0-9a-f]{{{2 * LENGTH}}}$")]


def routes(setups: Setups) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/setups/{key}")
    def set_up(key: str, setup: Setup) -> None:
        setups.add(key, setup)

    @router.post("/setups/{key}/file")
    async def read(
        request: Request, key: str, name: FileName, first: Annotated[int, Query(ge=1)] = 1
    ) -> Response:
        """Answers with a line of JSON for each page, as soon as that page is read."""
        content = await request.body()  # all of it, or a browser may not hear a refusal
        sheets = read_upload(setups[key], content, name, first)

        async def lines() -> AsyncIterator[str]:
            try:
                while sheet := await asyncio.wrap_future(DESK.submit(next, sheets, None)):
                    yield json.dumps(sheet) + "\n"
            finally:
                DESK.submit(sheets.close)

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    @router.post("/setups/{key}/page")
    def read_again(key: str, page: Again) -> Response:
        return JSONResponse(DESK.submit(page.read, setups[key]).result())

    @router.post("/setups/{key}/review")
    def review(key: str, sheet: Review) -> Response:
        return JSONResponse(sheet.of(setups[key].form))

    @router.post("/twins")
    def twins(fingerprints: list[Fingerprint]) -> list[int | None]:
        """For each sheet, the index of an earlier photo of it."""
        seen = Duplicates()
        pages = (seen.marked(Page((), fingerprint=f), str(i)) for i, f in enumerate(fingerprints))
        return [int(page.same_as) if page.same_as else None for page in pages]

    @router.post("/setups/{key}/numbers.{kind}")
    def spreadsheet(
        key: str, kind: Literal["csv", "xlsx"], sheets: list[downloads.Sheet]
    ) -> Response:
        content = downloads.spreadsheet(sheets, f".{kind}", setups[key].form)
        return attachment(content, f"numbers.{kind}")

    @router.post("/checked-crops.zip")
    def crops(examples: list[downloads.Example]) -> Response:
        return attachment(downloads.crops_zip(examples), "checked-crops.zip")

    return router
