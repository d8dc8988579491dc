"""One shape for every error, which both Google's and OpenAI's clients can read."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from elek.core.errors import ElekError, InputError

_NAMES = {
    400: ("INVALID_ARGUMENT", "invalid_request_error"),
    401: ("UNAUTHENTICATED", "authentication_error"),
    403: ("PERMISSION_DENIED", "permission_error"),
    404: ("NOT_FOUND", "invalid_request_error"),
    429: ("RESOURCE_EXHAUSTED", "rate_limit_error"),
    503: ("UNAVAILABLE", "server_error"),
}
_MOST_NAMED = 5

log = logging.getLogger(__name__)


class Cause(BaseModel):
    code: int
    message: str
    status: str
    type: str
    param: None = None
    details: list[dict[str, Any]] = []


class Problem(BaseModel):
    error: Cause


class RefusedError(HTTPException):
    def __init__(
        self,
        status: int,
        message: str,
        *details: dict[str, Any],
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(status, message, headers)
        self.details = list(details)


class OverloadedError(RefusedError):
    def __init__(self, seconds: int) -> None:
        wait = {"Retry-After": str(min(max(seconds, 1), 60))}
        super().__init__(429, "too much is waiting to be scored; try again later", headers=wait)


def response_for(error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        error = RefusedError(400, "; ".join(map(_describe, error.errors()[:_MOST_NAMED])))
    elif isinstance(error, InputError):
        error = RefusedError(400, str(error))
    elif not isinstance(error, HTTPException):
        # The cause names paths and hosts, which are not for everyone who holds a key.
        log.error("%s", error)
        error = RefusedError(503, "the store or the model has failed; the server's log says why")
    status, kind = _NAMES.get(error.status_code, _NAMES[400])
    cause = Cause(
        code=error.status_code,
        message=error.detail.encode(errors="replace").decode(),
        status=status,
        type=kind,
        details=getattr(error, "details", []),
    )
    return JSONResponse(Problem(error=cause).model_dump(), error.status_code, error.headers)


def _describe(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "json_invalid":
        return f"not valid JSON at character {problem['loc'][-1]}: {problem['ctx']['error']}"
    place = ".".join(str(part)[:40] for part in problem["loc"][1:]) or problem["loc"][0]
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}"


def answer_errors(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> JSONResponse:
        return response_for(error)

    for kind in (HTTPException, RequestValidationError, ElekError):
        app.add_exception_handler(kind, handle)
