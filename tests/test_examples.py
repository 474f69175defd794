"""The Python examples print what can be worked out on paper."""

import runpy
import sys
from itertools import pairwise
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


def test_the_arms_path_keeps_its_clearance_between_the_poses_that_were_checked(capsys):
    arm, world = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "arm_planner.py"))), World()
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

    fine = np.vstack([np.linspace(start, end, 500) for start, end in pairwise(path)])
    assert not pairs_along(fine, arm.CLEARANCE)
    least = float(gap.split()[-2]) / 1000
    assert not pairs_along(arm.along(path), least - 0.001)
    assert pairs_along(arm.along(path), least + 0.001)

    in_the_way = {id_ for pair in pairs_along(arm.steps(*path[[0, -1]]), 0) for id_ in pair}
    assert "plant" in direct
    assert in_the_way >= set(direct.partition(": ")[2].split(", "))
    assert ("turret", "wrist") in pairs_along([np.radians([0, 90, 160, 0, 0, 0])], 0)
