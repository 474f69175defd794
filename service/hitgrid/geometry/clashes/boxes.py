"""A quick, snug box for a mesh that was saved already turned, as a building's parts often are.

Its axes are the normals of two large faces. Any axes give a true box; better ones only save time.
"""

import math
from typing import Annotated

import numpy as np

from hitgrid.arrays import Addresses, Array, Rows
from hitgrid.geometry.bodies import BOX, MESH, NO_MODEL, Body, local_bounds, model_at, points_in
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.vectors import (
    IDENTITY,
    ZERO,
    Basis,
    Vec,
    add,
    along,
    apply,
    apply_transposed,
    as_basis,
    as_vec,
    centre_and_half,
    compose,
    cross,
    dot,
    load,
    lower,
    perpendicular,
    splat,
    square,
    store,
    sub,
    unit,
    upper,
)
from hitgrid.jit import inline, kernel, routine, spend

Fits = Annotated[Array, Rows(np.float64, (5, 3))]
"""For each model: three axes, a centre and half extents."""

_CENTRE, _HALF = 3, 4
_MOST_FACES = 20_000  # a larger mesh keeps its upright box, since every call fits them anew


@kernel
def fit_boxes(models: Addresses, out_fits: Fits) -> None:
    """For meshes. A row for `NO_MODEL` is left as it is."""
    for row in range(len(models)):
        if models[row] != NO_MODEL:
            axes, centre, half = _fitted(models[row])
            for at, vector in enumerate((axes[0], axes[1], axes[2], centre, half)):
                store(out_fits[row], at, vector)


@routine
def _fitted(address: int) -> tuple[Basis, Vec, Vec]:
    model = model_at(address)
    middle, upright = as_vec(model["centre"]), as_vec(model["half"])
    faces, vertices = faces_in(model["faces"]), points_in(model["vertices"])
    if len(faces) > _MOST_FACES or model["face_corners"] < 3:
        return IDENTITY, middle, upright
    spend(100 + 20 * len(faces))
    up = unit(_largest_normal(address, ZERO))
    side = cross(up, _largest_normal(address, up))
    side = unit(side) if abs(dot(unit(side), up)) < 1e-12 and side != ZERO else perpendicular(up)
    axes, low, high = (up, side, cross(up, side)), splat(math.inf), splat(-math.inf)
    for row in range(len(vertices)):
        local = apply_transposed(axes, sub(load(vertices, row), middle))
        low, high = lower(low, local), upper(high, local)
    centre, half = centre_and_half(low, high)
    if half[0] * half[1] * half[2] >= upright[0] * upright[1] * upright[2]:
        return IDENTITY, middle, upright
    return axes, add(middle, apply(axes, centre)), half


@routine
def _largest_normal(address: int, ignored: Vec) -> Vec:
    """Of any face, by its area, once its part along a unit vector is taken off."""
    model, best = model_at(address), ZERO
    for face in faces_in(model["faces"]):
        a, b, c = corners_of(face, points_in(model["vertices"]))
        normal = triangle_normal(a, b, c)
        normal = along(normal, ignored, -dot(normal, ignored))
        best = normal if square(normal) > square(best) else best
    return best


@inline
def box_of(body: Body, fit: Array) -> Body:
    """Around any body. Only for a mesh is `fit` read."""
    if body.form != MESH:
        return box_of_convex(body)
    return _placed_box(body, as_basis(fit), load(fit, _CENTRE), load(fit, _HALF))


@inline
def box_of_convex(body: Body) -> Body:
    centre, half = local_bounds(body)
    return _placed_box(body, IDENTITY, centre, half)


@inline
def _placed_box(body: Body, axes: Basis, centre: Vec, half: Vec) -> Body:
    centre = add(body.centre, apply(body.basis, centre))
    return Body(BOX, centre, compose(body.basis, axes), half, 0.0, NO_MODEL, True)
