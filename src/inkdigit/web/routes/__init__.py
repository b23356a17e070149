"""The requests that the page makes."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Query, Response

DESK = ThreadPoolExecutor(1)  # reads one page at a time, which bounds memory
FileName = Annotated[str, Query(min_length=1, max_length=255)]  # only ever shown, never opened


def attachment(content: bytes, name: str) -> Response:
    """`name` is the server's own, so it needs no escaping."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")
