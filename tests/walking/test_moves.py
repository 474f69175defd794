"""Worked cases: floors, walls, slopes, steps, ceilings and gaps."""

import numpy as np
import pytest
from oracle.levels import FRAMES, sheet, upright
from oracle.meshes import block, skin, unwelded
from scipy.spatial.transform import Rotation

from .yard import FLOOR, GRAVITY, SHAPES, SKIN, Yard, ledge, ramp


def near(expected):
    return pytest.approx(np.array(expected, float), abs=3e-4)


@pytest.fixture(
    params=[*zip([*SHAPES, "capsule"], FRAMES, strict=True), ("box", "plain")], ids="-".join
)
def yard(request):
    shape, frame = request.param
    return lambda *parts, **rules: Yard(*parts, shape=shape, frame=frame, **rules)


def test_it_lands_with_its_skin_however_fast_it_falls(yard):
    place = yard(FLOOR, feet=(0, 5, 0))
    assert place.step(0, -1).ground is None
    feet, ground, wall = place.step(0, -1e6)
    assert (feet, ground, wall) == (near([0, 0, 0]), near([0, 1, 0]), None)


@pytest.mark.parametrize(("gap", "is_grounded"), [(1.9, True), (2.1, False)])
def test_it_is_grounded_within_twice_its_skin(yard, gap, is_grounded):
    step = yard(FLOOR, feet=(0, (gap - 1) * SKIN, 0)).step(0, 0)
    assert step.feet == near([0, (gap - 1) * SKIN, 0])
    assert (step.ground is not None) == is_grounded


@pytest.mark.parametrize("gap", [SKIN, 0])
def test_seams_of_floors_and_walls_do_not_catch_it(yard, gap):
    tiles = unwelded(sheet(np.zeros((25, 25)), 0.3))
    steps = yard(tiles, upright(tiles, 0.35 + gap), skin=gap).steps(15, 0.1, -GRAVITY, 0.17)
    assert steps[-1].feet == near([0, 0, 15 * 0.17])
    assert all(step.ground[1] > 0.99 and step.wall[0] < -0.99 for step in steps)


def test_no_wall_is_too_thin_and_no_move_too_long(yard):
    step = yard(FLOOR, upright(FLOOR, 5)).step(1e5)
    assert (step.feet[0], step.wall) == (near(5 - 0.36), near([-1, 0, 0]))


@pytest.mark.parametrize("degrees", [10, 45, 80])
def test_it_comes_to_rest_in_a_corner(yard, degrees):
    turns = Rotation.from_euler("y", [[90 - degrees], [degrees - 90]], degrees=True)
    wall = upright(FLOOR, 0)
    walls = [wall | {"vertices": np.add(turn.apply(wall["vertices"]), [3, 0, 0])} for turn in turns]
    steps = yard(FLOOR, *walls).steps(30, 0.3, -GRAVITY, 0.02)
    assert steps[-1].feet[0] > 0.4
    assert np.ptp([step.feet for step in steps[-8:]], axis=0).max() < 1e-5


@pytest.mark.parametrize("degrees", [20, 45])
def test_a_slope_keeps_the_horizontal_move_and_lets_nobody_slide(yard, degrees):
    place = yard(FLOOR, ramp(degrees))
    last = place.steps(20, 0.2, -GRAVITY, 0.05)[-1]
    assert (last.feet[::2], last.wall) == (near([4, 1]), None)
    assert last.ground == near([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees)), 0])
    assert place.step(0, -5).feet == near(last.feet)


@pytest.mark.parametrize("side", [0, 3, 3.1])
@pytest.mark.parametrize("speed", [0.02, 0.3])
def test_a_steep_slope_is_not_climbed_even_by_its_edge(yard, speed, side):
    place = yard(FLOOR, ramp(50, start=0.5), feet=(0, 0, side), step_height=0.3, snap=0.3)
    steps = place.steps(40, speed, -GRAVITY, -0.001)
    assert max(step.feet[1] for step in steps) < SKIN
    assert any(step.wall is not None for step in steps)


def test_a_steep_slope_is_not_ground_and_is_slid_down(yard):
    steps = yard(FLOOR, ramp(60), feet=(2, 3, 0)).steps(30, 0.1, -0.3)
    assert all(step.ground is None for step in steps if step.feet[1] > 2 * SKIN)
    assert (steps[-1].feet[1], steps[-1].ground) == (near(0), near([0, 1, 0]))


@pytest.mark.parametrize("speed", [0.02, 0.2, 2])
@pytest.mark.parametrize(
    ("height", "limit"), [(0.2, 0.2), (0.5, 0.5), (0.22, 0.2), (0.52, 0.5), (0.2, 0)]
)
def test_it_climbs_a_ledge_up_to_the_step_height(yard, speed, height, limit):
    count = int(np.ceil(0.7 / speed))
    last = yard(FLOOR, ledge(height, 0.5), step_height=limit).steps(count, speed)[-1]
    if height <= limit:
        assert (last.feet, last.wall) == (near([count * speed, height, 0]), None)
    else:
        assert last.feet[0] < 0.2
        assert (last.feet[1], last.ground) == (near(0), near([0, 1, 0]))
        assert last.wall[0] < -0.5


def test_it_takes_no_step_in_the_air(yard):
    step = yard(FLOOR, ledge(1.5, 0.5), feet=(0, 1.25, 0), step_height=0.35).step(0.3, 0)
    assert step.feet[0] < 0.2
    assert step.feet[1] == near(1.25)


