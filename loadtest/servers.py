"""Servers on loopback for the load tests, and a lean connection to one."""

import http.client
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic, sleep

import msgspec
import numpy as np

MSGPACK = {"Content-Type": "application/msgpack", "Accept": "application/msgpack"}
HITGRID = ["hitgrid", "serve"]
STOCK = [
    "uvicorn",
    "stock_app:app",
    "--no-access-log",
    "--log-level=error",
    f"--app-dir={Path(__file__).parent}",
]


def pack(body) -> bytes:
    """MessagePack, with arrays as packed columns."""

    def column(array: np.ndarray) -> dict:
        return {"dtype": array.dtype.str, "data": array.tobytes()}

    return msgspec.msgpack.encode(body, enc_hook=column)


class Link:
    def __init__(self, port: int):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def send(self, method: str, path: str, body: bytes = b"") -> bytes:
        self.connection.request(method, path, body, MSGPACK)
        reply = self.connection.getresponse()
        content = reply.read()
        if reply.status not in (200, 204):
            raise OSError(f"{method} {path}: {reply.status} {content[:200]!r}")
        return content

    def create(self, name: str, spawn: list[dict], *, persist: bool = False) -> str:
        """A new world's path."""
        self.send("PUT", path := f"/v1/worlds/{name}", pack({"persist": persist}))
        self.send("POST", f"{path}/update", pack({"spawn": spawn}))
        return path


@contextmanager
def serving(command: list[str] = HITGRID, **variables: str) -> Iterator[int]:
    """The port of a server that is ready. It is stopped, and its data removed, afterwards."""
    with running(command, **variables) as (port, _):
        yield port


@contextmanager
def running(command: list[str] = HITGRID, **variables: str) -> Iterator[tuple[int, Path]]:
    """The same, and the server's folder in /proc."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            [sys.executable, "-m", *command, f"--port={port}"],
            env=os.environ | {"HITGRID_DATA_DIR": folder} | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            _wait_until_ready(port, process)
            yield port, Path(f"/proc/{process.pid}")
        finally:
            process.terminate()
            process.wait()


def cpu_seconds(process: Path) -> float:
    """Of all its threads."""
    return sum(int(path.read_text().split()[0]) for path in process.glob("task/*/schedstat")) / 1e9


def _wait_until_ready(port: int, process: subprocess.Popen) -> None:
    deadline = monotonic() + 300
    while process.poll() is None and monotonic() < deadline:
        with suppress(OSError):
            Link(port).send("GET", "/readyz")
            return
        sleep(0.02)
    raise SystemExit("the server did not start")
