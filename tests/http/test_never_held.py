"""No query holds a server: not past its limit, its caller, or SIGTERM.

Each query here would work for minutes, so the test would give up first if nothing stopped it.
"""

import json
import re
import signal
import sys
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse

import pytest
from cluster.rig import until
from heavy import cone_hull, mesh_in_a_ball, stacked_fans
from rooms import Room

from hitgrid.schema.problems import LIMIT_PROBLEM

FULL, READ = "full-0123456789", "read-9876543210"
PATIENCE = 20

pytestmark = pytest.mark.usefixtures("server")  # which makes `--cluster` run these too


@pytest.fixture(scope="module")
def guarded(serve, request):
    """With `--cluster`, one more gateway. The last test ends it."""
    variables = {"HITGRID_API_KEY": FULL, "HITGRID_READ_KEY": READ}
    if request.config.getoption("cluster"):
        variables |= request.getfixturevalue("cluster").variables
    flags = (
        "--max-query-seconds",
        "0.2",
        "--max-body-bytes=2000000",
        "--max-buffered-bytes=4000000",
    )
    with serve(*flags, **variables) as running:
        running.wait_for("Ready")
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def room(guarded, http):
    with guarded.client(FULL) as own:
        room = Room(own)
        room.call("PUT", "", {"persist": False})
        yield room
    http.delete(room.path)  # a cluster outlasts this gateway, and other tests count its worlds


def gauge(room, name):
    return float(re.search(rf"\nhitgrid_{name} (\S+)", room.http.get("/metrics").text)[1])


def wait_for(room, name, value):
    until(lambda: gauge(room, name) == value, PATIENCE)


def posted(room, route, body, key=FULL):
    text = json.dumps(body).encode()
    head = f"POST {room.path}{route} HTTP/1.1\r\nAuthorization: Bearer {key}\r\n"
    return f"{head}Content-Length: {len(text)}\r\n\r\n".encode() + text


@contextmanager
def under_way(server, room, request, count=1):
    """Connections whose calls run or wait. Leaving hangs them up."""
    calls = gauge(room, "queued_calls") + count
    with ExitStack() as opened:
        connections = [opened.enter_context(server.connect(request)) for _ in range(count)]
        wait_for(room, "queued_calls", calls)
        yield connections


def reply_on(connection):
    with HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, json.loads(reply.read())


@pytest.mark.parametrize(
    ("scene", "count"), [(stacked_fans, 1), (cone_hull, 2), (mesh_in_a_ball, 32)]
)
def test_a_query_stops_at_its_limit_or_when_its_caller_leaves(guarded, room, scene, count):
    route, query = scene(room)
    with guarded.connect(posted(room, route, query, READ)) as reader:
        status, problem = reply_on(reader)
    assert (status, problem["type"]) == (422, LIMIT_PROBLEM)
    assert "0.2 s (max_query_seconds, set by HITGRID_MAX_QUERY_SECONDS)" in problem["detail"]
    version = room.call("GET")["version"]
    with under_way(guarded, room, posted(room, route, query), count):  # the full key has no limit
        assert room.http.get("/healthz").status_code == 200
        assert room.call("POST", "/raycast", {"origins": [[9, 9, 9]], "directions": [[1, 0, 0]]})
        assert gauge(room, "queued_calls") == count
    wait_for(room, "queued_calls", 0)
    assert room.call("POST", "/tick")["version"] == version + 1


def test_a_batch_of_queries_stops_as_a_query_does(guarded, room):
    route, query = mesh_in_a_ball(room)
    batch = {"calls": [{route[1:]: query}] * 1000}
    with guarded.connect(posted(room, "/batch", batch, READ)) as reader:
        status, problem = reply_on(reader)
    assert (status, problem["type"]) == (422, LIMIT_PROBLEM)
    with under_way(guarded, room, posted(room, "/batch", batch), 2):
        assert room.call("POST", "/raycast", {"origins": [[9, 9, 9]], "directions": [[1, 0, 0]]})
    wait_for(room, "queued_calls", 0)


def test_a_write_outlasts_its_caller_and_a_waiting_query_does_not(guarded, room):
    heavy = posted(room, *mesh_in_a_ball(room))
    with under_way(guarded, room, heavy):
        with under_way(guarded, room, posted(room, "/tick", {})), under_way(guarded, room, heavy):
            pass
        wait_for(room, "queued_calls", 2)
    assert room.call("GET")["tick"] == 1


def test_the_read_key_leaves_room_for_the_bodies_of_the_full_key(guarded, room):
    large = posted(room, "/overlap", {"pad": "x" * 1_900_000}, READ)
    with guarded.connect(large[:-1]):
        until(lambda: gauge(room, "buffered_bytes") > 1_900_000, PATIENCE)
        padded = b"{}" + b" " * 500_000
        refusal = room.send(
            "POST", "/overlap", content=padded, headers={"Authorization": f"Bearer {READ}"}
        )
        assert (refusal.status_code, "half of" in refusal.text) == (503, True)
        assert room.send("POST", "/tick", content=padded).status_code == 200
    wait_for(room, "buffered_bytes", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_sigterm_stops_queries_and_lets_the_write_behind_them_through(guarded, room):
    with (
        under_way(guarded, room, posted(room, *stacked_fans(room))) as [query],
        under_way(guarded, room, posted(room, "/tick", {})) as [write],
    ):
        guarded.process.send_signal(signal.SIGTERM)
        status, problem = reply_on(query)
        assert (status, problem["detail"]) == (503, "hitgrid is stopping")
        assert reply_on(write)[1]["tick"] == 1
        assert guarded.process.wait(30) == 0
    assert "unfinished" not in guarded.log.read_text()
