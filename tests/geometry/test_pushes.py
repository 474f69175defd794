"""The one contact of a shape and a mesh frees the shape, and no shorter push does."""

from dataclasses import replace

import numpy as np
import pytest
from oracle.forms import norm, unit
from oracle.levels import FRAMES, levels, sheet
from oracle.meshes import block, joined, skin
from oracle.motion import shifted
from oracle.pushes import shortest_found
from oracle.solids import distance, place
from scipy.spatial.transform import Rotation

import hitgrid

from .couples import CONVEX, add, bases

LEVEL = {"type": "mesh", "mesh": "level"}


def world_with(level):
    world = hitgrid.World()
    world.put_mesh("level", **level)
    world.update(upsert=[{"id": 0, "shape": LEVEL}])
    return world


def contacts_with(world, shape, linears, positions):
    """Which of the poses collide with the level, and their contacts."""
    add(world, np.arange(len(positions)) + 1, shape, linears, positions, group=1)
    found = world.collisions(contacts=True)
    return found.pairs[:, 1] - 1, found.contacts


def least_width(rng, solid):
    """Or a little more."""
    ways = unit(np.vstack((rng.normal(size=(400, 3)), np.linalg.inv(solid.axes))))
    return (solid.support(ways) + solid.support(-ways)).min()


def sunken_poses(rng, world, shape, frame, count):
    """Poses that have been pushed out of the level, and then a little way back in, obliquely."""
    linears = 0.7 * frame.scale * frame.turn.as_matrix() @ bases(rng, count)
    positions = frame.point(rng.uniform(-1, 1, (count, 3)) * [1.5, 0.5, 1.5])
    rows, contacts = contacts_with(world, shape, linears, positions)
    back = unit(0.6 * rng.normal(size=(len(rows), 3)) - contacts.normals)
    sink = frame.scale * 10 ** rng.uniform(-2.5, -0.7, (len(rows), 1))
    positions[rows] += contacts.normals * contacts.depths[:, None] + back * sink
    return linears, positions


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
@pytest.mark.parametrize("shape", CONVEX.values(), ids=CONVEX)
def test_the_push_frees_a_convex_shape_and_a_shorter_one_does_not(rng, shape, frame):
    shallow = 0
    for level in map(frame.baked, levels(rng).values()):
        world = world_with(level)
        mesh = place(LEVEL, np.eye(3), frame.origin, {"level": level})
        mesh = replace(mesh, points=mesh.points - frame.origin, solid=False)
        linears, positions = sunken_poses(rng, world, shape, frame, 4)
        rows, contacts = contacts_with(world, shape, linears, positions)
        for row, normal, depth, exact in zip(
            rows, contacts.normals, contacts.depths, contacts.exact, strict=True
        ):
            solid = place(shape, linears[row], positions[row])
            freed = shifted(solid, depth * normal)
            middle = freed.axes @ freed.points.mean(axis=0) if shape["type"] == "hull" else 0
            shrunk = replace(
                freed, axes=freed.axes * (1 - 2e-5), centre=freed.centre + 2e-5 * middle
            )
            assert distance(mesh, shrunk) > 0
            promised = 0.2 * least_width(rng, solid)
            reach = min(depth, promised) - 1e-6 * frame.scale
            assert shortest_found(rng, solid, mesh, normal, reach) >= reach
            assert exact or depth > promised
            shallow += depth < promised
    assert shallow >= 6


@pytest.mark.parametrize("shape", CONVEX.values(), ids=CONVEX)
def test_no_shorter_push_in_any_direction_ends_the_collision(rng, shape):
    """More poses than the oracle has time for, judged by the test of whether two objects touch."""
    for level in levels(rng).values():
        world, judge = world_with(level), world_with(level)
        linears, positions = sunken_poses(rng, world, shape, FRAMES["plain"], 40)
        rows, contacts = contacts_with(world, shape, linears, positions)
        exact = contacts.exact == 1
        assert exact.mean() > 0.9
        spreads = np.geomspace(1e-3, 10, 60)[:, None, None]
        ways = unit(contacts.normals[exact] + spreads * rng.normal(size=(60, exact.sum(), 3)))
        tried = positions[rows[exact]] + ways * (contacts.depths[exact, None] - 2e-6)
        ids = np.arange(tried.size // 3) + 1
        turned = np.tile(linears[rows[exact]], (60, 1, 1))
        add(judge, ids, shape, turned, tried.reshape(-1, 3), layer=2, mask=1)
        assert judge.collisions().pairs[:, 1].tolist() == ids.tolist()


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
@pytest.mark.parametrize("name", [*CONVEX, "mesh"])
def test_a_push_out_of_a_solid_leads_out_by_the_nearest_face(rng, name, frame):
    world = world_with(frame.baked(block((-9, -9, -9), (9, 0, 9))))
    world.put_mesh("stone", **skin(CONVEX["hull"]["points"]))
    shape = CONVEX.get(name, {"type": "mesh", "mesh": "stone"})
    linears, places = bases(rng, 12), rng.uniform(-2, 2, (12, 3))
    places[:, 1] = np.tile([0.1, 0, -0.1, -3], 3)
    turned = frame.scale * frame.turn.as_matrix() @ linears
    rows, contacts = contacts_with(world, shape, turned, frame.point(places))
    below = place(CONVEX.get(name, CONVEX["hull"]), linears, 0.0).support(np.array([0.0, -1, 0]))
    assert rows.tolist() == list(range(12))
    assert contacts.depths / frame.scale == pytest.approx(below - places[:, 1], abs=1e-3)
    assert frame.direction_back(contacts.normals)[:, 1] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("position", "push"),
    [
        ([-2, 1, 0.7], [0, 0, 0.3]),  # sunk in the wall
        ([-2, 1, -1], [0, 0, 0]),  # resting on it
        ([2, 1, 0], [0, 0, 1]),  # as thick as it, and flush
        ([0.6, 1, 0], [-0.1, 0, 0]),  # in the doorway, where the hulls' push is ten times too long
    ],
)
def test_a_block_in_a_wall_gets_the_shortest_push_and_its_proof(position, push):
    piers = block((-4, -2, -0.5), (-1, 4, 0.5)), block((1, -2, -0.5), (4, 4, 0.5))
    world = world_with(joined(*piers))
    world.put_mesh("stone", **block(-0.5, 0.5))
    world.update(upsert=[{"id": 1, "shape": LEVEL | {"mesh": "stone"}, "position": position}])
    contacts = world.collisions(contacts=True).contacts
    assert abs(contacts.normals[0]) * contacts.depths[0] == pytest.approx(np.abs(push), abs=1e-5)
    assert contacts.exact.tolist() == [1]
    freed = position + contacts.normals[0] * (contacts.depths[0] + 1e-4)
    world.update(patch=[{"id": 1, "position": freed}])
    assert not len(world.collisions().pairs)


