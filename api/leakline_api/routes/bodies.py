"""Reading a request's body, after its token has been checked and only up to a size."""

import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

from fastapi import HTTPException, Request
from starlette.datastructures import FormData
from starlette.types import Message

from leakline_api.uploads import mebibytes

__all__ = ["SMALL", "form", "json_value"]

SMALL = 1 << 20
"""The limit for a body that holds no file."""


@contextlib.asynccontextmanager
async def form(request: Request, limit: int) -> AsyncIterator[FormData]:
    try:
        fields = await _bounded(request, limit).form(max_files=1, max_part_size=SMALL)
    except (ValueError, LookupError):
        raise HTTPException(400, "the body is not a valid form") from None
    try:
        yield fields
    finally:
        await fields.close()


async def json_value(request: Request) -> Any:
    try:
        return json.loads(await _bounded(request, SMALL).body())
    except (ValueError, RecursionError):
        raise HTTPException(400, "the body is not valid JSON") from None


def _bounded(request: Request, limit: int) -> Request:
    too_large = HTTPException(413, f"the request is larger than {mebibytes(limit)}")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise too_large
        return message

    return Request(request.scope, receive)
