"""Queries of many rows, against single calls and brute force."""

import numpy as np
import pytest
from oracle import queries
from oracle.depths import depth_in
from oracle.forms import unit
from oracle.meshes import STOCK
from oracle.model import Model

import hitgrid
from hitgrid.domains.small_worlds import MOST_SLOTS
from hitgrid.world.state.state import State

from .clutter import GROUPS, SHAPES, any_object, assert_alike, many_questions, stocked
from .examples import sphere, world_of

SPREAD, BALL = 6, SHAPES[0]
NOWHERE = (np.nan,) * 3
SINGULAR = {"positions": "position", "rotations": "rotation", "scales": "scale"}
SINGULAR |= {"translations": "translation", "points": "point"}


def clutter(seed, count, spread=SPREAD):
    rng = np.random.default_rng(seed)
    return rng, [any_object(rng, spread) | {"id": key} for key in rng.permutation(count).tolist()]


def bodies_of(objects):
    model = Model()
    for name, mesh in STOCK.items():
        model.put_mesh(name, **mesh)
    model.update(upsert=objects)
    return model.bodies


def one_by_one(ask, fields, columns):
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield ask(**fields, **{SINGULAR.get(k, k): v for k, v in zip(columns, values, strict=True)})


def as_columns(replies, **missing):
    return [
        np.array([blank if (it := getattr(each, name, None)) is None else it for each in replies])
        for name, blank in missing.items()
    ]


def assert_equal_single_calls(world, asked, filters, groups):
    def both(name):
        fields, columns = asked[name]
        fields, columns = fields | filters, columns | {"exclude_group": groups}
        singles = one_by_one(getattr(world, name.removesuffix("_many")), fields, columns)
        return getattr(world, name)(**fields, **columns), list(singles)

    swept, singles = both("sweep_many")
    missing = {"id": -1, "time": np.nan, "point": NOWHERE, "normal": NOWHERE, "depth": np.nan}
    assert_alike(swept, hitgrid.SweepHits(*as_columns(singles, **missing, triangle=-1)), 0)
    touched, singles = both("overlap_many")
    expected = [(row, key) for row, single in enumerate(singles) for key in single.ids]
    assert list(zip(touched.rows, touched.ids, strict=True)) == expected
    near, singles = both("nearest_many")
    hits = [single.hits[0] if single.hits else None for single in singles]
    expected = as_columns(hits, id=-1, distance=np.inf, point=NOWHERE)
    assert_alike(near, hitgrid.NearestHits(*expected), 1e-9)
    assert min(np.count_nonzero(reply.ids >= 0) for reply in (swept, touched, near)) > 1


@pytest.mark.parametrize(
    ("seed", "small", "objects", "filters"),
    [(0, MOST_SLOTS, 80, {}), (1, 0, 80, {"mask": 2}), (2, 0, 400, {"exclude": range(0, 400, 3)})],
)
def test_each_row_equals_a_single_call(monkeypatch, seed, small, objects, filters):
    monkeypatch.setattr(State, "most_slots_if_small", small)
    spread = SPREAD * (objects / 80) ** (1 / 3)
    rng, rows = clutter(seed, objects, spread)
    world = stocked(rows)
    world.update(remove=range(5), move={"ids": range(5, 9), "positions": np.eye(4, 3)})
    for max_distance in ({}, {"max_distance": rng.uniform(0, 3, 150)}):
        asked = many_questions(rng, 150, spread)
        asked["nearest_many"][1].update(max_distance)
        assert_equal_single_calls(world, asked, filters, rng.choice(GROUPS, 150))


