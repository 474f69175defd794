"""Carries out parsed requests on one world. The library and the server are both faces of this."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, NamedTuple, Self

from hitgrid.errors import ConflictError
from hitgrid.limits import NO_LIMITS, Limits
from hitgrid.schema import operations
from hitgrid.schema.events import Event, PickEvent, TickEvent, UpdateEvent
from hitgrid.schema.fields import Model
from hitgrid.schema.objects import Guarded
from hitgrid.schema.operations import OPERATIONS, Operation, Reply
from hitgrid.schema.replies import Ticked
from hitgrid.schema.requests import Pick, Tick
from hitgrid.schema.wire import Format, decode, encode
from hitgrid.world import (
    casting,
    collisions,
    imports,
    listing,
    meshes,
    nearest,
    occupancy,
    picking,
    poses,
    probes,
    selecting,
    settings,
    snapshots,
    ticks,
    updates,
)
from hitgrid.world.state import State

_SMALL_CHANGE = 1024
Handler = Callable[[State, Any], Any]
_HANDLERS: dict[Operation[Any], Handler] = {
    operations.CONFIGURE: settings.configure,
    operations.INFO: settings.info,
    operations.UPDATE: updates.update,
    operations.OBJECTS: listing.objects,
    operations.POSES: poses.poses,
    operations.DOMAINS: occupancy.domains,
    operations.TICK: ticks.tick,
    operations.COLLISIONS: collisions.collisions,
    operations.PICK: picking.pick,
    operations.RAYCAST: casting.raycast,
    operations.NEAREST: nearest.nearest,
    operations.SELECT: selecting.select,
    operations.OVERLAP: probes.overlap,
    operations.SWEEP: probes.sweep,
    operations.PUT_MESH: meshes.put_mesh,
    operations.MESHES: meshes.meshes,
    operations.GET_MESH: meshes.get_mesh,
    operations.DELETE_MESH: meshes.delete_mesh,
    operations.IMPORT_FILE: imports.import_scene,
}


def _tick_unanswered(state: State, request: Tick) -> None:
    """Finds the pairs that the next tick's reply is measured against. Its own could be wrong."""
    ticks.tick(state, request)


class Write(NamedTuple):
    """A write that has been applied, but can still be undone."""

    operation: Operation[Any]
    request: Model

    def record(self) -> bytes:
        """What `Engine.restored` takes, beside the operation's name, to apply it again."""
        return encode(self.request, Format.MSGPACK)


class Engine:
    """A world's state behind a lock."""

    def __init__(self, name: str, limits: Limits) -> None:
        self.state = State(name, limits)
        self.lock = threading.RLock()
        self.observer: Callable[[Event], None] | None = None
        """Hears of each event once it is final, in order, while the lock is held."""

    @classmethod
    def restored(
        cls,
        name: str,
        limits: Limits,
        snapshot: bytes,
        journal: Iterable[tuple[str, bytes]],
        ticks_in_journal: int,
    ) -> Self:
        """A world from a snapshot and the writes since. Limits do not apply to what is stored."""
        engine = cls(name, NO_LIMITS)
        state = engine.state
        snapshots.load(state, snapshot)
        state.reindex()
        last_tick = state.facts.tick + ticks_in_journal
        for operation_name, record in journal:
            operation = OPERATIONS[operation_name]
            model = (
                imports.ImportedScene if operation is operations.IMPORT_FILE else operation.request
            )
            handle = _HANDLERS[operation]
            if operation is operations.TICK and (ticks_after := last_tick - state.facts.tick - 1):
                handle = _tick_unanswered if ticks_after == 1 else ticks.tick_blindly
            engine._write(
                Write(operation, model.parse(decode(record, Format.MSGPACK))), handle, None
            )
        state.limits = limits
        state.reindex()
        return engine

    @property
    def is_settled(self) -> bool:
        """Whether a query can start without bringing the index up to date first."""
        return not self.state.index.unsettled

    def snapshot(self) -> bytes:
        """The whole world. From within `keep`, take one only for a change of settings."""
        with self.lock:
            return snapshots.dump(self.state)

    def perform(
        self,
        operation: Operation[Reply],
        request: Model,
        keep: Callable[[Write], None] | None = None,
    ) -> Reply:
        """Answer a request. A write takes effect whole or not at all.

        `keep` is called once a write is applied and before anyone can see it. If it raises, the
        write is undone.
        """
        reply: Reply
        if operation.writes:
            write = Write(operation, imports.without_file(request, self.state.limits))
            with self.lock:
                reply = self._write(write, _HANDLERS[operation], keep)
        else:
            with self.lock:
                reply = _HANDLERS[operation](self.state, request)
                if self.observer and isinstance(request, Pick) and request.notify:
                    _announce_hit(self.observer, reply, request.tag)
        return reply

    def _write(self, write: Write, handle: Handler, keep: Callable[[Write], None] | None) -> Any:
        state, (operation, request) = self.state, write
        parts = (request, request.update) if isinstance(request, Tick) else (request,)
        guards = [part for part in parts if isinstance(part, Guarded)]
        request_id = next((guard.request_id for guard in guards if guard.request_id), None)
        if request_id is not None and request_id in state.receipts.versions:
            return state.receipts.first_reply(request_id, operation.name)
        for guard in guards:
            if guard.if_version not in (None, state.facts.version):
                raise ConflictError(
                    f"if_version is {guard.if_version}, but the world is at {state.facts.version}"
                )
        with state.transaction():
            state.facts.version += 1
            reply = handle(state, request)
            if keep:
                keep(write)
        if request_id is not None:
            state.receipts.add(request_id, state.facts.version, operation.name, reply)
        if state.index.grids and state.index.unsettled <= _SMALL_CHANGE:
            state.index.settle()  # now, so that the next query is as quick as any other
        if self.observer:
            self.observer(_write_event(reply, state.facts.version))
        return reply


def _announce_hit(observer: Callable[[Event], None], picked: Any, tag: Any) -> None:
    if picked.id is not None:
        observer(PickEvent(*(getattr(picked, field.name) for field in fields(picked)), tag=tag))


def _write_event(reply: Any, version: int) -> Event:
    if isinstance(reply, Ticked):
        return TickEvent(reply.tick, version, reply.began, reply.ended)
    return UpdateEvent(version)
