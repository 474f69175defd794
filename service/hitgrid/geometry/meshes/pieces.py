"""The leaves of a mesh's tree, each as a convex body: a triangle, a ball or a capsule."""

from hitgrid.geometry.bodies import (
    CAPSULE,
    MESH,
    NO_MODEL,
    ROUND_CAPSULE,
    SPHERE,
    TRIANGLE,
    Body,
    ball,
    model_at,
    points_in,
)
from hitgrid.geometry.bounds import is_even
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    add,
    along,
    apply,
    as_vec,
    compose,
    cross,
    length,
    lengths,
    lower,
    perpendicular,
    splat,
    sub,
    unit,
    upper,
)
from hitgrid.jit import inline, linked


@inline
def has_round_pieces(body: Body) -> bool:
    """Whether it is a cloud, or lines."""
    return body.form == MESH and bool(model_at(body.model)["face_corners"] < 3)


@inline
def piece_at(mesh: Body, row: int) -> Body:
    """One of a mesh's faces, where the mesh has put it."""
    model = model_at(mesh.model)
    p, q, r = corners_of(faces_in(model["faces"])[row], points_in(model["vertices"]))
    start, edge = add(mesh.centre, apply(mesh.basis, p)), sub(q, p)
    if model["face_corners"] < 3:
        return _round_piece(start, edge, mesh.basis, model["radius"])
    edges = ZERO, apply(mesh.basis, edge), apply(mesh.basis, sub(r, p))
    return Body(TRIANGLE, start, edges, ZERO, 0.0, NO_MODEL, False)


@inline
def face_bounds(address: int, row: int) -> tuple[Vec, Vec]:
    """The low and the high corner of a face's box, as its mesh's tree measures them."""
    model = model_at(address)
    p, q, r = corners_of(faces_in(model["faces"])[row], points_in(model["vertices"]))
    centre, radius = as_vec(model["centre"]), splat(model["radius"])
    low, high = sub(lower(lower(p, q), r), centre), sub(upper(upper(p, q), r), centre)
    return sub(low, radius), add(high, radius)


@inline
def frame_along(spine: Vec) -> Basis:
    """A rotation that lays a capsule's axis, which is Y, along a vector."""
    axis = unit(spine)
    side = perpendicular(axis)
    return side, axis, cross(side, axis)


@linked
def _round_piece(start: Vec, edge: Vec, basis: Basis, radius: float) -> Body:
    """`start` is in the world. `edge` and `radius` are in the mesh's own coordinates."""
    spine = apply(basis, edge)
    centre = along(start, spine, 0.5)
    if radius == 0 or is_even(basis, lengths(basis)):
        radius *= length(basis[0])
        if spine == ZERO:
            return ball(centre, radius)
        size = radius, length(spine) / 2, radius
        return Body(ROUND_CAPSULE, centre, frame_along(spine), size, radius, NO_MODEL, True)
    if spine == ZERO:
        return Body(SPHERE, centre, basis, splat(radius), 0.0, NO_MODEL, True)
    size = radius, length(edge) / 2, radius
    return Body(CAPSULE, centre, compose(basis, frame_along(edge)), size, 0.0, NO_MODEL, True)
