"""What a request will do to its world, told before it is parsed.

That decides where it is sent and whom it waits for. A batch does what its first call does, and
a sound one begins with that call's name, so the head of the body is enough however long it is.
"""

import json
import re
from typing import Any

from hitgrid.schema.batches import BATCHABLE
from hitgrid.schema.operations import BATCH, Operation
from hitgrid.schema.wire import Format, Payload

HEAD_BYTES = 4096

_WRITES = {name: operation for name, operation in BATCHABLE.items() if operation.writes}
_JSON_HEAD = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\[\s*\{\s*("(?:\w|\\u[0-9a-fA-F]{4})*")')
# MessagePack has several headers for each type, by how many bytes give the length.
_MAP, _ARRAY = rb"(?:[\x80-\x8f]|\xde..|\xdf....)", rb"(?:[\x90-\x9f]|\xdc..|\xdd....)"
_TEXT = rb"(?:[\xa0-\xbf]|\xd9.|\xda..|\xdb....)"
_MSGPACK_HEAD = re.compile(_MAP + _TEXT + b"calls" + _ARRAY + _MAP + _TEXT + rb"(\w*)", re.DOTALL)


def acting(operation: Operation[Any], payload: Payload) -> Operation[Any]:
    """The operation whose effect a request has: its own, or the write that begins a batch."""
    if operation is not BATCH:
        return operation
    return _WRITES.get(_first_name(payload.body[:HEAD_BYTES], payload.body_format), BATCH)


def _first_name(head: bytes, body_format: Format) -> str:
    if body_format is Format.MSGPACK:
        packed = _MSGPACK_HEAD.match(head)
        return packed[1].decode() if packed else ""
    found = _JSON_HEAD.match(head.decode(json.detect_encoding(head), "ignore"))
    return json.loads(found[1]) if found else ""
