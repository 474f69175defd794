"""`check` answers as `move` and then `collisions` would, and changes nothing."""

import json
import os
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from oracle.meshes import STOCK
from oracle.queries import allowed_gaps

import hitgrid
from hitgrid import jit
from hitgrid.domains.small_worlds import MOST_SLOTS
from hitgrid.schema.wire import Format, encode

from .scenes import ALL_KINDS, Play, Scene

BALL = {"type": "sphere", "radius": 0.5}
IDS = [*range(24), "7", "a", "é🐬", "arm", "hand", "sword"]
SHAPES = [
    BALL,
    {"type": "box", "half_extents": [0.9, 0.2, 0.5]},
    {"type": "capsule", "radius": 0.3, "half_height": 0.7},
    {"type": "cylinder", "radius": 0.5, "half_height": 0.4},
    {"type": "hull", "points": np.random.default_rng(0).uniform(-0.7, 0.7, (60, 3))},
    *({"type": "mesh", "mesh": name} for name in (*STOCK, "cloud", "lines", "land")),
]


def one_of(rng, *options):
    return options[rng.integers(len(options))]


def matrices(rng, *shape):
    sheared = np.tile(np.eye(4), (*shape, 1, 1))
    sheared[..., :3, :3] += rng.uniform(-0.3, 0.3, (*shape, 3, 3))
    sheared[..., :3, 3] = rng.normal(0, 4, (*shape, 3))
    return sheared


def random_objects(rng, home):
    """Parents come before their children, but not in id order."""
    objects = []
    for row in rng.permutation(len(IDS)):
        traits = {
            "static": True,
            "group": 1,
            "layer": one_of(rng, 2, 3),
            "mask": one_of(rng, 1, 2),
            "ignore": [IDS[other] for other in rng.choice(len(IDS), 9, replace=False)],
            "volume": one_of(rng, "sphere", "aabb", "obb", "hull"),
            "scale": one_of(rng, [0.7] * 3, [1, -1.3, 0.7]),
            "parent": one_of(rng, None, *(each["id"] for each in objects)),
        }
        own = {name: value for name, value in traits.items() if rng.random() < 0.3}
        place = rng.normal(0, 3, 3) + home * (own.get("parent") is None)
        own |= {"position": place, "rotation": rng.normal(size=4)}
        objects.append({"id": IDS[row], "shape": one_of(rng, *SHAPES)} | own)
    return objects


def world_of(objects, *, is_small, **settings):
    world, rng = hitgrid.World(**settings), np.random.default_rng(0)
    world._engine.state.most_slots_if_small = MOST_SLOTS * is_small
    for name, mesh in STOCK.items():
        world.put_mesh(name, **mesh)
    points, land = rng.normal(0, 0.6, (40, 3)), {"size": [4, 4], "spacing": [0.6, 0.6]}
    world.put_mesh("cloud", vertices=points, radius=0.05)
    world.put_mesh("lines", vertices=points, segments=np.arange(10).reshape(5, 2), radius=0.05)
    world.put_mesh("land", heightfield=land | {"heights": rng.random(16)})
    world.update(upsert=objects)
    return world


def family_of(objects, ids):
    family = set(ids)
    for each in objects:
        if each.get("parent") in family:
            family.add(each["id"])
    return family


def rows_of(pairs):
    return [None if a in (-1, None) else [a, b] for a, b in pairs.tolist()]


def first_pair(twin, family, **margin):
    pairs = twin.collisions(**margin).pairs.tolist()
    return next((pair for pair in pairs if not family.isdisjoint(pair)), None)


@pytest.mark.parametrize("first_seed", range(0, 40, 10))
def test_each_set_gets_the_first_pair_that_a_move_would_make(first_seed):
    pairs = [pair for seed in range(10) for pair in compared_with_a_twin(first_seed + seed)]
    assert 50 < pairs.count(None) < len(pairs) - 50


