"""All that the HTTP layer may ask of the worlds."""

from typing import Protocol

from hitgrid.schema.wire import Format, Payload


class Host(Protocol):
    """Keeps worlds by name. Only plain data passes, so they may live in other processes.

    A method that fails raises a `HitgridError`, and leaves every world as it was.
    """

    @property
    def is_ready(self) -> bool:
        """Whether calls are answered at once. Until then they wait."""

    async def call(self, world: str, operation: str, payload: Payload) -> bytes:
        """Perform the named operation. Calls on one world take effect in the order made."""

    async def list_worlds(self, reply_format: Format) -> bytes:
        """The encoded `WorldList`."""

    async def delete(self, world: str) -> None:
        """Remove a world, after the calls that were made on it before."""

    async def close(self) -> None:
        """Finish the work that was accepted."""
