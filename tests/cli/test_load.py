"""`hitgrid load`, into a real server."""

import socket
from pathlib import Path

import pytest
from formats.samples import Gltf


@pytest.fixture
def load(run):
    model = Gltf(nodes=[{"mesh": 0, "name": "hull"}, {"mesh": 0, "name": "mast"}])
    Path("boat.gltf").write_bytes(model.text("boat.bin"))
    Path("boat.bin").write_bytes(model.binary)
    return lambda url, world, *words: run("load", *words, "--url", url, "--world", world)


def test_parts_become_objects_and_each_prefix_keeps_its_own(load, server, room):
    status, out, err = load(server.url, room.name, "boat.gltf")
    assert (status, err) == (0, "")
    assert out.startswith(f"Loaded 2 parts into {room.name}")
    for _ in range(2):
        assert load(server.url, room.name, "boat.gltf", "--prefix", "b/", "--static").status == 0
    objects = room.call("GET", "/objects")["objects"]
    assert [each["id"] for each in objects] == ["b/hull", "b/mast", "hull", "mast"]
    assert [each["id"] for each in objects if each.get("static")] == ["b/hull", "b/mast"]
    # Clients refuse a listing that has both.
    assert all("matrix" in each and "position" not in each for each in objects)


def test_weld_closes_a_crack_in_an_import_or_in_one_mesh(load, server, room):
    file = b"v 1 0 0\nv 0 1 0\nv 0 0 1\nv 0 0 0\nv 0 0 1e-8\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 5\n"
    Path("cracked.obj").write_bytes(file)
    for words, query, open_edges in [([], "", 4), (["--weld"], "?weld=true", 0)]:
        assert load(server.url, room.name, "cracked.obj", *words).status == 0
        assert room.send("PUT", f"/meshes/whole{query}", content=file).status_code == 200
        meshes = room.call("GET", "/meshes")["meshes"]
        assert [mesh["open_edges"] for mesh in meshes] == [open_edges] * 2


def test_an_error_is_one_line_and_makes_no_world(load, server, room):
    Path("empty.obj").touch()
    assert load(server.url, room.name, "empty.obj") == (1, "", "hitgrid: empty.obj: it is empty\n")
    assert load(server.url, room.name, "no.obj").err.startswith("hitgrid: no.obj: No such file")
    assert load(server.url, "a/b", "boat.gltf").err.startswith("hitgrid: world: a name is")
    assert load("127.0.0.1", room.name, "boat.gltf").err.startswith("hitgrid: url: must be")
    assert room.send("GET").status_code == 404


def test_no_server_is_said_so(load):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        status, _, err = load(url, "sea", "boat.gltf")
    assert (status, err.count("\n")) == (1, 1)
    assert err.startswith(f"hitgrid: cannot connect to {url}")


def test_the_key_comes_from_the_servers_own_variable(load, serve, monkeypatch):
    key = "full-" * 8
    with serve(HITGRID_API_KEY=key) as guarded:
        guarded.wait_for("Ready")
        assert "set HITGRID_API_KEY or --key" in load(guarded.url, "sea", "boat.gltf").err
        monkeypatch.setenv("HITGRID_API_KEY", key)
        assert load(guarded.url, "sea", "boat.gltf").status == 0
