"""The routes below `/v1/worlds/{world}`, made from the table of operations.

They are plain ASGI, ahead of FastAPI's router, whose work on a request costs more than a pick.
"""

import re
from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from hitgrid.api.formats import body_format, reply_format
from hitgrid.api.problems import problem_for
from hitgrid.errors import HitgridError, InvalidInputError
from hitgrid.hosting.host import Host
from hitgrid.schema.fields import NAME_PATTERN
from hitgrid.schema.operations import OPERATIONS
from hitgrid.schema.wire import Format, Payload

WORLDS = "/v1/worlds"
DELETE_WORLD = "delete_world"
"""Stands beside the operations, but is asked of the host and not of a world."""

_WORLD_PATH = re.compile(rf"{WORLDS}/([^/]+)(.*)", re.DOTALL)
_NAME = re.compile(NAME_PATTERN)
_REPLY_HEADERS = {kind: [(b"content-type", kind.encode()), (b"vary", b"accept")] for kind in Format}

Methods = dict[str, str]
"""The operation that each HTTP method of one path stands for."""


class WorldRoutes:
    """Answers the operations, and passes every other path on."""

    def __init__(self, app: ASGIApp, host: Host) -> None:
        self._next = app
        self._host = host
        paths: dict[str, Methods] = {"": {"DELETE": DELETE_WORLD}}
        for operation in OPERATIONS.values():
            methods = paths.setdefault(operation.path, {})
            methods[operation.method] = operation.name
            if operation.method == "GET":
                methods["HEAD"] = operation.name
        self._fixed = {path: methods for path, methods in paths.items() if "{" not in path}
        self._patterns = [(compile_path(path)[0], paths[path]) for path in paths if "{" in path]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one request."""
        found = _WORLD_PATH.fullmatch(scope["path"]) if scope["type"] == "http" else None
        route = self._route(found[2]) if found else None
        if found is None or route is None:
            await self._next(scope, receive, send)
            return
        world, (methods, path_fields) = found[1], route
        try:
            operation = _operation(methods, scope["method"])
            _check_name(world)
            await self._answer(world, operation, await _read(scope, receive, path_fields), send)
        except (HitgridError, HTTPException) as error:
            await problem_for(error)(scope, receive, send)
        except ClientDisconnect:
            pass  # half a body is never acted on, and nobody is left to tell

    def _route(self, path: str) -> tuple[Methods, Mapping[str, str] | None] | None:
        if methods := self._fixed.get(path):
            return methods, None
        for pattern, methods in self._patterns:
            if found := pattern.fullmatch(path):
                return methods, found.groupdict()
        return None

    async def _answer(self, world: str, operation: str, payload: Payload, send: Send) -> None:
        if operation == DELETE_WORLD:
            await self._host.delete(world)
            status, headers, body = 204, [], b""
        else:
            status, body = 200, await self._host.call(world, operation, payload)
            headers = [
                *_REPLY_HEADERS[payload.reply_format],
                (b"content-length", b"%d" % len(body)),
            ]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})


def _operation(methods: Methods, method: str) -> str:
    if method not in methods:
        raise HTTPException(405, headers={"Allow": ", ".join(sorted(methods))})
    return methods[method]


def _check_name(world: str) -> None:
    if not _NAME.fullmatch(world):
        raise InvalidInputError.at(
            "world", "a name is 1 to 128 of A-Z a-z 0-9 _ . - and starts with a letter or a digit"
        )


async def _read(scope: Scope, receive: Receive, path: Mapping[str, str] | None) -> Payload:
    chunks, more = [], True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        more = message.get("more_body", False)
    headers = dict(scope["headers"])
    return Payload(
        b"".join(chunks),
        scope["query_string"],
        path,
        body_format(headers.get(b"content-type", b"")),
        reply_format(headers.get(b"accept", b"")),
    )
