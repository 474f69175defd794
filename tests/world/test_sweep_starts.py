"""What a swept shape touches at the start hides nothing that lies on its way."""

import numpy as np
import pytest
from oracle.meshes import block, joined
from scipy.spatial.transform import Rotation

import hitgrid

from .examples import box, world_of

LEVEL = {"type": "mesh", "mesh": "level"}
SMALL = {
    "sphere": {"type": "sphere", "radius": 0.2},
    "box": {"type": "box", "half_extents": [0.2, 0.2, 0.2]},
    "mesh": {"type": "mesh", "mesh": "small"},
}
TURNS = pytest.mark.parametrize(
    "turn", [Rotation.identity(), Rotation.from_rotvec([0.3, -1.1, 0.7])], ids=["upright", "turned"]
)


def cube_at(x):
    return block((x - 2, -2, -2), (x + 2, 2, 2))


def stocked(*parts):
    world, level = hitgrid.World(), joined(*parts)
    triangles = np.array(level["triangles"])
    triangles[::3] = triangles[::3, ::-1]  # winding must not matter
    world.put_mesh("level", vertices=level["vertices"], triangles=triangles)
    world.put_mesh("small", **block(-0.2, 0.2))
    return world


def posed(turn, position):
    return {"position": turn.apply(position), "rotation": turn.as_quat()}


@TURNS
@pytest.mark.parametrize("small", SMALL)
@pytest.mark.parametrize(
    ("beyond", "face"),
    [([cube_at(10)], 8), ([cube_at(4.15)], 2.15), ([], None)],
    ids=["far", "before it is out", "nothing"],
)
def test_a_buried_shape_leaves_and_meets_the_rest_of_the_mesh(turn, small, beyond, face):
    world, way = stocked(cube_at(0), *beyond), turn.apply([20, 0, 0])
    for x in (1, 1.7, 1.9):
        inner, outer = (
            {"shape": SMALL[small]} | posed(turn, [x, 0, 0]),
            {"shape": LEVEL} | posed(turn, [0, 0, 0]),
        )
        for moving, still, sign in [(inner, outer, 1), (outer, inner, -1)]:
            world.update(upsert=[{"id": 1} | still])
            hit = world.sweep(**moving, translation=sign * way)
            if face is None:
                assert hit.id is None
            else:
                assert (hit.id, hit.depth) == (1, 0)
                assert hit.time * 20 == pytest.approx(face - 0.2 - x)
                assert hit.normal == pytest.approx(-sign * way / 20, abs=1e-6)


@TURNS
@pytest.mark.parametrize("small", SMALL)
def test_a_shape_that_leaves_into_a_cavity_meets_its_far_side(turn, small):
    world = stocked(block(-9, 9), cube_at(0))
    world.update(upsert=[{"id": 1, "shape": LEVEL} | posed(turn, [0, 0, 0])])
    start = posed(turn, [-2.5, 0.1, 0.3])
    hit = world.sweep(shape=SMALL[small], **start, translation=turn.apply([20, 0, 0]))
    assert hit.time * 20 == pytest.approx(4.3)


@TURNS
@pytest.mark.parametrize("half", [(10, 0.2, 0.2), (0.2, 0.2, 10), (0.2, 10, 0.2), (10, 0.2, 10)])
def test_a_long_shape_sinks_no_deeper_into_a_floor_for_its_length(turn, half):
    world = world_of(
        box(1, half_extents=[0.1] * 3) | posed(turn, [0, 0, 0]),
        box(2, half_extents=[0.1] * 3) | posed(turn, [0, -0.02, 15]),
    )
    shape = {"shape": {"type": "box", "half_extents": half}} | posed(turn, [0, half[1], 0])
    hit = world.sweep(**shape, translation=turn.apply([0, 0, 20]))
    assert (hit.id, hit.time * 20) == (2, pytest.approx(14.9 - half[2]))


@TURNS
@pytest.mark.parametrize("half", [(0.3, 0, 0.3), (0, 0.3, 0.3), (0.3, 0.3, 0), (0.3, 0, 0)])
def test_a_flat_shape_slides_over_seams(turn, half):
    world = world_of(*(box(x) | posed(turn, [2 * x, -1, 0]) for x in range(4)))
    shape = {"type": "hull", "points": block(-1, 1)["vertices"] * half}
    start = posed(turn, [0, half[1], 0])
    assert world.sweep(shape=shape, **start, translation=turn.apply([6, 0, 0])).id is None
