"""Errors as RFC 9457 problem details, and back."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from hitgrid import errors
from hitgrid.errors import FieldError, HitgridError, InvalidInputError, LimitError

Problem = dict[str, Any]

LIMIT_PROBLEM = "/problems/limit"  # the `type` of a `LimitError`, whose status others share
_BY_STATUS: dict[int, type[HitgridError]] = {401: errors.AccessError} | {
    kind.status: kind
    for kind in (
        errors.AccessError,
        errors.ConflictError,
        errors.InvalidInputError,
        errors.NotFoundError,
        errors.StorageError,
        errors.TooLargeError,
        errors.UnavailableError,
    )
}


def problem(status: int, detail: str, faults: Sequence[FieldError] = ()) -> Problem:
    """One that says no more of its type than its status does."""
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    if faults or status == HTTPStatus.UNPROCESSABLE_ENTITY:
        body["errors"] = [fault._asdict() for fault in faults]
    return body


def problem_of(error: HitgridError) -> Problem:
    """The problem from which `error_of` gets this error back."""
    body = problem(error.status, error.detail, error.errors)
    return body | {"type": LIMIT_PROBLEM} if isinstance(error, LimitError) else body


def error_of(sent: Problem) -> HitgridError:
    """The error that a problem reports."""
    faults = [FieldError(each["field"], each["message"]) for each in sent.get("errors", ())]
    kind, is_limit = error_class(sent["status"]), sent["type"] == LIMIT_PROBLEM
    if kind is InvalidInputError and is_limit:
        kind = LimitError
    return kind(str(sent["detail"]), faults)


def error_class(status: int) -> type[HitgridError]:
    """The one that a status stands for."""
    return _BY_STATUS.get(status, HitgridError)
