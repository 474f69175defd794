"""Carries out parsed requests on one world. The library and the server are both faces of this."""

import logging
import threading
import traceback
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

from hitgrid.errors import NO_MEMORY, ConflictError, HitgridError, StorageError
from hitgrid.jit import wait_until_free
from hitgrid.limits import Limits
from hitgrid.schema import operations
from hitgrid.schema.batches import Batch, Batched, Call
from hitgrid.schema.events import Event, GapEvent, PickEvent, TickEvent, UpdateEvent
from hitgrid.schema.fields import RequestModel
from hitgrid.schema.objects import Guarded, Update
from hitgrid.schema.operations import Operation, Reply
from hitgrid.schema.replies import Ticked
from hitgrid.schema.requests import Pick, Tick
from hitgrid.world.queries import (
    casting,
    checking,
    collisions,
    distance,
    listing,
    many,
    mesh_listing,
    nearest,
    occupancy,
    overlaps,
    picking,
    poses,
    selecting,
)
from hitgrid.world.state import descriptions
from hitgrid.world.state.idempotency import Receipt
from hitgrid.world.state.state import Contents, State, new_epoch
from hitgrid.world.step import ticks
from hitgrid.world.stored import recording, restoring
from hitgrid.world.stored.image import Image
from hitgrid.world.writes import imports, meshes, settings, updates

Handler = Callable[[State, Any], Any]
_HANDLERS: dict[Operation[Any], Handler] = {
    operations.CONFIGURE: settings.configure,
    operations.INFO: descriptions.info,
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
    operations.OVERLAP: overlaps.overlap,
    operations.SWEEP: overlaps.sweep,
    operations.SWEEP_MANY: many.sweep_many,
    operations.OVERLAP_MANY: many.overlap_many,
    operations.NEAREST_MANY: many.nearest_many,
    operations.CHECK: checking.check,
    operations.DISTANCE: distance.distance,
    operations.PUT_MESH: meshes.put_mesh,
    operations.MESHES: mesh_listing.meshes,
    operations.GET_MESH: mesh_listing.get_mesh,
    operations.DELETE_MESH: meshes.delete_mesh,
    operations.IMPORT_FILE: imports.import_scene,
}

_INTERRUPTED = "a signal handler cannot use a world while its thread is in another call on it"

_log = logging.getLogger("hitgrid")


class Write(NamedTuple):
    """A write that has been applied, but can still be undone."""

    state: State
    reply: Any
    receipt: Receipt | None

    def change(self) -> recording.Recorded:
        """The record that follows the one before it."""
        return recording.change(self.state, self.receipt)

    def snapshot(self) -> recording.Recorded:
        """A record that needs none before it."""
        return recording.snapshot(self.state, self.receipt)

    def commit(self) -> None:
        """Let it stand, whatever is raised from now on."""
        self.state.open.stands = True


