"""Errors as RFC 9457 problem details."""

from collections.abc import Mapping
from http import HTTPStatus

import orjson
from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from hitgrid.errors import NO_FAULT, NO_MEMORY, HitgridError
from hitgrid.schema.problems import Problem, problem, problem_of

PROBLEM_TYPE = "application/problem+json"
_TEXT = {"type": "string"}
PROBLEM_SCHEMA = {
    "description": "What went wrong. The world is as it was.",
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": _TEXT,
        "title": _TEXT,
        "status": {"type": "integer"},
        "detail": _TEXT | {"description": "What to change."},
        "errors": {
            "description": "The first few fields at fault.",
            "type": "array",
            "items": {
                "type": "object",
                "required": ["field", "message"],
                "properties": {"field": _TEXT, "message": _TEXT},
            },
        },
    },
}


def problem_for(error: Exception) -> Response:
    """The reply to an exception. One that was not raised on purpose stays in the log."""
    if isinstance(error, HitgridError):
        return response_of(problem_of(error))
    if isinstance(error, MemoryError):
        return response_of(problem(507, NO_MEMORY))
    if not isinstance(error, HTTPException):
        return response_of(problem(500, NO_FAULT))
    detail = error.detail
    if error.status_code == HTTPStatus.NOT_FOUND:
        detail = "there is no such route; /docs lists them"
    elif error.status_code == HTTPStatus.METHOD_NOT_ALLOWED and error.headers:
        detail = f"this route takes only {error.headers['Allow']}"
    return response_of(problem(error.status_code, detail), error.headers)


def response_of(body: Problem, headers: Mapping[str, str] | None = None) -> Response:
    """The reply that carries a problem."""
    if body["status"] == HTTPStatus.SERVICE_UNAVAILABLE:
        headers = {"Retry-After": "1", **(headers or {})}
    return Response(orjson.dumps(body), body["status"], headers, PROBLEM_TYPE)


def report_problems(app: FastAPI) -> None:
    """Make every error of the app a problem reply."""

    async def handle(_: Request, error: Exception) -> Response:
        return problem_for(error)

    for kind in (HitgridError, HTTPException, Exception):
        app.add_exception_handler(kind, handle)
