"""Meshes and imports, over HTTP."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest
from oracle.meshes import block

CASES = json.loads((Path(__file__).parents[1] / "data/geometry.json").read_text("utf-8"))


def cube(half):
    return {name: array.tolist() for name, array in block(-half, half).items()}


def use(room, name, **fields):
    shape = {"type": "mesh", "mesh": name}
    return room.send("POST", "/update", json={"upsert": [{"id": 1, "shape": shape} | fields]})


def distance(room, x=0.25):
    ray = {"origins": [[x, 0.25, 10]], "directions": [[0, 0, -1]]}
    return room.call("POST", "/raycast", ray)["distances"][0]


def obj(*names):
    faces = "".join(
        f"o {name}\nv 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z, name in enumerate(names)
    )
    return faces.encode()


def gltf(*nodes):
    data = base64.b64encode(np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "<f4").tobytes()).decode()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "nodes": [{"mesh": 0} | node for node in nodes],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": f"data:application/octet-stream;base64,{data}"}],
    }
    return json.dumps(document).encode()


def imported(room, file, **query):
    reply = room.send("POST", "/import", content=file, params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()["ids"]


def objects(room):
    return {row["id"]: row for row in room.call("GET", "/objects")["objects"]}


@pytest.mark.parametrize(("lines", "index"), [({}, 2), ({"segments": [[0, 0], [1, 2]]}, 1)])
def test_a_cloud_or_lines_can_be_put_as_they_were_read(room, lines, index):
    mesh = {"vertices": [[9, 9, 9], [5, 0.25, 1], [0.25, 0.25, 1]], "radius": 0.5} | lines
    info = room.call("PUT", "/meshes/first", mesh)
    assert (info["radius"], info.get("segments")) == (0.5, 2 if lines else None)
    read = room.call("GET", "/meshes/first")
    assert read == mesh | {"triangles": []}
    assert room.call("PUT", "/meshes/again", read) == info | {"name": "again"}
    use(room, "again")
    hits = room.call("POST", "/raycast", {"origins": [[0.25, 0.25, 9]], "directions": [[0, 0, -1]]})
    assert (hits["distances"], hits["triangles"]) == ([7.5], [index])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_hard_cases(room, case):
    for name, mesh in case.get("meshes", {}).items():
        room.call("PUT", f"/meshes/{name}", mesh)
    room.call("POST", "/update", {"upsert": case["objects"]})
    if ray := case.get("ray"):
        hits = room.call(
            "POST", "/raycast", {"origins": [ray["origin"]], "directions": [ray["direction"]]}
        )
        hit = case["hit"]
        assert hits["ids"] == [hit and hit["id"]]
        assert hits["distances"] == [hit and pytest.approx(hit["distance"], rel=1e-10, abs=1e-6)]
        return
    ticked = room.call("POST", "/tick", {"contacts": True})
    assert ticked["pairs"] == case["pairs"]
    if "depth" in case:
        assert ticked["contacts"]["depths"][0] == pytest.approx(case["depth"], rel=1e-4, abs=1e-6)
    if "normal" in case:
        assert ticked["contacts"]["normals"][0] == pytest.approx(case["normal"], abs=1e-2)


def test_the_life_of_a_mesh(room):
    described = room.call("PUT", "/meshes/crate", cube(1))
    bounds = [[-1, -1, -1], [1, 1, 1]]
    assert described == {
        "name": "crate",
        "vertices": 8,
        "triangles": 12,
        "bounds": bounds,
        "area": 24,
        "closed": True,
        "open_edges": 0,
    }
    assert room.call("GET", "/meshes") == {"meshes": [described]}
    assert room.call("GET", "/meshes/crate") == cube(1)
    assert use(room, "crate").status_code == 200
    ball = {"id": 2, "shape": {"type": "sphere", "radius": 1}, "position": [3.5, 0, 0]}
    assert room.call("POST", "/tick", {"update": {"upsert": [ball]}})["pairs"] == []
    assert distance(room) == 9
    room.call("PUT", "/meshes/crate", cube(3))
    assert distance(room) == 7
    assert room.call("POST", "/tick")["began"] == [[1, 2]]
    refusal = room.send("DELETE", "/meshes/crate")
    assert (refusal.status_code, distance(room)) == (409, 7)
    assert "in use" in refusal.json()["detail"]
    room.call("POST", "/update", {"remove": [1]})
    room.call("DELETE", "/meshes/crate")
    assert [room.send(method, "/meshes/crate").status_code for method in ("GET", "DELETE")] == [
        404,
        404,
    ]
    assert use(room, "crate").status_code == 422


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (cube(1) | {"triangles": [[0, 1, 8]]}, "vertex 8"),
        (cube(1) | {"triangles": [[0, 1, -1]]}, "triangles"),
        (cube(1) | {"triangles": [[0, 1, 1.5]]}, "triangles"),
        (cube(1) | {"triangles": []}, "at least one triangle"),
        (cube(1) | {"vertices": []}, "vertex"),
        (cube(1e13), "vertices"),
        ({"vertices": [[0, 0, 0]]}, "triangles"),
    ],
)
def test_a_bad_mesh_changes_nothing(room, body, cause):
    refusal = room.send("PUT", "/meshes/crate", json=body)
    assert (refusal.status_code, room.send("GET").status_code) == (422, 404)
    assert cause in refusal.json()["detail"]
    room.call("PUT", "/meshes/crate", cube(1))
    use(room, "crate")
    assert room.send("PUT", "/meshes/crate", json=body).status_code == 422
    assert distance(room) == 9


@pytest.mark.parametrize("volume", ["exact", "sphere", "aabb", "obb", "hull"])
@pytest.mark.parametrize("far_end", [[0, 0, 0], [0.5, 0, 0]])
def test_a_mesh_without_area_still_collides(room, volume, far_end):
    mesh = {"vertices": [[0, 0, 0], far_end], "triangles": [[0, 1, 1]]}
    assert not room.call("PUT", "/meshes/speck", mesh)["closed"]
    assert use(room, "speck", volume=volume).status_code == 200
    ball = {"id": 2, "shape": {"type": "sphere", "radius": 1}, "position": [-0.75, 0, 0]}
    ticked = room.call("POST", "/tick", {"update": {"upsert": [ball]}, "contacts": True})
    assert ticked["contacts"]["depths"] == [pytest.approx(0.25, abs=0.01)]


@pytest.mark.parametrize("file", [obj("a", "b"), gltf({}, {"translation": [0, 0, 1]})])
def test_a_file_is_flattened_to_one_mesh(room, file):
    described = room.send("PUT", "/meshes/both", content=file).json()
    assert (described["triangles"], described["bounds"]) == (2, [[0, 0, 0], [1, 1, 1]])


def test_an_import_names_places_and_describes_its_parts(room):
    nodes = [
        {"name": "door", "extras": {"locked": True, "essay": "x" * 5000}},
        {"name": "door", "translation": [0, 0, 2]},
        {},
        {},
        {"name": "door#2"},
    ]
    matrix = "1,0,0,0,0,1,0,0,0,0,2,0,5,0,0,1"
    ids = imported(room, gltf(*nodes), prefix="hall/", static="true", layer=4, matrix=matrix)
    assert ids == ["hall/door", "hall/door#2", "hall/part", "hall/part#2", "hall/door#2#2"]
    door = objects(room)["hall/door"]
    assert door["data"] == {"name": "door", "node": 0, "extras": {"locked": True}}
    assert (door["static"], door["layer"]) == (True, 4)
    assert distance(room, x=5.25) == 6
    assert len(room.call("GET", "/meshes")["meshes"]) == 1


def test_importing_again_replaces_only_what_that_prefix_brought(room):
    imported(room, obj("a", "b", "c"), prefix="x/")
    imported(room, obj("a"), prefix="y/")
    room.call("POST", "/update", {"remove": ["x/b"]})
    assert imported(room, gltf({"name": "d"}), prefix="x/") == ["x/d"]
    assert list(objects(room)) == ["x/d", "y/a"]
    used = {row["shape"]["mesh"] for row in objects(room).values()}
    assert {mesh["name"] for mesh in room.call("GET", "/meshes")["meshes"]} == used
    refusal = room.send("POST", "/import", content=b"v 0 0 0\nf 1 2 3\n", params={"prefix": "x/"})
    assert refusal.status_code == 422
    assert list(objects(room)) == ["x/d", "y/a"]


def test_importing_again_spares_an_id_that_another_import_has_taken_over(room):
    imported(room, obj("left-door"))
    imported(room, obj("door"), prefix="left-")
    imported(room, obj("roof"))
    assert list(objects(room)) == ["left-door", "roof"]


def test_importing_again_restores_a_mesh_that_was_replaced(room):
    imported(room, obj("a"))
    room.call("PUT", f"/meshes/{objects(room)['a']['shape']['mesh']}", cube(3))
    imported(room, obj("a"))
    assert distance(room) == 10
