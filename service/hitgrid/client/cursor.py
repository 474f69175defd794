"""A reader's place in a world's events, which outlasts any one connection."""

from collections import deque
from collections.abc import Iterable
from urllib.parse import urlencode

import httpx

from hitgrid.client.calls import Call
from hitgrid.errors import HitgridError
from hitgrid.schema.decoding import read_message
from hitgrid.schema.events import EVENT_TYPES, START_HEADER, Event
from hitgrid.schema.wire import Format

_STREAM_TYPE = "text/event-stream"
_DEAD_AFTER_SECONDS = 45  # a quiet stream still sends a line every 15


class Cursor:
    """Turns a stream's bytes into events, and knows where to resume."""

    def __init__(self, path: str, types: Iterable[str], timeout: httpx.Timeout) -> None:
        named = types if isinstance(types, str) else ",".join(types)
        self._target = f"{path}/events?{urlencode({'types': named})}"
        self._timeout = httpx.Timeout(timeout.connect, read=_DEAD_AFTER_SECONDS)
        self._last_id = ""
        self._line = bytearray()
        self._fields: dict[bytes, bytes] = {}
        self.unread: deque[Event] = deque()

    def resume(self) -> Call[httpx.Response]:
        """The call that opens the stream here. Half an event will be sent again, so it goes."""
        self._line.clear()
        self._fields.clear()
        headers = {"Accept": _STREAM_TYPE, "Last-Event-ID": self._last_id}
        return Call(
            "GET", self._target, self._opened, headers=headers, stream_timeout=self._timeout
        )

    def _opened(self, response: httpx.Response) -> httpx.Response:
        if not response.headers.get("Content-Type", "").startswith(_STREAM_TYPE):
            raise HitgridError("the reply is no event stream; is the URL a hitgrid server's?")
        self._last_id = self._last_id or response.headers.get(START_HEADER, "")
        return response

    def feed(self, chunk: bytes) -> None:
        """Take the next bytes. httpx's own lines would also end at a U+2028 in users' text."""
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            if line := (bytes(self._line) + end).removesuffix(b"\r"):
                name, _, value = line.partition(b":")
                self._fields[name] = value.removeprefix(b" ")
            else:
                self._dispatch()
            self._line.clear()
        self._line += rest

    def _dispatch(self) -> None:
        fields, self._fields = self._fields, {}
        if kind := EVENT_TYPES.get(fields.get(b"event", b"").decode()):
            self.unread.append(read_message(kind, fields[b"data"], Format.JSON))
        self._last_id = fields.get(b"id", b"").decode() or self._last_id
