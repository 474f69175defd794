"""Replies that are whole before they are sent, as those of all operations are."""

from collections.abc import Callable

from starlette.types import Scope, Send

Fields = list[tuple[bytes, bytes]]
Reply = tuple[int, Fields, bytes]
"""A status, headers, and a body."""

SHORTCUT = "hitgrid.shortcut"
"""Where a server may put a `Shortcut` in a request's scope."""
Shortcut = Callable[[int, Fields, bytes], bool]
"""Sends a reply with its headers unchecked, or else does nothing and returns False."""


async def send_whole(reply: Reply, scope: Scope, send: Send) -> None:
    """By the shortcut if it can, since ASGI's two messages cost nearly as much as a pick."""
    shortcut: Shortcut | None = scope.get(SHORTCUT)
    if not (shortcut and shortcut(*reply)):
        status, fields, body = reply
        await send({"type": "http.response.start", "status": status, "headers": fields})
        await send({"type": "http.response.body", "body": body})
