"""The contacts of two meshes that have only just met, against those of their convex parts."""

from itertools import product

import numpy as np
import pytest
from oracle.meshes import block, joined, skin
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import hitgrid

CUBE = block(-1, 1)
PARTS = {
    "cube": [CUBE],
    "stone": [skin(np.random.default_rng(0).normal(size=(30, 3)) * 0.6)],
    # Long slanted triangles, whose bounds hold much that they do not touch.
    "vee": [
        skin(CUBE["vertices"] @ [[0.2, 0, 0], [x, 2, 0], [0, 0, 1]] + [1.2 * x, 0, 0])
        for x in (-1.5, 1.5)
    ],
}


def mesh(name):
    return {"type": "mesh", "mesh": name}


def stocked():
    world = hitgrid.World()
    for name, parts in PARTS.items():
        world.put_mesh(name, **joined(*parts))
    return world


def shoot(world, target, shot):
    upsert = [{"id": 1} | target, {"id": 2, "fast": True} | shot]
    return world.tick(update={"upsert": upsert}, dt=1, contacts=True).contacts


def first_touches(target, shot, count):
    """Poses of a shot, and how it first meets the hulls of the target's parts."""
    rng, hulls = np.random.default_rng(1), hitgrid.World()
    shapes = [{"type": "hull", "points": part["vertices"]} for part in PARTS[target]]
    hulls.update(upsert=[{"id": key, "shape": shape} for key, shape in enumerate(shapes)])
    shape = {"type": "hull", "points": PARTS[shot][0]["vertices"]}
    for _ in range(count):
        way = Rotation.random(rng=rng).apply([20, 0, 0])
        pose = {"position": rng.uniform(-0.6, 0.6, 3) - way / 2, "rotation": rng.normal(size=4)}
        hit = hulls.sweep(shape=shape, translation=way, **pose)
        if hit.id is not None:
            yield {"shape": mesh(shot)} | pose, way, hit


def test_a_corner_meets_a_corner():
    """Any plane that parts the two there is right."""
    shot = {"position": [-5, 2, 2], "rotation": [2, 1, 2, 2], "velocity": [10, 0, 0]}
    world, corners = hitgrid.World(), np.array(list(product([-1.0, 1.0], repeat=3)))
    world.put_mesh("cube", vertices=corners, triangles=ConvexHull(corners).simplices)  # ill wound
    contacts = shoot(world, {"shape": mesh("cube")}, {"shape": mesh("cube")} | shot)
    assert contacts.depths[0] == pytest.approx(0, abs=1e-9)
    assert [contacts.times[0], *contacts.points[0]] == pytest.approx([0.3, -1, 1, 1], abs=1e-6)
    normal = contacts.normals[0]
    arrived = Rotation.from_quat(shot["rotation"]).apply(corners) + np.array([-2, 2, 2])
    assert np.linalg.norm(normal) == pytest.approx(1)
    assert (corners @ normal).max() == pytest.approx((arrived @ normal).min(), abs=1e-6)


@pytest.mark.parametrize(
    ("target", "shot"), [("cube", "cube"), ("stone", "cube"), ("vee", "stone")]
)
class TestRandomMeetings:
    def test_a_swept_pair_has_the_contact_of_its_first_touch(self, target, shot):
        world, touches = stocked(), list(first_touches(target, shot, 160))
        assert len(touches) > 100
        for fields, way, hit in touches:
            contacts = shoot(world, {"shape": mesh(target)}, fields | {"velocity": way})
            assert contacts.times[0] == pytest.approx(hit.time, abs=1e-8)
            assert contacts.depths[0] == pytest.approx(0, abs=1e-8)
            assert contacts.normals[0] == pytest.approx(hit.normal, abs=1e-5)
            assert contacts.points[0] == pytest.approx(hit.point, abs=1e-4)

    @pytest.mark.parametrize("depth", [0, 1e-9, 1e-6, 1e-4])
    def test_a_pair_at_rest_is_as_deep_as_it_was_pushed(self, target, shot, depth):
        world = stocked()
        for fields, way, hit in first_touches(target, shot, 80):
            place = fields["position"] + hit.time * way - depth * np.array(hit.normal)
            contacts = shoot(world, {"shape": mesh(target)}, fields | {"position": place})
            assert contacts.depths[0] == pytest.approx(depth, abs=1e-8)
            assert contacts.normals[0] == pytest.approx(hit.normal, abs=1e-5)


@pytest.mark.parametrize("shape", [mesh("cube"), {"type": "box", "half_extents": [1, 1, 1]}])
@pytest.mark.parametrize("aside", [(0, 0), (0.5, 0), (0, 1), (-1, 1.5)])
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("side", [-1, 1])
def test_faces_that_meet_flush(shape, aside, axis, side):
    normal, place = side * np.eye(3)[axis], np.roll([2 * side, *aside], axis)
    for start, way in [(place + 5 * normal, -10 * normal), (place, 0 * normal)]:
        shot = {"shape": shape, "position": start, "velocity": way}
        contacts = shoot(stocked(), {"shape": mesh("cube")}, shot)
        assert contacts.depths[0] == pytest.approx(0, abs=1e-9)
        assert contacts.normals[0] == pytest.approx(normal)


def test_a_mesh_that_stands_in_a_corner_is_not_in_it():
    world = stocked()
    world.put_mesh("room", **joined(block((-5, -2, -5), (5, -1, 5)), block((1, -3, -4), (2, 5, 4))))
    contacts = shoot(world, {"shape": mesh("room")}, {"shape": mesh("cube")})
    assert contacts.depths[0] == pytest.approx(0, abs=1e-9)
    assert contacts.normals[0] @ [-1, 1, 0] == pytest.approx(1)


@pytest.mark.parametrize(("x", "size"), [(1.5, 1), (1, 1), (0.5, 1), (0.95, 0.1), (1.05, 0.1)])
def test_an_overlap_is_no_mere_touch_and_is_pushed_outwards(x, size):
    shot = {"shape": mesh("cube"), "position": [x, 0, 0], "scale": [size] * 3}
    contacts = shoot(stocked(), {"shape": mesh("cube")}, shot)
    assert contacts.depths[0] * contacts.normals[0] == pytest.approx([1 + size - x, 0, 0])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("margin", [0, 0.25])
def test_a_cube_that_slides_past_another_meets_it_only_within_the_margin(margin, seed):
    turn = Rotation.random(rng=np.random.default_rng(seed))
    cube = {"shape": mesh("cube"), "rotation": turn.as_quat()}
    for aside, (beyond, count) in product([0.5, 2], [(-1e-6, 1), (1e-6, 0)]):
        world = stocked()
        world.configure(margin=margin)
        start, way = turn.apply([[-5, 2 + margin + beyond, aside - 1e-6], [10, 0, 0]])
        times = shoot(world, cube, cube | {"position": start, "velocity": way}).times
        assert times.tolist() == pytest.approx([0.3] * count, abs=1e-4)
