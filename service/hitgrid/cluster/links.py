"""A connection between a gateway and a host, which carries many numbered messages at once.

Calls on worlds go this way, since a call through Ray costs each side more than a pick does.
"""

import asyncio
import io
import socket
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

PIECE_BYTES = 256 << 10  # small messages get in between the pieces of a large one
GREETING_SECONDS = 10

_MORE, STOP = "more", "stop"
_LENGTH_BYTES = 4
# A peer whose machine is out of reach is given up after some 20 s, where the system allows.
_TCP_OPTIONS = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 2, "TCP_USER_TIMEOUT": 20_000}
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[int, Any, bytes]).decode


class Invitation(NamedTuple):
    """Where a host listens. It comes through Ray, so only the cluster's members know the keys."""

    address: str
    port: int
    gateway_key: bytes
    """What a gateway says first."""
    host_key: bytes
    """What the host answers."""


class Link:
    """Either end, once both have shown their keys. It belongs to the event loop."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        connection = writer.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _TCP_OPTIONS.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    @property
    def is_open(self) -> bool:
        """Whether what is sent now may arrive."""
        return not self._writer.is_closing()

    async def send(self, number: int, head: Any, body: bytes) -> None:
        """Send a message, whose head is plain data. If the link is lost, `messages` ends."""
        rest = memoryview(body)
        try:
            while len(rest) > PIECE_BYTES and self.is_open:
                self._write(number, _MORE, rest[:PIECE_BYTES])
                rest = rest[PIECE_BYTES:]
                await self._writer.drain()
                await asyncio.sleep(0)
            self._write(number, head, rest)
        except asyncio.CancelledError:
            self.stop(number)
            raise
        except (OSError, MemoryError):
            self.close()  # or the peer would wait for the rest

    def stop(self, number: int) -> None:
        """Take a message back. The peer drops what it has of it, and gets the head `STOP`."""
        self._write(number, STOP, memoryview(b""))

    async def messages(self) -> AsyncIterator[tuple[int, Any, bytes]]:
        """The number, head and body of each that comes whole, until the link is lost."""
        read = self._reader.readexactly
        begun: defaultdict[int, io.BytesIO] = defaultdict(io.BytesIO)
        with suppress(OSError, EOFError, MemoryError):
            while True:
                length = int.from_bytes(await read(_LENGTH_BYTES))
                number, head, body = _decode(await read(length))
                if head == _MORE or number in begun:
                    begun[number].write(body)
                    if head == _MORE:
                        continue
                    body = begun.pop(number).getvalue()
                yield number, head, body
                del body  # which would be kept until the next message

    def close(self) -> None:
        """Hang up at once."""
        self._writer.transport.abort()

    def _write(self, number: int, head: Any, piece: memoryview) -> None:
        if self.is_open:
            frame = _encode((number, head, piece))
            self._writer.write(len(frame).to_bytes(_LENGTH_BYTES) + frame)
