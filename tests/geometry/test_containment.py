"""What is inside a mesh, and how a body is pushed out of one."""

import numpy as np
import pytest
from oracle.meshes import block, flipped, joined, skin, torus, unwelded
from oracle.solids import place

import hitgrid

from .couples import CONVEX, add, bases, turns

MODEL = {"type": "mesh", "mesh": "model"}
SPECK = {"type": "sphere", "radius": 1e-3}
RING = torus(2, 0.5)


def voxels(filled):
    """The faces between filled and empty cells."""
    quads, padded = [], np.pad(filled, 1)
    for axis in range(3):
        u, v = np.delete(np.eye(3), axis, axis=0)
        for cell in np.argwhere(padded != np.roll(padded, 1, axis)) - 1:
            quads += [cell, cell + u, cell + v, cell + u, cell + u + v, cell + v]
    return {"vertices": np.array(quads), "triangles": np.arange(len(quads)).reshape(-1, 3)}


# Each has points that are inside it, and points that are not.
BODIES = {
    "ring": (RING, [(2, 0, 0), (0, 0, -2)], [(0, 0, 0), (-3, 0, 0), (1, 0, 0)]),
    "cavity": (
        joined(block(-3, 3), flipped(block(-2, 2))),
        [(2.5, 0, 0), (-2.5, 2, 2)],
        [(0, 0, 0)],
    ),
    "island in a cavity": (
        joined(block(-1, 1), block(-3, 3), flipped(block(-2, 2))),
        [(0, 0, 0), (-2.5, 0, 0)],
        [(1.5, 0, 0), (-1.5, 1, 1)],
    ),
    "overlapping blocks": (
        joined(block(0, 2), block(1, 3)),
        [(1.5, 1.5, 1.5), (0.5, 1, 1)],
        [(0.5, 2.5, 1)],
    ),
    "blocks that overlap from one corner": (
        joined(block(0, (4, 1, 2)), block(0, (1, 4, 1))),
        [(0.5, 0.5, 0.5), (3, 0.5, 0.5), (0.5, 3, 0.5)],
        [(2, 2, 0.5)],
    ),
    "blocks that overlap from one edge": (
        joined(block(0, (4, 1, 1)), block(0, (1, 4, 1))),
        [(0.5, 0.4, 0.5), (3, 0.5, 0.5), (0.5, 3, 0.5)],
        [(2, 2, 0.5)],
    ),
    "blocks that share a wall": (
        joined(block(0, 1), block((1, 0, 0), (2, 1, 1))),
        [(0.5, 0.5, 0.5), (1.5, 0.5, 0.5)],
        [(-1, 0.5, 0.5)],
    ),
    "spoke that ends within a rim": (
        joined(RING, block((-2, -0.1, -0.1), (2, 0.1, 0.1))),
        [(0, 0, 0), (1.8, 0, 0), (-1.8, 0, 0), (0, 0, 2)],
        [(0, 0, 1)],
    ),
    "peg that ends flush with a face": (
        joined(block(-2, 2), block((-1, -1, -1), (3, 1, 1)), block((-2, 1.2, 1.2), (0, 3, 1.8))),
        [(0, 0, 0), (2.5, 0, 0), (-1, 1.5, 1.5)],
        [(2.5, 1.5, 0)],
    ),
    "cavity that shares an edge with a notch": (
        voxels(np.isin(np.arange(27), (1, 13), invert=True).reshape(3, 3, 3)),
        [(0.5, 1.5, 1.5), (2.5, 2.5, 2.5)],
        [(1.5, 1.5, 1.5), (0.5, 0.5, 1.5)],
    ),
    "two-sided": (joined(block(-1, 1), flipped(block(-1, 1))), [(0, 0, 0)], [(-2, 0, 0)]),
    "open": (RING | {"triangles": RING["triangles"][1:]}, [], [(2, 0, 0), (-2, 0, 0)]),
}


def any_winding(mesh):
    turn = np.random.default_rng(0).random((len(mesh["triangles"]), 1)) < 0.5
    return mesh | {"triangles": np.where(turn, mesh["triangles"], mesh["triangles"][:, ::-1])}


def world_with(mesh, linear, **shape):
    world = hitgrid.World()
    world.put_mesh("model", **mesh)
    add(world, [0], MODEL | shape, linear[None], 0)
    return world


