"""Clash depths against linear programs and a search, and the cases that tell a fit from a clash."""

from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest
from oracle.clashes import Blocks, linear_depth, planes_of, planes_within_and_around
from oracle.forms import norm
from oracle.meshes import block, joined, skin, torus, unwelded
from oracle.solids import place, stand_in

import hitgrid
from geometry.couples import CONVEX, THIN, add, bases, turns
from hitgrid.geometry.queries.clash import find_clashes
from hitgrid.jit import Budget, OutOfTimeError, set_threads
from hitgrid.jit.threads import thread_count

PEGS = Path(__file__).parents[1] / "data/pegs"
UPRIGHT, HERE = np.eye(3), np.zeros(3)


def clash(*bodies, tolerance=0.004, **fields):
    """The depth and the point, or None. A body is a shape or a mesh, a matrix and a position."""
    world = hitgrid.World()
    for key, (shape, linear, position) in enumerate(bodies):
        if "vertices" in shape:
            world.put_mesh(str(key), vertices=shape["vertices"], triangles=shape["triangles"])
            shape = {"type": "mesh", "mesh": str(key), "solid": shape.get("solid", True)}  # noqa: PLW2901
        add(world, [key], shape, linear[None], position[None], **fields)
    found = world.collisions(tolerance=tolerance)
    return (found.clashes.depths[0], found.clashes.points[0]) if len(found.pairs) else None


def depth_of(rng, *shapes, tolerance=0.004):
    """0 for no clash. It must be the same once the two are turned and moved as one."""
    depths = []
    for turn, shift in ((UPRIGHT, HERE), (turns(rng, 1)[0], rng.normal(0, 1e4, 3))):
        found = clash(*((shape, turn, shift) for shape in shapes), tolerance=tolerance)
        depths.append(found[0] if found else 0)
    assert depths[0] == pytest.approx(depths[1], rel=0.02, nan_ok=True)
    return depths[0]


def about(depth):
    return pytest.approx(depth, rel=0.02, nan_ok=True)


def refined(mesh, times):
    """The same surface, with each triangle cut into four, again and again."""
    for _ in range(times):
        a, b, c = mesh["vertices"][mesh["triangles"]].transpose(1, 0, 2)
        ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
        vertices = np.stack([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca], axis=1).reshape(-1, 3)
        mesh = mesh | {"vertices": vertices, "triangles": np.arange(len(vertices)).reshape(-1, 3)}
    return mesh


def sheet(corner, across, along):
    vertices = (
        np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ np.array([across, along], float) + corner
    )
    return {"vertices": vertices, "triangles": np.array([[0, 1, 2], [0, 2, 3]])}


def hollow(mesh):
    return mesh | {"solid": False}


@pytest.mark.parametrize(("first", "second"), list(combinations_with_replacement(CONVEX, 2)))
def test_convex_shapes_agree_with_a_linear_program(rng, first, second):
    for _ in range(3):
        shapes, linear, positions = (
            (CONVEX[first], CONVEX[second]),
            bases(rng, 2),
            rng.normal(0, 0.3, (2, 3)),
        )
        planes = [
            planes_within_and_around(place(*body))
            for body in zip(shapes, linear, positions, strict=True)
        ]
        least, most = (linear_depth(a, b) for a, b in zip(*planes, strict=True))
        scale = 10 ** rng.uniform(-3, 3)
        far = rng.normal(0, 1e6 * scale, 3)
        found = clash(
            *zip(shapes, linear * scale, positions * scale + far, strict=True),
            tolerance=0.01 * scale,
        )
        if found is None:
            assert least < 0.0102
            continue
        depth, point = found[0] / scale, np.append((found[1] - far) / scale, 1)
        assert 0.98 * least <= depth <= most + 1e-6
        shallower, deeper = sorted(-(around @ point).max() for _, around in planes)
        assert shallower > -1e-6
        assert deeper > depth - 1e-6


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("cuts", [0, 1, 3])
def test_convex_meshes_agree_with_it_however_they_are_cut(rng, cuts, precision):
    for case in range(6):
        corners = [
            (block(-1, 1)["vertices"] if rng.random() < 0.5 else rng.uniform(-1, 1, (12, 3)))
            * rng.choice([0.05, 1, 1, 5], 3)
            @ turn
            + rng.normal(0, 0.3, 3)
            for turn in turns(rng, 2)
        ]
        expected, far = (
            linear_depth(*map(planes_of, corners)),
            30 if precision is np.float32 else 1e6,
        )
        meshes = [refined(skin(points), cuts) for points in corners]
        shapes = [
            mesh | {"vertices": (mesh["vertices"] + far).astype(precision)} for mesh in meshes
        ]
        if case % 3 == 2:
            shapes[0] = {"type": "hull", "points": corners[0] + far}
        found = clash(*((shape, UPRIGHT, HERE) for shape in shapes))
        assert max(found[0] if found else 0, 0.004) == about(max(expected, 0.004))


