"""The Python examples print what can be worked out on paper."""

import runpy
import sys
from pathlib import Path

import pytest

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
