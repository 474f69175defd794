"""A world's events, as Server-Sent Events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from time import monotonic
from typing import Annotated

from fastapi import FastAPI, Header, Path, Request
from fastapi.responses import StreamingResponse

from hitgrid.api.openapi import EXAMPLE_WORLD, problems
from hitgrid.errors import HitgridError, InvalidInputError
from hitgrid.hosting.host import Events, Host
from hitgrid.schema.events import EVENT_TYPES, START_HEADER
from hitgrid.schema.fields import NAME_PATTERN
from hitgrid.schema.wire import WORLDS, check_name

_QUIET_SECONDS = 15  # proxies hang up on a stream that says nothing for long
_WRITE_BYTES = 1 << 16  # the transport keeps a copy of what a stalled peer has not taken
_DESCRIPTION = f"""\
Server-Sent Events. The reply never ends, so **Execute** on this page waits for ever and shows
nothing. Read it with a browser's `EventSource`, or with `curl -N` on
`{WORLDS}/{EXAMPLE_WORLD}/events`.
"""
_TYPES = {
    "name": "types",
    "in": "query",
    "description": "Only these. A gap is always sent.",
    "explode": False,
    "schema": {"type": "array", "items": {"enum": list(EVENT_TYPES)}},
}


class _Stream(StreamingResponse):
    media_type = "text/event-stream"


def add_events(app: FastAPI, host: Host) -> None:
    """Add the route."""

    @app.get(
        f"{WORLDS}/{{world}}/events",
        tags=["Contents"],
        summary="Follow updates, ticks and picks as they happen",
        description=_DESCRIPTION,
        response_class=_Stream,
        responses=problems(404, 422, 503),
        openapi_extra={"parameters": [_TYPES]},
    )
    async def events(
        request: Request,
        world: Annotated[
            str, Path(json_schema_extra={"pattern": NAME_PATTERN}, examples=[EXAMPLE_WORLD])
        ],
        last_event_id: Annotated[str, Header(description="Resume after this event.")] = "",
    ) -> _Stream:
        check_name(world)
        types = _types(request)
        first = await host.events(world, last_event_id or None, types, 0)
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        if not last_event_id:
            headers[START_HEADER] = first.last_id
        return _Stream(_follow(host, world, types, first), headers=headers)


def _types(request: Request) -> frozenset[str]:
    if unknown := request.query_params.keys() - {"types"}:
        raise InvalidInputError.at(min(unknown)[:64], "unknown field")
    named = frozenset(",".join(request.query_params.getlist("types")).split(",")) - {""}
    if not named <= EVENT_TYPES.keys():
        raise InvalidInputError.at("types", f"the types are {', '.join(EVENT_TYPES)}")
    return named or frozenset(EVENT_TYPES)


async def _follow(
    host: Host, world: str, types: frozenset[str], batch: Events
) -> AsyncIterator[bytes]:
    # An EventSource that has seen no id would reconnect as a new reader, and miss events unawares.
    text = batch.text or b": open\n" + _bare_id(batch)
    with suppress(HitgridError):  # the world, host or event is gone, as a reconnect will explain
        while True:
            for at in range(0, len(text), _WRITE_BYTES):
                if at:  # a peer that keeps up never makes a write wait, and others need a turn
                    await asyncio.sleep(0)
                yield text[at : at + _WRITE_BYTES]
            due = monotonic() + _QUIET_SECONDS
            batch = await host.events(world, batch.last_id, types, _QUIET_SECONDS)
            while not batch.text and (patience := due - monotonic()) > 0:
                batch = await host.events(world, batch.last_id, types, patience)
            text = batch.text or _bare_id(batch)


def _bare_id(batch: Events) -> bytes:
    """An id alone is no event, but lets the reader resume past those that it skips."""
    return b"id: %s\n\n" % batch.last_id.encode()
