"""Peers that send too much, too slowly or oddly; and a stop while they are connected."""

import json
import signal
import sys
from contextlib import ExitStack
from http.client import HTTPResponse, parse_headers
from time import monotonic, sleep

import pytest

from hitgrid.schema.operations import PICK, UPDATE

BODY = 100_000
SEA = "/v1/worlds/sea"
SPAWN = {"shape": {"type": "sphere", "radius": 1}, "ids": list(range(8000))}


@pytest.fixture(scope="module")
def tight(serve):
    flags = f"--max-body-bytes {BODY} --max-buffered-bytes {BODY * 3 // 2} --stall-seconds 2"
    with serve(*flags.split()) as server:
        with server.client() as http:
            http.post(f"{SEA}/update", json=UPDATE.example).raise_for_status()
        yield server
    assert "Traceback" not in server.log.read_text()


def head(length, *more, path=f"{SEA}/update"):
    return "\r\n".join(
        [f"POST {path} HTTP/1.1", f"Content-Length: {length}", *more, "", ""]
    ).encode()


def reply_on(connection):
    reply = HTTPResponse(connection)
    reply.begin()
    return reply.status, json.loads(reply.read())


def wait_for_buffered(http, size):
    deadline = monotonic() + 30
    while f"hitgrid_buffered_bytes {size}.0" not in http.get("/metrics").text:
        assert monotonic() < deadline
        sleep(0.01)


@pytest.mark.parametrize("sent", [lambda body: body, lambda body: iter([body[:9], body[9:]])])
def test_a_body_at_the_limit_and_past_it(tight, sent):
    with tight.client() as http:
        assert http.post(f"{SEA}/update", content=sent(b"{}".ljust(BODY))).status_code == 200
        before = http.get(SEA).json()
        refusal = http.post(f"{SEA}/update", content=sent(b"{}".ljust(BODY + 1)))
        assert refusal.status_code == 413
        assert "HITGRID_MAX_BODY_BYTES" in refusal.json()["detail"]
        assert http.get(SEA).json() == before
        wait_for_buffered(http, 0)


def test_a_refusal_reaches_a_peer_that_sends_all_before_it_reads(tight):
    size = 20_000_000
    with tight.connect(head(size, "Connection: close") + bytes(size)) as connection:
        assert reply_on(connection)[0] == 413
        assert connection.recv(1) == b""


def test_uploads_share_a_bound_that_picks_pass(tight):
    with tight.client() as http:
        with tight.connect(head(BODY) + b"{}".ljust(BODY - 1)):
            wait_for_buffered(http, BODY - 1)
            refusal = http.post(f"{SEA}/update", content=b"{}".ljust(BODY))
            assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
            assert "HITGRID_MAX_BUFFERED_BYTES" in refusal.json()["detail"]
            version = http.post(f"{SEA}/pick", json=PICK.example).json()["version"]
        wait_for_buffered(http, 0)
        retried = http.post(f"{SEA}/update", content=b"{}".ljust(BODY))
        assert retried.json()["version"] == version + 1