@pytest.mark.parametrize("when", [{}, {"at_tick": 1.5}])
def test_rows_that_meet_thousands_of_objects(when):
    rng, world = np.random.default_rng(0), hitgrid.World(history=1)
    ids, (start, end) = rng.permutation(3000), rng.uniform(-1, 1, (2, 3000, 3))
    world.tick(update={"spawn": [{"shape": BALL, "ids": ids, "positions": start, "group": 1}]})
    world.tick(update={"move": {"ids": ids, "positions": end}})
    places = np.array([[9.0, 0, 0], [0, 0, 0], [0, 5, 0], [1.5, 0, 0], [0, 0, 0.1]])
    asked = {
        "sweep_many": ({"shape": BALL}, {"positions": 5 * places, "translations": -9 * places}),
        "overlap_many": ({"shape": BALL}, {"positions": places}),
        "nearest_many": ({}, {"points": places}),
    }
    assert_equal_single_calls(world, asked, when, np.array([0, 0, 0, 0, 1]))


@pytest.mark.parametrize("max_hits", [2, 5, 10_000])
def test_the_hits_along_each_ray(max_hits):
    rng, objects = clutter(2, 120, 3)
    origin, directions = np.array([[0.3, 9, 0.1]]), rng.normal((0, -3, 0), 0.7, (200, 3))
    world, options = stocked(objects), {"max_distance": 12, "mask": 1}
    reply = world.raycast(origins=origin, directions=directions, max_hits=max_hits, **options)
    origins, hits = origin.repeat(200, 0), reply.hits
    by_id = queries.ray_distances(bodies_of(objects), origins, directions, **options)
    along = [sorted((far[row], key) for key, far in by_id.items()) for row in range(200)]
    expected = [(row, *hit) for row in range(200) for hit in along[row][:max_hits]]
    rows, distances, ids = zip(*(hit for hit in expected if hit[1] < np.inf), strict=True)
    assert len(rows) > 250
    assert_alike([hits.rows, hits.ids, hits.distances], [rows, ids, distances], 1e-9)
    assert_alike(hits.points, origin + unit(directions)[hits.rows] * hits.distances[:, None], 1e-9)
    reply.hits = None
    assert_alike(reply, world.raycast(origins=origins, directions=directions, **options), 0)


def test_hits_at_one_distance_come_in_id_order():
    world = hitgrid.World()
    world.update(spawn=[{"shape": BALL, "ids": np.random.default_rng(0).permutation(500)}])
    hits = world.raycast(origins=[[0, 0, -5]], directions=[[0, 0, 1]], max_hits=7).hits
    assert hits.ids.tolist() == list(range(7))


@pytest.mark.parametrize("seed", [3])
def test_a_signed_distance_is_to_the_surface_of_the_solid_that_holds_a_point_deepest(seed):
    rng, objects = clutter(seed, 18, 1.5)
    for at, fields in enumerate(objects):
        fields["shape"] = SHAPES[at % len(SHAPES)]
    solids = {key: body.solid for key, body in bodies_of(objects).items()}
    points = np.array([s.centre + s.axes @ rng.normal(0, 0.3, 3) for s in solids.values()])
    world, points = stocked(objects), np.vstack((points, rng.normal(0, 4, (6, 3))))
    reply, plain = (world.nearest_many(points=points, signed=signed) for signed in (True, False))
    depths = np.array([[depth_in(solid, point) for solid in solids.values()] for point in points])
    inside = depths.max(axis=1) > 0
    assert 10 < inside.sum() < len(points)
    assert_alike(reply.ids, np.where(inside, np.take(list(solids), depths.argmax(1)), plain.ids))
    assert_alike(reply.distances, np.where(inside, -depths.max(axis=1), plain.distances), 1e-4)
    assert_alike(np.linalg.norm(reply.points - points, axis=1), abs(reply.distances), 1e-9)
    for key, point in zip(reply.ids[inside], reply.points[inside], strict=True):
        assert depth_in(solids[key], point) < 1e-4


