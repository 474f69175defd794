"""Children are swept along their composed ways. The judge is a flat world, posed at many times."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import hitgrid

from .forest import ROCK, SHAPES, Journalled
from .turns import about

BALL = {"type": "sphere", "radius": 0.1}
SWUNG = {"fast": True, "sweep_rotation": True}
SWING = {"move": {"ids": ["arm"], "rotations": [about("z", 120)]}}
TIMES = np.linspace(0, 1, 401)


def armed(**hand):
    """The hand's arc passes one ball half way, and its chord another."""
    world, half_way = Journalled(), np.array([0.5, 0.75**0.5, 0])
    world.update(
        upsert=[
            {"id": "arm", "shape": BALL},
            {"id": "hand", "shape": BALL, "parent": "arm", "position": [4, 0, 0]} | hand,
            {"id": "on arc", "shape": BALL, "position": 4 * half_way},
            {"id": "on chord", "shape": BALL, "position": 2 * half_way},
        ]
    )
    world.tick()
    return world


@pytest.mark.parametrize("restart", [None, False, True])
def test_a_hand_follows_an_arc(restart):
    world = armed(**SWUNG)
    world.update(**SWING)
    if restart is not None:
        world.restart(from_snapshot=restart)
    ticked = world.tick(contacts=True)
    assert ticked.pairs.tolist() == [["hand", "on arc"]]
    angle = np.radians(60) - 2 * np.arcsin(0.1 / 4)
    assert ticked.contacts.times[0] == pytest.approx(angle / np.radians(120), abs=1e-4)
    point = 2 * np.array([0.5 + np.cos(angle), 0.75**0.5 + np.sin(angle), 0])
    np.testing.assert_allclose(ticked.contacts.points[0], point, atol=1e-3)
    assert world.tick().pairs.tolist() == []


@pytest.mark.parametrize(("teleport", "seen"), [(False, ["hand", "on arc"]), (True, ["on arc"])])
def test_the_history_has_the_same_arc(teleport, seen):
    world = armed()
    world.configure(history=2)
    world.tick()
    world.tick(update={"move": SWING["move"] | {"teleport": teleport}})
    found = world.overlap(shape=BALL, position=[2, 12**0.5, 0], at_tick=2.5)
    assert found.ids.tolist() == seen


def test_without_sweep_rotation_it_follows_the_chord():
    assert armed(fast=True).tick(update=SWING).pairs.tolist() == [["hand", "on chord"]]


def test_a_teleport_is_inherited():
    jump = {"move": SWING["move"] | {"teleport": True}}
    assert armed(**SWUNG).tick(update=jump).pairs.tolist() == []


@pytest.mark.parametrize("restart", [None, False, True])
def test_a_teleported_child_is_not_swept_with_its_parent(restart):
    world = armed(**SWUNG)
    world.update(**SWING)
    world.update(patch=[{"id": "hand", "teleport": True}])
    if restart is not None:
        world.restart(from_snapshot=restart)
    shell = {"id": "shell", "shape": {"type": "sphere", "radius": 0.01}, "position": [-2, 3.7, 0]}
    world.update(upsert=[shell])
    assert world.tick(contacts=True).pairs.tolist() == []
    back = {"move": {"ids": ["arm"], "rotations": [about("z", 0)]}}
    assert world.tick(update=back).pairs.tolist() == [["hand", "on arc"]]


def joint(rng, key, parent):
    """An object's fields, its patch, and its local matrix at each of `TIMES`."""
    positions = rng.normal(0, 1, 3) + rng.normal(0, rng.choice([0, 0.7]), (2, 3))
    start, spin = Rotation.random(rng=rng), rng.uniform(-1.5, 1.5, 3) * (rng.random() < 0.7)
    rotations = Rotation.from_rotvec(TIMES[:, None] * spin) * start
    scale = rng.uniform(0.7, 1.2, rng.choice([1, 1, 1, 3])) * rng.choice([1, -1]) * np.ones(3)
    matrices = np.tile(np.eye(4), (len(TIMES), 1, 1))
    matrices[:, :3, :3] = rotations.as_matrix() * scale
    matrices[:, :3, 3] = positions[0] + TIMES[:, None] * (positions[1] - positions[0])
    fields = {"id": key, "shape": SHAPES[rng.integers(4)], "parent": parent} | SWUNG
    if rng.random() < 0.25:
        return fields | {"matrix": matrices[0]}, {"id": key, "matrix": matrices[-1]}, matrices
    pose = {"position": positions[0], "rotation": start.as_quat(), "scale": scale}
    patch = {"id": key, "position": positions[1], "rotation": rotations[-1].as_quat()}
    return fields | pose, patch, matrices


def test_two_limbs_touch_when_their_flat_twins_do():
    times = [time for seed in range(8) for time in checked_times(seed)]
    assert sum(0 < time < 1 for time in times) >= 16


def checked_times(seed):
    rng, world, flat = np.random.default_rng(seed), hitgrid.World(), hitgrid.World()
    parents = [None, 0, 1, 2, None, 4, 5, 5]
    rows, patches, local = zip(*(joint(rng, *each) for each in enumerate(parents)), strict=True)
    ways = []
    for parent, matrices in zip(parents, local, strict=True):
        ways.append(matrices if parent is None else ways[parent] @ matrices)
    for each in world, flat:
        each.put_mesh("rock", **ROCK)
    world.tick(update={"upsert": rows})
    ticked = world.tick(update={"patch": patches}, contacts=True)
    times = np.nan_to_num(ticked.contacts.times)  # there is none where neither has moved
    found = dict(zip(map(tuple, ticked.pairs.tolist()), times, strict=True))
    flat.update(upsert=[{"id": row["id"], "shape": row["shape"]} for row in rows])
    touching, near = {}, {}
    for time, matrices in zip(TIMES, np.stack(ways, axis=1), strict=True):
        flat.update(move={"ids": range(len(rows)), "matrices": matrices})
        for pair in flat.collisions().pairs.tolist():
            touching.setdefault(tuple(pair), time)
        for pair in flat.collisions(margin=0.05).pairs.tolist():
            near.setdefault(tuple(pair), []).append(time)
    assert touching.keys() <= found.keys() <= near.keys()
    for pair, time in found.items():
        assert time <= touching.get(pair, 1) + 0.01
        assert abs(np.array(near[pair]) - time).min() <= TIMES[1]
    return found.values()
