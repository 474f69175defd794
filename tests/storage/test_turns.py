"""A turn that was made between two ticks is swept by the second, across a restart too."""

import pytest

from .test_restart import Stored

BAT = {"id": 1, "shape": {"type": "box", "half_extents": [1, 0.03, 0.03]}, "fast": True}
BALL = {"id": 2, "shape": {"type": "sphere", "radius": 0.04}, "position": [0.5, 0.5, 0]}
UPRIGHT, LEVEL = ({"move": {"ids": [1], "rotations": [[0, 0, z, 1]]}} for z in (1, 0))


@pytest.mark.parametrize("is_compacted", [False, True])
def test_a_restart_keeps_the_turns_since_the_last_tick_and_no_others(open_store, is_compacted):
    world = Stored(open_store)

    def pairs_after_restart(**tick):
        if is_compacted:
            world.compact()
        world.restart()
        return world.both("tick", tick | {"contacts": True})["pairs"]

    world.both("update", {"upsert": [BAT, BALL]})
    world.both("update", UPRIGHT)
    assert pairs_after_restart(update={"patch": [{"id": 1, "sweep_rotation": True}]}) == [[1, 2]]
    assert pairs_after_restart() == []
    assert pairs_after_restart(update=LEVEL) == [[1, 2]]
    assert pairs_after_restart() == []
    world.both("update", UPRIGHT)
    world.both("update", {"patch": [{"id": 1, "teleport": True}]})
    assert pairs_after_restart() == []
    world.both("update", LEVEL)
    world.both("update", {"remove": [1]})
    assert pairs_after_restart() == []
    assert pairs_after_restart(update={"upsert": [BAT | {"sweep_rotation": True}]}) == []
