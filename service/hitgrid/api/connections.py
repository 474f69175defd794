"""HTTP connections that a stalled or endless peer cannot hold on to."""

import asyncio
import weakref
from http import HTTPStatus
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from hitgrid.api.problems import response_of
from hitgrid.schema.problems import problem

MAX_HEADER_BYTES = 64 * 1024
MIN_BYTES_A_SECOND = 1024
_SMALL_REPLY = 16 * 1024


class _Joiner:
    """Sends a small reply's head with its body, as one packet costs less than two."""

    def __init__(self, cycle: RequestResponseCycle) -> None:
        self._cycle, self._transport = weakref.ref(cycle), cycle.transport
        self._held = b""

    def write(self, data: bytes) -> None:
        self._held += data
        if not ((cycle := self._cycle()) and 0 < cycle.expected_content_length <= _SMALL_REPLY):
            self._transport.write(self._held)
            self._held = b""

    def is_closing(self) -> bool:
        return self._transport.is_closing()

    def close(self) -> None:
        self._transport.close()


class Connection(HttpToolsProtocol):
    """Uvicorn's protocol, which by itself waits for ever and takes headers of any size.

    The server calls `watch` once a second, which spares each request a timer of its own.
    """

    cycle: RequestResponseCycle | None  # type: ignore[assignment]  # None before the first request
    _answering: RequestResponseCycle | None = None
    """Not `cycle`, the latest request, if a peer sends several without waiting."""
    _is_in_body = False
    _is_last = False
    """Whether the connection is to close after the request that is being read."""
    _overhead = 0
    """Bytes of headers or trailers since a part of a request was last delivered."""
    _moved = 0
    """Bytes of bodies that came or went in the seconds of `_waited`."""
    _waited = 0
    _unsent = 0

    def data_received(self, data: bytes) -> None:
        """Parse what came."""
        self._unset_keepalive_if_required()
        self._overhead += len(data)
        try:
            self._feed(data)
        except httptools.HttpParserError:
            self._refuse(400, "this is not valid HTTP/1.1; for HTTPS, put a proxy in front")
            return
        if self._overhead > MAX_HEADER_BYTES:
            self._refuse(431, f"the headers are past the limit of {MAX_HEADER_BYTES:,} bytes")

    def _feed(self, data: bytes) -> None:
        while True:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                # Java's client offers HTTP/2 unasked, and the parser would then skip the body.
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
            else:
                return

    def _head_without_upgrade(self) -> bytes:
        method = self.parser.get_method()
        if method == b"CONNECT":
            raise httptools.HttpParserError
        start = b"%s %s HTTP/%s" % (method, self.url, self.parser.get_http_version().encode())
        fields = [b"%s: %s" % field for field in self.headers if field[0] != b"upgrade"]
        return b"\r\n".join([start, *fields, b"", b""])

    def _should_upgrade(self) -> bool:
        return True  # makes uvicorn pass over such a request, which `_feed` then repeats

    def on_headers_complete(self) -> None:
        """Start the request."""
        self._overhead = self._waited = self._moved = 0
        self._is_in_body = True
        super().on_headers_complete()
        if self.cycle and not self.cycle.keep_alive and not self.parser.should_upgrade():
            # Closing on a peer that is still sending would reset it before it reads a refusal.
            self._is_last = self.cycle.keep_alive = True

    def on_message_complete(self) -> None:
        """End the request."""
        self._is_in_body = False
        super().on_message_complete()
        if self._is_last:
            super().shutdown()

    def on_body(self, body: bytes) -> None:
        """Take a part of the body. That of a refused request is dropped, and buys no time."""
        self._overhead = 0
        if self.cycle and not self.cycle.response_complete:
            self._moved += len(body)
        super().on_body(body)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        if cycle.scope["method"] != "HEAD":  # which announces a body that never comes
            cycle.transport = cast("asyncio.Transport", _Joiner(cycle))
        super()._start_asgi_task(cycle, app)

    def connection_lost(self, exc: Exception | None) -> None:
        """Uvicorn tells only the latest request that its peer has gone."""
        if self._answering and not self._answering.response_complete:
            self._answering.disconnected = True
            self._answering.message_event.set()
        super().connection_lost(exc)

    def watch(self, patience: int) -> None:
        """Hang up on a peer that was waited for, and moved too little, for `patience` seconds."""
        unsent = self.transport.get_write_buffer_size()
        self._moved += max(self._unsent - unsent, 0)
        self._unsent = unsent
        self._waited += 1
        is_waiting = unsent or self._expects_bytes()
        if not is_waiting or self._moved >= MIN_BYTES_A_SECOND * patience:
            self._waited = self._moved = 0
        elif self._waited > patience:
            if unsent:
                self.transport.abort()
            else:
                self._refuse(408, f"the request stalled for {patience} s (HITGRID_STALL_SECONDS)")

    def shutdown(self) -> None:
        """Close after the present request. A stream would never end, so it is ended now."""
        super().shutdown()
        if self.cycle is not None and self.cycle.chunked_encoding:
            self.transport.close()

    def _expects_bytes(self) -> bool:
        if self.cycle is None or self.cycle.response_complete:
            return self.timeout_keep_alive_task is None  # else idle, and uvicorn's to close
        return self.cycle.more_body and not self.flow.read_paused

    def _refuse(self, status: int, detail: str) -> None:
        """Hang up, and say why unless that could pass for the reply to another request."""
        cycle = self.cycle
        is_over = cycle is None or (cycle.response_complete and not self._is_in_body)
        if is_over or (cycle and self._is_in_body and not cycle.response_started):
            _write_problem(self.transport, status, detail)
        if cycle is not None:
            cycle.disconnected = True
        self.transport.close()


def _write_problem(transport: asyncio.Transport, status: int, detail: str) -> None:
    if not transport.is_closing():
        reply = response_of(problem(status, detail), {"Connection": "close"})
        start = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()
        fields = [b"%s: %s" % field for field in reply.raw_headers]
        transport.write(b"\r\n".join([start, *fields, b"", reply.body]))
