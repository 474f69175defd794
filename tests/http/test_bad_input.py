"""Bad input is a problem reply that names the cause, and changes nothing."""

import copy
import json
import math

import msgspec
import pytest

from hitgrid.schema.operations import OPERATIONS, PICK, UPDATE

BALL = {"type": "sphere", "radius": 1}
IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
MATRICES = {"view": IDENTITY, "projection": IDENTITY, "depth_range": [0, 1]}
ODD_VALUES = [None, True, "", "\ud800", -1, 0, 1e-320, 1e12, 2**64, math.nan, [], [[]], {}]


@pytest.fixture(autouse=True)
def _dolphin(room):
    room.call("POST", "/update", UPDATE.example)


def problem(reply, status):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()


def upsert(**fields):
    return {"remove": ["dolphin"], "upsert": [{"id": 1, "shape": BALL} | fields]}


@pytest.mark.parametrize(
    ("route", "body", "field"),
    [
        ("/update", upsert(postion=[0, 0, 0]), "upsert[0].postion"),
        ("/update", upsert(position=[0, math.nan, 0]), "upsert[0].position[1]"),
        ("/update", upsert(position=[True, 0, 0]), "upsert[0].position[0]"),
        ("/update", upsert(shape=BALL | {"radius": math.inf}), "upsert[0].shape.radius"),
        ("/update", upsert(id="\ud800"), "upsert[0].id"),
        ("/update", upsert(data=[math.nan]), "upsert[0].data"),
        ("/update", {"upsert": [{}] * 100_000}, "upsert[0].id"),
        ("/update", [], "body"),
        ("/tick?contacts=true", {}, "contacts"),
        ("/pick", PICK.example | {"camera": MATRICES | {"view": [1] * 16}}, "camera.view"),
        (
            "/pick",
            PICK.example | {"camera": MATRICES | {"projection": [0] * 16}},
            "camera.projection",
        ),
        ("/raycast", {"origins": [[0, 0, 0]], "directions": [[0, 0, 0]]}, "directions"),
        ("/objects?limit=many", None, "limit"),
        ("/objects?limit=1&limit=2", None, "limit"),
        ("/objects?limt=1", None, "limt"),
        ("/objects?id=%ff", None, "query"),
        ("/collisions?margin=nan", None, "margin"),
        ("/collisions?between=1", None, "between[1]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_field_is_named(room, route, body, field):
    before = room.call("GET")
    if body is None:
        reply = room.send("GET", route)
    else:
        reply = room.send("POST", route, content=json.dumps(body))
    assert problem(reply, 422)["errors"][0]["field"] == field
    assert len(reply.content) < 1000
    assert room.call("GET") == before


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"position": {"x": 1, "y": 2, "z": 3}}, "position: must be a list of numbers"),
        ({"position": [1, 2, 3, 4]}, "position: must have 3 numbers, not 4"),
        ({"rotation": [0, 0, 1]}, "rotation[3]: is missing: the list has too few numbers"),
        ({"matrix": IDENTITY[:12]}, "matrix: must have 16 numbers, not 12"),
        ({"matrix": [*IDENTITY[:15], "1"]}, "matrix[15]: Input should be a valid number"),
        ({"shape": "sphere"}, "shape: must be an object of named fields"),
        ({"shape": {"radius": 1}}, "shape: needs a 'type'"),
        (
            {"shape": {"type": "ball"}},
            "shape: 'type' must be one of 'sphere', 'box', 'capsule', 'cylinder', 'hull', 'mesh'",
        ),
        (
            {"shape": BALL | {"radius": 0}},
            "shape.radius: must be at least 1e-24, which is the limit",
        ),
    ],
)
def test_the_fault_is_told_in_terms_of_json(room, fields, detail):
    reply = room.send("POST", "/update", json=upsert(**fields))
    assert problem(reply, 422)["detail"] == f"upsert[0].{detail}"


def test_a_mesh_with_misspelt_fields_is_not_taken_for_a_file(room):
    reply = room.send("PUT", "/meshes/sail", json={"verts": [], "faces": []})
    assert problem(reply, 422)["detail"] == "verts: unknown field; faces: unknown field"


@pytest.mark.parametrize("kind", ["application/json", "application/msgpack"])
@pytest.mark.parametrize(
    "body",
    [b"{", b"\xff\xfe{", b'{"\\ud800": 1}', b"\x81\x90\x01", b"\x81\x80\x01", b"\x81\xa1\xff\x01",
     b"\x81\x01\x01", b"\xdd\xff\xff\xff\xff", b"[" * 100_000, b"\x91" * 100_000, b"9" * 5000],
    ids=lambda body: body[:8].hex(),
)  # fmt: skip
def test_a_body_that_cannot_be_read(room, kind, body):
    assert problem(room.send("POST", "/tick", content=body, headers={"Content-Type": kind}), 422)


@pytest.mark.parametrize(
    "ids", [{"dtype": "<f2", "data": b""}, {"dtype": "<i8", "data": b"1"}, {"dtype": "<i8"}]
)
def test_a_badly_packed_column(room, ids):
    body, kind = msgspec.msgpack.encode({"remove": ids}), {"Content-Type": "application/msgpack"}
    reply = room.send("POST", "/update", content=body, headers=kind)
    assert problem(reply, 422)["errors"][0]["field"] == "remove"


def test_wrong_routes_methods_and_names(room, http):
    assert "/docs" in problem(room.send("POST", "/pik"), 404)["detail"]
    assert "/docs" in problem(http.get("/"), 404)["detail"]
    assert "GET" in problem(http.post("/v1/worlds"), 405)["detail"]
    reply = room.send("GET", "/pick")
    assert problem(reply, 405)["detail"].endswith(reply.headers["allow"])
    for name in ("-a", "a%20b", "a%0A", "%ff", "a" * 129):
        assert problem(http.put(f"/v1/worlds/{name}"), 422)["errors"][0]["field"] == "world"


def damaged(value):
    """`value` with each part in turn replaced by each odd value."""
    yield from ODD_VALUES
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for part in damaged(value[key]):
                whole = copy.copy(value)
                whole[key] = part
                yield whole


@pytest.mark.parametrize(
    "operation",
    [each for each in OPERATIONS.values() if each.example and "{" not in each.path],
    ids=lambda operation: operation.name,
)
def test_no_odd_value_is_a_server_error(room, operation):
    example = {name: part for name, part in operation.example.items() if name != "file"}
    unset = [{name: odd} for name in operation.request.model_fields for odd in ODD_VALUES]
    for body in [*damaged(example), *(example | field for field in unset)]:
        reply = room.send(operation.method, operation.path, content=json.dumps(body))
        assert reply.status_code in (200, 409, 422), body
