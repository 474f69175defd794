"""A server's refusals, as the errors that the library raises."""

import httpx
import orjson

from hitgrid import errors
from hitgrid.errors import FieldError, HitgridError
from hitgrid.schema.wire import LIMIT_PROBLEM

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


def reported_error(response: httpx.Response) -> HitgridError | None:
    """The error in a problem reply. None for any other, such as a proxy's page."""
    try:
        problem = orjson.loads(response.content)
        faults = [FieldError(each["field"], each["message"]) for each in problem.get("errors", ())]
        detail, status, problem_type = str(problem["detail"]), problem["status"], problem["type"]
    except (ValueError, TypeError, LookupError, AttributeError):
        return None
    if status != response.status_code:
        return None
    kind = _BY_STATUS.get(status, HitgridError)
    if kind is errors.InvalidInputError and problem_type == LIMIT_PROBLEM:
        kind = errors.LimitError
    return kind(detail, faults)


def foreign_error(response: httpx.Response, detail: str) -> HitgridError:
    """The error for a proxy's refusal. Its 404 or 409 says nothing about a world."""
    status = response.status_code
    return (_BY_STATUS[status] if status in (401, 403, 413) else HitgridError)(detail)
