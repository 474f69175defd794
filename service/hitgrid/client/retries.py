"""Whether, and when, a failed call is sent again."""

import random
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

import httpx

from hitgrid.client.calls import Call
from hitgrid.client.problems import foreign_error, reported_error
from hitgrid.errors import (
    ConflictError,
    HitgridError,
    InvalidInputError,
    NoReplyError,
    NotFoundError,
    StorageError,
    UnavailableError,
)

FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_LONGEST_RETRY_AFTER = 30.0
# A world gives these after it has looked the request id up, so they settle an earlier loss.
_FROM_THE_WORLD = (ConflictError, InvalidInputError, NotFoundError, StorageError)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class Attempts:
    """The failures of one call. Each method gives the seconds to pause, or raises the error."""

    def __init__(self, call: Call[Any], url: httpx.URL, retries: int) -> None:
        self._call = call
        self._url = url
        self._retries_left = retries
        self._pause = FIRST_PAUSE
        self._lost: NoReplyError | None = None

    @property
    def _server(self) -> str:
        return f"{self._url.scheme}://{self._url.netloc.decode()}"  # without any password

    def after_error(self, error: httpx.RequestError) -> float:
        """No whole reply came."""
        reason = str(error) or type(error).__name__
        if isinstance(error, _NEVER_SENT):
            return self._again(UnavailableError(f"cannot connect to {self._server}: {reason}"))
        return self._after_loss(f"no reply from {self._server}: {reason}")

    def after_refusal(self, response: httpx.Response) -> float:
        """The reply was not a success."""
        status, asked = response.status_code, _retry_after(response)
        detail = f"{self._server} answered {status} {httpx.codes.get_reason_phrase(status)}"
        error = reported_error(response)
        if status in (408, 429):
            error = UnavailableError(error.detail if error else detail)
        if isinstance(error, UnavailableError):
            return self._again(error, asked)
        if status >= 500 and (error is None or status in (502, 504)):
            return self._after_loss(detail, asked)  # a proxy may have passed the request on
        final = error or foreign_error(response, f"{detail}, which is not a reply of hitgrid's")
        if self._lost and self._call.acts and not isinstance(error, _FROM_THE_WORLD):
            raise self._lost from final
        raise final

    def _after_loss(self, detail: str, asked: float = 0) -> float:
        call = self._call
        if call.acts:
            detail += "; the request may or may not have been applied"
        self._lost = NoReplyError(detail, request_id=call.request_id)
        if call.acts and call.request_id is None:
            raise self._lost
        return self._again(self._lost, asked)

    def _again(self, error: HitgridError, asked: float = 0) -> float:
        if not self._retries_left or asked > _LONGEST_RETRY_AFTER:
            # An UnavailableError promises that nothing was applied, which one loss makes untrue.
            raise self._lost or error
        self._retries_left -= 1
        pause, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)
        return asked + pause * random.SystemRandom().uniform(0.5, 1)  # so that clients spread out


def _retry_after(response: httpx.Response) -> float:
    text = response.headers.get("Retry-After", "")
    try:
        return float(text) if text.isdecimal() else max(0, _timestamp(text) - time())
    except (ValueError, OverflowError):
        return 0


def _timestamp(date: str) -> float:
    return parsedate_to_datetime(date).timestamp()
