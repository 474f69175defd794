"""With `max_contacts` above 1, a swept pair with a mesh has a row for each surface it meets."""

from itertools import combinations

import numpy as np
import pytest
from oracle.forms import unit
from oracle.meshes import block, joined, torus
from oracle.solids import place
from scipy.spatial.transform import Rotation

import hitgrid

from .turns import about

HALF = np.array([0.3, 0.2, 0.25])
SHAPES = {
    "sphere": {"type": "sphere", "radius": 0.2},
    "box": {"type": "box", "half_extents": HALF},
    "capsule": {"type": "capsule", "radius": 0.15, "half_height": 0.2},
    "cylinder": {"type": "cylinder", "radius": 0.2, "half_height": 0.25},
    "hull": {"type": "hull", "points": block(-HALF, HALF)["vertices"][:7]},
    "mesh": {"type": "mesh", "mesh": "crate"},
}
CRATE = {"crate": block(-HALF, HALF)}
LEVEL = {"type": "mesh", "mesh": "level"}


def plane(normal, offset, cuts=16):
    """A square of side 16, finely cut, where `normal . x = offset`."""
    i, j = np.indices((cuts + 1, cuts + 1)).reshape(2, -1)
    u = unit(np.cross(normal, [0.1, 0.2, 1]))
    corners = np.outer(i / cuts - 0.5, u) + np.outer(j / cuts - 0.5, np.cross(normal, u))
    a, n = np.flatnonzero((i < cuts) & (j < cuts)), cuts + 1
    triangles = np.column_stack((a, a + 1, a + n, a + n, a + 1, a + n + 1)).reshape(-1, 3)
    return {"vertices": 16 * corners + offset * np.array(normal), "triangles": triangles}


def rows_of(level, mover, move, most=8, is_first=False, origin=0.0):
    """The contacts of a tick, with normals that point at the mover."""
    world, (own, other) = hitgrid.World(), (1, 2) if is_first else (2, 1)
    world.put_mesh("level", **level)
    world.put_mesh("crate", **CRATE["crate"])
    scenery = {"id": other, "shape": LEVEL, "position": np.zeros(3) + origin}
    world.update(upsert=[scenery, {"id": own, "fast": True, "sweep_rotation": True} | mover])
    found = world.tick(update={"patch": [{"id": own} | move]}, contacts=True, max_contacts=most)
    found.contacts.normals *= own - other
    return found.contacts


def check_planes(rng, shape, turns, origin):
    """A shape goes right through three planes of one mesh, each at a time that sampling tells."""
    way, start = 6 * unit(rng.normal(size=3)), Rotation.random(rng=rng)
    spin = turns * rng.normal(0, 0.5, 3)
    while True:
        normals = unit(rng.normal(0, 0.5, (3, 3)) - unit(way))
        if (normals @ way < -2).all() and all(a @ b < 0.98 for a, b in combinations(normals, 2)):
            break
    offsets, times = normals @ way * rng.uniform(0.3, 0.8, 3), np.linspace(0, 1, 2001)
    axes = (Rotation.from_rotvec(np.outer(times, spin)) * start).as_matrix()
    solid = place(shape, np.eye(3), 0.0, CRATE)
    gaps = np.outer(times, normals @ way) - offsets - solid.support(-normals @ axes)
    met = times[(gaps <= 0).argmax(axis=0)]
    found = rows_of(
        joined(*map(plane, normals, offsets)),
        {"shape": shape, "position": np.full(3, origin), "rotation": start.as_quat()},
        {"position": origin + way, "rotation": (Rotation.from_rotvec(spin) * start).as_quat()},
        is_first=rng.random() < 0.5,
        origin=origin,
    )
    order = (found.normals @ normals.T).argmax(axis=1)
    assert sorted(order) == [0, 1, 2]
    assert (np.diff(found.times) >= 0).all()
    np.testing.assert_allclose(found.times, met[order], atol=1e-3)
    np.testing.assert_allclose(found.normals, normals[order], atol=1e-3)
    heights = ((found.points - origin) * normals[order]).sum(axis=1)
    np.testing.assert_allclose([heights - offsets[order], found.depths], 0, atol=1e-5)
    assert found.rows.tolist() == [0, 0, 0]
    assert found.exact.all() or shape["type"] == "mesh"


@pytest.mark.parametrize("turns", [False, True])
@pytest.mark.parametrize("name", SHAPES)
def test_each_plane_that_is_crossed_has_one_row(name, turns):
    rng = np.random.default_rng(5)
    for origin in (0.0, 0.0, 0.0, 1e4):
        check_planes(rng, SHAPES[name], turns, origin)


@pytest.mark.parametrize("name", ["sphere", "box", "mesh"])
@pytest.mark.parametrize("sunk", [0, 0.003])
def test_a_floor_that_is_touched_all_along_does_not_hide_a_wall(name, sunk):
    level, height = joined(plane([0, 1, 0], 0), plane([-1, 0, 0], -2)), 0.2 - sunk
    mover, move = {"shape": SHAPES[name], "position": [0, height, 0]}, {"position": [4, height, 0]}
    found = rows_of(level, mover, move)
    reach = 0.2 if name == "sphere" else 0.3
    np.testing.assert_allclose(found.times, [0, (2 - reach) / 4], atol=1e-8)
    np.testing.assert_allclose(found.normals, [[0, 1, 0], [-1, 0, 0]], atol=1e-5)
    np.testing.assert_allclose(found.depths[0], sunk, atol=1e-5)
    alone = rows_of(level, mover, move, most=1)
    assert (alone.times.tolist(), alone.rows) == ([0], None)


@pytest.mark.parametrize("name", SHAPES)
def test_a_face_that_only_leads_out_of_a_solid_has_no_row(name):
    found = rows_of(
        block((1, -3, -3), (9, 3, 3)), {"shape": SHAPES[name]}, {"position": [6, 6, 0.4]}
    )
    np.testing.assert_allclose(found.normals, [[-1, 0, 0]], atol=1e-5)


def test_a_face_that_turns_as_it_is_crossed_is_still_one_surface():
    world = hitgrid.World()
    world.put_mesh("level", **plane([0, 1, 0], 0, cuts=64))
    door = {"id": 1, "shape": LEVEL, "fast": True, "sweep_rotation": True}
    ball = {"id": 2, "shape": {"type": "sphere", "radius": 1}, "position": [3, 3, 0]}
    world.update(upsert=[door, ball])
    swing = {"patch": [{"id": 1, "rotation": about("z", 90)}]}
    times = world.tick(update=swing, contacts=True, max_contacts=8).contacts.times
    np.testing.assert_allclose(90 * times, [45 - np.degrees(np.arcsin(18**-0.5))])


def test_rows_stop_at_the_limit_and_are_never_alike():
    ring, ball = torus(2, 0.5, 48, 24), {"shape": SHAPES["sphere"], "position": [-3, 0.6, 1.9]}
    every = rows_of(ring, ball, {"position": [3, 0.6, 1.9]})
    assert len(every.times) > 2
    assert all(a @ b < np.cos(np.radians(5)) for a, b in combinations(every.normals, 2))
    two = rows_of(ring, ball, {"position": [3, 0.6, 1.9]}, most=2)
    assert two.times.tolist() == every.times[:2].tolist()