def test_a_signed_distance_in_a_mesh_and_at_a_centre():
    world = world_of(sphere("ball", (50, 0, 0)))
    land = {"heights": [0] * 9, "size": [3, 3], "spacing": [9, 9]}
    world.put_mesh("land", heightfield=land)
    world.update(upsert=[{"id": "land", "shape": {"type": "mesh", "mesh": "land"}}])
    points = [[8, -2, 7], [8, 0, 7], [8, 3, 7], [50, 0, 0]]
    reply = world.nearest_many(points=points, signed=True, max_distance=1)
    assert reply.ids.tolist() == ["land", "land", None, "ball"]
    assert_alike(reply.distances, np.array([-2, 0, np.inf, -1.0]))
    assert_alike(reply.points[:3], np.array([[8, 0, 7], [8, 0, 7], NOWHERE]))


def test_points_just_off_a_curved_surface_have_their_true_distances():
    rng, radii = np.random.default_rng(0), np.array([0.6, 1, 1.4])
    world = world_of(sphere(1, (0, 0, 0), scale=radii.tolist()))
    spots, heights = unit(rng.normal(size=(2000, 3))), 10 ** rng.uniform(-12, -6, 2000)
    reply = world.nearest_many(points=spots * radii + unit(spots / radii) * heights[:, None])
    assert_alike(reply.distances, heights, 1e-12)
    assert_alike(reply.points, spots * radii)


def test_a_group_is_left_out_of_a_pile_of_copies():
    world = hitgrid.World()
    world.update(spawn=[{"shape": BALL, "ids": range(g, 900, 2), "group": g} for g in (0, 1)])
    rays = {"origins": [[0, 0, -5]], "directions": [[0, 0, 1]] * 400}
    assert world.raycast(**rays, exclude_group=0).ids.tolist() == [1] * 400
    assert world.raycast(**rays, exclude_group=[0, 1] * 200).ids.tolist() == [1, 0] * 200


@pytest.mark.parametrize("rows", [0, 3])
def test_an_empty_world_and_no_rows(rows):
    for name, (fields, columns) in many_questions(np.random.default_rng(0), rows, 1).items():
        reply = getattr(stocked(), name)(**fields, **columns, exclude_group=[0] * rows)
        assert reply.ids.tolist() == ([] if name == "overlap_many" else [-1] * rows)


TWO, THREE = np.ones((2, 3)), np.ones((3, 3))
SWEEPS = {"shape": BALL, "positions": TWO, "translations": TWO}


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("sweep_many", SWEEPS | {"translations": THREE}, "translations has 3 rows, but positions"),
        ("sweep_many", SWEEPS | {"rotations": [[0, 0, 0, 1]]}, "rotations has 1 rows"),
        ("sweep_many", SWEEPS | {"rotations": [[0, 0, 0, 1], [0] * 4]}, "row 1: must not be zero"),
        ("sweep_many", SWEEPS | {"exclude_group": [1, 2, 3]}, "exclude_group has 3 rows"),
        ("sweep_many", SWEEPS | {"exclude_group": [1, 2.5]}, "row 1: must be an integer"),
        ("sweep_many", SWEEPS | {"exclude_group": np.array([0, 2**64 - 1], "u8")}, "row 1"),
        ("raycast", {"origins": TWO, "directions": THREE}, "origins has 2 rows, but directions"),
        ("overlap_many", {"shape": BALL, "positions": TWO, "scales": TWO * [[1], [900]]}, r"s\[1]"),
        ("nearest_many", {"points": np.ones((4, 3))}, "^points: 4 is past .*max_rays"),
        ("overlap_many", {"shape": BALL, "positions": THREE}, "finds is past .*max_pairs"),
        ("raycast", {"origins": -THREE, "directions": THREE, "max_hits": 2}, "max_pairs"),
    ],
)
def test_bad_input_and_limits(name, fields, words):
    world = hitgrid.World(limits=hitgrid.Limits(max_rays=3, max_pairs=5, max_coordinate=100))
    world.update(upsert=[sphere(key, (1, 1, 1)) for key in (1, 2)])
    with pytest.raises((hitgrid.InvalidInputError, hitgrid.LimitError), match=words):
        getattr(world, name)(**fields)