@pytest.mark.parametrize("saved", [dict, flipped, unwelded, any_winding])
@pytest.mark.parametrize("name", BODIES)
def test_what_a_mesh_holds(rng, name, saved):
    mesh, inside, outside = BODIES[name]
    points, ids = np.array(inside + outside, float), np.arange(len(inside + outside)) + 1
    for linear, turn in zip(bases(rng, 3), (np.eye(3), *turns(rng, 2)), strict=True):
        baked = saved(mesh | {"vertices": mesh["vertices"] @ turn.T})
        for solid in (True, False):
            world = world_with(baked, linear, solid=solid)
            places = points @ (linear @ turn).T
            held = [world.nearest(point=point).hits[0].distance == 0 for point in places]
            assert held == (solid & (ids <= len(inside))).tolist()
            world.update(spawn=[{"shape": SPECK, "ids": ids, "positions": places}])
            assert world.tick().pairs.tolist() == [[0, key] for key in ids[held]]


def test_a_random_pile_of_blocks_is_their_union(rng):
    """Blocks on a lattice share corners, edges and faces in every way. None is within another."""
    for _ in range(30):
        lows = np.unique(rng.integers(3, size=(6, 3)), axis=0)
        side = rng.choice([1, 2])
        world = world_with(joined(*(block(low, low + side) for low in lows)), np.eye(3))
        points = np.indices((4, 4, 4)).reshape(3, -1).T + 0.5
        world.update(spawn=[{"shape": SPECK, "ids": np.arange(64) + 1, "positions": points}])
        held = ((points[:, None] > lows) & (points[:, None] < lows + side)).all(axis=2).any(axis=1)
        assert (world.tick().pairs[:, 1] - 1).tolist() == np.flatnonzero(held).tolist(), (
            side,
            lows,
        )


@pytest.mark.parametrize("share", [0.3, 0.6, 0.8, 0.9])
def test_a_voxel_model_holds_its_filled_cells(rng, share):
    for _ in range(5):
        filled = rng.random((6, 6, 6)) < share
        world, points = world_with(voxels(filled), np.eye(3)), np.argwhere(filled | True) + 0.5
        world.update(spawn=[{"shape": SPECK, "ids": np.arange(216) + 1, "positions": points}])
        assert (world.tick().pairs[:, 1] - 1).tolist() == np.flatnonzero(filled).tolist()


@pytest.mark.parametrize("outer", [*CONVEX, "mesh"])
@pytest.mark.parametrize("part", range(3))
def test_any_one_part_may_be_the_one_inside(outer, part):
    world = world_with(joined(*(block(x - 0.02, x + 0.02) for x in (0, 9, 18))), np.eye(3))
    world.put_mesh("crate", **block(-1, 1))
    shape = CONVEX.get(outer, {"type": "mesh", "mesh": "crate"})
    world.update(upsert=[{"id": 1, "shape": shape, "position": [9 * part] * 3}])
    found = world.collisions(contacts=True)
    assert found.pairs.tolist() == [[0, 1]]
    assert 0 < found.contacts.depths[0] < 1.3  # none of them reaches farther than this
    assert abs(found.contacts.points[0] - 9 * part).max() < 1


@pytest.mark.parametrize("name", [*CONVEX, "mesh"])
@pytest.mark.parametrize("floor", ["slab", "sheet"])
@pytest.mark.parametrize("floor_id", [0, 999])
def test_bodies_sunk_into_a_tiled_floor_are_pushed_up(rng, name, floor, floor_id):
    count, shape = 100, CONVEX.get(name, {"type": "mesh", "mesh": "rock"})
    i, j = np.indices((100, 100)).reshape(2, -1)
    corner = (101 * i + j)[:, None]
    sheet = {
        "vertices": np.insert(np.indices((101, 101)).reshape(2, -1).T / 2, 1, 0, axis=1),
        "triangles": np.add(corner, (0, 1, 101, 1, 102, 101)).reshape(-1, 3),
    }
    world, rock = hitgrid.World(), skin(CONVEX["hull"]["points"])
    world.put_mesh("model", **sheet if floor == "sheet" else block((0, -9, 0), (50, 0, 50)))
    world.put_mesh("rock", **rock)
    world.update(upsert=[{"id": floor_id, "shape": MODEL}])
    linear, sunk = turns(rng, count), rng.uniform(0.001, 0.15, count)
    heights = place(shape, linear, 0, {"rock": rock}).support(np.array([0.0, -1, 0])) - sunk
    spots = 4.0 * np.indices((10, 10)).reshape(2, -1).T + rng.uniform(5, 5.5, (count, 2))
    add(world, np.arange(count) + 1, shape, linear, np.insert(spots, 1, heights, axis=1))
    contacts = world.collisions(contacts=True).contacts
    assert (contacts.normals[:, 1] * (-1 if floor_id else 1)).min() > 0.9
    assert contacts.depths == pytest.approx(sunk, rel=0.2)
    assert abs(contacts.points[:, 1]).max() < 0.15