def compared_with_a_twin(seed):
    rng, home = np.random.default_rng(seed), 1e7 * (seed % 5 == 0)
    objects, own_margin = random_objects(rng, home), one_of(rng, 0, 0.2)
    world, twin = (world_of(objects, is_small=seed % 2, margin=own_margin) for _ in "ab")
    for each in (world, twin):
        each.tick()
        each.update(upsert=[{"id": 99, "shape": {"type": "sphere", "radius": 1e8}}])
        each.nearest(point=[0, 0, 0])  # so that the grids hold it
        each.update(remove=[99])
    named = [objects[row] for row in rng.permutation(len(objects))[: one_of(rng, 1, 2, 4)]]
    ids, sets = [each["id"] for each in named], (25, len(named))
    homes = home * np.c_[[each.get("parent") is None for each in named]]
    positions, rotations = rng.normal(0, 2, (*sets, 3)) + homes, rng.normal(size=(*sets, 4))
    sheared = matrices(rng, *sets)
    sheared[..., :3, 3] += homes
    poses = [
        {"positions": positions, "rotations": rotations},
        {"positions": positions},
        {"rotations": rotations},
        {"matrices": sheared},
    ][seed % 4]
    margin, before = one_of(rng, {}, {"margin": 0}, {"margin": 0.5}), world._engine.snapshot()
    checked = world.check(ids=ids, **poses, **margin)
    assert checked.distances is None
    assert world._engine.snapshot() == before
    untouched = twin.tick()
    assert encode(world.tick(), Format.JSON) == encode(untouched, Format.JSON)
    for number, pair in enumerate(rows_of(checked.pairs)):
        twin.update(move={"ids": ids} | {name: column[number] for name, column in poses.items()})
        assert pair == first_pair(twin, family_of(objects, ids), **margin), (seed, number)
    return rows_of(checked.pairs)


