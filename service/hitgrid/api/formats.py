"""Which format a request is in, and which it wants back."""

import re
from functools import lru_cache

from hitgrid.schema.wire import Format

_MSGPACK = (b"application/msgpack", b"application/x-msgpack", b"application/vnd.msgpack")
_QUALITY = re.compile(rb";\s*q=([01](?:\.[0-9]*)?)")


def body_format(content_type: bytes) -> Format:
    """JSON unless it says MessagePack, since `curl -d` calls everything a form."""
    return Format.MSGPACK if content_type.lower().startswith(_MSGPACK) else Format.JSON


@lru_cache(maxsize=64)
def reply_format(accept: bytes) -> Format:
    """MessagePack if it is asked for, and JSON is not preferred."""
    qualities = dict.fromkeys(Format, 0.0)
    for choice in map(bytes.strip, accept.lower().split(b",")):
        if choice.startswith((*_MSGPACK, b"application/json")):
            quality = _QUALITY.search(choice)
            qualities[body_format(choice)] = float(quality[1]) if quality else 1.0
    wanted = qualities[Format.MSGPACK]
    return Format.MSGPACK if wanted and wanted >= qualities[Format.JSON] else Format.JSON
