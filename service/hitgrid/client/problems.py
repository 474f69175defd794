"""A server's refusals, as the errors that the library raises."""

import httpx
import orjson

from hitgrid.errors import HitgridError
from hitgrid.schema.problems import error_class, error_of


def reported_error(response: httpx.Response) -> HitgridError | None:
    """The error in a problem reply. None for any other, such as a proxy's page."""
    try:
        problem = orjson.loads(response.content)
        return error_of(problem) if problem["status"] == response.status_code else None
    except (ValueError, TypeError, LookupError, AttributeError):
        return None


def foreign_error(response: httpx.Response, detail: str) -> HitgridError:
    """The error for a proxy's refusal. Its 404 or 409 says nothing about a world."""
    status = response.status_code
    return (error_class(status) if status in (401, 403, 413) else HitgridError)(detail)
