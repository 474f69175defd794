"""How far about the mouse the flat surface under it goes on, and so hides all that is behind it.

Take the faces that lie in that plane and face one way. A side that two of them run along in
opposite directions cancels. The number of faces over a pixel changes only at the sides that remain,
so it is above zero out to the nearest of those.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Bases
from hitgrid.geometry.bodies import Body, model_at
from hitgrid.geometry.convex.halfspaces import shortfall
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.screen.cones import Cone, nearest_between, new_planes, value_of
from hitgrid.geometry.screen.faces import faces_near, new_face_stack, next_faces
from hitgrid.geometry.screen.shadows import placed_face, weights_of
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Basis,
    Vec,
    apply,
    apply_transposed,
    as_basis,
    determinant,
    dot,
    length,
    lesser,
    load,
    max_abs,
    neg,
    smallest,
    splat,
    store,
    sub,
    unit,
)
from hitgrid.jit import inline, linked, scratch

_MOST_FACES, _MOST_LEAVES = 16, 32  # a finer surface is not worth the trouble
_THICKNESS = 0.1  # of a pixel's width
_new_faces = scratch(np.float64, _MOST_FACES, 3, 3)


class Veil(NamedTuple):
    """At a gap within `reach`, all that is not beyond this plane is hidden."""

    reach: float
    normal: Vec
    offset: float


@inline
def no_veil() -> Veil:
    return Veil(0.0, ZERO, -1.0)


@linked
def veil_at(cone: Cone, mesh: Body, point: Vec, outwards: Vec, reach: float) -> Veil:
    """Given where the mouse's ray hits a mesh of triangles, and the normal of its winding there."""
    model, normal, faces, count = model_at(mesh.model), unit(outwards), _new_faces(), 0
    thickness = _THICKNESS * value_of(cone.w, point) / length(cone.x[0])
    thickness += 64 * EPSILON * (max_abs(cone.origin) + max_abs(point))
    level, handedness = dot(normal, point), determinant(mesh.basis)
    walk = faces_near(cone, mesh, new_face_stack(), new_planes())
    for _ in range(_MOST_LEAVES):
        first, stop = next_faces(walk, reach)
        if first == stop:
            towards = neg(normal) if dot(normal, cone.direction) > 0 else normal
            offset = dot(towards, point) - 2 * thickness
            return Veil(_covered_reach(cone, faces[:count]), towards, offset)
        for face in faces_in(model["faces"])[first:stop]:
            a, b, c = placed_face(mesh, face)
            is_level = max_abs(sub(apply_transposed((a, b, c), normal), splat(level))) <= thickness
            if is_level and dot(triangle_normal(a, b, c), normal) * handedness > 0:
                if count == _MOST_FACES:
                    return no_veil()
                for at, corner in enumerate((a, b, c)):
                    store(faces[count], at, corner)
                count += 1
    return no_veil()


@inline
def _covered_reach(cone: Cone, faces: Bases) -> float:
    reach, turns = 0.0, 0
    for face in faces:
        weights = weights_of(cone, as_basis(face))
        turns += 1 if determinant(weights) > 0 else -1
        if smallest(apply_transposed(weights, (0.0, 0.0, 1.0))) >= 0:
            reach = _kept_reach(cone, as_basis(face), weights)
    if abs(turns) < len(faces):  # it is seen so nearly edge on that some are drawn reversed
        return 0.0
    for face in faces:
        for at in range(3):
            p, q = load(face, at), load(face, (at + 1) % 3)
            if _uses_of(faces, p, q) != _uses_of(faces, q, p):
                reach = lesser(nearest_between(cone, p, q, 0.0).gap, reach)
    return reach


@inline
def _uses_of(faces: Bases, p: Vec, q: Vec) -> int:
    count = 0
    for face in faces:
        for at in range(3):
            count += load(face, at) == p and load(face, (at + 1) % 3) == q
    return count


@inline
def _kept_reach(cone: Cone, corners: Basis, weights: Basis) -> float:
    """The gap of the nearest line at which one of the cone's planes cuts a triangle's."""
    (a, b, c), planes, reach = corners, cone.planes, math.inf
    for row in range(len(planes)):
        lacks = shortfall(planes, row, a), shortfall(planes, row, b), shortfall(planes, row, c)
        across, down, lack = apply(weights, lacks)
        reach = lesser(-lack / math.sqrt(across * across + down * down), reach)
    return reach
