"""The `poses` operation, against scipy's rotations and the oracle's solids."""

import numpy as np
import pytest
from oracle.forms import norm
from oracle.meshes import STOCK
from oracle.solids import place
from scipy.spatial.transform import Rotation

import hitgrid

from .couples import SHAPES, add, assert_small, bases, matrices, stocked_world
from .test_volumes import DIRECTIONS, heights


def test_matrices_are_scale_then_rotation_then_position_in_id_order(rng):
    world, ids = hitgrid.World(), ["b", 7, "a", 3, "gone"]
    positions, rotations = rng.normal(size=(5, 3)) + 1e9, rng.normal(size=(5, 4))
    scales = rng.uniform(0.5, 2, (5, 3)) * rng.choice([-1, 1], (5, 3))
    columns = {"positions": positions, "rotations": rotations, "scales": scales}
    world.update(spawn=[{"shape": SHAPES["box"], "ids": ids} | columns])
    expected = matrices(Rotation.from_quat(rotations).as_matrix() * scales[:, None], positions)
    expected[1] = matrices(np.triu(np.ones((1, 3, 3))), 2)
    world.update(remove=["gone"], patch=[{"id": 7, "matrix": expected[1].tolist()}])

    poses = world.poses()
    assert (poses.ids.tolist(), poses.version, poses.volumes) == ([3, 7, "a", "b"], 2, None)
    assert_small(poses.matrices - expected[[3, 1, 2, 0]], 1e-14)
    part = world.poses(limit=3, volumes=True)
    assert (part.ids.tolist(), part.objects, len(part.volumes.radii)) == ([3, 7, "a"], 4, 3)
    assert hitgrid.World().poses(volumes=True).volumes.boxes.shape == (0, 16)


def reaches(volumes, row):
    """How far each of an object's three volumes reaches along each direction."""
    box, centre = volumes.boxes[row].reshape(4, 4)[:, :3], DIRECTIONS @ volumes.centres[row]
    return {
        "sphere": centre + volumes.radii[row],
        "aabb": centre + abs(DIRECTIONS) @ volumes.half_extents[row],
        "obb": DIRECTIONS @ box[3] + abs(DIRECTIONS @ box[:3].T).sum(axis=1),
    }


@pytest.mark.parametrize("name", SHAPES)
def test_each_volume_holds_its_object(rng, name):
    world, linears, positions = stocked_world(), bases(rng, 12), rng.normal(size=(12, 3))
    add(world, np.arange(12), SHAPES[name], linears, positions)
    volumes = world.poses(volumes=True).volumes
    for row, linear in enumerate(linears):
        points = place(SHAPES[name], linear, 0, STOCK).farthest(DIRECTIONS)
        exact = (DIRECTIONS @ (points + positions[row]).T).max(axis=1)
        for reach in reaches(volumes, row).values():
            assert -1e-9 < (reach - exact).min() <= (reach - exact).max() < 4 * norm(points).max()


@pytest.mark.parametrize("volume", ["sphere", "aabb", "obb"])
@pytest.mark.parametrize("name", ["capsule", "mesh"])
def test_a_volume_that_stands_in_is_the_one_that_collides(rng, name, volume):
    for linear in bases(rng, 4):
        world = stocked_world()
        collides = heights(SHAPES[name], linear, volume, world=world)
        assert_small(reaches(world.poses(volumes=True).volumes, 0)[volume] - collides, 1e-7)
