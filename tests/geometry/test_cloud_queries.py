"""Every query of a cloud or lines, beside the same of separate spheres and capsules."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle.forms import norm
from oracle.meshes import block, torus

from .couples import CONVEX, SHAPES, turns
from .twins import CASES, MODEL, WHOLE, Twins, world_of

OTHER = 1000
PROBES = {name: SHAPES[name] for name in ("sphere", "box", "capsule", "plate", "mesh")}
THICK = [name for name, case in CASES.items() if case.radius]
TUFT = {"vertices": np.random.default_rng(1).uniform(-0.5, 0.5, (6, 3)), "radius": 0.1}


@pytest.fixture(params=CASES)
def twins(request, rng):
    return Twins(rng, CASES[request.param])


def assert_close(found, expected, limit=1e-7):
    assert_allclose(found, expected, rtol=0, atol=limit)


def pose(twins, position):
    return {"position": position, "rotation": twins.rng.normal(size=4), "scale": [0.5] * 3}


def other(twins, shape, position, **fields):
    twins.both("update", upsert=[{"id": OTHER, "shape": shape} | pose(twins, position) | fields])


@pytest.mark.parametrize("twins", THICK, indirect=True)
@pytest.mark.parametrize("inside", ["skip", "exit"])
def test_rays(twins, inside):
    origins = np.vstack((twins.near(200, 2), twins.on_cores(100)))
    rays = {"origins": origins, "directions": twins.near(300, 0.1) - origins}
    whole, apart = twins.both("raycast", **rays, inside=inside, backfaces=False)
    assert (apart.ids >= 0).sum() > 100
    assert_array_equal(whole.triangles, apart.ids)
    assert_close(whole.distances, apart.distances)
    assert_close(whole.normals, apart.normals, 1e-5)


@pytest.mark.parametrize("twins", ["bare points", "hairlines"], indirect=True)
def test_only_a_ray_straight_at_it_hits_what_has_no_radius(twins):
    targets, ways = twins.on_cores(100), turns(twins.rng, 100)
    rays = {"origins": targets - 5 * ways[:, 0], "directions": ways[:, 0]}
    hits = twins.whole.raycast(**rays)
    assert_close(hits.points, targets)
    assert_close(hits.normals, -ways[:, 0])
    rays["origins"] += 1e-6 * ways[:, 1]
    assert (twins.whole.raycast(**rays).ids == -1).all()


@pytest.mark.parametrize("signed", [False, True])
def test_nearest(twins, signed):
    points = np.vstack((twins.near(100, 1), twins.near(100, 0.05)))
    whole, apart = twins.both("nearest_many", points=points, signed=signed)
    assert (apart.distances <= 0).any() == (twins.case.radius > 0)
    assert_close(whole.distances, apart.distances, 1e-6)
    assert_close(whole.points, apart.points, 1e-3)


@pytest.mark.parametrize("margin", [0, 0.1])
def test_overlaps(twins, margin):
    twins.both("put_mesh", name="tuft", **TUFT)
    for shape in (*PROBES.values(), {"type": "mesh", "mesh": "tuft"}):
        poses = {"positions": twins.near(150, 0.8), "rotations": twins.rng.normal(size=(150, 4))}
        whole, apart = twins.both("overlap_many", shape=shape, margin=margin, **poses)
        assert_array_equal(whole.rows, np.unique(apart.rows))
    assert 0 < len(whole.rows) < 150


def test_a_solid_mesh_holds_pieces_that_do_not_touch_its_surface(twins):
    held = 0
    for mesh in (block(-3.5, 3.5), torus(2, 1.6, 12, 6)):
        twins.both("put_mesh", name="solid", **mesh)
        fields = {"positions": twins.near(300, 1.5), "rotations": twins.rng.normal(size=(300, 4))}
        solid = {"type": "mesh", "mesh": "solid"}
        whole, apart = twins.both("overlap_many", shape=solid, **fields)
        assert_array_equal(whole.rows, np.unique(apart.rows))
        skin = twins.whole.overlap_many(shape=solid | {"solid": False}, **fields)
        held += len(whole.rows) - len(skin.rows)
    assert held


def test_a_contact_frees_a_shape_from_every_piece(twins):
    alone = 0
    for shape in PROBES.values():
        for position in twins.near(6, 0.5):
            probe = {"shape": shape, "margin": 0.05} | pose(twins, position)
            whole, apart = twins.both("overlap", **probe, contacts=True)
            assert len(whole.ids) == min(len(apart.ids), 1)
            if not len(whole.ids):
                continue
            depth, deepest = whole.contacts.depths[0], apart.contacts.depths.max()
            if apart.contacts.exact.all():
                assert depth >= deepest - 1e-5
            if deepest < 0:
                assert depth == pytest.approx(deepest, abs=1e-6)
            alone += abs(depth - deepest) < 1e-5
            probe |= {"position": position - depth * whole.contacts.normals[0], "margin": 1e-4}
            after = twins.apart.overlap(**probe, contacts=True).contacts
            assert after.depths.max() == pytest.approx(0, abs=1e-4)
    assert alone


def test_sweeps(twins):
    twins.both("put_mesh", name="tuft", **TUFT)
    for shape in (*PROBES.values(), {"type": "mesh", "mesh": "tuft"}):
        positions, translations = twins.ways_in(25)
        moves = {"positions": positions, "translations": translations}
        whole, apart = twins.both(
            "sweep_many", shape=shape, rotations=twins.rng.normal(size=(25, 4)), **moves
        )
        assert (apart.ids >= 0).any()
        assert_array_equal(whole.triangles, apart.ids)
        assert_close(whole.times, apart.times)
        assert_close(whole.normals, apart.normals, 1e-3)


def test_turning_sweeps(twins):
    stops = 0
    for shape in (CONVEX["box"], SHAPES["plate"], SHAPES["mesh"]):
        for position, translation in zip(*twins.ways_in(5), strict=True):
            move = {"translation": translation, "end_rotation": twins.rng.normal(size=4)}
            whole, apart = twins.both("sweep", shape=shape, **pose(twins, position), **move)
            assert (whole.triangle, whole.time) == (apart.id, pytest.approx(apart.time, abs=1e-4))
            if apart.id is not None:
                assert_close(whole.normal, apart.normal, 0.02)
                stops += 1
    assert stops


@pytest.mark.parametrize("turning", [False, True])
def test_a_fast_object_is_met_at_the_same_time(twins, turning):
    met = 0
    for position, translation in zip(*twins.ways_in(4), strict=True):
        other(twins, CONVEX["box"], position, fast=True, sweep_rotation=turning)
        twins.both("tick")
        move = {"ids": [OTHER], "positions": [position + translation]}
        move["rotations"] = twins.rng.normal(size=(1, 4))
        whole, apart = twins.both("tick", update={"move": move}, contacts=True)
        assert len(whole.pairs) == min(len(apart.pairs), 1)
        if len(whole.pairs):
            assert whole.contacts.times[0] == pytest.approx(apart.contacts.times.min(), abs=1e-4)
            met += 1
    assert met


def test_a_fast_mesh_has_a_row_for_each_ball_that_it_meets():
    world = world_of(vertices=[[0, 0, 0], [1.2, -0.3, 0], [-9, -9, -9]], radius=0.25)
    world.put_mesh("crate", **block(-1, 1))
    crate = {"id": OTHER, "shape": MODEL | {"mesh": "crate"}, "position": [0, 2, 0], "fast": True}
    world.tick(update={"upsert": [crate]})
    fall = {"move": {"ids": [OTHER], "positions": [[0, 0, 0]]}}
    contacts = world.tick(update=fall, contacts=True, max_contacts=4).contacts
    assert_close(contacts.times, [0.375, 0.575], 1e-5)
    assert_close(contacts.normals, [[0, 1, 0], [-0.8, 0.6, 0]], 1e-3)


def test_walks(twins):
    blocked = 0
    for start, way in zip(*twins.ways_in(8), strict=True):
        position = start
        other(twins, CONVEX["capsule"], position)
        for translation in (way * 0.6, *[way / 30] * 4):  # a long way is gathered differently
            whole, apart = twins.both(
                "update", walk={"ids": [OTHER], "translations": [translation]}
            )
            assert_close(whole.walked.positions, apart.walked.positions, 1e-3)
            blocked += norm(whole.walked.positions[0] - position - translation) > 0.01
            position = apart.walked.positions[0]
            twins.both("update", move={"ids": [OTHER], "positions": [position]})
    assert blocked


def test_clashes(twins):
    twins.both("put_mesh", name="tuft", **TUFT | {"radius": 0.4})
    shapes = [*PROBES.values(), SHAPES["mesh"] | {"solid": False}, MODEL | {"mesh": "tuft"}]
    clashes = 0
    for shape in shapes:
        for position in twins.near(3, 0.2):
            other(twins, shape, position)
            whole, apart = twins.both("collisions", tolerance=0.02)
            depths = [found.clashes.depths.max(initial=0.02) for found in (whole, apart)]
            assert depths[0] == pytest.approx(depths[1], rel=0.02)
            clashes += len(whole.pairs)
    assert clashes


def test_selections(twins):
    camera = {"position": np.add(twins.centre, [0, 0, 9]), "target": twins.centre, "fov_y": 60}
    view = {"camera": camera, "viewport": {"width": 200, "height": 200}}
    outcomes = set()
    for _ in range(40):
        corners = twins.rng.uniform(0, 90, 2), twins.rng.uniform(40, 300, 2)
        rect = dict(zip(("x", "y", "width", "height"), np.ravel(corners), strict=True))
        whole, apart = twins.both("select", **view, rect=rect)
        assert len(whole.ids) == min(len(apart.ids), 1)
        whole, apart = twins.both("select", **view, rect=rect, mode="enclosed")
        assert len(whole.ids) == (len(apart.ids) == twins.case.count)
        outcomes.add(len(whole.ids))
    assert outcomes == {0, 1}


def reach_of(twins, volume, directions):
    """How far a volume goes along some directions, as a wide, flat wall finds when it comes."""
    twins.whole.update(patch=[{"id": WHOLE, "volume": volume}])
    found = []
    for way in directions:
        frame = np.linalg.svd(way[None])[2]
        wall = {"type": "hull", "points": 20 * np.vstack((frame[1:], -frame[1:]))}
        swept = twins.whole.sweep(
            shape=wall, position=twins.centre + 9 * way, translation=-18 * way
        )
        found.append(9 - 18 * swept.time)
    return np.array(found)


def test_volumes_hold_every_piece(twins):
    axes, ways = np.vstack((np.eye(3), -np.eye(3))), turns(twins.rng, 12)[:, 0]
    assert_close(reach_of(twins, "aabb", axes), twins.reach(axes), 1e-6)
    assert_close(reach_of(twins, "hull", ways), twins.reach(ways), 1e-6)
    for volume in ("obb", "sphere"):
        spare = reach_of(twins, volume, ways) - twins.reach(ways)
        assert -1e-6 < spare.min() <= spare.max() < 3


@pytest.mark.parametrize("twins", THICK, indirect=True)
def test_a_ray_meets_a_hull_volume_where_it_is_rounded(twins):
    twins.whole.update(patch=[{"id": WHOLE, "volume": "hull"}])
    origins, directions = twins.ways_in(100)
    for starts, inside, side in ((origins, "skip", 1), (twins.on_cores(100), "exit", -1)):
        hits = twins.whole.raycast(origins=starts, directions=directions, inside=inside)
        is_hit = hits.ids == WHOLE
        assert is_hit.sum() > 70
        points, outwards = hits.points[is_hit], side * hits.normals[is_hit]
        assert_close(((points - twins.centre) * outwards).sum(axis=1), twins.reach(outwards), 1e-6)
        assert_close(twins.whole.nearest_many(points=points).distances, 0, 1e-6)
        missed = {"positions": starts[~is_hit], "translations": directions[~is_hit]}
        assert (
            twins.whole.sweep_many(shape=SHAPES["point"] | {"points": [[0, 0, 0]]}, **missed).ids
            == -1
        ).all()
