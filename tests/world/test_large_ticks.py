"""Ticks that are large enough for every pass to have many chunks, against a k-d tree."""

import copy
import enum
import pickle

import numpy as np
import pytest
from scipy.spatial import cKDTree

import hitgrid
from hitgrid.errors import InvalidInputError

COUNT, SIDE = 40_000, 75
BALL = {"type": "sphere", "radius": 0.6}
NAMINGS = {
    "in order": lambda _: np.arange(1, COUNT + 1),
    "sparse": lambda rng: 1 + rng.choice(2**52, COUNT, replace=False),
    "strings": lambda rng: np.char.mod("fish-%x", rng.permutation(COUNT)),
}


def as_column(ids):
    return ids.tolist() if ids.dtype.kind == "U" else ids


def as_list(pairs):
    return list(map(tuple, pairs.tolist()))


@pytest.mark.parametrize("naming", NAMINGS)
def test_pairs_and_changes_through_drift_churn_and_jumps(naming):
    rng, world, last = np.random.default_rng(0), hitgrid.World(), set()
    ids, places = NAMINGS[naming](rng), rng.uniform(0, SIDE, (COUNT, 3))
    world.update(spawn=[{"shape": BALL, "ids": as_column(ids), "positions": places}])
    alive = np.ones(COUNT, bool)
    for step in range(10):
        update, moving = {}, rng.random(COUNT) < (0.3 if step in (2, 8) else 1)
        if step == 4:
            alive = rng.random(COUNT) < 0.7
            update["remove"] = as_column(ids[~alive])
        if step == 7:
            update["spawn"] = [
                {"shape": BALL, "ids": as_column(ids[~alive]), "positions": places[~alive]}
            ]
            alive[:] = True
        moving &= alive
        places[moving] += rng.normal(0, 3 if step == 5 else 0.08, (moving.sum(), 3))
        update["move"] = {"ids": as_column(ids[moving]), "positions": places[moving]}
        ticked = world.tick(update=update)
        near = cKDTree(places[alive]).query_pairs(1.2, output_type="ndarray")
        pairs = set(as_list(np.sort(ids[alive][near], axis=1)))
        assert len(pairs) > 5000
        assert as_list(ticked.pairs) == sorted(pairs)
        assert as_list(ticked.began) == sorted(pairs - last)
        assert as_list(ticked.ended) == sorted(last - pairs)
        last = pairs
    world._engine.state.validate()


def test_one_object_that_touches_thousands_has_its_pairs_in_order():
    """Such ids leave no room to pack the second of a pair, so all are one run, across chunks."""
    ids, world = 1 + np.random.default_rng(0).choice(2**53 - 1, 9000, False), hitgrid.World()
    places = 3.0 * np.indices((30, 30, 10)).reshape(3, -1).T
    giant = {"id": 0, "shape": BALL | {"radius": 999}}
    world.update(upsert=[giant], spawn=[{"shape": BALL, "ids": ids, "positions": places}])
    assert world.tick().pairs.tolist() == [[0, id_] for id_ in sorted(ids.tolist())]


@pytest.mark.parametrize("row", [1, 16_384, COUNT - 1])
def test_an_id_that_is_named_twice_is_found_wherever_it_stands(row):
    world, ids = hitgrid.World(), np.arange(COUNT)
    world.update(spawn=[{"shape": BALL, "ids": ids, "positions": np.outer(ids, [2.0, 0, 0])}])
    ids[row] = row - 1
    with pytest.raises(InvalidInputError, match=f"id {row - 1} is named twice"):
        world.update(move={"ids": ids, "positions": np.ones((COUNT, 3))})


def test_a_list_of_names_is_read_anew_after_it_or_the_world_has_changed():
    world, names = hitgrid.World(), [f"fish-{at}" for at in range(2000)]
    places = np.outer(range(2000), [1.0, 0, 0])

    def move():
        world.update(move={"ids": names, "positions": places}, missing="skip")
        return {id_: world.objects(id=[id_]).objects[0].position[0] for id_ in names[-2:]}

    world.update(spawn=[{"shape": BALL, "ids": names[:-1]}])
    world.update(move={"ids": names, "positions": places}, missing="skip")
    world.update(upsert=[{"id": "fish-1999", "shape": BALL}])
    assert move() == {"fish-1998": 1998, "fish-1999": 1999}
    names[-2:] = names[:-3:-1]
    assert move() == {"fish-1999": 1998, "fish-1998": 1999}
    world.tick(update={"remove": ["fish-5"]})
    world.tick()
    world.update(upsert=[{"id": 5, "shape": BALL}])  # in the slot that has come free
    move()
    assert world.objects(id=[5]).objects[0].position[0] == 0


def test_many_names_are_looked_up_in_a_world_that_has_lost_its_last():
    world, names = hitgrid.World(), [f"fish-{at}" for at in range(2400)]
    world.update(spawn=[{"shape": BALL, "ids": names}, {"shape": BALL, "ids": np.arange(5000)}])
    world.update(move={"ids": names[:1100]})
    for start in range(0, 2400, 800):
        world.update(remove=names[start : start + 800])
    assert world.update(remove=names).objects == 5000


def test_requests_cannot_change_the_names_that_they_share():
    names = [f"fish-{at}" for at in range(2000)]
    few, same = hitgrid.Move(ids=names[:100]), hitgrid.Move(ids=names[:100])
    few.ids.append("eel")  # a short list is a request's own
    assert same.ids == names[:100]
    first, second = hitgrid.Move(ids=names), hitgrid.Move(ids=names)
    for change in lambda ids: ids.__setitem__(1, "eel"), lambda ids: ids.append("eel"):
        with pytest.raises(TypeError, match="cannot be changed"):
            change(first.ids)
    for move in second, copy.deepcopy(first), pickle.loads(pickle.dumps(first)):
        assert move.ids == names


@pytest.mark.parametrize("count", [2, 100, 2000])
def test_a_member_of_an_enum_of_strings_stands_for_its_value(count):
    kinds = list(enum.Enum("Kind", {f"K{at}": f"k{at:04}" for at in range(count)}, type=str))
    world = hitgrid.World()
    world.update(
        spawn=[{"shape": BALL, "ids": kinds, "positions": np.outer(range(count), [1, 0, 0])}]
    )
    assert world.tick(update={"move": {"ids": kinds}}).pairs[0].tolist() == ["k0000", "k0001"]
