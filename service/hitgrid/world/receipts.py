"""Remembers recent request ids, so that a retry is not applied twice."""

from collections import deque
from dataclasses import fields, is_dataclass
from time import monotonic
from typing import Any

import numpy as np

from hitgrid.errors import ConflictError

_IDS_ALWAYS_KEPT = 4096
_MOST_IDS = 131_072
_SECONDS_KEPT = 120  # longer than a client waits before it tries again
_REPLIES_KEPT = 256
_REPLY_BYTES_KEPT = 16 << 20


def _weight(reply: Any) -> int:
    if isinstance(reply, np.ndarray):
        return reply.nbytes
    if is_dataclass(reply):
        return 128 + sum(_weight(getattr(reply, field.name)) for field in fields(reply))
    return 0


class Receipts:
    """The latest ids, and the replies to as many of them as are small enough to hold."""

    def __init__(self) -> None:
        self.versions: dict[str, int] = {}
        """The version that each request brought the world to, oldest first."""
        self._arrivals: deque[tuple[str, float]] = deque()
        self._replies: dict[str, tuple[str, Any]] = {}
        self._weights: deque[tuple[str, int]] = deque()
        self._reply_bytes = 0

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        return self._reply_bytes + 256 * len(self.versions)

    def first_reply(self, request_id: str, operation: str) -> Any:
        """The reply to a request that is in `versions`."""
        held_operation, reply = self._replies.get(request_id, (operation, None))
        if held_operation == operation and reply is not None:
            return reply
        why = "its reply is no longer held" if reply is None else f"it was for {held_operation}"
        version = self.versions[request_id]
        raise ConflictError(
            f"request_id {request_id!r} was applied at version {version}, but {why}"
        )

    def add(self, request_id: str, version: int, operation: str, reply: Any) -> None:
        """Remember a request that was applied, and its reply unless that is None."""
        self.versions[request_id] = version
        self._arrivals.append((request_id, now := monotonic()))
        while len(self._arrivals) > (
            _IDS_ALWAYS_KEPT if now - self._arrivals[0][1] > _SECONDS_KEPT else _MOST_IDS
        ):
            oldest, _ = self._arrivals.popleft()
            del self.versions[oldest]
            self._replies.pop(oldest, None)
        if reply is None:
            return
        self._replies[request_id] = operation, reply
        self._weights.append((request_id, _weight(reply)))
        self._reply_bytes += self._weights[-1][1]
        # The latest stays whatever its size: it is the one that a retry is likely to be of.
        while len(self._weights) > (1 if self._reply_bytes > _REPLY_BYTES_KEPT else _REPLIES_KEPT):
            oldest, weight = self._weights.popleft()
            self._replies.pop(oldest, None)
            self._reply_bytes -= weight
