"""What can go wrong. Each error knows its HTTP status, so both faces report it alike."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

NO_MEMORY = "there is not enough memory for this request, and nothing was changed"
NO_FAULT = "hitgrid failed, through no fault of the request; its log says why"


class FieldError(NamedTuple):
    """One fault in a request, at a path such as `upsert[3].shape.radius`."""

    field: str
    message: str


class HitgridError(Exception):
    """The base of every error that hitgrid raises on purpose.

    The world is left as it was, except perhaps after a `NoReplyError`.
    """

    status: ClassVar[int] = 500

    def __init__(self, detail: str, errors: Sequence[FieldError] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.errors = list(errors)


class InvalidInputError(HitgridError, ValueError):
    """The request cannot be carried out as written; `errors` names the fields."""

    status = 422

    @classmethod
    def at(cls, field: str, message: str) -> "InvalidInputError":
        """The error for a single field."""
        return cls(f"{field}: {message}", [FieldError(field, message)])


class LimitError(InvalidInputError):
    """The request goes past one of the configured limits."""


class AccessError(HitgridError):
    """The server wants a key, or a better one than was sent."""

    status = 403


class NotFoundError(HitgridError, LookupError):
    """There is no world or mesh of that name."""

    status = 404


class ConflictError(HitgridError):
    """The request is sound, but not in the world's present state."""

    status = 409


class TooLargeError(LimitError):
    """The body is past the server's limit."""

    status = 413


class UnavailableError(HitgridError):
    """The server cannot be reached, or cannot take the request now. It is safe to send again."""

    status = 503


class StorageError(HitgridError):
    """There is no room on the disk or in memory, or the stored world is damaged."""

    status = 507


class NoReplyError(HitgridError):
    """The request was sent, but no reply came back: a write may or may not have been applied."""

    status = 504

    def __init__(self, detail: str, *, request_id: str | None = None) -> None:
        super().__init__(detail)
        self.request_id = request_id
        """Where not None, the write is safe to send again with this."""
