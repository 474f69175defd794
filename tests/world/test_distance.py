"""The `distance` operation, beside the oracle, FCL, and a k-d tree of centres."""

from itertools import product

import fcl
import numpy as np
import pytest
from geometry.twins import CASES, WHOLE, Twins
from numpy.testing import assert_allclose
from oracle.meshes import STOCK, block, torus
from oracle.model import Model, pair_order
from oracle.solids import distance, nearest_point
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import hitgrid
from hitgrid.world.state.state import State

from .clutter import GROUPS, SHAPES, any_object, any_pose, stocked

BALL = {"type": "sphere", "radius": 0.25}
NOTHING = hitgrid.Separation(None, None, None)


def modelled(objects):
    model = Model()
    for name, mesh in STOCK.items():
        model.put_mesh(name, **mesh)
    model.update(upsert=objects)
    return {key: body.solid for key, body in model.bodies.items()}


def check_points(found, solids):
    assert np.linalg.norm(np.subtract(*found.points)) == pytest.approx(found.distance, abs=1e-8)
    for key, point in zip(found.pair, found.points, strict=True):
        assert nearest_point(solids[key], np.array(point))[0] < 1e-6


def balls_at(places, **settings):
    world = hitgrid.World(**settings)
    world.update(spawn=[{"shape": BALL, "ids": np.arange(len(places)), "positions": places}])
    return world


@pytest.mark.parametrize("row", range(len(SHAPES)))
def test_every_pairing_of_shapes_agrees_with_the_oracle(row):
    rng = np.random.default_rng(row)
    for other, spread in product(SHAPES[: row + 1], (0.5, 4)):
        objects = [
            {"id": key, "shape": shape} | any_pose(rng, spread, by_matrix=rng.random() < 0.3)
            for key, shape in enumerate((SHAPES[row], other))
        ]
        world, solids = stocked(objects), modelled(objects)
        expected = distance(solids[0], solids[1])
        for a, b in (0, 1), (1, 0):
            found = world.distance(a=[a], b=[b])
            assert (found.pair, found.distance) == ((a, b), pytest.approx(expected, abs=1e-7))
            check_points(found, solids)


def test_large_meshes_agree_with_fcl():
    rng, ring, world = np.random.default_rng(0), torus(around=48, across=16), hitgrid.World()
    world.put_mesh("ring", **ring)
    model = fcl.BVHModel()
    model.beginModel(len(ring["vertices"]), len(ring["triangles"]))
    model.addSubModel(np.array(ring["vertices"]), np.array(ring["triangles"]))
    model.endModel()
    shape, gaps = {"type": "mesh", "mesh": "ring"}, []
    for _ in range(100):
        places, turns = rng.uniform(-3, 3, (2, 3)), Rotation.random(2, rng=rng)
        poses = {"positions": places, "rotations": turns.as_quat()}
        world.update(spawn=[{"shape": shape, "ids": [0, 1]} | poses])
        theirs = map(fcl.Transform, turns.as_matrix(), places)
        gaps.append(max(fcl.distance(*(fcl.CollisionObject(model, at) for at in theirs)), 0))
        assert world.distance(a=[0], b=[1]).distance == pytest.approx(gaps[-1], abs=1e-9)
    assert 20 < np.count_nonzero(gaps) < 90


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_cloud_or_lines_are_as_far_as_their_nearest_piece(case):
    rng = np.random.default_rng(1)
    twins, pieces = Twins(rng, case), np.arange(case.count)
    for shape, spread in product(SHAPES[:5], (1, 6)):
        pose = any_pose(rng, spread)
        pose["position"] = twins.centre + pose["position"]
        twins.both("update", upsert=[{"id": 1000, "shape": shape} | pose])
        whole = twins.whole.distance(a=[WHOLE], b=[1000])
        apart = twins.apart.distance(a=pieces, b=[1000])
        assert whole.distance == pytest.approx(apart.distance, abs=1e-7)
        for point, others in zip(whole.points, ([1000], pieces), strict=True):
            assert twins.apart.nearest(point=point, exclude=others).hits[0].distance < 1e-6


def test_a_height_field_is_solid():
    world, slope = hitgrid.World(), {"heights": [5, 5, 6, 6], "size": [2, 2], "spacing": [1, 1]}
    world.put_mesh("land", heightfield=slope | {"base": 0})
    world.update(upsert=[{"id": 0, "shape": {"type": "mesh", "mesh": "land"}}])
    middle = world.get_mesh("land").vertices.mean(axis=0)
    for y, expected in (6.1, 0.6 / 2**0.5 - 0.25), (2, 0), (-3, 2.75):
        world.update(upsert=[{"id": 1, "shape": BALL, "position": [middle[0], y, middle[2]]}])
        assert world.distance(a=[0]).distance == pytest.approx(expected)


@pytest.mark.parametrize("inner", SHAPES)
def test_what_a_solid_holds_shares_a_point_with_it_but_not_with_its_shell(inner):
    world, held = stocked(), {"id": 1, "shape": inner, "position": [1, 2, 3]}
    world.put_mesh("room", **block(-20, 20))
    world.update(upsert=[held, {"id": 0, "shape": {"type": "mesh", "mesh": "room"}}])
    for a, b in (0, 1), (1, 0):
        found = world.distance(a=[a], b=[b], max_distance=0)
        assert (found.distance, found.points[0]) == (0, found.points[1])
        assert nearest_point(modelled([held])[1], np.array(found.points[0]))[0] < 1e-6
    world.update(patch=[{"id": 0, "shape": {"type": "mesh", "mesh": "room", "solid": False}}])
    assert world.distance(a=[0]).distance > 10


