"""Where triangles or flush objects continue one surface, only that surface is met."""

from itertools import product

import numpy as np
import pytest
from oracle.levels import FRAMES, sheet, upright
from oracle.meshes import block, joined
from oracle.solids import place
from scipy.spatial.transform import Rotation

import hitgrid

from .couples import CONVEX

UP = np.array([0.0, 1, 0])
CELLS = [np.array([x + 0.5, -0.5, z + 0.5]) for x, z in product(range(-4, 4), repeat=2)]
TILES = {
    "boxes": {"type": "box", "half_extents": [0.5] * 3},
    "hulls": {"type": "hull", "points": block(-0.5, 0.5)["vertices"]},
}
MESHES = {
    "sheet": sheet(np.zeros((9, 9))),
    "fine sheet": sheet(np.zeros((41, 41)), 0.2),
    "blocks": joined(*(block(cell - 0.5, cell + 0.5) for cell in CELLS)),
}
EVERY_FRAME = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def world_on(floor, frame):
    """A floor at height zero."""
    world = hitgrid.World()
    if isinstance(floor, str) and floor in TILES:
        poses = [frame.pose(cell) for cell in CELLS]
        poses = [{name: frame.rounded(value) for name, value in pose.items()} for pose in poses]
        world.update(upsert=[{"id": k, "shape": TILES[floor]} | p for k, p in enumerate(poses)])
    else:
        world.put_mesh("floor", **frame.baked(MESHES[floor] if isinstance(floor, str) else floor))
        world.update(upsert=[{"id": 0, "shape": {"type": "mesh", "mesh": "floor"}}])
    return world


def standing(rng, shape, count):
    """Turns and positions at which the shape just touches the floor, mostly on a seam."""
    for _ in range(count):
        turn = Rotation.identity() if rng.random() < 0.6 else Rotation.random(rng=rng)
        solid = place(shape, turn.as_matrix(), 0.0)
        foot = solid.farthest(rng.normal(0, 1e-9, 3) - UP)
        spot = rng.integers(-1, 2, 3) + rng.random(3) * rng.choice([0, 0, 1], 3)
        yield turn, spot * [1, 0, 1] - foot


def level_way(rng):
    angle = rng.integers(8) * np.pi / 4 if rng.random() < 0.6 else rng.uniform(0, 7)
    return np.array([np.cos(angle), 0, np.sin(angle)]).round(12)


@EVERY_FRAME
@pytest.mark.parametrize("floor", [*TILES, *MESHES])
class TestSweeps:
    def test_a_shape_that_slides_along_a_floor_is_not_stopped(self, rng, floor, frame):
        world = world_on(floor, frame)
        for shape, sunk in product(CONVEX.values(), [0, 1e-3, 0.04]):
            for turn, position in standing(rng, shape, 4):
                pose, way = frame.pose(position - sunk * UP, turn), frame.vector(level_way(rng))
                assert world.sweep(shape=shape, **pose, translation=1.2 * way).id is None

    def test_one_that_presses_or_lands_on_it_gets_its_normal(self, rng, floor, frame):
        world = world_on(floor, frame)
        for shape, time, sunk in product(CONVEX.values(), [0, 0.5], [0, 1e-3]):
            for turn, position in standing(rng, shape, 4):
                way = level_way(rng) - rng.choice([0.1, 1]) * UP
                pose = frame.pose(position - time * way - sunk * UP * (not time), turn)
                hit = world.sweep(shape=shape, **pose, translation=frame.vector(way))
                assert hit.time == pytest.approx(time, abs=1e-3)
                assert frame.direction_back(hit.normal) == pytest.approx(UP, abs=2e-3)
                assert hit.depth / frame.scale == pytest.approx(sunk * (not time), abs=1e-4)
                assert (hit.triangle is None) == (floor in TILES)


@EVERY_FRAME
@pytest.mark.parametrize("floor", MESHES)
@pytest.mark.parametrize("most", [1, 4])
def test_a_shape_on_a_flat_mesh_has_one_contact_with_its_normal(rng, floor, frame, most):
    world = world_on(floor, frame)
    for shape, sunk in product(CONVEX.values(), [-0.02, 0, 1e-3, 0.04]):
        for turn, position in standing(rng, shape, 3):
            pose, margin = frame.pose(position - sunk * UP, turn), 0.03 * frame.scale
            found = world.overlap(
                shape=shape, **pose, margin=margin, contacts=True, max_contacts=most
            )
            contacts = found.contacts
            assert contacts.depths / frame.scale == pytest.approx([sunk], abs=1e-4)
            assert frame.direction_back(contacts.normals[0]) == pytest.approx(-UP, abs=2e-3)
            assert contacts.exact.tolist() == [1]


@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize(("step", "stops"), [(1e-5, False), (1e-4, True), (0.01, True)])
@pytest.mark.parametrize("start", [-2.2, -0.3])
def test_a_step_that_is_higher_than_flush_stops_a_box(as_mesh, step, stops, start):
    world = hitgrid.World()
    parts = [block((x, -1, -0.5), (x + 1, step * (x >= 0), 0.5)) for x in range(-3, 3)]
    shapes = [{"type": "hull", "points": part["vertices"]} for part in parts]
    world.put_mesh("all", **joined(*parts))
    shapes = [{"type": "mesh", "mesh": "all"}] if as_mesh else shapes
    world.update(upsert=[{"id": key, "shape": shape} for key, shape in enumerate(shapes)])
    box = {"type": "box", "half_extents": [0.3, 0.9, 0.3]}
    hit = world.sweep(shape=box, position=[start, 0.9, 0], translation=[2.5, 0, 0])
    assert (hit.id is not None) == stops
    if stops:
        assert [2.5 * hit.time, *hit.normal] == pytest.approx([-0.3 - start, -1, 0, 0], abs=1e-6)


