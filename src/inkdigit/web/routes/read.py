"""Read's requests. The server keeps nothing of a sheet: the browser does."""

import asyncio
import json
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from inkdigit.reading import Reader
from inkdigit.reading.recognition.recogniser import Recogniser
from inkdigit.web import downloads
from inkdigit.web.routes import FileName, attachment
from inkdigit.web.sheets import read_upload


def routes(recogniser: Recogniser) -> APIRouter:
    router = APIRouter(prefix="/api")
    desk = ThreadPoolExecutor(1)  # one page at a time bounds memory, and PDFium allows no more

    @router.post("/read")
    async def read(request: Request, name: FileName) -> Response:
        """Answers with a line of JSON for each page, as soon as that page is read."""
        sheets = read_upload(Reader(recogniser, table=True), await request.body(), name)

        async def lines() -> AsyncIterator[str]:
            try:
                while sheet := await asyncio.wrap_future(desk.submit(next, sheets, None)):
                    yield json.dumps(sheet) + "\n"
            finally:
                desk.submit(sheets.close)

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    @router.post("/downloads/numbers.{kind}")
    def spreadsheet(kind: Literal["csv", "xlsx"], sheets: list[downloads.Sheet]) -> Response:
        return attachment(downloads.spreadsheet(sheets, f".{kind}"), f"numbers.{kind}")

    @router.post("/downloads/checked-crops.zip")
    def crops(examples: list[downloads.Example]) -> Response:
        return attachment(downloads.crops_folder(examples), "checked-crops.zip")

    return router
