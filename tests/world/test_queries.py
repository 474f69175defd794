"""Picks, rays and nearest objects, by example."""

import numpy as np
import pytest

import hitgrid

from .examples import VIEW, box, cast, pick_centre, sphere, world_of
from .scenes import SCENES, Play


def test_a_pick_describes_its_hit():
    world = world_of(sphere("dolphin", (0, 0, 10), 1.5, data={"name": "Flip"}))
    hit = pick_centre(world)
    assert (hit.id, hit.data, hit.triangle) == ("dolphin", {"name": "Flip"}, None)
    assert (*hit.point, *hit.normal, hit.distance) == pytest.approx((0, 0, 8.5, 0, 0, -1, 8.5))
    assert hit.version == world.info().version


@pytest.mark.parametrize(("x", "hit"), [(400, 1), (790, None), (-1, None)])
def test_a_pick_misses_beside_the_object_and_outside_the_viewport(x, hit):
    world = world_of(box(1, (50, 0, 10), (51, 1, 1)))  # reaches past the left of the view
    picked = world.pick(**VIEW, mouse={"x": x, "y": 300})
    assert (picked.id, picked.distance is None) == (hit, hit is None)


def test_a_pick_looks_between_near_and_far_and_measures_from_the_camera():
    world = world_of(sphere(1, (0, 0, 3)), sphere(2, (0, 0, 10)))

    def pick(**planes):
        return world.pick(**VIEW | {"camera": VIEW["camera"] | planes}, mouse={"x": 400, "y": 300})

    assert (pick(near=5).id, pick(near=5).distance) == (2, pytest.approx(9))
    assert pick(near=5, far=8.9).id is None


def test_a_pick_looks_through_what_is_not_pickable_and_a_ray_does_if_asked():
    world = world_of(sphere("glass", (0, 0, 5), pickable=False), sphere("fish", (0, 0, 10)))
    assert pick_centre(world).id == "fish"
    assert cast(world) == ("glass", 4)
    assert cast(world, pickable_only=True) == ("fish", 9)


def test_picking_can_be_switched_off_and_rays_go_on():
    world = world_of(sphere(1, (0, 0, 5)))
    world.configure(picking_enabled=False)
    assert (pick_centre(world).id, cast(world)) == (None, (1, 4))
    world.configure(picking_enabled=True)
    assert pick_centre(world).id == 1


def test_a_pick_takes_filters():
    world = world_of(*(sphere(key, (0, 0, 5 * key), layer=2**key) for key in (1, 2, 3)))
    assert pick_centre(world, exclude=[1, "unknown"]).id == 2
    assert pick_centre(world, mask=8).id == 3
    assert pick_centre(world, mask=0).id is None


@pytest.mark.parametrize("shape", [sphere, box])
def test_from_inside_a_shape_is_skipped_or_hit_on_the_way_out(shape):
    world = world_of(shape("room", scale=[20] * 3), sphere("beyond", (0, 0, 30)))
    assert pick_centre(world).id == "beyond"
    hit = pick_centre(world, inside="exit")
    assert (hit.id, (hit.distance, *hit.normal)) == ("room", pytest.approx((20, 0, 0, -1)))


@pytest.mark.parametrize(("low", "high"), [(9, 10), (10, "1"), ("B", "a")])
@pytest.mark.parametrize("static", [False, True])
def test_ties_go_to_the_lower_id(low, high, static):
    for first, second in [(low, high), (high, low)]:
        world = world_of(box(first, (0, 0, 5), static=static), box(second, (0, 0, 12), (8, 8, 8)))
        assert cast(world) == (low, 4)
        assert [hit.id for hit in world.nearest(point=[0, 0, 0]).hits] == [low]


def test_a_ray_that_grazes_a_face_or_an_edge_hits():
    world = world_of(box(1, (1, 0, 5)), box(2, (1, 11, 5)))
    assert (cast(world), cast(world, (0, 10, 0))) == ((1, 4), (2, 4))


def test_max_distance_is_euclidean_and_includes_its_end():
    world = world_of(box(1, (0, 0, 5)))
    assert cast(world, direction=(0, 0, 8), max_distance=4) == (1, 4)
    assert cast(world, direction=(0, 0, 8), max_distance=3.99) is None


def test_no_rays_give_empty_columns():
    hits = world_of(sphere(1)).raycast(origins=[], directions=[])
    assert (hits.ids.shape, hits.points.shape) == ((0,), (0, 3))


@pytest.mark.parametrize("lens", [{"fov_y": 50}, {"ortho_width": 14}])
def test_a_pick_is_pick_ray_and_then_raycast(lens):
    play = Play(SCENES["even"], 0)
    play.populate(150)
    world, viewport = play.twin.world, VIEW["viewport"]
    camera = {"position": [3, 4, -12], "target": [0, 0, 0], "near": 9, "far": 15} | lens
    picked = set()
    for x, y in play.rng.uniform(0, (800, 600), (100, 2)).tolist():
        mouse = {"x": x, "y": y}
        ray = hitgrid.pick_ray(camera, viewport, mouse)
        options = {"max_distance": ray.max_distance, "pickable_only": True}
        play.twin.raycast(np.array([ray.origin]), np.array([ray.direction]), **options)
        stepwise = cast(world, ray.origin, ray.direction, **options)
        hit = world.pick(camera=camera, viewport=viewport, mouse=mouse)
        whole = None if hit.id is None else (hit.id, pytest.approx(hit.distance - ray.offset))
        assert stepwise == whole
        picked.add(hit.id)
    assert None in picked
    assert len(picked) > 10


def test_nearest_measures_to_the_object_and_not_to_its_centre():
    world = world_of(sphere("pebble", (0, 5, 0)), box("floor", (900, -3, 0), (1000, 1, 1000)))
    floor, pebble = world.nearest(point=[0, 0, 0], k=5).hits
    assert (floor.id, pebble.id) == ("floor", "pebble")
    assert (floor.distance, *floor.point) == pytest.approx((2, 0, -2, 0))
    assert (pebble.distance, *pebble.point) == pytest.approx((4, 0, 4, 0))
