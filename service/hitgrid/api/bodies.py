"""Reads request bodies, within a bound on each and one on all together."""

import io

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from hitgrid.api.access import Headers
from hitgrid.errors import TooLargeError, UnavailableError

SMALL_BODY = 16 * 1024
"""Bodies up to this size are not counted, so that uploads never crowd out picks."""


class Bodies:
    """The bodies in memory, from their first byte until they are released."""

    def __init__(self, max_body_bytes: int, max_buffered_bytes: int) -> None:
        self._max_body = max_body_bytes
        self._max_buffered = max_buffered_bytes
        self.buffered = 0

    async def read(self, headers: Headers, receive: Receive) -> bytes:
        """A whole body, for the caller to `release`."""
        if int(headers.get(b"content-length", 0)) > self._max_body:
            raise self._too_large()
        message = await receive()
        chunk = _chunk(message)
        if not message.get("more_body") and len(chunk) <= min(SMALL_BODY, self._max_body):
            return chunk
        # Bytes count when they come and not when they are announced, which costs a sender nothing.
        body = io.BytesIO()
        try:
            self._append(body, chunk)
            while message.get("more_body"):
                message = await receive()
                self._append(body, _chunk(message))
        except BaseException:
            self.buffered -= _counted(body.tell())
            body.close()
            raise
        return body.getvalue()

    def release(self, body: bytes) -> None:
        """Give back the room of a body that has been answered."""
        self.buffered -= _counted(len(body))

    def _append(self, body: io.BytesIO, chunk: bytes) -> None:
        size = body.tell() + len(chunk)
        if size > self._max_body:
            raise self._too_large()
        more = _counted(size) - _counted(body.tell())
        if self.buffered + more > self._max_buffered:
            raise UnavailableError(
                f"the bodies under way are past the limit of {self._max_buffered:,} bytes "
                "(max_buffered_bytes, set by HITGRID_MAX_BUFFERED_BYTES); send this one again"
            )
        body.write(chunk)
        self.buffered += more

    def _too_large(self) -> TooLargeError:
        return TooLargeError(
            f"the body is past the limit of {self._max_body:,} bytes "
            "(max_body_bytes, set by HITGRID_MAX_BODY_BYTES)"
        )


def _counted(size: int) -> int:
    return size if size > SMALL_BODY else 0


def _chunk(message: Message) -> bytes:
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    chunk: bytes = message.get("body", b"")
    return chunk
