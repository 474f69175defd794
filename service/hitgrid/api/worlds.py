"""The routes below `/v1/worlds/{world}`, made from the table of operations.

They are plain ASGI, ahead of FastAPI's router, whose work on a request costs more than a pick.
"""

import asyncio
import re
from collections.abc import Mapping
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.routing import compile_path
from starlette.types import Receive, Scope, Send

from hitgrid.api.access import Headers, Right, check_notify
from hitgrid.api.bodies import SMALL_BODY, Bodies
from hitgrid.api.formats import body_format, reply_format
from hitgrid.api.hang_ups import HangUps
from hitgrid.errors import NotFoundError
from hitgrid.hosting.guests import Guest
from hitgrid.hosting.host import Host
from hitgrid.schema.operations import BATCH, OPERATIONS, PICK, Effect
from hitgrid.schema.peeking import acting
from hitgrid.schema.wire import WORLDS, Format, Payload, check_name, read_request

DELETE_WORLD = "delete_world"
"""Stands beside the operations, but is asked of the host and not of a world."""

_WORLD_PATH = re.compile(rf"{WORLDS}/([^/]+)(.*)", re.DOTALL)
_QUERIES = frozenset(name for name, each in OPERATIONS.items() if each.effect is Effect.QUERY)
_REPLY_HEADERS = {kind: [(b"content-type", kind.encode()), (b"vary", b"accept")] for kind in Format}

Methods = dict[str, str]
"""The operation that each HTTP method of one path stands for."""


class Route(NamedTuple):
    """What a request's method and path ask for."""

    world: str
    operation: str | None
    """None if the path does not take the method."""
    right: Right
    methods: Methods
    fields: Mapping[str, str] | None


class WorldRoutes:
    """Finds and answers the operations."""

    def __init__(self, host: Host, bodies: Bodies, hang_ups: HangUps) -> None:
        self._host = host
        self._bodies = bodies
        self._hang_ups = hang_ups
        paths: dict[str, Methods] = {"": {"DELETE": DELETE_WORLD}}
        for operation in OPERATIONS.values():
            methods = paths.setdefault(operation.path, {})
            methods[operation.method] = operation.name
            if operation.method == "GET":
                methods["HEAD"] = operation.name
                if "id" in operation.request.model_fields:  # for ids that a URL cannot hold
                    methods["POST"] = operation.name  # a browser's GET can have no body
        self._fixed = {path: methods for path, methods in paths.items() if "{" not in path}
        self._patterns = [(compile_path(path)[0], paths[path]) for path in paths if "{" in path]

    def find(self, method: str, path: str) -> Route | None:
        """The route, if the path is an operation's."""
        found = _WORLD_PATH.fullmatch(path)
        if found is None:
            return None
        methods, fields = self._fixed.get(found[2]), None
        if methods is None:
            for pattern, candidate in self._patterns:
                if match := pattern.fullmatch(found[2]):
                    methods, fields = candidate, match.groupdict()
        if methods is None:
            return None
        operation = methods.get(method)
        return Route(found[1], operation, right_to(operation), methods, fields)

    async def answer(
        self,
        route: Route,
        guest: Guest | None,
        headers: Headers,
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        """Serve a caller who holds the route's right. Every error is raised."""
        if route.operation is None:
            raise HTTPException(405, headers={"Allow": ", ".join(sorted(route.methods))})
        check_name(route.world)
        if guest and route.operation != BATCH.name:  # whose calls the host checks
            guest.check(route.operation, "this route")
        payload = Payload(
            await self._bodies.read(headers, receive, is_guest=guest is not None),
            scope["query_string"],
            route.fields,
            body_format(headers.get(b"content-type", b"")),
            reply_format(headers.get(b"accept", b"")),
        )
        try:
            if guest and route.operation == PICK.name:
                await _check_notify(guest, payload)
            if route.operation == DELETE_WORLD:
                await self._host.delete(route.world)
                status, fields, body = 204, [], b""
            else:
                status = 200
                body = await self._call(route.world, route.operation, payload, guest, receive)
                length = (b"content-length", b"%d" % len(body))
                fields = [*_REPLY_HEADERS[payload.reply_format], length]
        finally:
            self._bodies.release(payload.body, is_guest=guest is not None)
        await send({"type": "http.response.start", "status": status, "headers": fields})
        await send({"type": "http.response.body", "body": body})

    async def _call(
        self, world: str, name: str, payload: Payload, guest: Guest | None, receive: Receive
    ) -> bytes:
        actor = acting(OPERATIONS[name], payload)
        if guest and actor.writes:
            raise guest.needs_full_key(f"calls[0].{actor.name}")
        call = self._host.call(world, name, payload, guest)
        try:
            return await (call if actor.writes else self._hang_ups.watching(call, receive))
        except NotFoundError:
            if actor is BATCH and len(payload.body) <= SMALL_BODY:
                # A fault in its head may have hidden the update that would create the world.
                read_request(BATCH, payload)
            raise


def right_to(operation: str | None) -> Right:
    """What a caller needs for the named operation."""
    return Right.QUERY if operation in _QUERIES else Right.FULL


async def _check_notify(guest: Guest, payload: Payload) -> None:
    if len(payload.body) <= SMALL_BODY:
        check_notify(guest, payload)
    else:
        await asyncio.to_thread(check_notify, guest, payload)
