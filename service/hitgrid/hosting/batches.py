"""A batch on its way through a host, which holds the world's turn for it throughout."""

import logging
from collections.abc import Callable
from typing import Any

from hitgrid.errors import (
    NO_FAULT,
    NO_MEMORY,
    HitgridError,
    InvalidInputError,
    LimitError,
    StorageError,
)
from hitgrid.hosting.codec import Codec
from hitgrid.hosting.guests import Guest
from hitgrid.hosting.resident import Resident
from hitgrid.jit import StoppedError, checkpoint
from hitgrid.limits import Limits
from hitgrid.schema.batches import Batch, Call
from hitgrid.schema.operations import BATCH
from hitgrid.schema.peeking import HEAD_BYTES, acting
from hitgrid.schema.wire import Payload, encode, join_results

Render = Callable[[Any], bytes]

MAX_REPLY_BYTES = 256 << 20  # or a small body could ask for a thousand lists of a whole world

_log = logging.getLogger(__name__)


class BatchRun:
    """It keeps each result as it comes. So one that is stopped can go on, and repeats no write."""

    def __init__(self, payload: Payload, guest: Guest | None, codec: Codec, limits: Limits) -> None:
        self.payload, self.guest, self._codec, self._limits = payload, guest, codec, limits
        self.acting = acting(BATCH, payload)
        self._calls: list[Call] | None = None
        self._results: list[bytes] = []
        self._reply_bytes = 0

    @property
    def calls(self) -> list[Call]:
        """Read from the payload, checked, and narrowed to what the caller may see."""
        if self._calls is None:  # in Python 3.11, `cached_property` has one lock for all instances
            self._calls = self._read()
        return self._calls

    def _read(self) -> list[Call]:
        batch = self._codec.read(BATCH, self.payload)
        assert isinstance(batch, Batch)  # noqa: S101
        calls = self.guest.admitted(batch.calls) if self.guest else batch.calls
        write = batch.checked(self._limits).write
        if (write.operation if write else BATCH) is not self.acting:
            message = f"must be given once, and begin in the body's first {HEAD_BYTES:,} bytes"
            raise InvalidInputError.at("calls", message)
        return calls

    @property
    def has_written(self) -> bool:
        """Whether its write stands, after which it must not fail as a whole."""
        return self.acting.writes and bool(self._results)

    def finish(self, world: Resident, render: Render) -> bytes:
        """Make the calls that are left, and give the reply."""
        for call in self.calls[len(self._results) :]:
            checkpoint()
            perform = self._write if call.operation.writes else self._ask
            self._results.append(result := perform(world, call, render))
            self._reply_bytes += len(result)
        return join_results(self._results, self.payload.reply_format)

    def give_up(self, error: HitgridError) -> bytes:
        """The reply in which the write stands, and every query has this error."""
        failures = [self._failure(error)] * (len(self.calls) - 1)
        return join_results([self._results[0], *failures], self.payload.reply_format)

    def _write(self, world: Resident, call: Call, render: Render) -> bytes:
        try:
            body: bytes = world.perform(call.operation, call.request, render)
        except HitgridError as error:
            call.blame(error)
            raise
        return body

    def _ask(self, world: Resident, call: Call, render: Render) -> bytes:
        if self._reply_bytes > MAX_REPLY_BYTES:
            message = f"the results before this one are past the limit of {MAX_REPLY_BYTES:,} bytes"
            return self._failure(LimitError(f"{message}; ask it in another batch"))
        try:
            body: bytes = world.perform(call.operation, call.request, render)
        except StoppedError:
            raise
        except HitgridError as error:
            return self._failure(error)
        except MemoryError:
            return self._failure(StorageError(NO_MEMORY))
        except Exception:  # noqa: BLE001 - the other results must get through
            _log.exception("a batch's %s failed", call.name)
            return self._failure(HitgridError(NO_FAULT))
        return body

    def _failure(self, error: HitgridError) -> bytes:
        return encode(error, self.payload.reply_format)