@pytest.mark.parametrize("seed", range(6))
def test_distances_are_the_oracles(seed):
    scene = Scene(lambda rng: rng.uniform(-5, 5, 3), kinds=ALL_KINDS, distorted=seed > 3)
    play, rng = Play(scene, seed, "mixed"), np.random.default_rng(seed)
    play.populate(7)
    twin, ids = play.twin, list(play.twin.bodies)[:2]
    positions = rng.uniform(-5, 5, (3, 2, 3))
    asked = {"ids": ids, "positions": positions, "distances": True, "margin": seed % 2}
    gaps, near = (twin.world.check(**asked, max_distance=most).distances for most in (None, 1))
    assert near == pytest.approx(np.where(gaps <= 1, gaps, np.inf))
    for gap, places in zip(gaps, positions, strict=True):
        twin.update(move={"ids": ids, "positions": places})
        assert gap == pytest.approx(min(allowed_gaps(twin.bodies, ids), default=np.inf), abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_a_distance_is_the_least_margin_that_makes_a_pair(seed):
    rng, seen = np.random.default_rng(seed), Counter()
    objects = random_objects(rng, 0)
    world, twin = (world_of(objects, is_small=seed % 2) for _ in "ab")
    ids, poses = [each["id"] for each in objects[-3:]], matrices(rng, 20, 3)
    family = family_of(objects, ids)
    gaps = world.check(ids=ids, matrices=poses, distances=True).distances
    for gap, pose in zip(gaps, poses, strict=True):
        twin.update(move={"ids": ids, "matrices": pose})
        assert first_pair(twin, family, margin=gap * (1 + 1e-6))
        assert not (gap and first_pair(twin, family, margin=gap * (1 - 1e-6)))
        seen[gap > 0] += 1
    assert seen[True]


@pytest.mark.parametrize(
    ("movers", "count", "side", "traits"),
    [(3, 3000, 50, {}), (3, 200, 9000, {}), (300, 400, 170, {}), (300, 400, 90, {"group": 1})],
)
def test_many_balls_on_any_number_of_threads(movers, count, side, traits):
    rng, world = np.random.default_rng(0), hitgrid.World()
    ids, places = rng.permutation(count), rng.uniform(0, side, (count, 3))
    own = {"ids": ids[:movers], "positions": places[:movers]} | traits
    others = {"ids": ids[movers:], "positions": places[movers:], "static": True}
    world.update(spawn=[{"shape": BALL} | own, {"shape": BALL} | others])
    positions = rng.uniform(0, side, (2400 // movers + 10, movers, 3))
    answers = []
    try:
        for threads in (1, 2, 5):
            jit.set_threads(threads)
            answers.append(world.check(ids=ids[:movers], positions=positions, distances=True))
    finally:
        jit.set_threads(os.cpu_count() or 1)
    assert len({encode(answer, Format.MSGPACK) for answer in answers}) == 1
    for pair, gap, tried in zip(
        rows_of(answers[0].pairs), answers[0].distances, positions, strict=True
    ):
        places[:movers] = tried
        gaps = np.linalg.norm(tried[:, None] - places, axis=2) - 1
        gaps[:, :movers][np.eye(movers, dtype=bool) | bool(traits)] = np.inf
        assert pair == min(np.sort(ids[np.argwhere(gaps <= 0)]).tolist(), default=None)
        assert gap == pytest.approx(max(gaps.min(), 0))


def test_a_mover_that_covers_thousands_finds_the_lowest_id():
    world, places = hitgrid.World(), np.random.default_rng(0).uniform(-20, 20, (5000, 3))
    world.update(
        spawn=[{"shape": BALL, "ids": np.arange(5000), "positions": places}],
        upsert=[{"id": 9000, "shape": {"type": "sphere", "radius": 19.5}}],
    )
    checked = world.check(ids=[9000], positions=[[99, 0, 0], [0, 0, 0], [99, 0, 0]])
    first = (np.linalg.norm(places, axis=1) < 20).argmax()
    assert checked.pairs.tolist() == [[-1, -1], [first, 9000], [-1, -1]]


def test_movers_that_only_meet_each_other_give_their_first_pair():
    world, ids = hitgrid.World(), ["c", "a", "d", "b"]
    world.update(spawn=[{"shape": BALL, "ids": ids}])
    couples = list(combinations(range(4), 2))
    positions = np.tile(np.arange(4.0)[:, None] * 9, (len(couples) + 1, 1, 3))
    for number, (a, b) in enumerate(couples):
        positions[number, a] = positions[number, b]
    checked = world.check(ids=ids, positions=positions, distances=True, max_distance=1)
    assert json.loads(encode(checked, Format.JSON)) == {
        "pairs": [*(sorted([ids[a], ids[b]]) for a, b in couples), None],
        "distances": [0] * len(couples) + [None],
    }


def test_the_same_ids_are_looked_up_again_after_a_write():
    world, asked = hitgrid.World(), {"ids": [1], "positions": [[5, 0, 0]]}
    world.update(spawn=[{"shape": BALL, "ids": [1, 2], "positions": [[0, 0, 0], [5, 3, 0]]}])
    assert rows_of(world.check(**asked).pairs) == [None]
    world.update(upsert=[{"id": 3, "shape": BALL, "parent": 1, "position": [0, 3, 0]}])
    assert rows_of(world.check(**asked).pairs) == [[2, 3]]
    assert rows_of(world.check(**asked | {"ids": [2]}).pairs) == [None]
    world.update(remove=[1])
    with pytest.raises(hitgrid.InvalidInputError, match="no object has id 1"):
        world.check(**asked)


def test_ignore_lists_apply_as_they_stand_at_each_call():
    world, asked = hitgrid.World(), {"ids": [1], "positions": [[5, 0, 0]], "distances": True}
    world.update(upsert=[{"id": 1, "shape": BALL}, {"id": 2, "shape": BALL, "position": [5, 0, 0]}])
    late = {"id": "late", "shape": BALL, "position": [5, 0, 0]}
    for update, pair, gap in [
        ({}, [1, 2], 0),
        ({"patch": [{"id": 1, "ignore": [2, "late"]}]}, None, np.inf),
        ({"upsert": [late, {"id": 3, "shape": BALL, "position": [5, 3, 0]}]}, None, 2),
        ({"patch": [{"id": 1, "ignore": []}, {"id": 2, "ignore": [1]}]}, [1, "late"], 0),
    ]:
        world.update(**update)
        checked = world.check(**asked)
        assert (rows_of(checked.pairs), checked.distances.tolist()) == ([pair], [gap])


def test_every_layout_of_poses_is_the_same_request():
    world, poses = hitgrid.World(), matrices(np.random.default_rng(0), 30, 4)
    world.update(spawn=[{"shape": SHAPES[1], "ids": range(4)}])
    flat = poses.transpose(0, 1, 3, 2).reshape(30, 4, 16)
    layouts = poses, poses.reshape(-1, 4, 4), flat, flat.reshape(-1, 16).tolist()
    answers = [world.check(ids=range(4), matrices=each, distances=True) for each in layouts]
    assert len({encode(answer, Format.JSON) for answer in answers}) == 1
    nothing = world.check(ids=[1], positions=np.empty((0, 1, 3)), distances=True)
    assert (nothing.pairs.shape, nothing.distances.shape) == ((0, 2), (0,))


STILL, TURNED = np.zeros((2, 3)), [[0, 0, 0, 1]] * 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"positions": np.zeros((3, 3))}, "positions has 3 rows, .* not a multiple of the 2 ids"),
        ({"positions": np.zeros((2, 3, 3))}, r"^positions: .*\(2, 3, 3\).* ids has 2"),
        ({"matrices": np.tile(np.eye(4), (2, 1, 1, 1))}, "^matrices: .* sets of 1, but ids has 2"),
        (
            {"positions": STILL, "rotations": TURNED * 2},
            "rotations has 4 rows, but positions has 2",
        ),
        ({}, "give either matrices"),
        ({"positions": STILL, "max_distance": 1}, "max_distance needs distances"),
        ({"positions": STILL, "ids": []}, "^ids: must name at least one"),
        ({"positions": STILL, "ids": [1, 1]}, r"^ids\[1\]: id 1 is named twice"),
        ({"positions": STILL, "ids": [1, "1"]}, r"^ids\[1\]: no object has id '1'$"),
        ({"rotations": TURNED, "ids": [1, "sheared"]}, "^rotations: object 'sheared' is posed by"),
        ({"positions": np.zeros((4, 2, 3))}, "^positions: 4 is past .*max_rays"),
        ({"positions": STILL + 101}, "^positions: 101 is past .*max_coordinate"),
        (
            {"positions": [*STILL, *STILL + 90]},
            "^positions: in set 1, object 'child', under its parent, is past .*max_coordinate",
        ),
        (
            {"matrices": [np.diag([1e3, 1, 1, 1])] * 2},
            "^matrices: in set 0, object 1 has a size, once scaled, past .*max_coordinate",
        ),
        (
            {"matrices": [np.diag([1e-23, 1e-23, 1e-23, 1])] * 2},
            "^matrices: in set 0, object 'child', under its parent, would be flat, or scaled",
        ),
    ],
)
def test_bad_input_is_refused_by_name(fields, message):
    world = hitgrid.World(limits=hitgrid.Limits(max_rays=3, max_coordinate=100))
    child = {"id": "child", "parent": 2, "position": [50, 0, 0], "scale": [0.01] * 3}
    objects = [{"id": 1}, {"id": 2}, {"id": "sheared", "matrix": np.eye(4)}, child]
    world.update(upsert=[each | {"shape": BALL} for each in objects])
    with pytest.raises(hitgrid.HitgridError, match=message):
        world.check(**{"ids": [1, 2]} | fields)
