"""All that a host may ask of the place where worlds are stored."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hitgrid.errors import UnavailableError

SNAPSHOT = "snapshot"


class Record(NamedTuple):
    """A whole world, or one write to it."""

    version: int
    """The world's, once this is applied."""
    kind: str
    """`SNAPSHOT`, or the name of the operation."""
    data: bytes
    seconds: float = 0.0
    """What applying it took, and so about what replaying it will."""


class Lease(NamedTuple):
    """The right to write one world. It ends when the world is claimed again, or deleted."""

    world: str
    token: int


class FencedError(UnavailableError):
    """The world has another owner by now, so the copy in memory may be out of date."""

    @classmethod
    def of(cls, world: str) -> "FencedError":
        """The error for a write to this world."""
        return cls(f"world {world!r} has changed hands; send the request again")


class Store(Protocol):
    """Holds each world's records. Any thread may call it, and calls block.

    A write is durable when it returns. It takes effect whole, or else raises `StorageError`, or
    `FencedError` for a lease that has ended. Reading damaged data raises `StorageError` too.
    """

    def names(self) -> list[str]:
        """The stored worlds, in order."""

    def claim(self, world: str) -> tuple[Lease, list[Record]] | None:
        """Take a world over, if there is one: its snapshot, then every write since."""

    def create(self, world: str, records: Sequence[Record]) -> Lease:
        """Store a world that is not stored yet, from a snapshot and any writes since."""

    def append(self, lease: Lease, record: Record) -> None:
        """Add the next write."""

    def compact(self, lease: Lease, snapshot: Record) -> None:
        """Put a snapshot in place of the records up to its version. Appends may go on meanwhile."""

    def delete(self, lease: Lease) -> None:
        """Remove a world."""

    def close(self) -> None:
        """Let go, once no call is running."""
