"""A world in this process."""

import threading
from collections.abc import Callable
from typing import Any

from hitgrid.errors import ConflictError
from hitgrid.limits import Limits
from hitgrid.schema import operations
from hitgrid.schema.fields import Model
from hitgrid.schema.methods import Methods
from hitgrid.schema.objects import Guarded
from hitgrid.schema.operations import Operation, Reply
from hitgrid.schema.requests import Settings, Tick
from hitgrid.world import casting, collisions, listing, nearest, picking, settings, ticks, updates
from hitgrid.world.state import State

_HANDLERS: dict[Operation[Any], Callable[[State, Any], Any]] = {
    operations.CONFIGURE: settings.configure,
    operations.INFO: settings.info,
    operations.UPDATE: updates.update,
    operations.OBJECTS: listing.objects,
    operations.TICK: ticks.tick,
    operations.COLLISIONS: collisions.collisions,
    operations.PICK: picking.pick,
    operations.RAYCAST: casting.raycast,
    operations.NEAREST: nearest.nearest,
}


class World(Methods):
    """Objects to pick, query and collide, in memory. It is safe to share between threads.

    Further keywords are its settings, as `configure` takes them.
    """

    def __init__(self, name: str = "world", *, limits: Limits | None = None, **chosen: Any) -> None:
        self._lock = threading.RLock()
        self._state = State(name, limits or Limits())
        settings.configure(self._state, Settings.parse(chosen))

    @property
    def is_settled(self) -> bool:
        """Whether a query can start without bringing the index up to date first."""
        return self._state.index.is_settled

    def perform(self, operation: Operation[Reply], request: Model) -> Reply:
        """Carry out a parsed request. This is internal: call the operation's own method."""
        state, handle = self._state, _HANDLERS[operation]
        reply: Reply
        with self._lock:
            if not operation.writes:
                reply = handle(state, request)
                return reply
            _check_version(state, request)
            with state.transaction():
                state.facts.version += 1
                reply = handle(state, request)
            return reply


def _check_version(state: State, request: Model) -> None:
    for guard in (request, request.update if isinstance(request, Tick) else None):
        if isinstance(guard, Guarded) and guard.if_version not in (None, state.facts.version):
            raise ConflictError(
                f"if_version is {guard.if_version}, but the world is at version {state.facts.version}"
            )