@pytest.mark.parametrize("speed", [0.05, 0.3])
@pytest.mark.parametrize(("rise", "tread"), [(0.18, 0.28), (0.3, 0.15)])
def test_stairs_are_walked_up_and_down_at_full_speed_along_a_wall(yard, speed, rise, tread):
    stairs = [block((0.5 + k * tread, k * rise, -3), (9, (k + 1) * rise, 3)) for k in range(4)]
    place = yard(FLOOR, *stairs, block((-3, 0, 0.36), (9, 9, 1)), step_height=0.35, snap=0.7)
    count = round(1.8 / speed)
    up, down = (place.steps(count, way, -GRAVITY, speed / 3) for way in (speed, -speed))
    assert (up[-1].feet, down[-1].feet) == (near([1.8, 4 * rise, 0]), near([0, 0, 0]))
    assert all(step.ground is not None for step in up + down)


def test_it_can_stand_still_on_the_edge_of_a_step(yard):
    place = yard(FLOOR, ledge(0.3, 0.5), step_height=0.35)
    perch = place.step(0.2).feet
    assert perch[1] > 0.05
    assert all(step.feet == near(perch) and step.ground[1] > 0.7 for step in place.steps(3, 0, -1))


def test_it_steps_over_a_rail_and_onto_a_bevelled_kerb(yard):
    rail = {
        "vertices": np.array([[0.5, 0, -3], [0.5, 0.25, -3], [0.5, 0.25, 3]]),
        "triangles": np.array([[0, 1, 2]]),
    }
    section = (1.5, 0), (1.5, 0.24), (1.53, 0.3), (5, 0.3), (5, 0)
    kerb = skin([(x, y, z) for x, y in section for z in (-3, 3)])
    place = yard(FLOOR, rail, kerb, step_height=0.35, snap=0.35)
    assert place.steps(70, 0.03)[-1].feet == near([2.1, 0.3, 0])


@pytest.mark.parametrize(("headroom", "passes"), [(1.85, True), (1.75, False)])
def test_a_step_under_a_lintel_needs_only_its_own_height(yard, headroom, passes):
    lintel = block((0.5, 0.15 + headroom, -3), (3, 5, 3))
    feet = yard(FLOOR, ledge(0.15, 0.5), lintel, step_height=0.5).steps(10, 0.1)[-1].feet
    assert feet == near([1, 0.15, 0]) if passes else feet[0] < 0.5


@pytest.mark.parametrize(
    ("drop", "snap", "rise", "follows"),
    [
        (0.3, 0.35, 0, True),
        (0.3, 0.35, 1e-8, True),
        (0.45, 0.35, 0, False),
        (0.3, 0, 0, False),
        (0.3, 0.35, 1e-3, False),
    ],
)
def test_it_snaps_to_ground_that_falls_away(yard, drop, snap, rise, follows):
    steps = yard(FLOOR, ledge(drop, -3, 0.1), feet=(0, drop, 0), snap=snap).steps(5, 0.2, rise)
    assert all(step.ground is not None for step in steps) == follows
    assert (steps[-1].feet == near([1, 0, 0])) == follows


def test_it_does_not_snap_from_the_air(yard):
    assert yard(FLOOR, feet=(0, 0.2, 0), snap=0.35).step(0.1, 0).feet == near([0.1, 0.2, 0])


def test_it_does_not_take_off_at_a_crest(yard):
    steps = yard(FLOOR, ramp(45, 1), ledge(1, 2)).steps(10, 0.3, 0)
    assert steps[-1].feet == near([3, 1, 0])
    assert all(step.ground is not None for step in steps)


def test_a_ceiling_ends_a_jump_and_a_wall_does_not(yard):
    feet, ground, wall = yard(FLOOR, block((-3, 2, -3), (3, 3, 3))).step(0.3, 0.5)
    assert (feet, ground, wall) == (near([0.3, 0.18, 0]), None, near([0, -1, 0]))
    assert yard(FLOOR, ledge(5, 0.36)).step(0.3, 0.5).feet == near([0, 0.5, 0])


def test_a_sloping_ceiling_does_not_press_it_into_the_floor(yard):
    roof = skin([(x, y, z) for x, y in ((-1, 3), (9, 1), (9, 3)) for z in (-9, 9)])
    steps = yard(FLOOR, roof).steps(25, 0.3, -GRAVITY, 0.1)
    assert steps[-1].feet[1:] == near([0, 2.5])
    assert steps[-1].feet[0] == near(steps[-3].feet[0])


@pytest.mark.parametrize(("width", "passes"), [(0.722, True), (0.69, False)])
def test_it_passes_a_gap_that_has_room_for_its_skin(yard, width, passes):
    jambs = block((1, 0, width / 2), (2, 3, 3)), block((1, 0, -3), (2, 3, -width / 2))
    feet = yard(FLOOR, *jambs, step_height=0.3).steps(15, 0.2)[-1].feet
    assert feet == near([3, 0, 0]) if passes else feet[0] < 1


def test_it_can_leave_a_corridor_that_has_no_room_for_its_skin(yard):
    jambs = block((-1, 0, 0.353), (1, 3, 3)), block((-1, 0, -3), (1, 3, -0.353))
    assert yard(FLOOR, *jambs).steps(10, 0.2)[-1].feet == near([2, 0, 0])


@pytest.mark.parametrize("depth", [0.005, 0.2, 0.6, 3])
def test_it_first_leaves_what_it_overlaps(yard, depth):
    step = yard(block((-9, -20, -9), (9, 0, 9)), feet=(0, -depth, 0)).step(0.2)
    assert (step.feet, step.ground) == (near([0.2, 0, 0]), near([0, 1, 0]))


def test_it_leaves_a_corner_by_both_its_sides(yard):
    step = yard(FLOOR, upright(FLOOR, 0.2), feet=(0, -0.1, 0)).step(0, 0)
    assert step.feet == near([-0.16, 0, 0])
