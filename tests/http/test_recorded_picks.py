"""Clicks whose answers were recorded from other engines."""

import json
import math
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parents[1] / "data/picks.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_picks_agree_with_the_engine(room, case):
    for name, mesh in case["meshes"].items():
        room.call("PUT", f"/meshes/{name}", mesh)
    room.call("POST", "/update", {"upsert": case["objects"]})
    for camera in case["cameras"]:
        for click in case["clicks"]:
            body = {"camera": camera, "viewport": case["viewport"], "mouse": click["mouse"]}
            picked = room.call("POST", "/pick", body)
            assert picked["id"] == click["id"], body
            if click["point"]:
                assert math.dist(picked["point"], click["point"]) <= case["tolerance"], body
