"""Which pairs of objects clash, how deep, and where."""

import math

import numpy as np

from hitgrid.arrays import Addresses, Doubles, Pairs, Vectors
from hitgrid.geometry.bodies import (
    MESH,
    NO_MODEL,
    Bodies,
    Body,
    body_at,
    model_at,
    offset_at,
    slack_between,
)
from hitgrid.geometry.clashes.boxes import Fits, box_of, box_of_convex, fit_boxes
from hitgrid.geometry.clashes.cuts import Couple
from hitgrid.geometry.clashes.depth import Deepest, deepest_in
from hitgrid.geometry.clashes.sheets import crossing_of
from hitgrid.geometry.clashes.surfaces import placed
from hitgrid.geometry.clashes.workspace import FACES_SEEN, Workspace
from hitgrid.geometry.convex.gjk import intersects_convex
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.queries.intersection import APART, quick_verdict
from hitgrid.geometry.vectors import ZERO, add, largest, load, store
from hitgrid.jit import in_chunks, inline, kernel, linked, spend

_NO_CLASH = 0.0


def find_clashes(bodies: Bodies, pairs: Pairs, tolerance: float) -> tuple[Pairs, Doubles, Vectors]:
    """Those pairs that clash, their depths, which are NaN for two open meshes, and their points."""
    depths, points = np.empty(len(pairs)), np.empty((len(pairs), 3))
    meshes = np.where(bodies.form[pairs] == MESH, bodies.model[pairs], NO_MODEL)
    models = np.unique(meshes)
    fits = np.empty((len(models), 5, 3))
    fit_boxes(models, fits)
    faces = _most_faces(models)

    def work(start: int, stop: int) -> None:
        space, span = Workspace.for_faces(faces), slice(start, stop)
        _find(space, bodies, pairs[span], models, fits, tolerance, depths[span], points[span])

    in_chunks(work, len(pairs), 8)
    kept = depths != _NO_CLASH
    return pairs[kept], depths[kept], points[kept]


@kernel
def _most_faces(models: Addresses) -> int:
    most = 0
    for model in models:
        if model != NO_MODEL and model_at(model)["face_corners"] == 3:
            most = max(most, len(faces_in(model_at(model)["faces"])))
    return most


@kernel
def _find(
    space: Workspace,
    bodies: Bodies,
    pairs: Pairs,
    models: Addresses,
    fits: Fits,
    tolerance: float,
    out_depths: Doubles,
    out_points: Vectors,
) -> None:
    for row in range(len(pairs)):
        spend(200)
        a, b = pairs[row, 0], pairs[row, 1]
        out_depths[row] = _NO_CLASH
        if quick_verdict(bodies, a, bodies, b, 0.0) == APART:
            continue
        # The smaller one in the larger is mostly the deeper, and cuts the other search short.
        if largest(load(bodies.extent, a)) > largest(load(bodies.extent, b)):
            a, b = b, a
        origin = add(load(bodies.position, a), offset_at(bodies, a))
        small, large = body_at(bodies, a, origin), body_at(bodies, b, origin)
        boxes = _box(small, models, fits), _box(large, models, fits)
        slack = 8 * slack_between(bodies, a, bodies, b)
        least = max(tolerance, 8 * slack)
        if has_round_pieces(small) or has_round_pieces(large):
            out_depths[row], point = _deepest_of_pieces(space, small, large, boxes, least, slack)
        else:
            out_depths[row], point = _clash(space, small, large, boxes, least, slack)
        store(out_points, row, add(origin, point))


@inline
def _box(body: Body, models: Addresses, fits: Fits) -> Body:
    return box_of(
        body, fits[np.searchsorted(models, body.model if body.form == MESH else NO_MODEL)]
    )


@linked
def _deepest_of_pieces(
    space: Workspace, a: Body, b: Body, boxes: tuple[Body, Body], tolerance: float, slack: float
) -> Deepest:
    """Each ball of a cloud, or capsule of lines, counts as a body by itself.

    Where a point is so deep in a body, the boxes of the two overlap by as much along every axis.
    """
    splits_a, splits_b, best = has_round_pieces(a), has_round_pieces(b), Deepest(_NO_CLASH, ZERO)
    descent = begin(a if splits_a else boxes[0], b if splits_b else boxes[1], ZERO, new_stack())
    while advance(descent, slack - tolerance, 1.0):
        first, second = pieces(descent)  # where a body is not split, its box
        around = box_of_convex(first), box_of_convex(second)
        first, second = first if splits_a else a, second if splits_b else b
        found = _clash(space, first, second, around, tolerance, slack)
        if found.depth > tolerance:
            best, tolerance = found, found.depth
    return best


@linked
def _clash(
    space: Workspace, a: Body, b: Body, boxes: tuple[Body, Body], tolerance: float, slack: float
) -> Deepest:
    spend(2000)
    if not intersects_convex(boxes[0], boxes[1], 0.0, slack):
        return Deepest(_NO_CLASH, ZERO)
    tally = space.used[FACES_SEEN:]
    first, second, best = placed(a, tally), placed(b, tally), Deepest(tolerance, ZERO)
    if not (first.has_inside or second.has_inside):
        crosses, point = crossing_of(space, first, second, tolerance, slack)
        return Deepest(math.nan if crosses else _NO_CLASH, point)
    if second.has_inside:
        best = deepest_in(space, Couple(first, second, slack), boxes[0], boxes[1], best)
    if first.has_inside:
        best = deepest_in(space, Couple(second, first, slack), boxes[1], boxes[0], best)
    return best if best.depth > tolerance else Deepest(_NO_CLASH, ZERO)
