"""Tries a call on the event loop, since a small one costs less than handing it to a thread.

A try has a brief budget. What that cannot stop is bounded here: parsing, encoding and storing.
"""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from hitgrid.hosting.backoff import Backoff
from hitgrid.hosting.batches import BatchRun
from hitgrid.hosting.codec import count_elements
from hitgrid.hosting.guests import Guest
from hitgrid.hosting.resident import Resident
from hitgrid.jit import Budget, OutOfTimeError
from hitgrid.schema.fields import RequestModel
from hitgrid.schema.objects import Update
from hitgrid.schema.operations import TICK, UPDATE, Effect, Operation
from hitgrid.schema.replies import Picked
from hitgrid.schema.requests import Pick, Tick
from hitgrid.schema.wire import Format, Payload, encode, read_request

_QUICK_SECONDS = 0.001
_MOST_SHARES = 3  # a batch has that long for each of its calls, up to so many
_SHARES_IF_A_FRAME = 3  # on threads, rooms fight for Python's lock, and a server holds fewer
_SMALL_BODY = 32 << 10
_SMALL_REPLY = 10_000  # elements of columns
_FEW_HITS = 8  # each may bring 4 KiB of data
_SMALL_WORLD = 256  # objects, and also hulls and meshes


def try_at_once(
    world: Resident, operation: Operation[Any], payload: Payload, guest: Guest | None
) -> bytes | None:
    """The reply, or None if the call needs a thread. Then nothing has been done."""
    if len(payload.body) > _SMALL_BODY or not _is_suited(world, operation):
        return None
    backoff = world.backoffs[operation, guest is not None]
    if backoff.skips() or not _is_plain(request := read_request(operation, payload)):
        return None
    render = partial(_render, payload.reply_format)
    if guest:
        request = guest.narrowed(request)
    work = partial(world.perform, operation, request, render, guest and guest.subject)
    return _try(work, _QUICK_SECONDS, backoff)


def try_batch_at_once(world: Resident, run: BatchRun) -> bytes | None:
    """The reply, or None if a thread has to finish the run. Its write may stand by then."""
    if len(run.payload.body) > _SMALL_BODY or not _is_suited(world, run.acting):
        return None
    backoff = world.backoffs[run.acting, run.guest is not None]
    if backoff.skips():
        return None
    if not all(_is_suited(world, call.operation) and _is_plain(call.request) for call in run.calls):
        return None
    work = partial(run.finish, world, partial(_render, run.payload.reply_format))
    shares = min(len(run.calls), _MOST_SHARES) * (_SHARES_IF_A_FRAME if run.acting.writes else 1)
    return _try(work, _QUICK_SECONDS * shares, backoff)


def _try(work: Callable[[], bytes], seconds: float, backoff: Backoff) -> bytes | None:
    budget, started = Budget(seconds, is_brief=True), monotonic()
    try:
        body = budget.run(work)
    except OutOfTimeError as error:
        # A try that ends early, as before an index is built, has wasted next to nothing.
        if isinstance(error, _LargeReplyError) or monotonic() - started >= seconds:
            backoff.failed()
        return None
    backoff.succeeded()
    return body


def _render(reply_format: Format, reply: Any) -> bytes:
    if type(reply) is not Picked and count_elements(reply) > _SMALL_REPLY:
        raise _LargeReplyError
    return encode(reply, reply_format)


class _LargeReplyError(OutOfTimeError):
    """A write's reply is rendered before the commit, so this undoes the write."""


def _is_suited(world: Resident, operation: Operation[Any]) -> bool:
    if operation.effect is Effect.QUERY:
        return True
    state = world.journal.engine.state
    if operation not in (TICK, UPDATE) or state.facts.settings.persist or not state.is_small:
        return False
    was_large = len(state.table) > 4 * _SMALL_WORLD
    held = max(world.summary.info.objects, len(state.catalogue.models))
    return held <= _SMALL_WORLD and not was_large


def _is_plain(request: RequestModel | None) -> bool:
    match request:
        case Pick():
            return request.max_hits <= _FEW_HITS
        case Tick():
            return not request.contacts and _is_plain(request.update)
        case Update():
            return not (request.upsert or request.spawn or request.patch)
    return True
