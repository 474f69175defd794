"""A host's end of its links."""

import asyncio
import hmac
import pickle
import secrets
import traceback
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from typing import Any

from hitgrid.cluster.links import GREETING_SECONDS, STOP, Invitation, Link
from hitgrid.errors import NO_MEMORY, HitgridError, StorageError

_KEY_BYTES = 32


class Answerer:
    """Answers the calls of those who hold its invitation. It belongs to the event loop."""

    def __init__(self, answer: Callable[[Any, bytes], Awaitable[bytes]]) -> None:
        """`answer` gets each call's head and body, in the order in which they came."""
        self._answer = answer
        self._gateway_key, self._host_key = (secrets.token_bytes(_KEY_BYTES) for _ in range(2))
        self._calls: dict[tuple[Link, int], asyncio.Task[None]] = {}

    async def listen(self, address: str) -> Invitation:
        """Take links at any free port of this address."""
        self.server = await asyncio.start_server(self._serve, address, 0)
        port = self.server.sockets[0].getsockname()[1]
        return Invitation(address, port, self._gateway_key, self._host_key)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Calls outlast their link, as a write must."""
        with closing(link := Link(reader, writer)), suppress(OSError, EOFError):
            key = await asyncio.wait_for(reader.readexactly(_KEY_BYTES), GREETING_SECONDS)
            if not hmac.compare_digest(key, self._gateway_key):
                return
            writer.write(self._host_key)
            async for number, head, body in link.messages():
                if head != STOP:
                    reply = self._reply(link, number, head, body)
                    self._calls[link, number] = asyncio.create_task(reply)
                    del body  # which would be kept until the next call
                elif call := self._calls.get((link, number)):
                    # Only after its first step, or its `finally` would never run.
                    asyncio.get_running_loop().call_soon(call.cancel)

    async def _reply(self, link: Link, number: int, head: Any, body: bytes) -> None:
        try:
            try:
                is_error, reply = False, await self._answer(head, body)
            except Exception as error:  # noqa: BLE001 - the gateway raises it
                is_error, reply = True, pickle.dumps(_for_the_gateway(error))
            await link.send(number, is_error, reply)
        except MemoryError:
            link.close()  # or the gateway would wait for good
        finally:
            del self._calls[link, number]


def _for_the_gateway(error: Exception) -> Exception:
    if isinstance(error, HitgridError):
        return error
    if isinstance(error, MemoryError):
        return StorageError(NO_MEMORY)
    return RuntimeError(f"a host failed:\n{''.join(traceback.format_exception(error))}")
