"""Bounding volumes, measured from outside: by how far they are from a distant wall."""

import numpy as np
import pytest
from oracle.forms import norm, unit
from oracle.meshes import STOCK, block, torus
from oracle.solids import place
from scipy.optimize import minimize

from .couples import SHAPES, add, assert_small, bases, matrices, stocked_world, turns

DIRECTIONS = np.vstack(
    [np.eye(3), -np.eye(3), unit(np.random.default_rng(0).normal(size=(200, 3)))]
)


def heights(shape, linear, volume, directions=DIRECTIONS, world=None):
    """How far an object reaches along each direction."""
    world = world or stocked_world()
    add(world, [0], shape, linear[None], 0, volume=volume)
    return measured(world, directions)


def measured(world, directions=DIRECTIONS):
    frames = np.linalg.svd(directions[:, None])[2].mT * (1, 100, 100)
    wall = {"type": "box", "half_extents": [1, 1, 1]}
    add(world, np.arange(len(directions)) + 1, wall, frames, 51 * directions, group=1)
    return 50 + world.collisions(margin=100, contacts=True).contacts.depths


def smallest_radius(points):
    room = {"type": "ineq", "fun": lambda x: x[3] - norm(points - x[:3])}
    best = minimize(lambda x: x[3], [0.01, 0.02, 0.03, 9], constraints=room, method="SLSQP")
    return max(best.fun, 0)


@pytest.mark.parametrize("name", SHAPES)
def test_volumes_hold_the_shape_and_are_tight(rng, name):
    for linear in bases(rng, 10):
        solid = place(SHAPES[name], linear, 0, STOCK)
        exact = solid.support(DIRECTIONS)
        found = {v: heights(SHAPES[name], linear, v) for v in ("sphere", "aabb", "obb", "hull")}
        assert min((reach - exact).min() for reach in found.values()) > -1e-8
        assert_small(found["hull"] - exact, 1e-8)
        low, high = solid.bounds
        box = np.maximum(DIRECTIONS * low, DIRECTIONS * high).sum(axis=1)
        assert_small(found["aabb"] - box, 1e-8)
        radius = (found["sphere"][0] + found["sphere"][3]) / 2
        assert radius <= 1.05 * smallest_radius(solid.farthest(DIRECTIONS)) + 1e-5


@pytest.mark.parametrize("kind", ["hull", "mesh"])
@pytest.mark.parametrize("half", [(4, 0.5, 0.1), (1, 1, 1), (3, 1, 1), (2, 1, 0)])
def test_an_oriented_box_finds_a_model_that_lies_askew(rng, kind, half):
    for turn, linear in zip(turns(rng, 3), bases(rng, 3), strict=True):
        world, mesh = stocked_world(), block(-1, 1)
        points = mesh["vertices"] * half @ turn + (1, 2, 3)
        world.put_mesh("plank", vertices=points, triangles=mesh["triangles"])
        shape = {"type": kind} | ({"points": points} if kind == "hull" else {"mesh": "plank"})
        exact = (DIRECTIONS @ linear @ points.T).max(axis=1)
        assert_small(heights(shape, linear, "obb", world=world) - exact, 1e-7)


@pytest.mark.parametrize("volume", ["sphere", "aabb", "obb", "hull"])
def test_a_volume_follows_a_turn_a_patch_and_a_new_mesh(rng, volume):
    world, (before, after) = stocked_world(), bases(rng, 2)
    add(world, [0], {"type": "mesh", "mesh": "hollow"}, before[None], 0)
    world.update(patch=[{"id": 0, "volume": volume}])
    measured(world)
    world.update(move={"ids": [0], "matrices": matrices(after[None], 0)})
    assert_small(measured(world) - heights({"type": "mesh", "mesh": "hollow"}, after, volume), 1e-9)
    world.put_mesh("hollow", **STOCK["dart"])
    assert_small(measured(world) - heights(SHAPES["mesh"], after, volume), 1e-9)


@pytest.mark.parametrize(
    ("volume", "distance"), [("exact", np.inf), ("hull", 4.5), ("aabb", 4.5), ("obb", 4.5)]
)
def test_a_ray_meets_the_volume_that_covers_a_hole(volume, distance):
    world = stocked_world()
    world.put_mesh("ring", **torus())
    world.update(upsert=[{"id": 1, "shape": {"type": "mesh", "mesh": "ring"}, "volume": volume}])
    hits = world.raycast(origins=[[0, 5, 0]], directions=[[0, -1, 0]])
    assert (hits.distances[0], hits.triangles[0]) == (pytest.approx(distance), -1)
