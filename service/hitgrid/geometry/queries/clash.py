"""Which pairs of objects clash, how deep, and where."""

import math

import numpy as np

from hitgrid.arrays import Doubles, Pairs, Vectors
from hitgrid.geometry.bodies import MESH, Bodies, body_at, model_at, offset_at, slack_between
from hitgrid.geometry.clashes.depth import Couple, Deepest, deepest_in
from hitgrid.geometry.clashes.sheets import crossing_of
from hitgrid.geometry.clashes.surfaces import placed
from hitgrid.geometry.clashes.workspace import Workspace
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.vectors import ZERO, add, largest, load, store
from hitgrid.jit import in_chunks, kernel, linked, spend

NO_CLASH = 0.0


def find_clashes(bodies: Bodies, pairs: Pairs, tolerance: float) -> tuple[Doubles, Vectors]:
    """For each pair a depth, or `NO_CLASH`, or NaN if two open meshes cross; and a point."""
    depths, points = np.empty(len(pairs)), np.empty((len(pairs), 3))
    faces = _most_faces(bodies, pairs)

    def work(start: int, stop: int) -> None:
        span = slice(start, stop)
        _find(Workspace.for_faces(faces), bodies, pairs[span], tolerance, depths[span], points[span])

    in_chunks(work, len(pairs), 8)
    return depths, points


@kernel
def _most_faces(bodies: Bodies, pairs: Pairs) -> int:
    most = 0
    for row in range(len(pairs)):
        for slot in pairs[row]:
            if bodies.form[slot] == MESH:
                most = max(most, len(faces_in(model_at(bodies.model[slot])["faces"])))
    return most


@kernel
def _find(
    space: Workspace,
    bodies: Bodies,
    pairs: Pairs,
    tolerance: float,
    out_depths: Doubles,
    out_points: Vectors,
) -> None:
    for row in range(len(pairs)):
        out_depths[row], point = _clash(space, bodies, pairs[row, 0], pairs[row, 1], tolerance)
        store(out_points, row, point)


@linked
def _clash(space: Workspace, bodies: Bodies, a: int, b: int, tolerance: float) -> Deepest:
    spend(2000)
    if largest(load(bodies.extent, a)) > largest(load(bodies.extent, b)):
        a, b = b, a  # the smaller one in the larger is mostly the deeper, and spares the other search
    origin, slack = add(load(bodies.position, a), offset_at(bodies, a)), 8 * slack_between(bodies, a, bodies, b)
    small, large = placed(body_at(bodies, a, origin)), placed(body_at(bodies, b, origin))
    floor = max(tolerance, 8 * slack)
    if not (small.has_inside or large.has_inside):
        crosses, point = crossing_of(space, small, large, floor, slack)
        return Deepest(math.nan if crosses else NO_CLASH, add(origin, point))
    best = Deepest(floor, ZERO)
    if large.has_inside:
        best = deepest_in(space, Couple(small, large, slack), best)
    if small.has_inside:
        best = deepest_in(space, Couple(large, small, slack), best)
    return Deepest(best.depth if best.depth > floor else NO_CLASH, add(origin, best.point))
