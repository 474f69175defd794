"""`collisions` with a tolerance, over HTTP."""

import pytest


def test_clashes_come_with_depths_and_points(room):
    square = {
        "vertices": [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]],
        "triangles": [[0, 1, 2], [0, 2, 3]],
    }
    room.call("PUT", "/meshes/square", square)
    box, sheet = {"type": "box", "half_extents": [1, 1, 1]}, {"type": "mesh", "mesh": "square"}
    objects = [
        {"id": 1, "shape": box},
        {"id": 2, "shape": box, "position": [1.75, 0, 0]},
        {"id": 3, "shape": box, "position": [-2, 0, 0]},
        {"id": 4, "shape": sheet, "position": [0, 9, 0]},
        {"id": 5, "shape": sheet, "position": [0, 9, 0], "rotation": [0, 1, 0, 1]},
    ]
    room.call("POST", "/update", {"upsert": objects})
    found = room.call("GET", "/collisions?tolerance=0.01")
    assert found["pairs"] == [[1, 2], [4, 5]]
    assert found["clashes"]["depths"] == [pytest.approx(0.25, rel=0.02), None]
    assert 0.749 < found["clashes"]["points"][0][0] < 1.001
    assert "clashes" not in room.call("GET", "/collisions")
    for query in ("tolerance=0", "tolerance=-1", "tolerance=nan", "tolerance=1&margin=1"):
        refusal = room.send("GET", f"/collisions?{query}")
        assert refusal.status_code == 422
        assert "tolerance" in refusal.text
