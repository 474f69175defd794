"""Draco streams, decoded in a child process.

The native decoder trusts the counts in a stream, so a damaged one could take all memory, never
finish, or crash. In a child, that costs one refused upload.
"""

import io
import struct
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hitgrid.formats.gltf.accessors import Accessors
from hitgrid.formats.scene import Integers, refusal

_WORKER = Path(__file__).with_name("draco_worker.py")

BASE_SECONDS = 20.0
SECONDS_PER_TRIANGLE = 2e-5
BASE_BYTES = 256 << 20
BYTES_PER_TRIANGLE = 1024


class Stream(NamedTuple):
    """A compressed primitive: its view, the attributes wanted, and the faces that it declares."""

    view: int
    attributes: frozenset[int]
    faces: int
    kind: int


class Decoded(NamedTuple):
    """The rows of a stream's attributes, by their ids, and its triangles or points."""

    attributes: dict[int, np.ndarray]
    faces: Integers


def decode(arrays: Accessors, streams: list[Stream]) -> dict[Stream, Decoded]:
    """What each stream holds."""
    packed = {stream: arrays.view(stream.view) for stream in streams}
    if not packed:
        return {}
    arrays.account_for(sum(map(len, packed.values())))  # views may overlap
    if not all(bytes(data[:5]) == b"DRACO" for data in packed.values()):
        raise refusal("a Draco-compressed primitive does not hold a Draco stream")
    counts = [stream.faces for stream in packed]
    memory = BASE_BYTES + BYTES_PER_TRIANGLE * max(counts)
    request = b"".join(
        struct.pack(f"<{4 + len(ids)}Q", len(data), faces, kind, len(ids), *sorted(ids)) + data
        for (_, ids, faces, kind), data in packed.items()
    )
    try:
        reply = subprocess.run(  # noqa: S603 - nothing in the command comes from the file but a size
            [sys.executable, "-P", str(_WORKER), str(memory)],
            input=request,
            capture_output=True,
            timeout=BASE_SECONDS + SECONDS_PER_TRIANGLE * sum(counts),
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise refusal("a Draco stream is damaged: decoding it does not finish") from None
    output = io.BytesIO(reply.stdout)
    if output.readline() != b"ready\n":
        raise RuntimeError(f"the Draco decoder did not start: {reply.stderr[-500:]!r}")
    if reply.returncode:
        raise refusal("a Draco stream is damaged, or holds more than its accessors declare")
    return {
        stream: Decoded(
            {number: np.load(output) for number in sorted(stream.attributes)},
            np.load(output).astype(np.int64),
        )
        for stream in packed
    }