class Engine:
    """A world's state, which is one write's at a time, or shared by any number of queries."""

    def __init__(self, name: str, limits: Limits, image: Image | None = None) -> None:
        self.state = (
            restoring.restored(name, limits, image)
            if image
            else State(name, limits, Contents.of_new_world())
        )
        self.lock = threading.RLock()
        self.observer: Callable[[Event], None] | None = None
        """Hears of each event once it is final, in order, while the lock is held."""
        self._owes_gap = False
        self._tickets: dict[threading.Lock, int] = {}  # each with the thread that holds it
        self._applying = threading.Lock()  # tells a write under way from one that was cut short

    def snapshot(self) -> bytes:
        """The whole world, as a record for an `Image`."""
        with self.lock:
            self._recover()
            return recording.snapshot(self.state).data

    def start_epoch(self) -> None:
        """Tell clients that the versions which they know are void."""
        with self.lock:
            self.state.facts.epoch = new_epoch()

    def perform(
        self,
        operation: Operation[Reply],
        request: RequestModel,
        keep: Callable[[Write], None] | None = None,
        subject: str | None = None,
    ) -> Reply:
        """Answer a request. A write takes effect whole or not at all, whatever is raised.

        `keep` is called once a write is applied and before anyone can see it. If it raises
        without committing, the write is undone. If it returns, so does this, unless the program is
        interrupted. `subject` is who asks, for a pick's event.
        """
        if type(request) is Batch:
            return self._batch(request.checked(self.state.limits), keep)  # type: ignore[return-value]
        if operation.writes:
            request = imports.without_file(request, self.state.limits)
            return self._write_alone(operation, request, keep)  # type: ignore[no-any-return]
        if not (self.observer and type(request) is Pick and request.notify):
            return self._read(_HANDLERS[operation], request)  # type: ignore[no-any-return]
        wait_until_free(self.lock)
        with self.lock:  # so that its event comes in its turn among the writes'
            picked = picking.pick(self._alone(), request)
            _announce_hit(self._announce, picked, request.tag, subject)
            return picked  # type: ignore[return-value]

    def _batch(self, batch: Batch, keep: Callable[[Write], None] | None) -> Batched:
        """The write's event waits for the queries, since whoever hears of it may write too."""
        if (write := batch.write) is None:
            return Batched(self._read(_answer_each, batch.calls))
        results: list[Any] = []

        def ask() -> None:
            results.extend(self._read(_answer_each, batch.calls[1:]))

        try:
            reply = self._write_alone(write.operation, write.request, keep, ask)
        except HitgridError as error:
            write.blame(error)
            raise
        return Batched([reply, *results])

    def _read(self, handler: Handler, request: object) -> Any:
        """Queries share the world. Each holds a ticket, which even Ctrl+C cannot leave held."""
        ticket, tickets, lock = threading.Lock(), self._tickets, self.lock
        wait_until_free(lock)
        with ticket:
            with lock:
                state = self.state
                if state.is_torn or state.transaction:
                    self._recover()
                tickets[ticket] = threading.get_ident()
            try:
                return handler(state, request)
            finally:
                tickets.pop(ticket, None)

    def _alone(self) -> State:
        """Wait for the queries that are running. The lock keeps new ones out meanwhile."""
        if self._tickets:
            for ticket, thread in self._tickets.copy().items():
                if thread == threading.get_ident() and ticket.locked():
                    raise ConflictError(_INTERRUPTED)
                wait_until_free(ticket)
                with ticket:
                    self._tickets.pop(ticket, None)
        if self.state.is_torn or self.state.transaction or self._applying.locked():
            self._recover()
        return self.state

    def _recover(self) -> None:
        if self._applying.locked():
            raise ConflictError(_INTERRUPTED)
        with self._applying:
            self.state.recover()

    def _write_alone(
        self,
        operation: Operation[Any],
        request: RequestModel,
        keep: Callable[[Write], None] | None,
        then: Callable[[], None] | None = None,
    ) -> Any:
        """`then` is called once it stands, and before its event."""
        wait_until_free(self.lock)
        with self.lock:
            self._alone()
            try:
                return self._write(operation, request, keep, then)
            except BaseException as error:
                self._clear_up(error)
                raise

    def _write(
        self,
        operation: Operation[Any],
        request: RequestModel,
        keep: Callable[[Write], None] | None,
        then: Callable[[], None] | None,
    ) -> Any:
        state = self.state
        guards = _guards_in(request)
        request_id = None
        for guard in guards:
            request_id = request_id or guard.request_id
        if request_id is not None:
            state.idempotency.expire()
            if request_id in state.idempotency.versions:
                reply = state.idempotency.first_reply(request_id, operation)
                if then:
                    then()
                return reply
        for guard in guards:
            if guard.if_version not in (None, state.facts.version):
                raise ConflictError(
                    f"if_version is {guard.if_version}, but the world is at {state.facts.version}"
                )
        with self._applying:
            reply, event = self._apply(operation, request, request_id, keep)
        try:
            if then:
                then()
        finally:
            try:
                self._announce(event)
            except Exception:  # noqa: BLE001
                self._announce_gap()
        return reply

    def _apply(
        self,
        operation: Operation[Any],
        request: RequestModel,
        request_id: str | None,
        keep: Callable[[Write], None] | None,
    ) -> tuple[Any, Event | None]:
        state = self.state
        state.is_torn = True
        transaction = state.begin()
        reply, receipt = _HANDLERS[operation](state, request), None
        state.is_torn = False
        if request_id is not None:
            receipt = Receipt(request_id, state.facts.version, operation.name, reply)
            transaction.follow_up.append(lambda: state.idempotency.add(receipt))
        event = self.observer and _write_event(reply, state.facts.version)
        if keep:
            keep(Write(state, reply, receipt))
        transaction.stands = True
        # From here on the caller gets the reply. What fails is redone before the next call.
        try:
            self._tidy()
        except Exception:  # noqa: BLE001
            _log.exception("a write stands, but what follows it has to wait")
        return reply, event

    def _tidy(self) -> None:
        state = self.state
        state.recover()
        if restoring.is_sparse(state):
            self.state = restoring.repacked(state)
        else:
            state.catch_up()

    def _clear_up(self, error: BaseException) -> None:
        """Recover now, so that memory comes back. If this fails too, the next call does it."""
        try:
            if self.state.transaction and self.state.transaction.stands:
                self._announce_gap()
            if isinstance(error, HitgridError):  # raised only where the index is whole
                self.state.is_torn = False
            elif isinstance(error, MemoryError):
                traceback.clear_frames(error.__traceback__)
            self._recover()
        except Exception:  # noqa: BLE001 - the first error is the one to report
            _log.exception("a failed call will be undone before the next one")

    def _announce(self, event: Event | None) -> None:
        """After a gap, if an earlier event was lost."""
        if self.observer and self._owes_gap:
            self.observer(GapEvent())
        self._owes_gap = True
        if self.observer and event:
            self.observer(event)
        self._owes_gap = False

    def _announce_gap(self) -> None:
        self._owes_gap = True
        try:
            self._announce(None)
        except Exception:  # noqa: BLE001
            _log.exception("a write stands, but its event is lost")


def _answer_each(state: State, calls: list[Call]) -> list[Any]:
    results = []
    for call in calls:
        try:
            results.append(_HANDLERS[call.operation](state, call.request))
        except HitgridError as error:
            results.append(error.with_traceback(None))  # whose frames would keep the state alive
        except MemoryError:
            results.append(StorageError(NO_MEMORY))
    return results


def _guards_in(request: RequestModel) -> tuple[Guarded, ...]:
    if type(request) is Tick:
        return (request, request.update) if request.update else (request,)
    return (request,) if type(request) is Update else ()


def _announce_hit(
    observer: Callable[[Event], None], picked: Any, tag: Any, subject: str | None
) -> None:
    if picked.id is not None:
        hit = {field.name: getattr(picked, field.name) for field in fields(picked)}
        observer(PickEvent(**hit, tag=tag, subject=subject))


def _write_event(reply: Any, version: int) -> Event:
    if isinstance(reply, Ticked):
        return TickEvent(reply.tick, version, reply.began, reply.ended)
    return UpdateEvent(version)
