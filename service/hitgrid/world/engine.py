"""Carries out parsed requests on one world. The library and the server are both faces of this."""

import threading
from collections.abc import Callable
from typing import Any

from hitgrid.errors import ConflictError
from hitgrid.limits import Limits
from hitgrid.schema import operations
from hitgrid.schema.fields import Model
from hitgrid.schema.objects import Guarded
from hitgrid.schema.operations import Operation, Reply
from hitgrid.schema.requests import Tick
from hitgrid.world import (
    casting,
    collisions,
    imports,
    listing,
    meshes,
    nearest,
    picking,
    settings,
    ticks,
    updates,
)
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
    operations.PUT_MESH: meshes.put_mesh,
    operations.MESHES: meshes.meshes,
    operations.GET_MESH: meshes.get_mesh,
    operations.DELETE_MESH: meshes.delete_mesh,
    operations.IMPORT_FILE: imports.import_scene,
}


class Engine:
    """A world's state behind a lock."""

    def __init__(self, name: str, limits: Limits) -> None:
        self.state = State(name, limits)
        self.lock = threading.RLock()

    @property
    def is_settled(self) -> bool:
        """Whether a query can start without bringing the index up to date first."""
        return self.state.index.is_settled

    def perform(self, operation: Operation[Reply], request: Model) -> Reply:
        """Answer a request. A write takes effect whole or not at all."""
        state, handle = self.state, _HANDLERS[operation]
        reply: Reply
        request = imports.without_file(request, state.limits)
        with self.lock:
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
                f"if_version is {guard.if_version}, but the world is at {state.facts.version}"
            )
