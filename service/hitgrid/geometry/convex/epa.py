"""How deep two convex cores overlap: the expanding polytope algorithm (van den Bergen, 2001).

The answer is the least overlap that was measured along any direction tried. So even when the
search is cut short, moving by it separates the bodies.
"""

import math
from typing import NamedTuple

from hitgrid.arrays import Vectors
from hitgrid.geometry.bodies import Body, moved
from hitgrid.geometry.convex.gjk import Gap, difference, measure
from hitgrid.geometry.convex.polytope import (
    MAX_CORNERS,
    Polytope,
    expand,
    nearest_face,
    new_direction,
    new_faces,
    new_normals,
    new_offsets,
    new_points,
    start,
)
from hitgrid.geometry.convex.simplex import nearest_on_triangle
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    along,
    apply,
    cross,
    dot,
    load,
    neg,
    perpendicular,
    square,
    store,
    sub,
    unit,
)
from hitgrid.jit import linked, routine, spend


class Overlap(NamedTuple):
    depth: float
    normal: Vec  # the way to move the second body
    point: Vec  # of the first core


@linked
def penetration(
    a: Body, b: Body, gap: Gap, simplex: Vectors, on_a: Vectors, precision: float
) -> Overlap:
    """Carry on from a search that found no gap."""
    shape = Polytope(new_points(), new_points(), new_faces(), new_normals(), new_offsets())
    for row in range(gap.corners):
        store(shape.corners, row, load(simplex, row))
        store(shape.on_a, row, load(on_a, row))
    depth, normal = -gap.least, gap.normal
    for row in range(gap.corners, 4):
        direction = new_direction(shape.corners, row)
        for _ in range(2):
            corner, source = difference(a, b, direction)
            if dot(corner, direction) < depth:
                depth, normal = dot(corner, direction), direction
            direction = neg(direction)
        if depth <= precision:  # the bodies just touch, or their difference is flat
            return Overlap(depth, normal, gap.point)
        store(shape.corners, row, corner)
        store(shape.on_a, row, source)
    faces, settled = start(shape), False
    for row in range(4, MAX_CORNERS):
        spend(1000)
        nearest = nearest_face(shape, faces)
        direction = load(shape.normals, nearest)
        corner, source = difference(a, b, direction)
        if dot(corner, direction) <= depth:
            depth, normal = dot(corner, direction), direction
        settled = depth - shape.offsets[nearest] <= precision
        if settled:
            break
        store(shape.corners, row, corner)
        store(shape.on_a, row, source)
        faces = expand(shape, faces, nearest, row, precision / 64)
    if not settled:
        return _descend(a, b, depth, normal, precision)
    return Overlap(depth, normal, _witness(shape, faces, along(ZERO, normal, depth)))


@routine
def _witness(shape: Polytope, faces: int, target: Vec) -> Vec:
    """The point of the first body behind a point on the polytope, whichever face that is on."""
    best, best_square = load(shape.on_a, 0), math.inf
    for face in range(faces):
        i, j, k = shape.faces[face, 0], shape.faces[face, 1], shape.faces[face, 2]
        p, q, r = load(shape.corners, i), load(shape.corners, j), load(shape.corners, k)
        miss, weights = nearest_on_triangle(sub(p, target), sub(q, target), sub(r, target))
        if square(miss) < best_square:
            sources = load(shape.on_a, i), load(shape.on_a, j), load(shape.on_a, k)
            best, best_square = apply(sources, weights), square(miss)
    return best


@routine
def _descend(a: Body, b: Body, depth: float, normal: Vec, precision: float) -> Overlap:
    """Polish by a compass search. No polytope fits round, nearly concentric bodies well enough."""
    step, turn = 0.1, 0.0
    for _ in range(2000):
        spend(1000)
        side = perpendicular(normal)
        improved = False
        for _ in range(7):
            turn += 2.399963  # the golden angle, so that a narrow valley is found in the end
            trial = along(normal, side, step * math.cos(turn))
            trial = unit(along(trial, cross(normal, side), step * math.sin(turn)))
            overlap = dot(difference(a, b, trial)[0], trial)
            if overlap < depth:
                depth, normal, improved = overlap, trial, True
                break
        step *= 1.3 if improved else 0.7
        if step < 1e-9:
            break
    # A support point could be anywhere on a face or a side. Once parted, the bodies show where.
    parted = moved(b, along(ZERO, normal, depth + precision))
    return Overlap(depth, normal, measure(a, parted, math.inf, precision / 4).point)
