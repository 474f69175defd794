"""The server's socket, and the rules of access that follow from where it is."""

import ipaddress
import socket

from hitgrid.api.access import Access
from hitgrid.api.tokens import Tokens
from hitgrid.errors import HitgridError
from hitgrid.hosting.guests import Guest
from hitgrid.server.settings import Settings


def resolve(host: str) -> str:
    """The address of a host. It is found once, so that the one judged is the one bound."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return str(socket.getaddrinfo(host.strip("[]"), None, family)[0][4][0])
    except (OSError, UnicodeError) as error:
        raise HitgridError(f"cannot listen: {error}; choose another --host") from None


def access_at(address: str, settings: Settings) -> Access:
    """Who may call a server at this address. Nothing is left open to a network by accident."""
    is_local = ipaddress.ip_address(address).is_loopback
    if not (is_local or settings.api_key or settings.no_auth):
        raise HitgridError(
            f"{address} can be reached from other machines: set HITGRID_API_KEY, or pass --no-auth"
        )
    checks_host = settings.allowed_host or (is_local and not settings.api_key)
    secret, seconds = settings.token_secret, settings.max_token_seconds
    return Access(
        Guest("max_query_seconds", settings.max_query_seconds),
        tokens=Tokens(secret.get_secret_value(), seconds) if secret else None,
        api_key=settings.api_key.get_secret_value() if settings.api_key else None,
        read_key=settings.read_key.get_secret_value() if settings.read_key else None,
        origins=settings.cors_origin,
        hosts=[*settings.allowed_host, settings.host.lower()] if checks_host else None,
    )


def listen(address: str, port: int) -> socket.socket:
    """A listening socket."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        raise HitgridError(f"cannot listen: {error}; choose another --host or --port") from None
    # Without it, asyncio's own loop holds back each small reply until the last is acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """Where a socket is reached."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