@EVERY_FRAME
@pytest.mark.parametrize("name", [*CONVEX, "mesh"])
def test_a_corner_has_a_row_for_its_wall_and_one_for_its_floor(rng, name, frame):
    floor = MESHES["sheet"]
    world = world_on(joined(floor, upright(floor, -1)), frame)
    world.put_mesh("crate", **block(-np.array([1, 0.5, 0.75]), [1, 0.5, 0.75]))
    shape = CONVEX.get(name, {"type": "mesh", "mesh": "crate"})
    world.update(upsert=[{"id": 2, "shape": CONVEX["sphere"]} | frame.pose([3, 0.7, 3])])
    for turn, _ in standing(rng, CONVEX["box"], 6):
        low = place(CONVEX.get(name, CONVEX["box"]), turn.as_matrix(), 0.0).bounds[0]
        position = [-1.04 - low[0], -0.03 - low[1], rng.uniform(-1, 0)]
        world.update(upsert=[{"id": 1, "shape": shape} | frame.pose(position, turn)])
        for found in (world.collisions, world.tick):
            contacts = found(contacts=True, max_contacts=8).contacts
            assert contacts.rows.tolist() == [0, 0, 1]
            assert contacts.depths / frame.scale == pytest.approx([0.04, 0.03, 0.05], abs=1e-4)
            normals = frame.direction_back(contacts.normals)
            assert normals == pytest.approx(np.eye(3)[[0, 1, 1]], abs=2e-3)
        assert world.collisions(contacts=True).contacts.rows is None


def test_a_ball_in_too_narrow_a_corridor_meets_both_walls():
    floor, frame = MESHES["sheet"], FRAMES["plain"]
    world = world_on(joined(upright(floor, -0.7), upright(floor, 0.72)), frame)
    contacts = world.overlap(shape=CONVEX["sphere"], contacts=True, max_contacts=3).contacts
    assert contacts.depths == pytest.approx([0.05, 0.03])
    assert contacts.normals[:, 0] == pytest.approx([-1, 1])


def test_a_sweep_names_the_triangle_that_a_ray_would():
    world = world_on("sheet", FRAMES["plain"])
    for x, z in [(0.2, 0.3), (-1.2, 2.9), (3.7, -0.1)]:
        ray = world.raycast(origins=[[x, 2, z]], directions=[-UP])
        hit = world.sweep(shape=CONVEX["sphere"], position=[x, 2, z], translation=-3 * UP)
        assert hit.triangle == ray.triangles[0]


@pytest.mark.parametrize("most", [0, 9, 1.5])
def test_max_contacts_is_from_one_to_eight(most):
    with pytest.raises(hitgrid.InvalidInputError, match="max_contacts"):
        hitgrid.World().collisions(contacts=True, max_contacts=most)


@pytest.mark.parametrize(("away", "slope"), [(5000, 0.008), (0, 0.0005)])
def test_short_steps_do_not_creep_into_a_gentle_slope(away, slope):
    world, ball = hitgrid.World(), {"type": "sphere", "radius": 0.5}
    world.put_mesh("land", **sheet(slope * 0.25 * np.indices((801, 9))[0], 0.25))
    position, land = np.array([away + 100.0, 0, away]), {"type": "mesh", "mesh": "land"}
    world.update(upsert=[{"id": 0, "shape": land, "position": position}])
    position += [-99, 0.5 * np.hypot(1, slope) + slope, 0]
    for _ in range(200):
        step = np.array([0.2, 0, 0])
        hit = world.sweep(shape=ball, position=position, translation=step)
        if hit.id is not None:
            step -= (1 - hit.time) * (step @ hit.normal) * np.array(hit.normal)
        position += step
    assert position[0] - away > 40
    assert world.nearest(point=position).hits[0].distance > 0.495


@pytest.mark.parametrize("name", ["sphere", "capsule"])
def test_no_row_on_rough_ground_is_deeper_than_the_whole_push(rng, name):
    world = world_on(sheet(rng.normal(0, 0.15, (17, 17)), 0.5), FRAMES["plain"])
    for position in rng.uniform([-2, 3, -2], [2, 3, 2], (150, 3)):
        shape = {"shape": CONVEX[name], "scale": [0.6] * 3, "rotation": rng.normal(size=4)}
        fall = 5 * world.sweep(**shape, position=position, translation=-5 * UP).time
        shape |= {"position": position - (fall + 0.03) * UP}
        whole = world.overlap(**shape, contacts=True).contacts.depths[0]
        rows = world.overlap(**shape, contacts=True, max_contacts=8).contacts
        assert 0 < rows.depths[0] <= 1.06 * whole
        assert world.sweep(**shape, translation=-UP).depth <= 1.06 * whole
