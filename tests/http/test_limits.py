"""The default limits, each passed by one, on a server that cannot take much memory."""

import sys

import msgspec
import numpy as np
import pytest

from hitgrid.limits import Limits
from hitgrid.schema.operations import PICK, UPDATE

MEMORY = 3 << 30
LIMITS = Limits()
BALL = {"type": "sphere", "radius": 1}
CROWD = np.arange(100_000)
SEA = "/v1/worlds/sea"


@pytest.fixture(scope="module")
def capped(serve):
    with serve(HITGRID_THREADS="2") as server:
        server.wait_for("Ready")
        if sys.platform == "linux":
            import resource  # noqa: PLC0415 - Windows has none

            resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def send(capped):
    """Sends to a world that holds a dolphin, with arrays packed."""

    def packed(array):
        return {"dtype": array.dtype.str, "data": array.tobytes()}

    def sending(method, route="", body=None):
        content = msgspec.msgpack.encode(body, enc_hook=packed) if body else b""
        kind = {"Content-Type": "application/msgpack"}
        return http.request(method, SEA + route, content=content, headers=kind)

    with capped.client() as http:
        sending("POST", "/update", UPDATE.example).raise_for_status()
        yield sending
        sending("DELETE")


def spawn(ids, **fields):
    return {"spawn": [{"shape": BALL, "ids": ids} | fields]}


def past(limit):
    """The request that passes the limit by the least."""
    most = getattr(LIMITS, limit)
    match limit:
        case "max_objects":  # with the dolphin
            return "POST", "/update", spawn(np.arange(most, dtype="<i4"))
        case "max_triangles":
            triangles = np.tile(np.arange(3, dtype="<i4"), most + 1)
            return "PUT", "/meshes/sail", {"vertices": np.eye(3), "triangles": triangles}
        case "max_rays":
            rays = np.ones((most + 1, 3), "<f4")
            return "POST", "/raycast", {"origins": rays, "directions": rays}
        case "max_pairs":
            count = next(count for count in range(most) if count * (count - 1) // 2 > most)
            return "POST", "/tick", {"update": spawn(np.arange(count))}
        case "max_history":
            return "PUT", "", {"history": most + 1}
        case "max_coordinate":
            edge = spawn([1], positions=[[most, 0, 0]], velocities=[[1, 0, 0]])
            return "POST", "/tick", {"update": edge, "dt": 1}


def assert_refused(send, limit, *request):
    def state():
        reads = [send("GET", route) for route in ("", "/objects", "/meshes", "/collisions")]
        return [reply.json() for reply in (*reads, send("POST", "/pick", PICK.example))]

    before = state()
    refusal = send(*request)
    assert refusal.status_code == 422, refusal.text[:500]
    assert f"HITGRID_{limit.upper()}" in refusal.json()["detail"]
    assert state() == before


@pytest.mark.parametrize(
    "limit",
    ["max_objects", "max_triangles", "max_rays", "max_pairs", "max_history", "max_coordinate"],
)
def test_just_past_a_limit(send, limit):
    assert_refused(send, limit, *past(limit))


def test_one_pixel_too_many(send):
    strip = {"x": 0, "y": 0, "width": LIMITS.max_pixels + 1, "height": 1}
    drag = {"camera": PICK.example["camera"], "viewport": strip, "rect": strip, "mode": "visible"}
    assert_refused(send, "max_pixels", "POST", "/select", drag)


def test_a_body_just_past_the_limit_is_refused_unread(capped):
    head = f"POST {SEA}/update HTTP/1.1\r\nContent-Length: {256 * 2**20 + 1}\r\n\r\n"
    with capped.connect(head.encode()) as connection:
        assert connection.recv(99).split()[1] == b"413"


def test_a_crowd_on_one_spot_is_too_many_pairs(send):
    assert_refused(send, "max_pairs", "POST", "/tick", {"update": spawn(CROWD)})


@pytest.mark.parametrize("parked", [{"mask": 0}, {"group": 1}, {"static": True}], ids=str)
def test_a_parked_crowd_is_fine(send, parked):
    assert send("POST", "/tick", {"update": spawn(CROWD, **parked)}).json()["pairs"] == []
    rays = {"origins": [[0, 0, -5]], "directions": [[0, 0, 1]]}
    assert send("POST", "/raycast", rays).json()["ids"] == [0]


def test_a_giant_among_tiny_domains(send):
    send("PUT", "", {"domain_size": 0.001}).raise_for_status()
    ids = CROWD[:10_000]
    specks = spawn(ids, positions=np.outer(ids, [1.0, 0, 0]), shape=BALL | {"radius": 1e-4})
    giant = {"upsert": [{"id": "giant", "shape": BALL | {"radius": 1e9}}]}
    pairs = send("POST", "/tick", {"update": specks | giant}).json()["pairs"]
    assert pairs == [[other, "giant"] for other in (*ids.tolist(), "dolphin")]
    rays = {"origins": [[-2e9, 0, 0]], "directions": [[1, 0, 0]]}
    assert send("POST", "/raycast", rays).json()["distances"] == [pytest.approx(1e9)]