@pytest.mark.parametrize("volume", ["exact", "hull", "aabb"])
def test_a_mesh_under_any_matrix_and_its_volumes_agree_with_it(rng, volume):
    for _ in range(4):
        mesh, linear, positions = (
            skin(rng.uniform(-1, 1, (12, 3))),
            bases(rng, 2),
            rng.normal(0, 0.1, (2, 3)),
        )
        hull = {"type": "hull", "points": mesh["vertices"][np.unique(mesh["triangles"])]}
        solids = [
            stand_in(place(hull, *pose), volume) for pose in zip(linear, positions, strict=True)
        ]
        expected = linear_depth(*(planes_within_and_around(solid)[0] for solid in solids))
        found = clash(*zip([mesh, mesh], linear, positions, strict=True), volume=volume)
        assert found[0] == about(expected)


def random_blocks(rng, turn, centre):
    """On a coarse grid, so that many faces are flush. None is inside another, but for a cavity."""
    if rng.random() < 0.25:
        cavity = np.sort(rng.choice(np.arange(-3, 4) / 4, (2, 3), replace=False), axis=0)
        return Blocks(np.array([[[-1.0] * 3, [1.0] * 3]]), cavity[None], turn, centre)
    boxes = []
    for _ in range(5):
        box = np.transpose([np.sort(rng.choice(5, 2, replace=False)) / 2 - 1 for _ in range(3)])
        if not any(_nested(box, other) or _nested(other, box) for other in boxes):
            boxes.append(box)
    return Blocks(np.array(boxes), np.empty((0, 2, 3)), turn, centre)


def _nested(inner, outer):
    return (inner[0] >= outer[0]).all() and (inner[1] <= outer[1]).all()


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("is_aligned", [True, False])
def test_concave_bodies_agree_with_a_search(rng, is_aligned, precision):
    for _ in range(8):
        turn, other_turn = turns(rng, 2)
        shift = turn @ rng.integers(-2, 3, 3) / 2 if is_aligned else rng.normal(0, 0.5, 3)
        a, b = (
            random_blocks(rng, turn, HERE),
            random_blocks(rng, turn if is_aligned else other_turn, shift),
        )
        meshes = [
            body.mesh
            | {"vertices": (body.mesh["vertices"] @ body.turn.T + body.centre).astype(precision)}
            for body in (a, b)
        ]
        depth, point = clash(*((mesh, UPRIGHT, HERE) for mesh in meshes)) or (0.004, None)
        assert depth >= 0.98 * max(a.deepest_in(b, rng), b.deepest_in(a, rng))
        if point is not None:
            assert all(body.holds(point[None], 1e-5) for body in (a, b))
            assert max(body.depths(point[None])[0] for body in (a, b)) == about(depth)


