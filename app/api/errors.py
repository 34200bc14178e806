"""One shape for every error: ``{"error": {"code", "message"}}``."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.api.schemas import ErrorBody
from app.errors import BusyError, InvalidInputError, TooLargeError, UnauthorisedError
from app.failures import EXPECTED, explained

RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorBody, "description": "The request is at fault, and the message says how."},
    "503": {"model": ErrorBody, "description": "Busy. Try again after `Retry-After` seconds."},
}

_HEADERS = {BusyError.code: {"Retry-After": "1"}, UnauthorisedError.code: {"WWW-Authenticate": "Bearer"}}


def error_response(error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        code = TooLargeError.code if error.status_code == 413 else HTTPStatus(error.status_code).name.lower()
        return _response(error.status_code, code, error.detail, error.headers)
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):
        error = InvalidInputError("send the body as JSON, with the header 'Content-Type: application/json'")
    elif isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, p['loc'][1:] or p['loc']))}: {p['msg']}" for p in error.errors())
        error = InvalidInputError("; ".join(problems))
    elif isinstance(error, ClientDisconnect):
        error = InvalidInputError("the upload was broken off")
    known = explained(error)
    return _response(known.status, known.code, str(known), _HEADERS.get(known.code))


def install(api: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> JSONResponse:
        return error_response(error)

    for kind in (*EXPECTED, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        api.add_exception_handler(kind, handle)


def _response(status: int, code: str, message: str, headers: Mapping[str, str] | None) -> JSONResponse:
    printable = message.encode(errors="backslashreplace").decode()
    return JSONResponse({"error": {"code": code, "message": printable}}, status, headers)
