"""One shape for every error. None quotes the request, which may hold the user's text."""

import logging
import traceback
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from wmtrace.core.errors import WMTraceError

FAILED = "WMTrace failed on this input. Please report it."

_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "timeout",
    413: "too_large",
    422: "invalid_input",
    429: "rate_limited",
    503: "busy",
}


class Problem(BaseModel):
    code: str
    message: str


class ErrorBody(BaseModel):
    error: Problem


def error_response(
    status: int, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    problem = Problem(code=_CODES.get(status, "internal"), message=message)
    return JSONResponse(ErrorBody(error=problem).model_dump(), status, headers)


def log_failure(error: Exception) -> None:
    """An exception's message can quote the text, so only its type and place are logged."""
    place = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("wmtrace").error("%s in\n%s", type(error).__name__, place)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        # FastAPI says 400 for a body that it cannot parse at all, and 422 for other bad bodies.
        status = 422 if error.status_code == HTTPStatus.BAD_REQUEST else error.status_code
        return error_response(status, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        problems = (
            f"{ascii('.'.join(map(str, each['loc'])))[1:-1][:60]}: {each['msg']}"
            for each in error.errors()[:5]
        )
        return error_response(422, f"{'; '.join(problems)}. See /docs for the request's form.")

    @app.exception_handler(WMTraceError)
    async def unusable(request: Request, error: WMTraceError) -> JSONResponse:
        return error_response(422, str(error).encode(errors="replace").decode())
