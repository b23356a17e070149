"""Read's requests. The server keeps nothing of a sheet: the browser does."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from inkdigit.web import downloads
from inkdigit.web.review import StoredSheet, arranged, view_of
from inkdigit.web.routes import DESK, FileName, attachment
from inkdigit.web.setups import Setup, Setups
from inkdigit.web.sheets import MAX_PAGES, Again, read_upload


def routes(setups: Setups) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/setups/{key}")
    def set_up(key: str, setup: Setup) -> None:
        setups.add(key, setup)

    @router.post("/setups/{key}/file")
    async def read(
        request: Request,
        key: str,
        name: FileName,
        first: Annotated[int, Query(ge=1)] = 1,
        last: int = MAX_PAGES,
    ) -> Response:
        """Answers with a line of JSON for each page, as soon as that page is read."""
        content = await request.body()  # all of it, or a browser may not hear a refusal
        sheets = read_upload(setups[key], content, name, first, last)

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

    @router.post("/setups/{key}/rows")
    def rows(key: str, sheets: list[StoredSheet]) -> Response:
        return JSONResponse(arranged(sheets, setups[key].form))

    @router.post("/setups/{key}/view")
    def view(key: str, sheets: list[StoredSheet]) -> Response:
        return JSONResponse(view_of(sheets, setups[key]))

    @router.get("/setups/{key}/notes")
    def notes(key: str, widest: int) -> list[str]:
        return [f"{note}." for note in setups[key].notes_on(widest)]

    @router.post("/digest")
    async def digest(request: Request) -> str:
        """A browser has no SHA-256 of its own on a link that is not encrypted."""
        return hashlib.sha256(await request.body()).hexdigest()

    @router.post("/setups/{key}/numbers.{kind}")
    def spreadsheet(
        key: str, kind: Literal["csv", "xlsx"], sheets: list[downloads.SheetWithCrops]
    ) -> Response:
        content = downloads.spreadsheet(sheets, f".{kind}", setups[key])
        return attachment(content, f"numbers.{kind}")

    @router.post("/checked-crops.zip")
    def crops(examples: list[downloads.CheckedCrop]) -> Response:
        return attachment(downloads.crops_zip(examples), "checked-crops.zip")

    return router
