"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Self

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from earscape import errors

MEDIA_TYPE = "application/problem+json"
STATUS_OF: dict[type[errors.EarscapeError], HTTPStatus] = {
    errors.EmptyAudioError: HTTPStatus.BAD_REQUEST,
    errors.ModelNotFoundError: HTTPStatus.NOT_FOUND,
    errors.ModelDamagedError: HTTPStatus.CONFLICT,
    errors.LimitExceededError: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.UnsupportedAudioError: HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
    errors.DamagedAudioError: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.InvalidOptionError: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.InvalidTableError: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.FeatureMismatchError: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.UnauthorizedError: HTTPStatus.UNAUTHORIZED,
    errors.ProtocolError: HTTPStatus.BAD_REQUEST,
    errors.IdleTimeoutError: HTTPStatus.REQUEST_TIMEOUT,
    errors.OverloadedError: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.ShuttingDownError: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.ClientLeftError: HTTPStatus.BAD_REQUEST,
}
_HEADERS_OF: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.REQUEST_TIMEOUT: {"Connection": "close"},
    HTTPStatus.INTERNAL_SERVER_ERROR: {"Connection": "close"},  # uvicorn closes it either way
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


class Problem(BaseModel):
    """Why a request was not answered."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause and the cure, for people.")

    @classmethod
    def of(cls, error: errors.EarscapeError) -> Self:
        """Describe one of our errors."""
        status = next(s for kind, s in STATUS_OF.items() if isinstance(error, kind))
        return cls(title=status.phrase, status=status, code=error.code, detail=str(error))


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    """Return a problem document."""
    body = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    return Response(body.model_dump_json(), status, headers or _HEADERS_OF.get(status), MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    """Make every error of an app a problem document."""

    @app.exception_handler(errors.EarscapeError)
    async def refused(request: Request, error: errors.EarscapeError) -> Response:
        return _answer(request, Problem.of(error).status, error.code, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return await refused(request, errors.InvalidOptionError(errors.describe(error.errors())))

    @app.exception_handler(HTTPException)
    async def misdirected(request: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}. The routes and their methods are listed at /docs."
        return _answer(request, error.status_code, code, detail, error.headers)

    @app.exception_handler(Exception)
    async def failed(request: Request, _: Exception) -> Response:
        detail = "The service failed; its log has the cause."
        return _answer(request, HTTPStatus.INTERNAL_SERVER_ERROR, "internal_error", detail)


def _answer(
    request: Request, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    route = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    if f"{route}/".startswith("/v2/"):  # the Open Inference Protocol has its own form of error
        body = {"error": detail, "code": code}
        return JSONResponse(body, status, headers or _HEADERS_OF.get(status))
    return problem(status, code, detail, headers)
