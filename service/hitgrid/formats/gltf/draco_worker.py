"""The child process of `draco`: streams come in on stdin, and arrays go out on stdout.

It runs as a script and imports nothing of hitgrid, so that it starts quickly.
"""

import io
import struct
import sys
from contextlib import suppress
from pathlib import Path

import DracoPy
import numpy as np

# DracoPy hands small integers back as floats or wider integers, which would lose their scale.
_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4"}


def _confine(extra_bytes: int) -> None:
    """Where the system can, cap memory at what is mapped now plus `extra_bytes`."""
    if sys.platform == "linux":
        import resource  # noqa: PLC0415 - Windows has none

        with suppress(OSError, ValueError):  # a tighter limit may be in force already
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            pages = int(Path("/proc/self/statm").read_text().split()[0])
            cap = pages * resource.getpagesize() + extra_bytes
            resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def _main() -> None:
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    sink.write(b"ready\n")
    sink.flush()
    _confine(int(sys.argv[1]))
    while header := source.read(32):
        size, most_faces, corners, wanted = struct.unpack("<4Q", header)
        attributes = struct.unpack(f"<{wanted}Q", source.read(8 * wanted))
        mesh = DracoPy.decode(source.read(size))
        faces = np.arange(len(mesh.points)) if corners == 1 else np.asarray(mesh.faces)
        faces = faces.reshape(-1, corners)
        if len(faces) > most_faces:
            sys.exit(1)
        reply = io.BytesIO()
        for found in map(mesh.get_attribute_by_unique_id, attributes):
            rows = np.asarray(found["data"]).astype(_TYPES.get(found["data_type"], "f4"))
            np.save(reply, rows.reshape(len(rows), -1))
        np.save(reply, faces)
        sink.write(reply.getbuffer())


if __name__ == "__main__":
    _main()
