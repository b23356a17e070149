"""Read's requests. The server keeps nothing of a sheet: the browser does."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import Field

from inkdigit.reading import Page
from inkdigit.reading.corrections import SAME_SIZE
from inkdigit.reading.forms import Duplicates
from inkdigit.reading.forms.fingerprints import LENGTH
from inkdigit.reading.quantities import NUMBER
from inkdigit.reading.results import NOT_A_NUMBER
from inkdigit.web import downloads
from inkdigit.web.routes import DESK, FileName, attachment
from inkdigit.web.setups import Setup, Setups
from inkdigit.web.sheets import MAX_PAGES, Again, Review, Typed, read_upload

Fingerprint = Annotated[str, Field(pattern=f"^[0-9a-f]{{{2 * LENGTH}}}$")]


def notation() -> Response:
    """A module of what the page must know too, since Enter cannot wait for the server."""
    known = {"NUMBER": NUMBER.pattern, "WORDS": NOT_A_NUMBER, "SAME_SIZE": SAME_SIZE}
    lines = (f"export const {name} = {json.dumps(value)};\n" for name, value in known.items())
    return Response("".join(lines), media_type="text/javascript")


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

    @router.post("/setups/{key}/review")
    def review(key: str, sheet: Review) -> Response:
        return JSONResponse(sheet.of(setups[key].form))

    @router.post("/setups/{key}/objection")
    def objection(key: str, typed: Typed) -> str:
        return typed.objection(setups[key])

    @router.post("/digest")
    async def digest(request: Request) -> str:
        """A browser has no SHA-256 of its own on a link that is not encrypted."""
        return hashlib.sha256(await request.body()).hexdigest()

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
        content = downloads.spreadsheet(sheets, f".{kind}", setups[key])
        return attachment(content, f"numbers.{kind}")

    @router.post("/checked-crops.zip")
    def crops(examples: list[downloads.Example]) -> Response:
        return attachment(downloads.crops_zip(examples), "checked-crops.zip")

    return router
