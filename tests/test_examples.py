"""The Python examples print what can be worked out on paper."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from hitgrid import World

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch):
    def running(name, *words):
        monkeypatch.setattr(sys, "argv", [name, *words])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")

    return running


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_game_loop(run, server, capsys, is_remote):
    run("game_loop.py", *[server.url] * is_remote)
    # At 20 m a tick, 45 to 50 m take three. The second bullet's last step crosses the hider too.
    assert capsys.readouterr().out.splitlines() == [
        "tick 4: bullet 1 hits camper",
        "tick 5: bullet 2 hits wall",
        "the sniper's shot, judged now, hits nothing",
        "the sniper's shot, judged at tick 8, hits runner",
    ]


def test_the_drones_clearance(run, capsys):
    with pytest.raises(SystemExit, match="1"):
        run("drone_clearance.py")
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    # 57 and 58 start 4 m apart and close at 1 m/s. The others fly at the mast from 15 and 19 m.
    expected = {("57", "58"): 4 - 1.5, ("40", "mast"): 13.25 / 2, ("41", "mast"): 17.25 / 1.8}
    found = {(words[3], words[-1]): float(words[0]) for words in lines}
    assert found == pytest.approx(expected, abs=0.006)


@pytest.fixture
def arm():
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / "arm_planner.py")))


def test_the_arms_path_keeps_its_clearance_between_the_poses_that_were_checked(arm, capsys):
    world = World()
    path = arm.plan(world)
    direct, *_, gap = capsys.readouterr().out.splitlines()
    assert np.array_equal(path[[0, -1]], [arm.IN_THE_CRATE, arm.ON_THE_SHELF])
    assert (abs(path) <= arm.LIMITS).all()

    def pairs_along(angles, margin):
        found = set()
        for positions, rotations in zip(*arm.poses(np.array(angles)).values(), strict=True):
            world.update(move={"ids": arm.LINKS, "positions": positions, "rotations": rotations})
            found.update(map(tuple, world.collisions(margin=margin).pairs.tolist()))
        return found

    assert not pairs_along(arm.along(path, arm.STEP / 3.7), arm.CLEARANCE)
    centres = arm.poses(arm.along(path))["positions"]
    assert np.linalg.norm(np.diff(centres, axis=0), axis=2).max() <= arm.STEP
    least = float(gap.split()[-2]) / 1000
    assert not pairs_along(arm.along(path), least - 0.001)
    assert pairs_along(arm.along(path), least + 0.001)

    in_the_way = {id_ for pair in pairs_along(arm.steps(*path[[0, -1]]), 0) for id_ in pair}
    assert "plant" in direct
    assert in_the_way >= set(direct.partition(": ")[2].split(", "))
    folded = np.radians([0, 90, 160, 0, 0, 0])
    assert ("turret", "wrist") in pairs_along([folded], 0)


def test_the_arm_plays_its_path_along_a_trail_that_is_in_no_pair(arm, monkeypatch):
    world, hands = World(), []
    arm.add_arm(world)
    path = np.radians([[0, 0, 0, 0, 0, 0], [0, 90, 0, 0, 0, 0]])

    def look(_seconds):
        hands.append(world.objects(id=["hand"]).objects[0].position)
        if len(hands) == 200:  # half of the way there and back
            raise KeyboardInterrupt

    monkeypatch.setattr(arm.time, "sleep", look)
    with pytest.raises(KeyboardInterrupt):
        arm.play(world, path)
    assert np.allclose([hands[0], hands[-1]], [[0, 1.39, 0], [-1.09, 0.3, 0]])
    assert world.distance(a=["hand"], b=["trail"]).distance == 0
    assert not len(world.collisions().pairs)
