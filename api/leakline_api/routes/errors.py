"""Failures as one plain sentence: in JSON for programs, and on a page for people."""

import errno
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from leakline.errors import InputError, storable
from leakline_api.routes.access import SignInRequiredError
from leakline_api.routes.rendering import render
from leakline_api.store.tokens import ConflictError
from leakline_api.submission import GITHUB_NAME, PLAIN_TEXT, PROJECT_NAME
from leakline_api.uploads import TooLargeError

__all__ = ["PATTERNS", "explain", "failure", "install"]

PATTERNS = {
    GITHUB_NAME: "expected owner/name",
    PLAIN_TEXT: "expected text without control characters",
    PROJECT_NAME: 'expected up to 100 letters, digits, ".", "_" or "-", a letter or digit first',
}


def install(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return failure(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return failure(request, 422, "; ".join(map(explain, error.errors()[:10])))

    @app.exception_handler(InputError)
    async def unusable(request: Request, error: InputError) -> Response:
        return failure(request, 413 if isinstance(error, TooLargeError) else 422, str(error))

    @app.exception_handler(ConflictError)
    async def conflicting(request: Request, error: ConflictError) -> Response:
        return failure(request, 409, str(error))

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> Response:
        return failure(request, 400, "the request was cut short")

    @app.exception_handler(exc.OperationalError)
    @app.exception_handler(exc.TimeoutError)
    async def unavailable(request: Request, error: Exception) -> Response:
        return failure(request, 503, "the database is out of reach", {"Retry-After": "5"})

    @app.exception_handler(OSError)
    async def full(request: Request, error: OSError) -> Response:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise error
        return failure(request, 503, "the service's disk is full", {"Retry-After": "60"})

    @app.exception_handler(SignInRequiredError)
    async def anonymous(request: Request, error: SignInRequiredError) -> Response:
        here = quote(request.scope["path"])
        if request.query_params:
            here += f"?{request.query_params}"
        query = "" if here == "/" else f"?{urlencode({'next': here})}"
        return RedirectResponse(f"/sign-in{query}", 303)


def explain(problem: Mapping[str, Any]) -> str:
    where = ".".join(str(part)[:60] for part in problem["loc"] if part not in ("path", "query"))
    message: str = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "there is no such field"
    elif problem["type"] == "model_type":
        message = "expected an object"
    elif problem["type"] == "string_pattern_mismatch":
        message = PATTERNS.get(problem["ctx"]["pattern"], message)
    return f"{where or 'body'}: {message[:1].lower()}{message[1:]}"


def failure(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    detail = storable(detail)
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": detail}, status, headers)
    page = render("failure.html", status, title=HTTPStatus(status).phrase, detail=detail)
    page.headers.update(headers or {})
    return page
