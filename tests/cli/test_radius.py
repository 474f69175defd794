"""A file's points and lines, through the library, the server and the command line."""

import json
from pathlib import Path

import numpy as np
import pytest
from formats.samples import CORNERS, drawn, obj, scan

import hitgrid

CABLE = b"o cable\nv 1.25 1 -1\nv 1.25 1 4\nl -2 -1\n"


def test_the_radius_is_in_world_units_under_a_node_and_scales_with_the_import():
    document = drawn(0)
    document["nodes"][0]["scale"] = [10, 20, 30]
    world = hitgrid.World()
    for size in (1, 2, 1):
        matrix = np.diag([size, size, size, 1]).ravel()
        world.import_file(document.glb(), radius=0.5, matrix=matrix)
        hits = world.raycast(origins=-9 * np.eye(3), directions=np.eye(3))
        assert hits.distances == pytest.approx([9 - 0.5 * size] * 3)


def test_another_radius_replaces_the_meshes_and_triangles_keep_their_ids():
    world, file = hitgrid.World(), b"o box\nl 1 8\n" + obj() + CABLE
    assert world.import_file(file, weld=True).ids.tolist() == ["box"]
    for radius in (0, 0.25, 0.25):
        ids = world.import_file(file, radius=radius, weld=True).ids
        assert ids.tolist() == ["box", "box#2", "cable"]
        meshes = sorted((m.triangles, m.segments, m.radius) for m in world.meshes().meshes)
        assert meshes == [(0, 1, radius), (0, 1, radius), (12, None, None)]


def test_the_radius_stands_in_the_query_beside_a_file(room):
    file = scan("binary_little_endian")
    assert "give a radius" in room.send("PUT", "/meshes/scan", content=file).json()["detail"]
    assert room.send("PUT", "/meshes/scan?radius=-1", content=file).status_code == 422
    assert room.send("PUT", "/meshes/scan?radius=0.5&weld=true", content=file).status_code == 200
    mesh = room.call("GET", "/meshes/scan")
    assert (mesh["vertices"], mesh["radius"]) == (CORNERS.tolist(), 0.5)


def test_load_takes_a_radius(run, server, room):
    Path("cable.obj").write_bytes(CABLE)
    words = "load", "cable.obj", "--url", server.url, "--world", room.name
    assert "give a radius" in run(*words).err
    assert run(*words, "--radius", "0.125").status == 0
    [mesh] = room.call("GET", "/meshes")["meshes"]
    assert (mesh["segments"], mesh["radius"]) == (1, 0.125)


@pytest.mark.parametrize(("radius", "pairs"), [("0.2", []), ("0.3", [["cable", "part"]])])
def test_collide_takes_a_radius(run, radius, pairs):
    Path("duct.obj").write_bytes(obj() + CABLE)
    assert json.loads(run("collide", "duct.obj", "--radius", radius, "--json").out) == {
        "pairs": pairs
    }