def test_stalled_peers_are_dropped_and_steady_or_idle_ones_are_not(tight):
    with ExitStack() as stack:
        starts = [b"", b"POST /v1/wor", head(9) + b"{", head(BODY), head(BODY), head(0)]
        *stalled, dripping, steady, idle = (stack.enter_context(tight.connect(s)) for s in starts)
        for step in range(20):
            steady.sendall(b" " * (BODY // 20))
            if step < 8:
                dripping.sendall(b" ")
            sleep(0.2)
        assert [reply_on(each)[0] for each in (*stalled, dripping)] == [408] * 4
        assert reply_on(steady)[0] == reply_on(idle)[0] == 200
        idle.sendall(head(0))
        assert reply_on(idle)[0] == 200


def test_an_idle_connection_is_closed_with_nothing_said(serve):
    impatient = (
        "import sys; from hitgrid.cli import main; from hitgrid.server import process;"
        "process._KEEP_ALIVE_SECONDS = 1; del sys.argv[1:4]; main()"
    )
    with serve(launcher=[sys.executable, "-c", impatient]) as server:
        for path, status in (f"{SEA}/update", 200), ("/nowhere", 404):
            with server.connect(head(0, path=path)) as connection:
                assert reply_on(connection)[0] == status
                assert connection.recv(1) == b""


def test_requests_sent_without_waiting_are_answered_in_order(tight):
    picks = json.dumps(PICK.example).encode()
    pick = head(len(picks), path=f"{SEA}/pick") + picks
    sent = [head(0), pick, head(1, path=f"{SEA}/pick") + b"{", pick, head(0, "Connection: close")]
    with tight.connect(b"".join(sent)) as connection, connection.makefile("rb") as stream:
        replies = []
        while start := stream.readline():
            fields = parse_headers(stream)
            assert fields["date"]
            body = json.loads(stream.read(int(fields["content-length"])))
            replies.append((int(start.split()[1]), body.get("version"), fields["connection"]))
    first = replies[0][1]
    same = (200, first, None)
    assert replies == [same, same, (422, None, None), same, (200, first + 1, "close")]


def test_a_peer_that_stops_reading_is_dropped(tight):
    def wait_for_reset(connection):
        for _ in range(300):
            connection.sendall(b"\r\n")
            sleep(0.1)

    with tight.connect(b"GET /docs/static/swagger-ui-bundle.js HTTP/1.1\r\n\r\n" * 50) as deaf:
        assert deaf.recv(12) == b"HTTP/1.1 200"
        with pytest.raises(ConnectionError):
            wait_for_reset(deaf)


def test_a_stream_ends_with_its_peer_though_a_request_waits_behind_it(tight):
    requests = f"GET {SEA}/events HTTP/1.1\r\n\r\nGET /healthz HTTP/1.1\r\n\r\n"
    with tight.connect(requests.encode()) as reader:
        assert reader.recv(12) == b"HTTP/1.1 200"
    with tight.client() as http:
        for _ in range(10):
            http.post(f"{SEA}/tick", json={}).raise_for_status()
            sleep(0.05)
    assert "Traceback" not in tight.log.read_text()


@pytest.mark.parametrize(
    ("sent", "status"),
    [(b"GET / HTTP/1.1\r\nX: ".ljust(2**16 + 1, b"x"), 431), (b"\x16\x03\x01", 400)],
    ids=["endless header", "tls"],
)
def test_what_is_not_a_request(tight, sent, status):
    with tight.connect(sent) as connection:
        assert reply_on(connection)[1]["status"] == status


def test_an_offer_of_http2_does_not_lose_the_body(tight):
    body = json.dumps(PICK.example).encode()
    offer = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAEAAEAA")
    with tight.connect() as connection:
        for _ in range(2):
            connection.sendall(head(len(body), *offer, path=f"{SEA}/pick") + body)
            assert reply_on(connection)[1]["id"] == "dolphin"


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_sigterm_finishes_a_write_and_waits_for_no_stalled_peer(serve):
    body = json.dumps({"spawn": [SPAWN]}).encode()
    with serve("--stall-seconds", "600") as server, server.client() as http:
        http.put(SEA).raise_for_status()
        with (
            server.connect(f"GET {SEA}/events HTTP/1.1\r\n\r\n".encode()),
            server.connect(head(9) + b"{"),
            server.connect(head(len(body)) + body[:-1]) as writer,
        ):
            wait_for_buffered(http, len(body) - 1)
            server.process.send_signal(signal.SIGTERM)
            sleep(0.3)
            writer.sendall(body[-1:])
            assert reply_on(writer) == (200, {"version": 2, "objects": 8000})
            assert server.process.wait(30) == 0
    assert server.log.read_text().splitlines()[-1].startswith("Ready")  # not ended by the deadline