@pytest.mark.parametrize("most_if_small", [0, 512])
def test_lists_and_filters_give_the_least_of_all_their_pairs(most_if_small, monkeypatch):
    monkeypatch.setattr(State, "most_slots_if_small", most_if_small)
    rng, ids = np.random.default_rng(2), [*range(70), *map(str, range(70))]
    objects = {key: any_object(rng, 25, ("exact", "aabb", "hull")) | {"id": key} for key in ids}
    world = stocked(objects.values())
    for size, given in product((1, 3, 70), (0, 2, 90)):
        a, b = ([ids[row] for row in rng.integers(140, size=count)] for count in (size, given))
        b = b + a[:1] if given else [key for key in ids if key not in a]
        filters = {"mask": 1, "exclude": b[:1], "exclude_group": GROUPS[1]}
        passing = [key for key in b if objects[key]["layer"] & 1 and key != b[0]]
        passing = [key for key in passing if objects[key]["group"] != GROUPS[1]]
        each = {(p, q): world.distance(a=[p], b=[q]) for p in set(a) for q in set(b) - {p}}
        for fields, others in ({}, set(b)), (filters, set(passing)):
            ranked = [found for (_, q), found in each.items() if q in others]
            least = min(ranked, key=lambda at: (round(at.distance, 8), pair_order(at.pair)))
            asked = {"a": a, "b": b if given else None} | fields
            found = world.distance(**asked)
            assert (found.pair, found.distance) == (least.pair, pytest.approx(least.distance))
            assert world.distance(**asked, max_distance=least.distance).pair == least.pair
            if least.distance:
                assert world.distance(**asked, max_distance=0.999 * least.distance) == NOTHING


@pytest.mark.parametrize("shift", [0, 1e4])
def test_long_lists_agree_with_a_tree_of_centres(shift):
    count, ids = 20_000, np.arange(40_000)
    places = np.random.default_rng(3).uniform(0, 2000, (2 * count, 3))
    places[count:, 0] += shift
    world = balls_at(places)
    for own, b in product((3, count), (None, ids[count:])):
        first = own if b is None else count
        gaps, rows = cKDTree(places[first:]).query(places[:own])
        found = world.distance(a=ids[:own], b=b)
        assert found.pair == (gaps.argmin(), first + rows[gaps.argmin()])
        assert found.distance == pytest.approx(gaps.min() - 0.5)
    gaps, rows = (column[:, 1] for column in cKDTree(places).query(places, 2))
    assert world.distance(a=ids, b=ids).pair == (gaps.argmin(), rows[gaps.argmin()])


@pytest.mark.parametrize("step", [0, 0.5, 0.7])
def test_ties_go_to_the_lowest_ids_though_rounding_differs(step):
    cells = np.random.default_rng(4).permutation(list(product(range(12), repeat=3)))
    world, ids = balls_at(Rotation.from_rotvec([1, 2, 3]).apply(cells * step)), np.arange(12**3)
    beside = np.flatnonzero(abs(cells - cells[0]).sum(axis=1) == 1).min() if step else 1
    assert world.distance(a=ids[::-1], b=ids[::-1]).pair == (0, beside)
    assert world.distance(a=[0]).pair == (0, beside)


def test_the_past_is_measured_as_it_stood():
    rng, ids = np.random.default_rng(5), np.arange(300)
    start, end = rng.uniform(0, 200, (2, len(ids), 3))
    world = balls_at(start, history=4)
    world.tick()
    world.tick(update={"move": {"ids": ids, "positions": end}})
    world.update(remove=[0], upsert=[{"id": "new", "shape": BALL}])
    lists = ([0], [1]), ([0], None), (ids[:100], None), (ids[:9], ids[100:])
    for (a, b), share in product(lists, (0, 0.25, 1)):
        places, others = start + share * (end - start), ids[len(a) :] if b is None else b
        gaps = np.linalg.norm(places[a, None] - places[others], axis=2)
        found = world.distance(a=a, b=b, at_tick=1 + share)
        assert found.pair == (a[gaps.argmin() // len(others)], others[gaps.argmin() % len(others)])
        assert found.distance == pytest.approx(gaps.min() - 0.5)
    with pytest.raises(hitgrid.InvalidInputError, match="no object has id 'new'"):
        world.distance(a=["new"], at_tick=2)


def test_far_from_the_origin_the_distance_is_the_same():
    rng = np.random.default_rng(6)
    for first, second in product(SHAPES[::2], SHAPES[1::2]):
        poses = {"rotations": rng.normal(size=(2, 4)), "ids": [0, 1]}
        world = stocked([{"id": 0, "shape": first}, {"id": 1, "shape": second}])
        found = []
        for place in 0, 2**30:
            world.update(move=poses | {"positions": np.add([[0, 0, 0], [8, 1, -2]], place)})
            found.append(world.distance(a=[0], b=[1]).distance)
        assert_allclose(*found, rtol=0, atol=1e-6)


def test_nothing_to_measure_is_null_and_an_unknown_id_is_refused():
    world = balls_at(np.eye(3), limits=hitgrid.Limits(max_objects=4))
    world.update(remove=[2])
    for a, b in ([0], [0]), ([], [0]), ([0], []), ([0, 1], None), ([], None):
        assert world.distance(a=a, b=b) == NOTHING
    assert world.distance(a=[0], b=[1], mask=2) == NOTHING
    for a, b, message in (
        ([0], [2], r"b\[0\]: no object has id 2"),
        (["0"], [1], r"a\[0\]: no object has id '0'"),
        ([0, 9], None, r"a\[1\]: no object has id 9"),
    ):
        with pytest.raises(hitgrid.InvalidInputError, match=message):
            world.distance(a=a, b=b)
    with pytest.raises(hitgrid.LimitError, match="max_objects"):
        world.distance(a=[0] * 5)
