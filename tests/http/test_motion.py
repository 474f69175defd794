"""Sweeps, area queries and the past, over HTTP."""

import pytest

BALL = {"type": "sphere", "radius": 1}
VIEW = {
    "camera": {"position": [0, 0, -20], "target": [0, 0, 0], "fov_y": 60},
    "viewport": {"width": 800, "height": 600},
}


@pytest.fixture
def gallery(room):
    room.call("PUT", body={"history": 1})
    wall = {"id": "wall", "shape": {"type": "box", "half_extents": [9, 9, 1]}}
    shot = {"id": 1, "shape": BALL, "position": [0, 0, -10], "velocity": [0, 0, 20], "fast": True}
    room.call("POST", "/tick", {"update": {"upsert": [wall, shot]}})
    return room


def test_area_queries(gallery):
    found = gallery.call("POST", "/overlap", {"shape": BALL, "margin": 8, "contacts": True})
    assert (found["ids"], found["contacts"]["depths"]) == ([1, "wall"], pytest.approx([-8, 2]))
    push = {"shape": BALL, "position": [0, 0, 6], "translation": [0, 0, -8]}
    stop = {"id": "wall", "time": 0.5, "point": [0, 0, 1], "normal": [0, 0, 1], "depth": 0}
    stop["triangle"] = None
    assert gallery.call("POST", "/sweep", push) == stop
    assert gallery.call("POST", "/sweep", push | {"mask": 2}) == dict.fromkeys(stop)
    drag = VIEW | {"rect": {"x": 500, "y": 400, "width": -200, "height": -200}}
    assert gallery.call("POST", "/select", drag)["ids"] == [1, "wall"]
    assert gallery.call("POST", "/select", drag | {"mode": "enclosed"})["ids"] == [1]


def test_sections_and_lassos(gallery):
    cut = {"clip_planes": [[0, 0, 2, -1]], "caps": True}
    click = VIEW | {"mouse": {"x": 400, "y": 300}}
    picked = gallery.call("POST", "/pick", click | cut)
    assert (picked["id"], picked["cap"], picked["triangle"]) == ("wall", True, None)
    assert "cap" not in gallery.call("POST", "/pick", click)
    rays = {"origins": [[0, 0, -9]], "directions": [[0, 0, 1], [0, 0, -1]], "max_hits": 2}
    hits = gallery.call("POST", "/raycast", rays | cut)
    assert (hits["distances"], hits["caps"], hits["hits"]["caps"]) == ([9.5, None], [1, 0], [1])
    lasso = VIEW | {"polygon": [[200, 200], [600, 200], [400, 500]]}
    assert gallery.call("POST", "/select", lasso)["ids"] == [1, "wall"]
    assert gallery.call("POST", "/select", lasso | cut | {"mode": "visible"})["ids"] == ["wall"]


def test_a_shot_crosses_a_wall_and_is_picked_where_it_was(gallery):
    ticked = gallery.call("POST", "/tick", {"dt": 1, "contacts": True})
    assert (ticked["pairs"], ticked["contacts"]["times"]) == ([[1, "wall"]], [pytest.approx(0.4)])
    click = VIEW | {"mouse": {"x": 400, "y": 300}}
    assert gallery.call("POST", "/pick", click)["id"] == "wall"
    then = gallery.call("POST", "/pick", click | {"at_tick": 1})
    assert (then["id"], then["version"]) == (1, 2)
    refusal = gallery.send("POST", "/pick", json=click | {"at_tick": 3})
    assert (refusal.status_code, "ticks 1 to 2" in refusal.json()["detail"]) == (422, True)
