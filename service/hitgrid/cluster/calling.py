"""A gateway's end of a link."""

import asyncio
import hmac
import pickle
from itertools import count
from typing import Any, Self

from hitgrid.cluster.links import GREETING_SECONDS, STOP, Invitation, Link


class LinkLostError(Exception):
    """A call was sent, and may have been carried out, but no answer will come."""


class Caller:
    """Makes calls on one host. It belongs to the event loop."""

    def __init__(self, invitation: Invitation, link: Link) -> None:
        self.invitation, self.link = invitation, link
        self._numbers = count()
        self._answers: dict[int, asyncio.Future[tuple[bool, bytes] | None]] = {}
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def connect(cls, invitation: Invitation) -> Self:
        """Raises an `OSError` unless the host that gave the invitation is there."""
        async with asyncio.timeout(GREETING_SECONDS):
            reader, writer = await asyncio.open_connection(invitation.address, invitation.port)
            key = b""
            try:
                writer.write(invitation.gateway_key)
                key = await reader.readexactly(len(invitation.host_key))
            except EOFError:
                pass
            finally:
                if not (is_host := hmac.compare_digest(key, invitation.host_key)):
                    writer.transport.abort()
        if not is_host:
            raise ConnectionError("something else listens at its port")
        return cls(invitation, Link(reader, writer))

    async def call(self, head: Any, body: bytes, *, is_stoppable: bool) -> bytes:
        """The host's reply, or its error. Cancelling stops the call there too, if it may."""
        if not self.link.is_open:
            raise LinkLostError
        number = next(self._numbers)
        self._answers[number] = asyncio.get_running_loop().create_future()
        try:
            await self.link.send(number, head, body)
            outcome = await self._answers[number]
        except asyncio.CancelledError:
            if is_stoppable:
                self.link.stop(number)
            raise
        finally:
            del self._answers[number]
        if outcome is None:
            raise LinkLostError
        is_error, reply = outcome
        if is_error:
            raise pickle.loads(reply)  # noqa: S301 - from the host that showed its key
        return reply

    async def _listen(self) -> None:
        try:
            async for number, head, body in self.link.messages():
                self._settle(number, None if head == STOP else (head, body))
                del body  # which would be kept until the next answer
        finally:
            self.link.close()
            for number in self._answers:
                self._settle(number, None)

    def _settle(self, number: int, outcome: tuple[bool, bytes] | None) -> None:
        if (answer := self._answers.get(number)) and not answer.done():
            answer.set_result(outcome)
