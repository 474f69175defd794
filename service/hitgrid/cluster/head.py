"""What it takes to reach the head node: its address, and the cluster's token."""

import os
import socket
from pathlib import Path

from hitgrid.errors import HitgridError


def find_head(address: str) -> tuple[str, int]:
    """The IP address and port of `host:port`. Refuses a process that has no token to show there."""
    variables = ("RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH")
    if not (any(map(os.environ.get, variables)) or (Path.home() / ".ray/auth_token").exists()):
        raise HitgridError("set RAY_AUTH_TOKEN to one long random text on every node and gateway")
    host, _, port = address.rpartition(":")
    try:
        return socket.gethostbyname(host), int(port)
    except (OSError, UnicodeError) as error:
        raise HitgridError(f"cannot find the head node {host}: {error}; check --ray") from None