@pytest.mark.parametrize(
    ("name", "depths"), [("exact_fit", []), ("1mm_too_wide", [0.0005]), ("20cm_too_wide", [0.1])]
)
def test_the_pegs(name, depths):
    world = hitgrid.World()
    world.import_file((PEGS / f"peg_{name}.obj").read_bytes())
    assert len(world.collisions().pairs) == 1
    assert world.collisions(tolerance=1e-4).clashes.depths.tolist() == about(depths)


WALL = block([-10, 0, -0.1], [10, 3, 0.1])
PIPE = {"type": "hull", "points": block([1, 1, -2], [1.001, 1.001, 2])["vertices"]}
FLOOR = sheet([-5, 0, -5], [10, 0, 0], [0, 0, 10])


@pytest.mark.parametrize(
    ("first", "second", "depth"),
    [
        pytest.param(WALL, PIPE, 0.1, id="a thin pipe through a wall"),
        pytest.param(WALL, skin(PIPE["points"]), 0.1, id="the same as a mesh"),
        pytest.param(WALL, unwelded(WALL), 0.1, id="a duplicate"),
        pytest.param(torus(), torus(), 0.5 * np.cos(np.pi / 8) * 0.984, id="a duplicate ring"),
        pytest.param(WALL, block([-9, 3, -4], [9, 3.2, 4]), 0, id="a slab on a wall"),
        pytest.param(WALL, block([-9, 2.997, -4], [9, 3.2, 4]), 0, id="sunk less than T"),
        pytest.param(WALL, block([-9, 2.995, -4], [9, 3.2, 4]), 0.005, id="sunk more than T"),
        pytest.param(
            block([-1, -1, 0], [1, 1, 0.007]),
            block([0, -1, -1], [0.007, 1, 1]),
            0,
            id="both thinner than 2T",
        ),
        pytest.param(
            joined(block(-1, [0, 1, 1]), block([0, -1, -1], 1)),
            block(-0.01, 0.01),
            1,
            id="on the buried faces of two halves",
        ),
        pytest.param(
            joined(block(-1, [0, 1, 1]), block([0, -1, -1], 1)),
            sheet([0, -2, -2], [0, 4, 0], [0, 0, 4]),
            1,
            id="a sheet between two halves",
        ),
        pytest.param(joined(block(-2, 2), block(-1, 1)), block(-1, 1), 0, id="filling a cavity"),
        pytest.param(block(-1, 1), FLOOR, 1, id="a sheet through a solid"),
        pytest.param(block([-1, 0, -1], 1), FLOOR, 0, id="a solid on a sheet"),
        pytest.param(CONVEX["sphere"], refined(FLOOR, 3), 0.75, id="a sheet through a ball"),
        pytest.param(hollow(block(-1, 1)), CONVEX["sphere"], 0, id="a ball in a shell"),
        pytest.param(hollow(block(-0.5, 0.5)), CONVEX["sphere"], 0.25, id="a shell through a ball"),
        pytest.param(block(-0.5, 0.5), THIN["plate"], 0.5, id="a flat hull"),
        pytest.param(block(-0.5, 0.5), THIN["line"], 0.5, id="a line"),
        pytest.param(block(-1, 1), THIN["point"], 0.5, id="a point"),
        pytest.param(THIN["plate"], THIN["line"], 0, id="two hulls with no volume"),
    ],
)
def test_known_depths(rng, first, second, depth):
    assert depth_of(rng, first, second) == about(depth)


def upright(low, high):
    return sheet([-1, low, 0], [2, 0, 0], [0, high - low, 0])


