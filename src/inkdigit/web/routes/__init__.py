"""The requests that each of the three tabs makes."""

from typing import Annotated

from fastapi import Query, Response

FileName = Annotated[str, Query(min_length=1, max_length=255)]  # only ever shown, never opened


def attachment(content: bytes, name: str) -> Response:
    """`name` is the server's own, so it needs no escaping."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")
