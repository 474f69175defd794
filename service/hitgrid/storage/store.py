"""All that a host may ask of the place where worlds are stored."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hitgrid.errors import NoReplyError, UnavailableError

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


def checksum(world: str, record: Record) -> int:
    """Covers a record's place as well as its data. This is part of every stored format."""
    return zlib.crc32(record.data, zlib.crc32(f"{world} {record.version} {record.kind}".encode()))


def flaw(world: str, record: Record, stored_checksum: int, earlier: Sequence[Record]) -> str | None:
    """What is wrong with a record that was read after these, if anything."""
    if checksum(world, record) != stored_checksum:
        return f"world {world!r} fails its checksum at {record.version}"
    if not (record.version == earlier[-1].version + 1 if earlier else record.kind == SNAPSHOT):
        return f"world {world!r} lacks the record before {record.version}"
    return None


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


class InDoubtError(NoReplyError):
    """A write may or may not have been stored. Its lease is spent: only a new claim can tell."""

    @classmethod
    def of(cls, world: str) -> "InDoubtError":
        """The error for a write to this world."""
        return cls(
            f"a write to world {world!r} was cut off, and may or may not have been applied; "
            "send it again only with the same request_id or if_version"
        )


class Source(Protocol):
    """Stored worlds, read without disturbing whoever writes them. Damage raises `StorageError`."""

    def names(self) -> list[str]:
        """The stored worlds, in order."""

    def records(self, world: str) -> list[Record]:
        """A world's snapshot, then every write since; nothing if it is not stored."""

    def close(self) -> None:
        """Let go, once no call is running."""


class Store(Source, Protocol):
    """Holds each world's records. Any thread may call it, and calls block.

    A write is durable when it returns. It takes effect whole, or else raises `StorageError`, or
    `FencedError` for a lease that has ended. A store across a network may also raise
    `UnavailableError`, having done nothing, or `InDoubtError`.
    """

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
