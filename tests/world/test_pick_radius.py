"""A pick's `radius`: the nearest outline, however thin."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from oracle.forms import Ball, Capsule, Hull, norm, unit
from oracle.meshes import skin
from oracle.outlines import check_outline
from oracle.views import View
from scipy.spatial.transform import Rotation

import hitgrid

from .scenes import ALL_KINDS, Play, Scene

PORT = {"x": 0, "y": 0, "width": 200, "height": 200, "origin": "top-left"}
FLAT = {  # ten pixels to a unit, looking along -z
    "camera": {"position": [0, 0, 10], "target": [0, 0, 0], "ortho_height": 20},
    "viewport": PORT,
}
MIDDLE = {"x": 100, "y": 100}
CUBE = {"type": "box", "half_extents": [1, 1, 1]}
CORNERS = np.array(list(product((-1.0, 1), repeat=3)))
SEEDS = range(1)


def ball(radius):
    return {"type": "sphere", "radius": radius}


def world_of(*objects, **settings):
    world = hitgrid.World(**settings)
    world.update(upsert=[{"id": key} | fields for key, fields in enumerate(objects, 1)])
    return world


def view_of(rng, target):
    is_flat = rng.random() < 0.4
    view = View(
        position=target + rng.normal(0, 3, 3),
        target=target + rng.normal(0, 0.5, 3),
        lens={"ortho_height": 9.0} if is_flat else {"fov_y": 80},
        near=rng.choice([0, 0.1, 3]),
        far=[None, 5, 50][rng.integers(3)],
        viewport=PORT | {"width": 90, "height": 70},
    )
    return view, view.matrices if view.has_matrices and rng.random() < 0.5 else view.look_at


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("cuts", [0, 1, 3])
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_no_edge_is_drawn_nearer_than_the_hit(kind, cuts, seed):
    middle = np.array([1e6, 0, -1e6]) * (cuts == 1)
    scene = Scene(lambda rng: middle + rng.uniform(-2, 2, 3), kinds=(kind,), distorted=True)
    play, seen = Play(scene, [seed, cuts]), Counter()
    rng, twin = play.rng, play.twin
    twin.update(**play.spawn(2, pickable=True))
    twin.update(**play.spawn(2, pickable=True, volume="exact"))
    solids = {key: body.solid for key, body in twin.bodies.items()}
    while seen["near"] < 12:
        (view, camera), (x, y) = view_of(rng, middle), rng.uniform(0, (90, 70))
        normals, through = rng.normal(size=(cuts, 3)), list(solids.values())[rng.integers(2)].centre
        planes = np.column_stack([normals, rng.uniform(0, 0.5, cuts) - normals @ through])
        section = {"clip_planes": planes, "backfaces": bool(rng.random() < 0.7)}
        request = {"camera": camera, "viewport": view.viewport, "mouse": {"x": x, "y": y}}
        request |= section | {"caps": bool(cuts > 1 or rng.random() < 0.5)}
        if twin.world.pick(**request).id is None:
            picked = twin.world.pick(**request, radius=20)
            check_outline(view, solids, (x, y), 20, picked, **section)
            seen["near"] += picked.id is not None


@pytest.mark.parametrize("radius", [0, 0.002, 0.2])
@pytest.mark.parametrize("has_segments", [False, True])
def test_clouds_and_lines_have_the_outlines_of_their_pieces(has_segments, radius):
    rng, world = np.random.default_rng(1), hitgrid.World()
    points, segments = rng.uniform(-2, 2, (12, 3)), np.arange(12).reshape(-1, 2)
    world.put_mesh("m", vertices=points, segments=segments if has_segments else None, radius=radius)
    world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "m"}, "scale": [1, 1, 0.5]}])
    squash, pieces = np.diag([1, 1, 0.5]), {}
    for row, ends in enumerate(points[segments] if has_segments else points[:, None]):
        spine, centre = ends[-1] - ends[0], squash @ ends.mean(axis=0)
        if not radius:
            pieces[row] = Hull(centre, squash, ends - ends.mean(axis=0))
        elif has_segments:
            turn = Rotation.align_vectors([unit(spine)], [[0, 1, 0]])[0].as_matrix()
            pieces[row] = Capsule(centre, squash @ turn * radius, norm(spine) / 2 / radius)
        else:
            pieces[row] = Ball(centre, squash * radius)
    found = 0
    while found < 8:
        (view, camera), (x, y) = view_of(rng, np.zeros(3)), rng.uniform(0, (90, 70))
        request = {"camera": camera, "viewport": view.viewport, "mouse": {"x": x, "y": y}}
        if world.pick(**request).id is None:
            picked = world.pick(**request, radius=9)
            picked.id, found = picked.triangle, found + (picked.id is not None)
            check_outline(view, pieces, (x, y), 9, picked)


@pytest.mark.parametrize("domain_size", [None, 0.05, 30])
def test_among_many_specks_it_finds_the_one_that_projection_does(domain_size):
    rng, world = np.random.default_rng(2), hitgrid.World(domain_size=domain_size)
    points = np.vstack(
        [rng.uniform(-9, 9, (2500, 3)), rng.uniform(-9, 9, (500, 3)) - np.array([0, 0, 900])]
    )
    world.update(spawn=[{"shape": ball(1e-9), "ids": range(len(points)), "positions": points}])
    view = View(np.array([1.0, 2, 8]), np.zeros(3), {"fov_y": 60}, 0.1, None, PORT)
    pixels = view.pixels(points - view.position)
    is_seen = ((points - view.position) @ view.axes[2] > 0.1) & (abs(pixels - 100) < 100).all(
        axis=1
    )
    for x, y, radius in rng.uniform(0, (200, 200, 8), (150, 3)):
        gaps = np.where(is_seen, norm(pixels - (x, y)), np.inf)
        picked = world.pick(
            camera=view.look_at, viewport=PORT, mouse={"x": x, "y": y}, radius=radius
        )
        assert picked.id == (gaps.argmin() if gaps.min() <= radius else None)


def test_a_ball_is_hit_where_its_tangent_touches_it():
    world = world_of({"shape": ball(3), "position": [3.0, 0, -4]})
    tangent = np.tan(np.arctan2(3, 4) - np.arcsin(3 / 5))  # which is zero: straight ahead
    camera = {"position": [0, 0, 0], "target": [0, 0, -1], "fov_y": 90}
    click = {"camera": camera, "viewport": PORT, "mouse": {"x": 93 + 100 * tangent, "y": 100}}
    picked = world.pick(**click, radius=7.00001)
    assert (*picked.point, *picked.normal) == pytest.approx((0, 0, -4, -1, 0, 0), abs=1e-6)
    assert world.pick(**click, radius=6.99999).id is None


@pytest.mark.parametrize("is_mesh", [False, True])
def test_a_side_that_is_seen_edge_on_is_hit_at_the_front(is_mesh):
    world = hitgrid.World()
    world.put_mesh("cube", **skin(CORNERS))
    shape = {"type": "mesh", "mesh": "cube"} if is_mesh else CUBE
    world.update(upsert=[{"id": 1, "shape": shape, "position": [1.5, 0.1, 0]}])
    picked = world.pick(**FLAT, mouse=MIDDLE, radius=5)
    assert (*picked.point, picked.distance) == pytest.approx((0.5, 0, 1, 9))
    assert picked.normal == (0, 0, 1)


def test_equal_outlines_go_to_the_nearest_and_then_to_the_lowest_id():
    places = [[1.5, 0, -9], [-1.5, 0, 0], [1.5, 0, 0], [0, 1.6, 5]]
    world = world_of(*({"shape": CUBE, "position": place} for place in places))
    assert world.pick(**FLAT, mouse=MIDDLE, radius=9).id == 2
    assert [hit.id for hit in world.pick(**FLAT, mouse=MIDDLE, radius=9, max_hits=9).hits] == [
        2,
        3,
        1,
    ]


def test_a_shape_about_the_camera_is_not_offered():
    world = world_of({"shape": ball(99)}, {"shape": CUBE, "position": [1.5, 0, 0]})
    assert world.pick(**FLAT, mouse=MIDDLE, radius=9).id == 2
    assert world.pick(**FLAT, mouse=MIDDLE, radius=9, exclude=[2]).id is None


@pytest.mark.parametrize("is_mesh", [False, True])
def test_two_caps_meet_in_an_outline_that_is_on_no_face(is_mesh):
    world = hitgrid.World()
    world.put_mesh("cube", **skin(CORNERS))
    shape = {"type": "mesh", "mesh": "cube"} if is_mesh else CUBE
    world.update(upsert=[{"id": 1, "shape": shape, "scale": [5, 5, 5]}])
    wedge = {"clip_planes": [[1, 0, -1, -0.5], [1, 0, 1, -0.5]], "caps": True}
    picked = world.pick(**FLAT, mouse=MIDDLE, radius=6, **wedge)
    assert (picked.point, picked.cap, picked.triangle) == (pytest.approx((0.5, 0, 0)), True, None)
    assert picked.normal == pytest.approx(unit(np.array([-1, 0, 1])))


def test_it_sees_an_object_between_two_ticks():
    world = world_of({"shape": ball(0.001)}, history=2)
    world.tick()
    world.tick(update={"move": {"ids": [1], "positions": [[8, 0, 0]]}})
    assert world.pick(**FLAT, mouse=MIDDLE, radius=21, at_tick=1.25).point[0] == pytest.approx(
        1.999
    )
    assert world.pick(**FLAT, mouse=MIDDLE, radius=19, at_tick=1.25).id is None
