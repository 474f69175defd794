"""Real servers, each a process of its own on a free loopback port."""

import os
import re
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import monotonic, sleep

import httpx
import pytest

SERVICE = Path(__file__).parents[1] / "service"
INHERITED = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith("HITGRID_") or name in ("HITGRID_CACHE_DIR", "HITGRID_THREADS")
}
START_SECONDS = 600  # a first start compiles, perhaps on a busy machine


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=20, help="how often to kill a writing server")


@dataclass
class Server:
    process: subprocess.Popen
    log: Path

    def wait_for(self, pattern):
        """The first match in what the server prints."""
        deadline = monotonic() + START_SECONDS
        while True:
            has_ended = self.process.poll() is not None
            if found := re.search(pattern, self.log.read_text()):
                return found
            if has_ended or monotonic() > deadline:
                pytest.fail(f"the server never printed {pattern!r}:\n{self.log.read_text()}")
            sleep(0.02)

    @property
    def url(self):
        return self.wait_for(r'Listening on ([^\s"]+)["\n]')[1]

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    @contextmanager
    def connect(self, sent=b""):
        """A bare connection, for what an HTTP client would never do."""
        with socket.create_connection(("127.0.0.1", httpx.URL(self.url).port), 30) as connection:
            connection.sendall(sent)
            yield connection


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """A context manager that starts a server with these flags and variables. It does not wait."""

    @contextmanager
    def running(*flags, command="serve", launcher=(), **variables):
        log = tmp_path_factory.mktemp("server") / "log"
        environment = INHERITED | {"PYTHONPATH": str(SERVICE), "HITGRID_PORT": "0"}
        environment |= {"HITGRID_DATA_DIR": str(log.with_name("data"))} | variables
        with log.open("w") as output:
            process = subprocess.Popen(
                [*launcher, sys.executable, "-m", "hitgrid", command, *flags],
                env=environment,
                stdout=output,
                stderr=output,
            )
        try:
            yield Server(process, log)
        finally:
            process.kill()
            process.wait()

    return running


@pytest.fixture(scope="session")
def server(serve):
    """A ready server that all tests share."""
    with serve() as shared:
        shared.wait_for("Ready")
        yield shared
    assert "Traceback" not in shared.log.read_text()


@pytest.fixture(scope="session")
def http(server):
    """A client of the shared server."""
    with server.client() as client:
        yield client


class Room:
    """A world's routes, below a name that no other test has."""

    def __init__(self, http):
        self.http = http
        self.name = uuid.uuid4().hex
        self.path = f"/v1/worlds/{self.name}"

    def send(self, method, route="", **options):
        return self.http.request(method, self.path + route, **options)

    def call(self, method, route="", body=None):
        """The JSON reply to a request that must succeed."""
        reply = self.send(method, route, json=body)
        assert reply.status_code == 200, reply.text
        return reply.json()


@pytest.fixture
def room(http):
    """A world of the shared server, not yet created."""
    room = Room(http)
    yield room
    room.send("DELETE")