@pytest.mark.parametrize("cuts", [2, 24])
def test_a_shallow_estimate_for_two_meshes_is_within_twice_the_truth(rng, cuts):
    """The truth is the exact push of the same shape as a hull."""
    ball = skin(unit(rng.normal(size=(8 * cuts, 3))) * [0.9, 0.6, 0.7])
    for stone in (ball, block(-0.6, 0.6)):
        hull = {"type": "hull", "points": stone["vertices"]}
        valley = sheet(abs(np.indices((cuts + 1,) * 2)[0] / cuts - 0.5) * 2 - 0.3, 8 / cuts)
        for level in [*levels(rng).values(), valley]:
            world = world_with(level)
            world.put_mesh("stone", **stone)
            linears, positions = sunken_poses(rng, world, hull, FRAMES["plain"], 16)
            rows, truth = contacts_with(world, hull, linears, positions)
            shape = {"type": "mesh", "mesh": "stone"}
            same, found = contacts_with(world, shape, linears, positions)
            shallow = truth.depths < 0.1
            assert same.tolist() == rows.tolist()
            assert (found.depths >= truth.depths - 1e-5)[truth.exact == 1].all()
            assert (found.depths <= 2 * truth.depths + 1e-5)[shallow].all()
            assert (found.depths <= truth.depths + 1e-5)[found.exact == 1].all()


@pytest.mark.parametrize("shape", CONVEX.values(), ids=CONVEX)
def test_moving_a_whole_scene_changes_no_push(rng, shape):
    for level in levels(rng).values():
        world = world_with(level)
        linears, positions = sunken_poses(rng, world, shape, FRAMES["plain"], 20)
        rows, before = contacts_with(world, shape, linears, positions)
        turn, shift = Rotation.random(rng=rng), rng.normal(0, 1e4, 3)
        world.update(patch=[{"id": 0, "rotation": turn.as_quat(), "position": shift}])
        same, after = contacts_with(
            world, shape, turn.as_matrix() @ linears, turn.apply(positions) + shift
        )
        misses = turn.apply(before.normals) * before.depths[:, None]
        misses -= after.normals * after.depths[:, None]
        assert same.tolist() == rows.tolist()
        assert after.depths[before.exact == 1] == pytest.approx(
            before.depths[before.exact == 1], abs=1e-6
        )
        assert (norm(misses)[before.exact == 1] < 1e-3).all()


@pytest.mark.parametrize("name", CONVEX)
def test_what_runs_at_a_corner_and_is_pushed_back_stays_in_the_room(rng, name):
    world, position = world_with(levels(rng)["room"]), np.array([[0.5, 1, -1.5]])
    linear = 0.5 * np.eye(3)[None]
    solid = place(CONVEX[name], linear[0], 0.0)
    for _ in range(40):
        position += [-0.08, -0.05, 0]
        _, contacts = contacts_with(world, CONVEX[name], linear, position)
        position += contacts.depths @ contacts.normals
    assert (position[0] + solid.bounds[0])[:2] == pytest.approx([-1, 0], abs=1e-6)


@pytest.mark.parametrize("aside", [0, 0.1])
@pytest.mark.parametrize("way", np.vstack((np.eye(3), -np.eye(3))), ids=str)
def test_a_shape_with_no_thickness_leaves_a_solid_outwards(way, aside):
    world, (u, v) = world_with(block(-1, 1)), np.eye(3)[way == 0]
    for points, depth in [
        ([-0.2 * way, 0.4 * way], 0.2),
        ([-0.2 * way, 0.4 * way, 0.3 * (u + v)], 0.2),
        ([0.3 * u, 0.3 * v, -0.3 * (u + v)], 0),
        ([0 * way], 0),
    ]:
        shape = {"type": "hull", "points": np.array(points)}
        _, contacts = contacts_with(world, shape, np.eye(3)[None], [way + aside * u])
        assert [*contacts.depths, *contacts.normals[0]] == pytest.approx([depth, *way], abs=1e-6)


def test_a_valley_of_vast_triangles_is_left_by_both_sides():
    world = world_with(sheet(40.0 * np.array([[1, 1], [0, 0], [1, 1]]), 1000))
    _, contacts = contacts_with(world, CONVEX["box"], np.eye(3)[None], [[0, 0.535, 0]])
    assert contacts.depths[0] * contacts.normals[0] == pytest.approx([0, 0.005, 0], abs=1e-7)
