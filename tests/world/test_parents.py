"""Hierarchies equal a flat twin, and what is no forest is refused."""

import numpy as np
import pytest

import hitgrid
from hitgrid.schema.wire import Format, decode, encode
from hitgrid.world.state.state import State

from .forest import Changes, Journalled, Twins

BALL = {"type": "sphere", "radius": 0.5}
BOAT = b"o sail\nv 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\no mast\nv 0 0 2\nf 1 2 4\n"


def ball(key, **fields):
    return {"id": key, "shape": BALL} | fields


def chain(ids, top=None):
    return {"shape": BALL, "ids": ids, "parents": [top, *ids[:-1]], "position": [1, 0, 0]}


def places(world):
    poses = world.poses()
    return dict(zip(poses.ids.tolist(), poses.matrices[:, 12:15].round(9).tolist(), strict=True))


@pytest.mark.parametrize(("seed", "most_slots_if_small"), [(0, 0), (1, 512), (2, 0)])
def test_a_hierarchy_equals_its_flat_twin(seed, most_slots_if_small, monkeypatch):
    monkeypatch.setattr(State, "most_slots_if_small", most_slots_if_small)
    rng, twins, accepted, deepest = np.random.default_rng(seed), Twins(), [], 0
    for _ in range(60):
        update = Changes(rng).update(twins.forest.objects)
        accepted.append(twins.write(update, [None, 0, 0.3][rng.integers(3)]))
        if rng.random() < 0.15:
            twins.restart(from_snapshot=rng.random() < 0.4)
        twins.check(rng)
        deepest = max([deepest, *(len(twins.forest.line(key)) for key in twins.forest.objects)])
    assert 15 < sum(accepted) < 60
    assert deepest >= 3


@pytest.mark.parametrize(
    ("update", "field", "words"),
    [
        (
            {"upsert": [ball(100), ball(101, parent="x")]},
            "upsert[1].parent",
            "no object has id 'x'",
        ),
        ({"remove": [3], "upsert": [ball(100, parent=4)]}, "upsert[0].parent", "has id 4"),
        ({"spawn": [chain([100, 101]) | {"parents": [1, 99]}]}, "spawn[0].parents[1]", "id 99"),
        ({"spawn": [{"shape": BALL, "ids": [100], "parent": 99}]}, "spawn[0].parent", "id 99"),
        ({"spawn": [chain([100, 101]) | {"parents": [1]}]}, "spawn[0]", "parents has 1 rows"),
        ({"spawn": [chain([100]) | {"parent": 1}]}, "spawn[0]", "not both"),
        ({"spawn": [chain([100, 101]) | {"parents": [None, -1]}]}, "spawn[0].parents", "row 1"),
        ({"upsert": [ball(100, parent=100)]}, "upsert[0].parent", "cycle"),
        (
            {"patch": [{"id": 99}, {"id": 2, "parent": 5}], "missing": "skip"},
            "patch[1].parent",
            "object 2 would be its own ancestor",
        ),
        ({"spawn": [chain(list(range(100, 400)), 399)]}, "spawn[0].parents[0]", "cycle"),
        ({"upsert": [ball(100, parent=64)]}, "upsert[0].parent", "depth of 65"),
        (
            {"upsert": [ball(100)], "patch": [{"id": 0, "parent": 100}]},
            "patch[0].parent",
            "object 64 would have a depth of 65",
        ),
        ({"patch": [{"id": key, "scale": [1e7] * 3} for key in (63, 64)]}, "parent", "object 64"),
        ({"patch": [{"id": key, "scale": [1e-13] * 3} for key in (0, 9)]}, "parent", "object 9"),
        ({"patch": [{"id": 0, "scale": [1e11] * 3}]}, "parent", "max_coordinate"),
    ],
)
def test_a_fault_names_its_row_and_changes_nothing(update, field, words):
    world = hitgrid.World()
    world.update(spawn=[chain(list(range(65)))])
    before = world.objects(), places(world)
    with pytest.raises(hitgrid.HitgridError, match=words) as raised:
        world.update(**update)
    assert (raised.value.status, raised.value.errors[0].field) == (422, field)
    assert (world.objects().objects, places(world)) == (before[0].objects, before[1])
    assert world.update(remove=[1]).objects == 1


def test_parents_are_judged_once_the_whole_update_has_applied():
    world = hitgrid.World()
    world.update(
        upsert=[ball("early", parent=2), ball("mended", parent="nobody")],
        spawn=[chain([1, 2])],
        patch=[{"id": "mended", "parent": 1}],
    )
    world.update(patch=[{"id": 1, "parent": 2}, {"id": 2, "parent": None}])
    assert places(world) == {1: [2, 0, 0], 2: [1, 0, 0], "early": [1, 0, 0], "mended": [2, 0, 0]}


def test_a_removal_takes_the_descendants_as_of_the_start_and_a_replacement_keeps_them():
    world = hitgrid.World()
    world.update(spawn=[chain([1, 2, 3]), chain([4, 5])])
    world.update(
        remove=[1],
        upsert=[ball(1), ball(4, position=[0, 7, 0])],
        patch=[{"id": 3, "parent": None}],
        missing="skip",
    )
    assert places(world) == {1: [0, 0, 0], 4: [0, 7, 0], 5: [1, 7, 0]}


def test_a_root_is_listed_as_released_clients_expect():
    world = hitgrid.World()
    world.update(spawn=[chain([1, 2]) | {"parents": np.array([-1, 1])}])
    root, child = decode(encode(world.objects(), Format.JSON), Format.JSON)["objects"]
    assert "parent" not in root
    assert child == root | {"id": 2, "parent": 1}


def test_an_import_keeps_the_children_of_what_it_replaces():
    world = hitgrid.World()
    world.import_file(BOAT)
    world.update(spawn=[chain(["flag", "gull"], "mast"), chain(["patch"], "sail")])
    world.import_file(BOAT[:-23], matrix=[*np.eye(4)[:3].ravel(), 0, 5, 0, 1])
    assert places(world) == {"patch": [1, 5, 0], "sail": [0, 5, 0]}


def test_a_child_follows_a_replaced_mesh():
    world, faces = hitgrid.World(), [[0, 1, 2]]
    world.put_mesh("sail", vertices=np.eye(3), triangles=faces)
    sail = {"id": 2, "shape": {"type": "mesh", "mesh": "sail"}, "parent": 1}
    world.update(upsert=[ball(1, position=[9, 0, 0], scale=[2, 2, 2]), sail])
    world.put_mesh("sail", vertices=3 * np.eye(3), triangles=faces)
    hit = world.raycast(origins=[[11, 2, 9]], directions=[[0, 0, -1]])
    assert hit.distances[0] == pytest.approx(7)


def test_parents_outlast_the_repacking_of_slots():
    world, crowd = Journalled(), np.arange(100, 5000)
    world.update(spawn=[{"shape": BALL, "ids": crowd}, chain(["a", 2, "c"])])
    world.update(remove=crowd)
    assert world._engine.state.facts.used_slots == 4
    world.restart(from_snapshot=True)
    world.update(move={"ids": ["a"], "positions": [[0, 1, 0]]})
    assert places(world) == {2: [1, 1, 0], "a": [0, 1, 0], "c": [2, 1, 0]}
