"""Who may ask what: keys, tokens, and the rules that keep other sites' pages out."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Collection, Mapping
from enum import IntEnum
from functools import lru_cache
from urllib.parse import parse_qs

from starlette.exceptions import HTTPException
from starlette.responses import Response

from hitgrid.api.tokens import Tokens, is_token
from hitgrid.errors import AccessError, InvalidInputError, TooLargeError
from hitgrid.hosting.guests import Guest
from hitgrid.schema.claims import NOTIFY
from hitgrid.schema.wire import Payload, decode

Headers = Mapping[bytes, bytes]

_PUBLIC = re.compile(r"/(healthz|readyz|openapi\.json|docs(/.*)?)")
_HOST = re.compile(rb"(?:\[(.+)\]|([^:]+?)\.?)(?::[0-9]*)?")
_CHALLENGE = 'Bearer realm="hitgrid"'
_LARGEST_CHECKED_PICK = 1 << 20  # parsing holds the interpreter's lock, and so stops all others


class Right(IntEnum):
    """What a caller holds, or a route needs. Each includes those before it."""

    NONE = 0
    QUERY = 1
    FULL = 2


class Access:
    """A server's rules. Each check raises the refusal, and none needs the body."""

    def __init__(
        self,
        reader: Guest,
        *,
        tokens: Tokens | None = None,
        api_key: str | None = None,
        read_key: str | None = None,
        origins: Collection[str] = (),
        hosts: Collection[str] | None = (),
    ) -> None:
        """`reader` is the terms of the read key.

        `hosts` are the names to answer to beside localhost and addresses; None is any.
        """
        self._reader, self._tokens = reader, tokens
        keys = {Right.FULL: api_key, Right.QUERY: read_key}
        self._keys = [(_digest(key.encode()), right) for right, key in keys.items() if key]
        self._origins = frozenset(origin.encode() for origin in origins)
        self._hosts = None if hosts is None else frozenset(host.encode() for host in hosts)

    def check_site(self, headers: Headers) -> list[tuple[bytes, bytes]]:
        """Refuse other sites' pages. Returns the headers that let a listed one read the reply."""
        host = headers.get(b"host", b"localhost")
        if self._hosts is not None and not _is_own(host, self._hosts):
            raise HTTPException(403, "this Host is not the server's; list it with --allowed-host")
        origin = headers.get(b"origin")
        if origin is None:
            return []
        if origin in self._origins or b"*" in self._origins:
            return [
                (b"access-control-allow-origin", origin if origin in self._origins else b"*"),
                (
                    b"access-control-expose-headers",
                    b"hitgrid-start-id, retry-after, www-authenticate",
                ),
                (b"vary", b"origin"),
            ]
        if origin.partition(b"://")[2] != host:  # the server's own page, as at /docs, may pass
            raise HTTPException(403, "this Origin may not call; list it with --cors-origin")
        return []

    def identify(self, headers: Headers, needed: Right, world: str | None = None) -> Guest | None:
        """Refuse a caller who lacks the right, or whose token is not for this world.

        Returns the terms of one who has less than the full key.
        """
        if not self._keys or needed is Right.NONE:
            return None
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            detail = "send a key, as Authorization: Bearer KEY"
            raise HTTPException(401, detail, {"WWW-Authenticate": _CHALLENGE})
        bearer = bearer.strip()
        given, held = _digest(bearer), Right.NONE
        for digest, right in self._keys:
            if hmac.compare_digest(digest, given):
                held = right
        if held is Right.FULL:
            return None
        guest = self._reader if held else self._token_holder(bearer, world)
        if needed is Right.FULL:
            raise guest.needs_full_key("this route")
        return guest

    def _token_holder(self, bearer: bytes, world: str | None) -> Guest:
        if not (self._tokens and is_token(bearer)):
            raise _invalid("the key is not valid")
        try:
            own_world, guest = self._tokens.read(bearer)
        except InvalidInputError as error:
            raise _invalid(f"the token is not valid: {error.detail}") from None
        if world not in (None, own_world):
            raise AccessError("the token is for another world")
        return guest


def right_for(path: str) -> Right:
    """What a path that is not an operation's needs. A new route is closed until listed."""
    return Right.NONE if _PUBLIC.fullmatch(path) else Right.FULL


def check_notify(guest: Guest, payload: Payload) -> None:
    """Refuse a pick that would make an event, and may not. It is read as the world reads it."""
    if len(payload.body) > _LARGEST_CHECKED_PICK:
        raise TooLargeError(
            f"the body is past the limit of {_LARGEST_CHECKED_PICK:,} bytes for a pick without "
            "the full key; use mask in place of a long exclude, or send HITGRID_API_KEY"
        )
    in_query = payload.query and "notify" in parse_qs(payload.query.decode("latin-1"))
    if in_query or decode(payload.body, payload.body_format).get("notify"):
        guest.check(NOTIFY, "a pick with notify")


def preflight() -> Response:
    """The answer to a browser that asks, without its key, what it may send."""
    allowed = {
        "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, DELETE",
        "Access-Control-Allow-Headers": "accept, authorization, content-type, last-event-id",
        "Access-Control-Max-Age": "7200",
    }
    return Response(status_code=204, headers=allowed)


def _invalid(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": f'{_CHALLENGE}, error="invalid_token"'})


def _digest(key: bytes) -> bytes:
    """Of one length, so that a comparison does not give away the key's."""
    return hashlib.blake2s(key).digest()


@lru_cache(maxsize=64)
def _is_own(host: bytes, names: frozenset[bytes]) -> bool:
    """A site can point its own name at this machine, but cannot take over an address."""
    found = _HOST.fullmatch(host.lower())
    name = found[1] or found[2] if found else b""
    if name in names or name.rpartition(b".")[2] == b"localhost":
        return True
    try:
        ipaddress.ip_address(name.decode("latin-1"))
    except ValueError:
        return False
    return True
