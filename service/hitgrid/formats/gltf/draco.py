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

from hitgrid.formats.scene import Integers, refusal

_WORKER = Path(__file__).with_name("draco_worker.py")

BASE_SECONDS = 20.0
SECONDS_PER_TRIANGLE = 2e-5
BASE_BYTES = 256 << 20
BYTES_PER_TRIANGLE = 1024


class Stream(NamedTuple):
    """A compressed primitive, the id of its positions, and how many triangles it should hold."""

    data: memoryview
    attribute: int
    triangles: int


def decode(streams: list[Stream]) -> list[tuple[np.ndarray, Integers]]:
    """The positions and triangles of each stream."""
    if not streams:
        return []
    if not all(bytes(stream.data[:5]) == b"DRACO" for stream in streams):
        raise refusal("a Draco-compressed primitive does not hold a Draco stream")
    counts = [stream.triangles for stream in streams]
    memory = BASE_BYTES + BYTES_PER_TRIANGLE * max(counts)
    request = b"".join(
        struct.pack("<QQQ", len(data), attribute, triangles) + data
        for data, attribute, triangles in streams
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
    arrays = io.BytesIO(reply.stdout)
    if arrays.readline() != b"ready\n":
        raise RuntimeError(f"the Draco decoder did not start: {reply.stderr[-500:]!r}")
    if reply.returncode:
        raise refusal("a Draco stream is damaged, or holds more than its accessors declare")
    return [(np.load(arrays), np.load(arrays).astype(np.int64)) for _ in streams]