@pytest.mark.parametrize("cuts", [0, 4])
@pytest.mark.parametrize(
    ("first", "second", "crosses"),
    [
        pytest.param(FLOOR, upright(-1, 1), True, id="through"),
        pytest.param(FLOOR, upright(-0.21, 0.21), True, id="just through"),
        pytest.param(FLOOR, upright(-0.19, 1), False, id="poking"),
        pytest.param(FLOOR, upright(0, 1), False, id="standing"),
        pytest.param(FLOOR, FLOOR, False, id="a duplicate"),
        pytest.param(FLOOR, sheet([-4, -0.1, -4], [8, 0.2, 0], [0, 0, 8]), False, id="grazing"),
        pytest.param(FLOOR, sheet([-4, -0.3, -4], [8, 0.6, 0], [0, 0, 8]), True, id="slanting"),
        pytest.param(FLOOR, hollow(block([4, -0.1, 0], [6, 1, 1])), False, id="overhanging"),
        pytest.param(FLOOR, hollow(block([0, -1, 0], [1, 1, 1])), True, id="a duct"),
        pytest.param(FLOOR, hollow(block([0, -1, 0], [0.3, 1, 0.3])), False, id="a thin duct"),
        pytest.param(hollow(block(0, 2)), hollow(block(1, 3)), True, id="two shells"),
        pytest.param(hollow(block(0, 2)), hollow(block([1, 1.9, 1], 3)), False, id="stacked"),
    ],
)
def test_open_meshes_clash_where_both_go_on(rng, first, second, crosses, cuts):
    depth = depth_of(rng, refined(first, cuts), refined(second, cuts // 2), tolerance=0.2)
    assert depth == about(np.nan if crosses else 0)


def test_the_point_of_two_open_meshes_is_on_both():
    _, point = clash((FLOOR, UPRIGHT, HERE), (upright(-1, 1), UPRIGHT, HERE))
    assert norm(point - [np.clip(point[0], -1, 1), 0, 0]) < 1e-5


@pytest.fixture
def row_of_balls():
    """Neighbours overlap by 0.1, 0.2, 0.3 and 0.001, and the last is 0.5 from the one before."""
    world = hitgrid.World(margin=1)
    places = np.cumsum([0, 1.9, 1.8, 1.7, 1.999, 2.5])
    world.update(
        upsert=[
            {"id": 9 - key, "shape": {"type": "sphere", "radius": 1}, "position": [x, 0, 0]}
            | {"static": key < 2, "layer": 1 << key}
            for key, x in enumerate(places)
        ]
    )
    return world


@pytest.mark.parametrize(
    ("options", "pairs", "depths"),
    [
        ({}, [[6, 7], [7, 8]], [0.3, 0.2]),
        ({"static": True}, [[6, 7], [7, 8], [8, 9]], [0.3, 0.2, 0.1]),
        ({"id": [6]}, [[6, 7]], [0.3]),
        ({"between": (2, 4)}, [[7, 8]], [0.2]),
        ({"id": [4]}, [], []),
    ],
)
def test_other_options_apply_and_the_margin_does_not(row_of_balls, options, pairs, depths):
    found = row_of_balls.collisions(tolerance=0.01, contacts=True, **options)
    assert found.pairs.tolist() == pairs
    assert found.clashes.depths.tolist() == about(depths)
    assert found.contacts.depths.tolist() == about(depths)
    assert row_of_balls.collisions(**options).clashes is None


@pytest.fixture
def heap_of_rings(rng):
    world = hitgrid.World()
    world.put_mesh("ring", **torus())
    add(
        world,
        np.arange(40),
        {"type": "mesh", "mesh": "ring"},
        turns(rng, 40),
        rng.uniform(0, 10, (40, 3)),
    )
    return world


def test_any_number_of_threads_gives_the_same(heap_of_rings):
    usual, answers = thread_count(), []
    try:
        for threads in (1, 3):
            set_threads(threads)
            found = heap_of_rings.collisions(tolerance=0.01)
            answers.append(
                np.column_stack([found.pairs, found.clashes.depths, found.clashes.points])
            )
    finally:
        set_threads(usual)
    assert len(answers[0]) > 24
    np.testing.assert_array_equal(*answers)


def test_a_search_can_be_stopped(heap_of_rings):
    bodies = heap_of_rings._engine.state.table.bodies
    with pytest.raises(OutOfTimeError):
        Budget(0.05).run(lambda: find_clashes(bodies, np.zeros((50_000, 2), np.int32), 0.01))
